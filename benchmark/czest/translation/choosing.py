"""`--translator T`, resolved: `lindat`, `tartunlp`, either with `=URL`, or a model."""

from morph_squad import InputError

from .interface import Translator
from .languages import check_code
from .services import find_service


def open_translator(
    name: str, source: str, target: str, *, beams: int | None = None, precision: str = "float32"
) -> Translator:
    """A translator for one direction. Nothing is sent and no weights are read yet."""
    if check_code(source) == check_code(target):
        raise InputError(f"The text is in {target!r} already, so there is nothing to translate.")
    if found := find_service(name):
        service, url = found
        if beams is not None or precision != "float32":
            raise InputError(f"{service.name} is a web service; --beams and --precision are for local models.")
        return service(url, source, target)
    from .local import LocalModel  # imports torch

    return LocalModel(name, source, target, beams, precision)

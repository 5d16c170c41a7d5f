"""Checks on a file to be written, made before the work starts."""

from collections.abc import Iterable
from pathlib import Path

from morph_squad import InputError

from .storage import File, check_absent, user_path, writing


def new_file(path: File, suffixes: tuple[str, ...], overwrite: bool, inputs: Iterable[Path] = ()) -> Path:
    out = user_path(path)
    if out.is_dir():
        raise InputError(f"{out} is a folder; name a file ending in {' or '.join(suffixes)}.")
    if out.suffix.lower() not in suffixes:
        raise InputError(f"{out} must end in {' or '.join(suffixes)}, the format that is written.")
    check_not_input(out, inputs)
    if not overwrite:
        check_absent(out)
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
    return out


def check_not_input(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse to replace a file that the command has read, by whatever path or link it is named."""
    for source in inputs if out.exists() else ():
        if source.exists() and any(map(source.samefile, (out, *out.resolve().parents))):
            part = "in the input folder" if source.is_dir() else "the input"
            raise InputError(f"{out} is {part} {source}, which even --overwrite leaves alone. Write elsewhere.")

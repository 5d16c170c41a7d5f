"""Evaluation through English: the Czech paper's CS-EN-CS, and COPA's translate-test."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from urllib.parse import urlsplit

from czest.base.addresses import without_secrets
from czest.base.types import File
from czest.data.dataset import Data
from czest.models.server_client import KEY, api_key
from czest.options.shared import RuntimeOptions
from morph_squad import InputError

from .chat import ChatTranslator
from .services import find_service
from .texts import TextTranslator, open_translator


def to_english(data: Data, translator: File, runtime: RuntimeOptions) -> Data:
    """The data with its texts in English. Ids, gold answers and labels stay."""
    rows = data.schema.translate(data.rows, _open(translator, data.lang, "en", runtime))
    return replace(data, rows=rows, lang="en")


def from_english(texts: list[str], translator: File, lang: str, runtime: RuntimeOptions) -> list[str]:
    """The texts in `lang`; an empty one stays empty. With no texts, this only checks the direction."""
    return _open(translator, "en", lang, runtime)(texts)


def reverse_of(translator: File) -> str:
    """The translator for the way back: the same if it goes both ways, or an OPUS-MT model's sibling."""
    if find_service(name := str(translator)):
        return name
    from czest.models.checkpoint import find_checkpoint

    from .directions import goes_both_ways, opus_sibling

    if sibling := opus_sibling(name):
        return sibling
    if goes_both_ways(find_checkpoint(name)):
        return name
    raise InputError(f"{name} translates one way only. Name one for the way back with --back-translator.")


def describe(translator: File) -> str:
    """For a signature: a model's name and revision, or a service's name. Services publish no revision."""
    if find_service(name := str(translator)):
        return without_secrets(name)
    from czest.models.checkpoint import find_checkpoint

    model = find_checkpoint(name).describe()
    if model.revision is None:  # a folder without weights, which loading it reports
        return model.label
    return f"{model.label.removesuffix('@' + model.revision)}@{model.revision[:12]}"


def check_servers(commands: Sequence[object], cure: str) -> None:
    """Refuse the options of a job that would send one server's key to another."""
    urls = [getattr(options, "server", None) for options in commands]
    for options, name in product(commands, ("translator", "back_translator")):
        if (found := find_service(str(getattr(options, name, None)))) and found[0] is ChatTranslator:
            urls.append(found[1])
    if len({urlsplit(url)[:2] for url in urls if url and (key := api_key(url))[0] == KEY and key[1]}) > 1:
        raise InputError(f"{KEY} would go to two servers. {cure}")


def _open(translator: File, source: str, target: str, runtime: RuntimeOptions) -> TextTranslator:
    check_servers([runtime], "Use `czest translate` first, and evaluate on its file.")
    # An evaluation's --precision is that of the evaluated model, which must get the same texts at any precision.
    exact = RuntimeOptions(precision="float32", device=runtime.device, fast=runtime.fast)
    return TextTranslator(open_translator(translator, source, target, exact))

"""Evaluation through English: the Czech paper's CS-EN-CS, and COPA's translate-test."""

from dataclasses import replace

from czech_squad.translation import translate_questions
from czest.data.dataset import Data
from estcopa.translation import translate_items
from morph_squad import InputError

from .addresses import public_model, without_secrets
from .choosing import open_translator
from .services import find_service
from .texts import TextTranslator


def to_english(data: Data, translator: str) -> Data:
    """The data with its texts in English, and any flaws among its notes. Ids, gold answers and labels stay."""
    translate = TextTranslator(open_translator(translator, data.lang, "en"))
    if data.task == "qa":
        rows = translate_questions(data.rows, translate, answers=False)
    else:
        rows = translate_items(data.rows, translate)
    return replace(data, rows=rows, lang="en", notes=(*data.notes, *translate.notes()))


def from_english(texts: list[str], translator: str, lang: str, notes: list[str]) -> list[str]:
    """The texts in `lang`; an empty one stays empty. Flaws are added to `notes`.

    With no texts, this only checks that a model knows the direction.
    """
    translate = TextTranslator(open_translator(translator, "en", lang))
    translations = translate(texts)
    notes += translate.notes()
    return translations


def reverse_of(translator: str) -> str:
    """The translator for the way back: the same if it goes both ways, or an OPUS-MT model's sibling."""
    if find_service(translator):
        return translator
    from czest.models.checkpoint import find_model

    from .directions import goes_both_ways, opus_sibling

    if sibling := opus_sibling(translator):
        return sibling
    if goes_both_ways(find_model(translator)):
        return translator
    raise InputError(f"{translator} translates one way only. Name one for the way back with --back-translator.")


def describe(translator: str) -> str:
    """For a signature: a model's name and revision, or a service's name. Services publish no revision."""
    if find_service(translator):
        return without_secrets(translator)
    from czest.models.checkpoint import find_model

    model = public_model(find_model(translator).describe())
    if model["revision"] is None:  # a folder without weights, which loading it reports
        return str(model["name"])
    return f"{model['name'].removesuffix('@' + model['revision'])}@{model['revision'][:12]}"

"""Language codes, which models spell as `cs`, `ces` or `ces_Latn`."""

import re
from collections.abc import Iterable

import langcodes

from morph_squad import InputError


def check_code(lang: str) -> str:
    if not re.fullmatch("[a-z]{2,3}", lang) or not langcodes.tag_is_valid(lang):
        raise InputError(f"{lang!r} is not a language code. Use ISO 639, such as cs, et or en.")
    # Analyzers and the sentence splitter know a language only by its shortest code.
    if len(lang) == 3 and len(short := langcodes.standardize_tag(lang)) == 2:
        raise InputError(f"Write {short!r} for {lang!r}.")
    return lang


def find_code(lang: str, codes: Iterable[str]) -> str | None:
    """The one of a model's `codes` that means `lang`, in its usual script."""
    wanted = _parsed(lang)
    return next((code for code in sorted(codes) if _parsed(code) == wanted), None)


def _parsed(code: str) -> tuple[str | None, str | None]:
    if not langcodes.tag_is_valid(code):
        return code, None
    language = langcodes.Language.get(code).prefer_macrolanguage()
    return language.language, language.maximize().script

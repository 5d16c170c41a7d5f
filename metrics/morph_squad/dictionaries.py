"""simplemma's dictionaries, imported and loaded on first use."""

from collections.abc import Mapping
from functools import cache

from .errors import InputError


def check_language(lang: str) -> None:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    if not isinstance(lang, str) or lang not in SUPPORTED_LANGUAGES:
        raise InputError(f"unknown language {lang!r}; choose from {', '.join(sorted(SUPPORTED_LANGUAGES))}")


@cache
def dictionary(lang: str) -> Mapping[str, str]:
    """Return the one lemma of each known form. Names are listed with their capital."""
    from simplemma.strategies.dictionaries import DEFAULT_DICTIONARY_FACTORY

    return DEFAULT_DICTIONARY_FACTORY.get_dictionary(lang)


def look_up(form: str, lang: str) -> set[str]:
    """Return the lower-case lemmas of a lower-case form, as a common word and as a name."""
    return {lemma.lower() for key in (form, form.capitalize()) if (lemma := dictionary(lang).get(key))}

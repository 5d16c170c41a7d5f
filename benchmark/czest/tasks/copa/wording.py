"""COPA's connectives and prompt in each language: the built-in ones, and those in a user's file."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from czest.base.types import File
from czest.data.files import read_toml
from czest.data.language import language_code
from czest.tasks.languages import LANGUAGES, CopaWords, Language
from morph_squad import InputError

Wording = Mapping[str, Mapping[str, str]]  # the user's fields of `CopaWords`, by language

_SLOTS = ("{premise}", "{question}", "{choices}")
_MOST_CHARACTERS = 20_000


def read_wording(file: File | None, langs: Iterable[str]) -> Wording:
    """What a TOML file with a table for each language gives for these."""
    if file is None:
        return {}
    langs, wording = sorted(set(langs)), {}
    for code, table in read_toml(Path(file), _MOST_CHARACTERS).items():
        if not isinstance(table, dict):
            raise InputError(f"{file}: put `{code:.40}` under its language's heading, such as [{langs[0]}].")
        for key, value in table.items():
            if key not in CopaWords._fields or not (isinstance(value, str) and value.strip()):
                raise InputError(f"{file}: `{key:.40}` must be one of {', '.join(CopaWords._fields)}, and hold text.")
        if lacking := [slot for slot in _SLOTS if slot not in table.get("prompt", slot)]:
            raise InputError(f"The prompt in {file} lacks {lacking[0]}.")
        if (lang := language_code(code)) in langs:
            wording[lang] = {key: value.strip() for key, value in sorted(table.items())}
    if not wording:
        raise InputError(f"{file} has no table [{'] or ['.join(langs)}], the language in which the model reads.")
    return dict(sorted(wording.items()))


def word(key: str, lang: str, wording: Wording | None = None) -> str:
    """A field of `CopaWords`."""
    if found := (wording or {}).get(lang, {}).get(key) or getattr(LANGUAGES.get(lang, Language()).copa, key):
        return str(found)
    what = "connective" if key in ("because", "therefore") else "prompt"
    raise InputError(
        f"COPA has no {what} for the language {lang!r}. "
        f'Pass --wording FILE, a TOML file with the lines [{lang}] and {key} = "…".'
    )

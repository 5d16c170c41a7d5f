"""The language of data: as people write its code, as a file declares it, and as its text looks."""

import re
from collections.abc import Iterable

from czest.base.types import Row
from morph_squad import InputError
from morph_squad.language_check import check_default_language

from .dataset import Data

CODE = re.compile(r"([A-Za-z]{2,3})(?:[-_][A-Za-z0-9]{2,8})*")
UNDETERMINED = "und"  # ISO 639's code, as the default of a command that does not depend on the language


def language_code(written: str) -> str:
    """`cs` for `cs`, `CS`, `cs-CZ`, `ces`, `cze` and `ces_Latn`."""
    if not (found := CODE.fullmatch(written.strip())):
        raise InputError(f"{written!r:.40} is not a language code. Use ISO 639, such as cs, et or en.")
    code = found[1].lower()
    if len(code) == 2:
        return code
    import langcodes

    return short if len(short := langcodes.standardize_tag(code)) == 2 else code


def check_code(lang: str) -> str:
    """A language to translate from or into. It must be written as its code, since `zh-Hant` would lose its script."""
    import langcodes

    if not re.fullmatch("[a-z]{2,3}", lang) or not langcodes.tag_is_valid(lang):
        raise InputError(f"{lang!r} is not a language code. Use ISO 639, such as cs, et or en.")
    if (short := language_code(lang)) != lang:
        raise InputError(f"Write {short!r} for {lang!r}.")
    return lang


def declared_language(values: Iterable[object]) -> str:
    """The code in a file's `lang` fields, if any. If they do not give one code, what they hold instead."""
    written = {str(value).strip() for value in values if value is not None} - {""}
    return ", ".join(sorted({language_code(each) if CODE.fullmatch(each) else each for each in written}))


def with_language(rows: Iterable[Row], lang: str) -> list[Row]:
    """Rows as they are written to a file, which is then read back in that language."""
    return [{**row, "lang": lang} for row in rows]


def check_language(data: Data, lang: str, cure: str) -> None:
    """Refuse rows that are clearly not in `lang`. `{lang}` in `cure` stands for the language found."""
    if lang != UNDETERMINED:
        texts = (text for row in data.rows for text in data.schema.sentences(row))
        answers = (text for _, text in data.schema.texts(data.rows, "answer"))
        check_default_language(texts, answers, lang, data.name, cure)

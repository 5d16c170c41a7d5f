"""Split text into words, numbers and symbols, with offsets into the text as given."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import groupby, product
from typing import Literal, NamedTuple

from .languages import language
from .numerals import number_pattern, read_numeral


class Word(NamedTuple):
    """One unit of comparison. Two words match when their `lemmas` share a member."""

    text: str
    start: int
    end: int
    form: str
    """The spelling with case, Unicode form and inner punctuation folded; for a number, its value.

    Units keep their case, and so do short acronyms under `lemma`.
    """
    lemmas: frozenset[str]
    """Every reading of the word, `form` among them."""
    ends_range: bool = False
    """Whether a dash ties this number to the one before it, as in `1914–1918`. Exact match compares this too."""
    cased: bool = False
    """Whether this is a symbol that case tells from another, as `mW` from `MW`."""


DASHES = "-‐‑‒–—―−﹣－"
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_APOSTROPHES = "'’ʼ´`‘"
_DROP_INSIDE_WORD = re.compile(rf"[{_INVISIBLE}{_APOSTROPHES}.\s]")
_RANGE_GAP = re.compile(rf"\.?\s*[{DASHES}]+\s*")
# Unicode files these under punctuation, but "50 %" is not "50".
_MEANINGFUL_PUNCTUATION = "%‰‱§&@"
_SHOUTED = re.compile(r"[^\W\d]\s+[^\W\d]")
# A typewriter's quote after a number may be a prime, or close a quotation.
_PRIMES = {"′": "′", "″": "″", "'": "′", "’": "′", '"': "″", "”": "″"}
# Accents, and the two halfwidth kana that decompose into accents.
_PILED_ACCENTS = re.compile(r"((?:[^\w\0-\u02ff]|[\uff9e\uff9f]){30})")
# Symbols that differ in case alone: a milliwatt is no megawatt, and CO is not cobalt. But mL is ml.
_UNITS = "W Wh J eV V A Ah VA Ω Ohm Hz Pa N Nm Bq Sv Gy g t m s l"
_OTHERS = "m M t T s S g G h H b B Pa mS mT mH nm Nm Co CO Cs CS Cn CN Cf CF Hf HF"
_SYMBOLS = {
    *(prefix + unit for prefix, unit in product("mMpP", _UNITS.split())),
    *(prefix + unit for prefix, unit in product(("k", "M", "G", "T", "Ki", "Mi", "Gi"), ("b", "B", "bps", "Bps"))),
    *_OTHERS.split(),
}
_BY_FORM = {form: tuple(group) for form, group in groupby(sorted(sorted(_SYMBOLS), key=str.casefold), str.casefold)}


def normalize(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """Normalise in linear time. `unicodedata` sorts a run of accents in quadratic time, so long runs are cut."""
    return "".join(unicodedata.normalize(form, piece) for piece in _PILED_ACCENTS.split(text))


def fold(word: str) -> str:
    """Fold case and Unicode form, and drop the marks that do not change a word."""
    if word.isascii() and word.isalpha():
        return word.lower()
    decomposed = normalize("NFKD", _DROP_INSIDE_WORD.sub("", word))
    return normalize("NFC", decomposed.casefold()).replace("⁄", "/")


def spelling_of(word: str) -> str:
    """Return a word as a dictionary spells it, keeping its case."""
    return normalize("NFKC", re.sub(f"[{_INVISIBLE}]", "", word))


def split_words(text: str, lang: str) -> list[Word]:
    """Return the words of `text` as the `surface` match sees them: no punctuation, and no English articles."""
    words = list(_scan(text, lang))
    articles = language(lang).articles
    # No article ends an answer: the last word of "hepatitis A" is a letter.
    return [word for word in words if word.form not in articles or (word is words[-1] and word.form == "a")] or words


def is_shouted(text: str) -> bool:
    """Tell several words in capitals, where case says nothing about any one of them."""
    return text.isupper() and bool(_SHOUTED.search(text))


def _scan(text: str, lang: str) -> Iterator[Word]:
    number_end, shouted = None, is_shouted(text)
    for found in _pattern(lang).finditer(text):
        start, end = found.span()
        if found.lastgroup == "number":
            for first, last, readings in read_numeral(found, lang, follows_number=_adjoins(text, number_end, start)):
                ends_range = number_end is not None and bool(_RANGE_GAP.fullmatch(text, number_end, first))
                if prime := _PRIMES.get(mark := text[last : last + 1]):
                    readings = (*(() if mark == prime else readings), *(value + prime for value in readings))
                number_end = last + (mark == prime)
                yield Word(text[first:number_end], first, number_end, readings[0], frozenset(readings), ends_range)
        elif (found.lastgroup in ("word", "suffix") or _is_symbol(found[0])) and (form := fold(found[0])):
            gap = None if shouted or number_end is None or start - number_end > 1 else text[number_end:start]
            readings, cased = _symbol_readings(form if shouted else found[0], form, gap)
            yield Word(found[0], start, end, readings[0], frozenset(readings), cased=cased)


def _symbol_readings(spelling: str, form: str, gap: str | None) -> tuple[tuple[str, ...], bool]:
    """Return a word's readings, its form first, and whether its case settles them.

    `gap` is what parts it from a number just before it. A spelling that is no symbol, such as `mw`, reads as any.
    """
    if form not in _BY_FORM or (len(form) == 1 and not (gap and gap.isspace())):  # $5m is $5M
        return (form, *_BY_FORM.get(form, ())), False
    if spelling in ("Kb", "KB", "Kbps", "KBps"):
        spelling = "k" + spelling[1:]
    # Without a number, lower case may be a lower-cased text's: mg for Mg.
    if spelling in _SYMBOLS and (gap is not None or spelling != form):
        return (spelling,), True
    return (form, *_BY_FORM[form]), False


def _adjoins(text: str, number_end: int | None, start: int) -> bool:
    return number_end is not None and start - number_end < 4 and text[number_end:start].strip() in ("", ".")


def _is_symbol(character: str) -> bool:
    return character in _MEANINGFUL_PUNCTUATION or unicodedata.category(character) in ("Sm", "Sc", "So", "No")


@cache
def _pattern(lang: str) -> re.Pattern[str]:
    # The re module has no \p{M}, and its \w leaves out the marks that NFD text and Indic scripts are made of.
    marks = "".join(chr(code) for code in range(0x300, 0x2100) if unicodedata.category(chr(code))[0] == "M")
    letter = r"[^\W\d_²³¹⁰-⁹₀-₉¼-¾⅐-⅞ʼ]"
    initial = rf"{letter}[{marks}]*+(?!{letter})"
    initials = rf"{initial}(?:(?:\.\s?{initial}(?=\.|\s*$))+|(?:\.{initial})+)"
    word = rf"{letter}(?:{letter}+|[{marks}{_INVISIBLE}]+|[{_APOSTROPHES}](?={letter}))*"
    suffix = r"(?<=\w)#(?!\w)|(?:(?<=\b[A-Z])|(?<=\b[A-Z][A-Za-z]))-(?=\s*$)"  # C#, and blood group A-
    return re.compile(
        rf"(?P<number>{number_pattern(lang, DASHES)})|(?P<word>{initials}|{word})|(?P<suffix>{suffix})|[^\s~|−®™©]"
    )

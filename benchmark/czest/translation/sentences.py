"""Texts as the pieces that a translator gets, and the spacing between them."""

import re
from collections.abc import Callable, Iterator

import regex
import sentencex

_SPACED = re.compile(r"([\s\ufeff]*)(.*[^\s\ufeff]|)([\s\ufeff]*)", re.DOTALL)
_PLACES_TO_CUT = (re.compile(r"[,;:]\s"), re.compile(r"\s"))
_BREAK_IN_SENTENCE = regex.compile(r"(?<=[\w,]) ?\r?\n(?=[\p{Ll}\d])")
_INITIAL = regex.compile(r"(?<![\w°/'’])(?:\p{Lu}\p{M}*|[CPT]h|Dž|Frant|Fr|Jos|Ant|Vl|Zd|Jar|Boh)\.$")
# A number that looks like a year more likely ends its sentence.
_ORDINAL = re.compile(r"(?<![\w.,])(?<!ro(?:ce|ku)\s)(?!(?:1\d|20)\d\d\.)(?:\d{1,4}|[IVXL]+)\.$")
# The splitter's time grows with the square of a text's length if quotes are left open, so it reads windows.
_WINDOW = 8_000


def unwrapped(text: str) -> str:
    """With a space for each line break inside a sentence, such as SQuAD has before the 2 of O2."""
    return str(_BREAK_IN_SENTENCE.sub(" ", text))


def split(text: str, lang: str, fits: Callable[[str], bool]) -> list[str]:
    """Parts that join to `text` exactly: sentences that fit and have no line break, and the spacing around them."""
    parts: list[str] = []
    for line in text.splitlines(keepends=True):
        for sentence in _sentences(line, lang):
            parts += _fitting(sentence, fits)
    return [part for part in parts if part]


def is_translatable(part: str) -> bool:
    return any(character.isalnum() for character in part)


def sentence_starts(text: str, lang: str) -> list[int]:
    """Where each sentence begins. The first begins at 0."""
    # The splitter misses abbreviations after a byte order mark.
    text, starts, offset = text.replace("\ufeff", " "), {0}, 0
    while True:
        boundaries = sentencex.get_sentence_boundaries(lang, text[offset : offset + _WINDOW])
        found = [offset + each["start_index"] for each in boundaries if each["start_index"] and each["text"].strip()]
        if offset + _WINDOW >= len(text):
            return sorted(starts.union(found))
        # Near a window's end, a quote may only seem to be open.
        settled = [start for start in found if start <= offset + _WINDOW // 2]
        starts.update(settled)
        offset = max(settled, default=offset + _WINDOW // 2)


def _sentences(line: str, lang: str) -> list[str]:
    starts = [start for start in sentence_starts(line, lang) if not _goes_on(line, start, lang)]
    return [line[start:end] for start, end in zip(starts, [*starts[1:], len(line)], strict=True)]


def _goes_on(line: str, start: int, lang: str) -> bool:
    """The splitter cuts after initials and ordinals (`K. Čapek`, `6. října`). Two sentences beat two halves."""
    before = line[max(0, start - 20) : start].rstrip()
    if not before.endswith("."):
        return False
    if line[start : start + 10].lstrip()[:1].islower():
        return True
    if lang == "en":  # the splitter tells `B. Smith` from `vitamin B. Then`, but only for plain letters
        return bool(_INITIAL.search(before)) and not before[-2].isascii()
    return bool(_INITIAL.search(before) or _ORDINAL.search(before))


def _fitting(spaced: str, fits: Callable[[str], bool]) -> Iterator[str]:
    before, sentence, after = _SPACED.fullmatch(spaced).groups()  # type: ignore[union-attr]
    yield before
    if len(sentence) < 2 or fits(sentence):
        yield sentence
    else:
        cut = _cut(sentence)
        yield from _fitting(sentence[:cut], fits)
        yield from _fitting(sentence[cut:], fits)
    yield after


def _cut(sentence: str) -> int:
    """A place near the middle: between clauses if possible, or else between words."""
    middle = len(sentence) // 2
    for pattern in _PLACES_TO_CUT:
        if places := [found.end() - 1 for found in pattern.finditer(sentence, middle // 2, middle + middle // 2)]:
            return min(places, key=lambda place: abs(place - middle))
    return middle

"""Texts as the pieces that a translator gets, and the spacing between them."""

import re
from collections.abc import Callable, Iterator

import regex
import sentencex

_SPACED = re.compile(r"([\s\ufeff]*)(.*[^\s\ufeff]|)([\s\ufeff]*)", re.DOTALL)
_PLACES_TO_CUT = (re.compile(r"[,;:]\s"), re.compile(r"\s"))
_BREAK_IN_SENTENCE = regex.compile(r"(?<=[\w,]) ?\r?\n(?=[\p{Ll}\d])")
_ORDINAL = re.compile(r"(?<![\w.,])\d{1,2}\.$")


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
    boundaries = sentencex.get_sentence_boundaries(lang, text.replace("\ufeff", " "))
    return sorted({0, *(found["start_index"] for found in boundaries if found["text"].strip())})


def _sentences(line: str, lang: str) -> list[str]:
    starts = [start for start in sentence_starts(line, lang) if not _goes_on(line, start, lang)]
    return [line[start:end] for start, end in zip(starts, [*starts[1:], len(line)], strict=True)]


def _goes_on(line: str, start: int, lang: str) -> bool:
    """The splitter cuts after ordinals (`6. října`, `20. Jahrhundert`). Two sentences translate better than halves."""
    before = line[max(0, start - 10) : start].rstrip()
    if not before.endswith("."):
        return False
    return line[start : start + 10].lstrip()[:1].islower() or (lang != "en" and bool(_ORDINAL.search(before)))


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

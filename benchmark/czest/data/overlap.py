"""Recognising examples again: in another case or order of choices, and in translation."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, takewhile
from math import log2
from typing import TYPE_CHECKING, Self

from czest.base.hashing import digest
from czest.base.types import Json, Row
from morph_squad import InputError
from morph_squad.words import normalize

if TYPE_CHECKING:
    from .dataset import Data

FORMAT = 2
_PERIODS = 12  # the longest regular pattern, such as cause and effect in turn, that is known to prove nothing
_ENOUGH_EVIDENCE = 5
_MISMATCH = 3  # the rows in agreement that make up for one that is not
_ANCHOR = 16  # the rows that must agree for an offset to be tried
_MOST_OFFSETS = 20
_HASH = re.compile(r"[0-9a-f]{20,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

Outlines = dict[str, list[str]]


@dataclass
class Seen:
    """Hashes of the examples that a model was trained on or is shown."""

    marks: set[str] = field(default_factory=set)
    # For each set, in order and by id, what a translation keeps of an example whose id could also be another's.
    outlines: list[Outlines] = field(default_factory=list)

    def add(self, data: "Data") -> Self:
        self.marks.update(digest(data.schema.wording(row)) for row in data.rows)
        outlines = {}
        for row in _in_order(data):
            mark, is_unique = _id_mark(data, row)
            if is_unique:
                self.marks.add(mark)
            else:
                outlines[mark] = _outline(data, row)
        if outlines and outlines not in self.outlines:
            self.outlines.append(outlines)
        return self

    def holds_text(self, data: "Data") -> list[bool]:
        """For each row, whether its text was seen."""

        def marks(row: Row) -> list[str]:
            format_1 = [[" ".join(text.split()) for text in texts] for texts in data.schema.format_1_texts(row)]
            return list(map(digest, [data.schema.wording(row), *format_1]))

        return [not self.marks.isdisjoint(marks(row)) for row in data.rows]

    def holds(self, data: "Data", whole: "Data | None" = None) -> list[bool]:
        """For each row, whether it or a translation of it was seen. `whole` is the set that the rows are a part of."""
        translated = set[str]()
        if self.outlines:
            new = {_id_mark(data, row)[0]: _outline(data, row) for row in _in_order(whole or data)}
            translated = {mark for old in self.outlines for part in (0, 1) for mark in _translations(old, new, part)}
        ids, texts = (_id_mark(data, row)[0] for row in data.rows), self.holds_text(data)
        return [by_text or key in self.marks or key in translated for key, by_text in zip(ids, texts, strict=True)]

    def to_json(self) -> Json:
        return {"format": FORMAT, "marks": sorted(self.marks), "outlines": self.outlines}

    @classmethod
    def from_json(cls, value: object, origin: str) -> Self:
        match value:
            case [*marks] if all(isinstance(mark, str) for mark in marks):  # format 1
                return cls(set(map(str, marks)))
            case {"format": number, "marks": [*marks], "outlines": [*outlines]} if number == FORMAT:
                return cls(set(map(str, marks)), outlines)
        raise InputError(f"{origin} is damaged, or from a newer czest.")


def _translations(old: Outlines, new: Outlines, part: int) -> Iterator[str]:
    """The ids of the new rows that run alike with the old: under the same ids, or renumbered after other rows."""
    yield from _alike([(key, old[key][part], new[key][part]) for key in new if key in old], 1)
    before, now = ([outline[part] for outline in each.values()] for each in (old, new))
    places = {"".join(before[at : at + _ANCHOR]): at for at in range(len(before) - _ANCHOR + 1)}
    anchors = (places.get("".join(now[at : at + _ANCHOR])) for at in range(len(now)))
    offsets = Counter(place - at for at, place in enumerate(anchors) if place is not None)
    for offset, _ in offsets.most_common(_MOST_OFFSETS):
        rows = [(key, before[at + offset], now[at]) for at, key in enumerate(new) if 0 <= at + offset < len(before)]
        yield from _alike(rows, len(before) + len(now))


def _alike(rows: list[tuple[str, str, str]], alignments: int) -> Iterator[str]:
    """The ids in each stretch where old and new agree far better than a regular pattern or chance would make them."""
    start = 0
    while start < len(rows):
        totals = accumulate(1 if rows[at][1] == rows[at][2] else -_MISMATCH for at in range(start, len(rows)))
        ahead = list(takewhile(lambda total: total > 0, totals))
        length = ahead.index(max(ahead)) + 1 if ahead else 0
        # The more places a stretch could have been found in, the less it proves.
        needed = _ENOUGH_EVIDENCE + log2(alignments * (len(rows) - length + 1))
        if length >= needed and _evidence(stretch := rows[start : start + length]) >= needed:
            # A slip near either end does not make the last few rows another set.
            yield from (key for key, _, _ in (rows if length >= 0.95 * len(rows) else stretch))
        start += len(ahead) + 1


def _evidence(rows: list[tuple[str, str, str]]) -> int:
    out_of_step = min(
        sum(old != new for (_, old, _), (_, _, new) in zip(rows, rows[shift:], strict=False))
        for shift in range(1, min(_PERIODS, len(rows) // 3) + 1)
    )
    return out_of_step - 2 * sum(old != new for _, old, new in rows)


def _in_order(data: "Data") -> list[Row]:
    """Numbered rows as they were before any shuffling."""
    key = data.schema.key
    is_numbered = all(re.fullmatch(r"\d{1,18}", str(row[key])) for row in data.rows)
    return sorted(data.rows, key=lambda row: int(row[key])) if is_numbered else data.rows


def _outline(data: "Data", row: Row) -> list[str]:
    """Two short hashes: one that also survives swapped choices or hidden labels, and a more telling one."""
    kept, gold = data.schema.outline(row)
    return [digest(kept)[:4], digest([kept, gold])[:4]]


def _id_mark(data: "Data", row: Row) -> tuple[str, bool]:
    """A hash of the id, and whether it names one example anywhere, as SQuAD's or a UUID does, unlike a number."""
    key = row[data.schema.key]
    found = _HASH.search(written := str(key).lower())
    if is_unique := bool(found and len(set(found[0][:-6].replace("-", ""))) > 3):  # a counter is padded with zeros
        # A tag such as `-de` marks a translation, whereas a number may tell a paragraph's questions apart.
        key = "-".join(part.replace("-", "") for part in re.findall(rf"{_HASH.pattern}|\d+", written))
    return digest({data.schema.key: key}), is_unique


@lru_cache(maxsize=8)  # a paragraph's questions follow one another
def words(text: str) -> str:
    """A hash of a text's words, whatever their case and punctuation."""
    return digest(re.findall(r"\w+", normalize("NFC", text).casefold()))

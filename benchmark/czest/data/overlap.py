"""Recognising examples again: in another case or order of choices, and in translation."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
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


@dataclass
class Seen:
    """Hashes of the examples that a model was trained on or is shown."""

    marks: set[str] = field(default_factory=set)
    # For each set, by id, what a translation keeps of an example whose id could also be another's.
    outlines: list[dict[str, list[str]]] = field(default_factory=list)

    def add(self, data: "Data") -> Self:
        self.marks.update(digest(data.schema.wording(row)) for row in data.rows)
        outlines = {}
        for row, mark in zip(data.rows, _id_marks(data), strict=True):
            if _is_unique(row[data.schema.key]):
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

    def holds(self, data: "Data") -> list[bool]:
        """For each row, whether it or a translation of it was seen."""
        ids, translated = _id_marks(data), set[str]()
        for outlines in self.outlines:
            pairs = [
                (outlines[key], _outline(data, row)) for key, row in zip(ids, data.rows, strict=True) if key in outlines
            ]
            if any(_run_alike([(old[part], new[part]) for old, new in pairs]) for part in (0, 1)):
                translated.update(outlines)
        texts = self.holds_text(data)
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


def _run_alike(pairs: list[tuple[str, str]]) -> bool:
    """Whether two sequences agree far better than either a regular pattern or chance would make them."""
    shifts = range(1, min(_PERIODS, len(pairs) // 3) + 1)
    out_of_step = min(
        (sum(old != new for (old, _), (_, new) in zip(pairs, pairs[shift:], strict=False)) for shift in shifts),
        default=0,
    )
    return out_of_step - 2 * sum(old != new for old, new in pairs) >= _ENOUGH_EVIDENCE


def _outline(data: "Data", row: Row) -> list[str]:
    """Two short hashes: one that also survives swapped choices or hidden labels, and a more telling one."""
    kept, gold = data.schema.outline(row)
    return [digest(kept)[:4], digest([kept, gold])[:4]]


def _id_marks(data: "Data") -> list[str]:
    return [digest({data.schema.key: row[data.schema.key]}) for row in data.rows]


def _is_unique(key: object) -> bool:
    """An id such as SQuAD's, or a UUID, names one question anywhere. A row's number does not."""
    found = re.search("[0-9a-f]{20,}", str(key).lower().replace("-", ""))
    return bool(found and len(set(found[0][:-6])) > 3)  # a counter is padded with zeros


@lru_cache(maxsize=8)  # a paragraph's questions follow one another
def words(text: str) -> str:
    """A hash of a text's words, whatever their case and punctuation."""
    return digest(re.findall(r"\w+", normalize("NFC", text).casefold()))

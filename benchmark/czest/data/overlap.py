"""Recognising examples again: in another case or order of choices, and in translation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

from czest.base.hashing import digest
from morph_squad import InputError
from morph_squad.words import normalize

FORMAT = 2
_PERIODS = 12  # the longest regular pattern, such as cause and effect in turn, that is known to prove nothing
_ENOUGH_EVIDENCE = 5

Row = dict[str, Any]


@dataclass
class Seen:
    """Hashes of the examples that a model was trained on or is shown."""

    marks: set[str] = field(default_factory=set)
    # For each set, by id, what a translation keeps of an example whose id could also be another's.
    outlines: list[dict[str, list[str]]] = field(default_factory=list)

    def add(self, rows: Sequence[Row]) -> Self:
        self.marks.update(map(_text_mark, rows))
        self.marks.update(_id_mark(row) for row in rows if _has_unique_id(row))
        outlines = {_id_mark(row): _outline(row) for row in rows if not _has_unique_id(row)}
        if outlines and outlines not in self.outlines:
            self.outlines.append(outlines)
        return self

    def has_text(self, row: Row) -> bool:
        return not self.marks.isdisjoint([_text_mark(row), *_format_1_marks(row)])

    def holds(self, rows: Sequence[Row]) -> list[bool]:
        """For each row of one set, whether it or a translation of it was seen."""
        ids, translated = list(map(_id_mark, rows)), set[str]()
        for outlines in self.outlines:
            pairs = [(outlines[key], _outline(row)) for key, row in zip(ids, rows, strict=True) if key in outlines]
            if any(_run_alike([(old[part], new[part]) for old, new in pairs]) for part in (0, 1)):
                translated.update(outlines)
        return [
            key in self.marks or key in translated or self.has_text(row) for key, row in zip(ids, rows, strict=True)
        ]

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "marks": sorted(self.marks), "outlines": self.outlines}

    @classmethod
    def from_json(cls, value: Any, origin: str) -> Self:
        match value:
            case [*marks] if all(isinstance(mark, str) for mark in marks):  # format 1
                return cls(set(marks))
            case {"format": number, "marks": [*marks], "outlines": [*outlines]} if number == FORMAT:
                return cls(set(marks), outlines)
        raise InputError(f"{origin} is damaged, or from a newer czest.")


def _run_alike(pairs: list[tuple[str, str]]) -> bool:
    """Whether two sequences agree far better than either a regular pattern or chance would make them."""
    shifts = range(1, min(_PERIODS, len(pairs) // 3) + 1)
    out_of_step = min(
        (sum(old != new for (old, _), (_, new) in zip(pairs, pairs[shift:], strict=False)) for shift in shifts),
        default=0,
    )
    return out_of_step - 2 * sum(old != new for old, new in pairs) >= _ENOUGH_EVIDENCE


def _outline(row: Row) -> list[str]:
    """Two short hashes: one that also survives swapped choices or hidden labels, and a more telling one."""
    if "context" in row:
        kept, gold = _years(row["context"]), list(map(_years, row["answers"]["text"][:1]))
    else:
        kept, gold = row["question"], row["label"]
    return [digest(kept)[:4], digest([kept, gold])[:4]]


def _years(text: str) -> list[str]:
    return sorted(set(re.findall(r"\b\d{4}\b", text)))


def _id_mark(row: Row) -> str:
    return digest({"id": row["id"]} if "context" in row else {"idx": row["idx"]})


def _has_unique_id(row: Row) -> bool:
    """An id such as SQuAD's, or a UUID, names one question anywhere. A row's number does not."""
    found = re.search("[0-9a-f]{20,}", str(row.get("id")).lower().replace("-", ""))
    return bool(found and len(set(found[0][:-6])) > 3)  # a counter is padded with zeros


def _text_mark(row: Row) -> str:
    if "context" in row:
        return digest([_words(row["context"]), _words(row["question"])])
    choices = sorted(_words(row[key]) for key in ("choice1", "choice2", "choice3") if key in row)
    return digest([_words(row["premise"]), row["question"], choices])


@lru_cache(maxsize=8)  # a paragraph's questions follow one another
def _words(text: str) -> str:
    return digest(re.findall(r"\w+", normalize("NFC", text).casefold()))


def _format_1_marks(row: Row) -> list[str]:
    orders: list[tuple[str, ...]] = [("context", "question")]
    if "context" not in row:
        orders = [("premise", "question", "choice1", "choice2"), ("premise", "question", "choice2", "choice1")]
    return [digest([" ".join(row[key].split()) for key in keys]) for keys in orders]

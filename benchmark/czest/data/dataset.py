"""One split of a dataset, as every command sees it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from czest.hashing import digest
from morph_squad import InputError
from morph_squad.releases import NOT_THE_RELEASE

from .overlap import Seen

Row = dict[str, Any]
Task = Literal["qa", "copa"]


@dataclass(frozen=True)
class Data:
    """Rows, with what a result must say about them."""

    name: str
    task: Task
    rows: list[Row]
    lang: str
    version: str | None = None  # SQuAD's: "1.1" or "2.0"
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = field(default=(), compare=False)  # what the rows were read from

    def head(self, limit: int | None) -> Self:
        """The first `limit` rows, with a note if that is not all of them."""
        if limit is not None and limit < 1:
            raise InputError(f"The limit must be at least 1, not {limit}.")
        if limit is None or limit >= len(self.rows):
            return self
        note = f"Only the first {limit:,} of {len(self.rows):,} examples were used."
        return replace(self, rows=self.rows[:limit], notes=(*self.notes, note))

    def without(self, other: "Data | None") -> Self:
        """The rows that are not also among `other`'s, even in translation."""
        seen = Seen().add(other.rows if other else ()).holds(self.rows)
        return replace(self, rows=[row for row, is_seen in zip(self.rows, seen, strict=True) if not is_seen])

    def describe(self) -> dict[str, Any]:
        """What a run records. The hash is the same for the same examples in any file format and order."""
        return {
            "name": self.name,
            "lang": self.lang,
            "version": self.version,
            "total": len(self.rows),
            "altered": any(note.startswith(NOT_THE_RELEASE) for note in self.notes),
            "hash": digest(sorted(digest(self._scored_part(row)) for row in self.rows)),
        }

    def describe_for_training(self) -> dict[str, Any]:
        """Unlike a score, training also depends on the rows' order and offsets."""
        return {**self.describe(), "content": digest(self.rows)}

    def _scored_part(self, row: Row) -> Any:
        return [row["id"], row["context"], row["question"], row["answers"]["text"]] if self.task == "qa" else row

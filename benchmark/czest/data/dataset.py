"""One split of a dataset, as every command sees it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from czest.base.hashing import digest
from czest.base.types import File, Row

from .overlap import Seen


@dataclass(frozen=True)
class Schema:
    """One kind of example: how its rows are read, checked and told apart."""

    task: str
    key: str  # the column of ids
    has_gold: Callable[[Sequence[Row]], bool]
    scored_part: Callable[[Row], object]
    limits: Mapping[str, int]


@dataclass(frozen=True)
class Split:
    """A split of a built-in dataset."""

    dataset: str
    config: str
    split: str


@dataclass(frozen=True)
class DataRecord:
    """What a run records of its data."""

    name: str
    lang: str
    version: str | None = None
    total: int | None = None
    altered: bool = False  # known to differ from the release that it is named for
    hash: str | None = None  # the same for the same examples in any file format and order
    content: str | None = None  # also covers their order and offsets, on which training depends
    bytes: int | None = None  # of a corpus
    builtin: Split | None = None
    label: str = ""  # the name without a local path, for notes and for publishing


@dataclass(frozen=True)
class Data:
    """Rows, with what a result must say about them."""

    name: str
    schema: Schema
    rows: list[Row]
    lang: str
    version: str | None = None  # SQuAD's: "1.1" or "2.0"
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = field(default=(), compare=False)  # what the rows were read from
    builtin: Split | None = None
    altered: bool = False
    label: str = ""

    @property
    def task(self) -> str:
        return self.schema.task

    @property
    def has_gold(self) -> bool:
        return self.schema.has_gold(self.rows)

    def head(self, limit: int | None) -> Self:
        """The first `limit` rows, with a note if that is not all of them."""
        if limit is None or limit >= len(self.rows):
            return self
        note = f"Only the first {limit:,} of {len(self.rows):,} examples were used."
        return replace(self, rows=self.rows[:limit], notes=(*self.notes, note))

    def without(self, other: "Data | None") -> Self:
        """The rows that are not also among `other`'s, even in translation."""
        seen = Seen().add(other.rows if other else ()).holds(self.rows)
        return replace(self, rows=[row for row, is_seen in zip(self.rows, seen, strict=True) if not is_seen])

    def describe(self, *, for_training: bool = False) -> DataRecord:
        return DataRecord(
            self.name,
            self.lang,
            self.version,
            len(self.rows),
            self.altered,
            hash=digest(sorted(digest(self.schema.scored_part(row)) for row in self.rows)),
            content=digest(self.rows) if for_training else None,
            builtin=self.builtin,
            label=self.label,
        )


DataSource = File | Data  # what may stand for DATA

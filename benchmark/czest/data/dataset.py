"""One split of a dataset, as every command sees it."""

import json
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self

from czest.base.hashing import digest
from czest.base.types import File, Json, Row
from czest_io.reading import text_fault
from morph_squad import InputError

from .files import Columns, Record, read_records
from .objects import Table, plain, splits_of
from .overlap import Seen
from .provenance import Provenance

Translate = Callable[[list[str]], list[str]]


class Schema(ABC):
    """One kind of example: how its rows are read, checked and told apart."""

    task: ClassVar[str]
    title: ClassVar[str]
    key: ClassVar[str]  # the column of ids
    columns: ClassVar[Columns]  # that a table must have
    limits: ClassVar[Mapping[str, int]]  # the most characters in each column of text
    default_lang: ClassVar[str]
    default_split: ClassVar[str]  # of a dataset that does not list its splits
    gold: ClassVar[str]  # what messages call the gold values
    gold_cure: ClassVar[str]  # how to add them

    @abstractmethod
    def from_records(self, records: list[Record], origin: str) -> "Data":
        """Checked rows, with the language that they declare."""

    def from_file(self, path: Path) -> "Data":
        return self.from_records(read_records(path, self.columns), str(path))

    def finish(self, data: "Data", abstain: bool | None) -> "Data":
        """The last step of loading, from whatever source."""
        return replace(data, version=None)

    @abstractmethod
    def has_gold(self, rows: Sequence[Row]) -> bool: ...

    def texts(self, rows: Sequence[Row], column: str) -> Iterable[tuple[Row, str]]:
        """The texts of a column in `limits`, each with its row."""
        return ((row, row.get(column, "")) for row in rows)

    @abstractmethod
    def sentences(self, row: Row) -> list[str]:
        """The texts by which a row's language is judged."""

    @abstractmethod
    def translate(self, rows: Sequence[Row], translate: Translate) -> list[Row]:
        """The rows with the texts that a model reads translated. Ids and gold values stay."""

    def scored_part(self, row: Row) -> Json:
        """What a score depends on."""
        return row

    @abstractmethod
    def wording(self, row: Row) -> Json:
        """What is equal for the same example in another case or punctuation; see `overlap.words`."""

    @abstractmethod
    def outline(self, row: Row) -> tuple[Json, Json]:
        """What a translation keeps of a row's text, and of its gold value."""

    def format_1_texts(self, row: Row) -> list[list[str]]:
        """Each list of texts under which format 1 of `Seen` may hold the row."""
        return []


@dataclass(frozen=True)
class Split:
    """A split of a built-in dataset."""

    dataset: str
    config: str
    split: str

    def __str__(self) -> str:
        return f"{self.dataset}:{self.config}:{self.split}"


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
    provenance: Provenance | None = None


@dataclass(frozen=True)
class Data:
    """Rows, with what a result must say about them."""

    name: str
    schema: Schema
    rows: list[Row]
    lang: str  # empty only during loading, for data that declares none
    version: str | None = None  # SQuAD's: "1.1" or "2.0"
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = field(default=(), compare=False)  # what the rows were read from
    builtin: Split | None = None
    altered: bool = False
    label: str = ""
    provenance: Provenance | None = None
    extra: Mapping[str | int, Row] = field(default_factory=dict)  # the user's other columns by id; in no hash

    @property
    def task(self) -> str:
        return self.schema.task

    @property
    def has_gold(self) -> bool:
        """False for examples that can be answered, but not scored."""
        return self.schema.has_gold(self.rows)

    def require_gold(self) -> Self:
        if not self.has_gold:
            raise InputError(
                f"{self.name} has no {self.schema.gold}, and they are needed here. {self.schema.gold_cure}"
            )
        return self

    def checked(self) -> Self:
        """Refuse a text that is too long, or that no tokenizer can read."""
        key = self.schema.key
        for column, limit in self.schema.limits.items():
            previous = None
            for row, text in self.schema.texts(self.rows, column):
                # The questions on a paragraph share one string.
                if text is not previous and (fault := text_fault(text, limit)):
                    raise InputError(f"{self.name}, {key} {row[key]!r:.60}: `{column}` {fault}.")
                previous = text
        return self

    def head(self, limit: int | None) -> Self:
        """The first `limit` rows, with a note if that is not all of them."""
        if limit is None or limit >= len(self.rows):
            return self
        note = f"Only the first {limit:,} of {len(self.rows):,} examples were used."
        return replace(self, rows=self.rows[:limit], notes=(*self.notes, note))

    def sample(self, count: int | None, seed: int) -> Self:
        """`count` rows in their order, each as likely as any other, and from each article its share.

        The draw depends on the ids alone, so it is the same for a shuffled or translated copy.
        """
        if count is None or count >= len(self.rows):
            return self
        articles: dict[str | None, list[tuple[str, int]]] = {}
        for number, row in enumerate(self.rows):
            ticket = digest([seed, row[self.schema.key]])
            articles.setdefault(row.get("title") or row.get("context"), []).append((ticket, number))
        lined_up = [number for article in sorted(map(sorted, articles.values())) for _, number in article]
        start = random.Random(seed).randrange(len(lined_up))
        drawn = sorted(lined_up[(start + step * len(lined_up)) // count] for step in range(count))
        note = f"Only a sample of {count:,} of {len(self.rows):,} examples was used, drawn with the seed {seed}."
        return replace(self, rows=[self.rows[number] for number in drawn], notes=(*self.notes, note))

    def table(self) -> list[Row]:
        """The rows with the user's other columns, whose values are text where JSON has no type for them."""
        extra = plain([self.extra.get(row[self.schema.key], {}) for row in self.rows], self.name)
        extra = json.loads(json.dumps(extra, ensure_ascii=False, default=str).encode(errors="replace"))
        return [row | others for row, others in zip(self.rows, extra, strict=True)]

    def without(self, other: "Data | None") -> Self:
        """The rows that are not also among `other`'s, even in translation."""
        if other is None:
            return self
        seen = Seen().add(other).holds(self)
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
            provenance=self.provenance,
        )


DataSource = File | Data | Table  # what may stand for DATA


def listed_sources(given: DataSource | Sequence[DataSource] | None) -> list[DataSource]:
    """Of an option that takes one set or several. A list of rows is one set."""
    if isinstance(given, list | tuple) and all(splits_of(each) or not isinstance(each, Mapping) for each in given[:1]):
        return list(given)
    return [] if given is None else [given]

"""Data in memory: a `datasets.Dataset`, a `DatasetDict`, a frame or a list of rows."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Protocol, runtime_checkable

from morph_squad.rows import table_rows

from .files import MAX_DEPTH, Columns, Record, as_records, name_classes, too_deep


@runtime_checkable
class Table(Protocol):
    def __iter__(self) -> Iterator[object]: ...


def splits_of(table: object) -> Mapping[str, Table]:
    """Those of a `DatasetDict`. Anything else has none."""
    has_splits = isinstance(table, Mapping) and all(hasattr(each, "column_names") for each in table.values())
    return table if has_splits and isinstance(table, Mapping) else {}


def read_table(table: Any, columns: Columns, split: str | None = None) -> tuple[str, list[Record]]:
    """A name for the table, and its records."""
    dataset = getattr(getattr(table, "info", None), "dataset_name", None) or type(table).__name__
    name = " ".join(map(str, filter(None, (dataset, split or getattr(table, "_split", None), "in memory"))))
    return name, table_records(table, name, columns)


def table_records(table: Any, origin: str, columns: Columns) -> list[Record]:
    """The records that a file of the table's rows would give."""
    rows = plain(list(table_rows(table, origin)), origin)
    if hasattr(table, "column_names") and table.features:
        name_classes(rows, table.features.to_dict())
    return as_records(rows, origin, columns)


def plain(value: Any, origin: str, depth: int = 0) -> Any:
    """A copy with lists for arrays, Python's numbers for NumPy's, and None for NaN and pandas' other blanks."""
    if type(value) in (str, int):
        return value
    if depth > MAX_DEPTH + 1:
        raise too_deep(origin)
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): plain(each, origin, depth + 1) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each, origin, depth + 1) for each in value]
    is_blank = (isinstance(value, float) and not math.isfinite(value)) or type(value).__name__ in ("NAType", "NaTType")
    return None if is_blank else value

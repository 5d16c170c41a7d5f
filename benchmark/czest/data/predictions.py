"""A system's outputs that were made elsewhere: by id, as rows, or in lm-evaluation-harness's sample log."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from czest.base.types import File, Row
from morph_squad import InputError

from .dataset import Data
from .files import Record, read_document
from .objects import Table, plain, read_table
from .overlap import words

ORDER = "Predictions come first and the gold data second; are they swapped?"
PREDICTION = ("prediction_text", "prediction")
REPLY = ("output", "reply", "response", *PREDICTION)
RESPONSES = "filtered_resps"  # in a log


class Outputs(NamedTuple):
    origin: str
    records: list[Record]  # each with an `id`

    @property
    def is_log(self) -> bool:
        return RESPONSES in self.records[0].values


def read_outputs(source: File | Table, names: tuple[str, ...], key: str = "id") -> Outputs:
    """Records that have `key` or `id`, and one of the columns `names`."""
    columns = ((key, "id", "doc"), (*names, RESPONSES))
    if isinstance(source, str | PathLike):
        origin, document = str(source), read_document(Path(source), columns)
    elif isinstance(source, Mapping):
        origin, document = "dict in memory", plain(source, "The dict")
    else:
        origin, document = read_table(source, columns)
    if isinstance(document, dict):
        if isinstance(document.get("data"), list):
            raise InputError(f"{origin} looks like gold data, not predictions. {ORDER}")
        document = by_id(document, origin, "prediction")
    if not document:
        raise InputError(f"{origin} has no predictions.")
    for record in document:
        named = record.values.get("doc") if RESPONSES in record.values else record.values
        record.values["id"] = named.get(key, named.get("id")) if isinstance(named, dict) else None
    return Outputs(origin, document)


def by_id(values: Row, origin: object, column: str) -> list[Record]:
    return [Record(f"{origin}, id {key:.100}", {"id": key, column: value}) for key, value in values.items()]


def check_log(log: Outputs, data: Data) -> None:
    """Refuse a log of other examples under the same ids, such as another split's or another language's."""
    rows = {str(row[data.schema.key]): row for row in data.rows}
    for record in log.records:
        row = rows.get(record.text("id"), {})
        for column in data.schema.limits:
            ours, theirs = row.get(column), record.values["doc"].get(column)
            if ours and isinstance(ours, str) and isinstance(theirs, str) and words(ours) != words(theirs):
                raise record.error(f"its `{column}` is not that of {data.name}. Name the data that the log was made on")

"""Read and check predictions and references in the row shapes of `squad` and `squad_v2`."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeGuard

from .errors import InputError

MAX_ANSWER_CHARS = 100_000

Rows = Iterable[Mapping[str, Any]]
Predictions = Rows | Mapping[str, str] | Mapping[int, str]


class Prediction(NamedTuple):
    id: str
    text: str
    no_answer_probability: float | None = None


class Question(NamedTuple):
    id: str
    answers: tuple[str, ...]
    title: str | None = None
    context: str | None = None
    question: str | None = None


def read_predictions(predictions: Predictions) -> dict[str, Prediction]:
    """Return the predictions by id, from rows or from the official `{id: text}`."""
    if hasattr(predictions, "items") and not hasattr(predictions, "columns"):  # also a pandas Series by id
        predictions = [{"id": key, "prediction_text": text} for key, text in predictions.items()]
    found = {}
    for key, row in _identified(predictions, "prediction"):
        where = f"prediction {key!r}"
        column = "prediction_text" if "prediction_text" in row else "prediction"
        if column not in row:
            raise InputError(f"{where} has no 'prediction_text'; its keys are {list(row)}")
        probability = row.get("no_answer_probability")
        if probability is not None:
            probability = read_number(probability, f"{where}: no_answer_probability")
            if math.isinf(probability):
                raise InputError(f"{where}: no_answer_probability must be finite")
        found[key] = Prediction(key, _text(row[column], where), probability)
    return found


def read_references(references: Rows) -> list[Question]:
    """Return the questions in the order given; columns that `Question` lacks are ignored."""
    questions = []
    for key, row in _identified(references, "reference"):
        where = f"reference {key!r}"
        if "answers" not in row:
            raise InputError(f"{where} has no 'answers'; its keys are {list(row)}")
        optional = [_optional(row.get(column)) for column in ("title", "context", "question")]
        questions.append(Question(key, _answers(row["answers"], where), *optional))
    return questions


def table_rows(table: Any, origin: str) -> Iterable[object]:
    """Return the rows of a list, a `datasets.Dataset`, a pandas frame or a dict of columns, such as `dataset[:9]`."""
    if hasattr(table, "with_format"):
        table = table.to_list() if hasattr(table, "to_list") else table.with_format(None)
    if hasattr(table, "columns") and hasattr(table, "convert_dtypes"):
        if not table.columns.is_unique:
            raise InputError(f"{origin}: two columns are called {table.columns[table.columns.duplicated()][0]!r}")
        index = [name for name in table.index.names if name and name not in table.columns]
        # One blank cell turns a column of whole numbers into floats.
        table = table.reset_index(index).convert_dtypes().to_dict("records")
    elif isinstance(table, Mapping) and isinstance(table.get("id", table.get("question")), list):
        with suppress(TypeError, ValueError):
            table = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
    if not _is_list(table):
        keys = f"; take one of {list(table)!r:.80}" if hasattr(table, "column_names") else ""
        raise InputError(f"{origin} must be a list of rows, a Dataset or a frame, not {type(table).__name__}{keys}")
    return table


def read_number(value: Any, what: str) -> float:
    with suppress(OverflowError):
        if isinstance(value, Real) and not isinstance(value, bool) and not math.isnan(value):
            return float(value)
    raise InputError(f"{what} must be a number, not {value!r:.80}")


def _optional(value: Any) -> str | None:
    is_blank = value is None or (isinstance(value, float) and math.isnan(value))  # pandas has NaN for a blank cell
    return None if is_blank else str(value) or None


def _is_list(value: Any) -> TypeGuard[Iterable[Any]]:
    # A datasets.Dataset and a NumPy array count; a string or a dict would iterate, but over the wrong thing.
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _identified(rows: Any, kind: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    seen = set()
    for number, row in enumerate(table_rows(rows, f"{kind}s"), 1):
        if not isinstance(row, Mapping) or "id" not in row:
            raise InputError(f"{kind} row {number} must be a dict with an 'id', not {row!r:.80}")
        key = row["id"]
        if isinstance(key, bool) or not isinstance(key, str | Integral):
            raise InputError(f"{kind} row {number}: the id must be a string or an integer, not {key!r:.80}")
        key = str(key)
        if key in seen:
            raise InputError(f"{kind} row {number}: the id {key!r} occurs twice")
        seen.add(key)
        yield key, row


def _answers(answers: Any, where: str) -> tuple[str, ...]:
    texts = answers.get("text") if isinstance(answers, Mapping) else answers
    if not _is_list(texts):
        raise InputError(f"{where}: 'answers' must be {{'text': [...]}} or a list of answers, not {answers!r:.80}")
    return tuple(_text(text.get("text") if isinstance(text, Mapping) else text, where) for text in texts)


def _text(text: Any, where: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"{where}: an answer must be a string ('' means no answer), not {text!r:.80}")
    if len(text) > MAX_ANSWER_CHARS:
        raise InputError(f"{where}: the answer has {len(text):,} characters; the limit is {MAX_ANSWER_CHARS:,}")
    return str(text)

"""Questions and predictions out of users' records."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from czech_squad.squad_format import check_unique, contradiction, flatten
from morph_squad.errors import InputError, some_of
from morph_squad.rows import MAX_ANSWER_CHARS

from .dataset import Row
from .files import Record, as_records, parse_json, read_document

_ANSWERS = ("answers", "answer", "answer_text", "answers.text", "answer1")
_PREDICTION = ("prediction_text", "prediction")
_NUMBERED_ANSWER = re.compile(r"answer(_text)?\d{1,3}")
_PROBABILITY = "no_answer_probability"
QUESTION_COLUMNS = (("id",), _ANSWERS)
ORDER = "Predictions come first and the gold data second; are they swapped?"


class Questions(NamedTuple):
    """A file's rows, and what it says of itself. `czest translate` and `czest locate` write the language."""

    rows: list[Row]
    version: str | None = None
    lang: str | None = None


def read_questions(path: Path, *, answers_optional: bool = False) -> Questions:
    # Either kind's column is taken at first, so that swapped files can be told from broken ones.
    document = read_document(path, (("id",), _ANSWERS + _PREDICTION))
    if isinstance(document, list):
        _check_kind(document, _ANSWERS, _PREDICTION, "predictions, not gold data")
        return Questions(question_rows(document, str(path)))
    if document and all(isinstance(value, str) for value in document.values()):
        raise InputError(f"{path} looks like predictions, not gold data. {ORDER}")
    lang = document.get("lang")
    declared = str(document.get("version")), lang if isinstance(lang, str) else None
    flat = document.get("data")
    if isinstance(flat, list) and flat and isinstance(flat[0], dict) and "answers" in flat[0]:
        return Questions(question_rows(as_records(flat, str(path), QUESTION_COLUMNS), str(path)), *declared)
    return Questions(flatten(document, str(path), answers_optional=answers_optional), *declared)


def _check_kind(records: list[Record], wanted: tuple[str, ...], other: tuple[str, ...], kind: str) -> None:
    for record in records:
        if record.values.keys().isdisjoint(wanted):
            found = next(name for name in other if name in record.values)
            raise InputError(f"{record.place} has `{found}` but no `{wanted[0]}`, so it looks like {kind}. {ORDER}")


def question_rows(records: list[Record], origin: str) -> list[Row]:
    """Rows with the columns of `rajpurkar/squad_v2`. An empty answer means that there is none."""
    rows: list[Row] = [
        {
            "id": _id(record),
            **{name: record.text(name, default="") for name in ("title", "context", "question")},
            "answers": _answers(record),
        }
        for record in records
    ]
    check_unique((row["id"] for row in rows), origin)
    # A total or a remark under a table would count as an unanswerable question.
    bare = [number for number, row in enumerate(rows) if not row["answers"]["text"] and not _has_text(row)]
    if bare and all(_has_text(row) for row in rows if row["answers"]["text"]) and any(map(_has_text, rows)):
        raise records[bare[0]].error(f"{rows[bare[0]]['id']!r:.40} has no context, question or answer, unlike the rest")
    return rows


def _has_text(row: Row) -> bool:
    return bool(row["question"].strip() or row["context"].strip())


def _answers(record: Record) -> dict[str, list[Any]]:
    column = next(name for name in _ANSWERS if name in record.values)
    value = record.values[column]
    if isinstance(value, str) and re.match(r"""\s*(\{\s*['"]|\[\s*['"{\]])""", value):
        try:
            (value,) = parse_json(value, record.place)
        except ValueError:
            raise record.error("the answers are a printed Python object; save the data as JSON or Parquet") from None
    if isinstance(value, dict):
        texts, starts = _listed(value.get("text", {})), _listed(value.get("answer_start"))
    else:
        texts, starts = _listed(value), _listed(record.first("answer_start", "answers.answer_start"))
    further = [name for name in record.values if name != column and _NUMBERED_ANSWER.fullmatch(name)]
    texts = [*texts, *(record.text(name, default="") for name in further)]
    if texts and all(isinstance(answer, dict) and answer for answer in texts):
        texts, starts = [answer.get("text") for answer in texts], [answer.get("answer_start") for answer in texts]
    answers = [
        Record(record.place, {"answer": text, "answer_start": starts[number] if number < len(starts) else None})
        for number, text in enumerate(texts)
    ]
    answers = [answer for answer in answers if answer.text("answer").strip()]
    if fault := contradiction(record.first("is_impossible"), answers):
        raise record.error(f"the question {fault}")
    return {
        "text": [answer.text("answer") for answer in answers],
        "answer_start": [answer.integer("answer_start", -1) for answer in answers],
    }


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _id(record: Record) -> str:
    if not (question_id := record.text("id").strip()):
        raise record.error("`id` is empty")
    return question_id


def read_predictions(path: Path) -> list[Row]:
    """Rows in the shape of `evaluate`'s squad metrics, from `{id: text}`, from rows, or from a run's folder."""
    if path.is_dir():
        path = path / "predictions.json"
    document = read_document(path, (("id",), _PREDICTION + _ANSWERS))
    if isinstance(document, list):
        _check_kind(document, _PREDICTION, _ANSWERS, "gold data, not predictions")
    else:
        if isinstance(document.get("data"), list):
            raise InputError(f"{path} looks like gold data, not predictions. {ORDER}")
        document = _by_id(document, path, "prediction")
    rows = [_prediction(record) for record in document]
    if not rows:
        raise InputError(f"{path} has no predictions.")
    check_unique((row["id"] for row in rows), str(path))
    return rows


def with_no_answer_probabilities(rows: list[Row], path: Path) -> list[Row]:
    """Add the values of an `{id: number}` file, as the official 2.0 script takes, or of rows."""
    is_table = path.suffix.lower() in (".csv", ".tsv", ".parquet")  # the official script takes JSON under any name
    document = read_document(path, (("id",), (_PROBABILITY,)), None if is_table else ".json")
    records = document if isinstance(document, list) else _by_id(document, path, _PROBABILITY)
    check_unique(map(_id, records), str(path))
    given = {_id(record): record for record in records if record.values[_PROBABILITY] not in (None, "")}
    if lacking := [row["id"] for row in rows if row["id"] not in given]:
        raise InputError(f"{path} has no value for {some_of(lacking)}.")
    return [{**row, _PROBABILITY: _probability(given[row["id"]])} for row in rows]


def _by_id(values: dict[str, Any], path: Path, column: str) -> list[Record]:
    return [Record(f"{path}, id {key:.100}", {"id": key, column: value}) for key, value in values.items()]


def _prediction(record: Record) -> Row:
    row: Row = {"id": _id(record), "prediction_text": record.text(*_PREDICTION)}
    if len(row["prediction_text"]) > MAX_ANSWER_CHARS:
        raise record.error(f"the prediction is over the limit of {MAX_ANSWER_CHARS:,} characters")
    if record.values.get(_PROBABILITY) not in (None, ""):
        row[_PROBABILITY] = _probability(record)
    return row


def _probability(record: Record) -> float:
    value = record.values[_PROBABILITY]
    with suppress(ValueError):
        if math.isfinite(number := float(str(value).replace(",", ".").replace("−", "-"))):
            return number
    raise record.error(f"`{_PROBABILITY}` is {value!r:.40}, not a number")

"""Questions and predictions out of users' records."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from czech_squad.squad_format import check_unique, contradiction, flatten
from morph_squad.errors import InputError, some_of

from .dataset import Row
from .files import Record, as_records, read_document, read_json

_ANSWERS = ("answers", "answer", "answer_text", "answers.text", "answer1")
_PREDICTION = ("prediction_text", "prediction")
QUESTION_COLUMNS = (("id",), _ANSWERS)
_PREDICTION_COLUMNS = (("id",), _PREDICTION)
_ORDER = "Predictions come first and the gold data second; are they swapped?"


class Questions(NamedTuple):
    """A file's rows, and what it says of itself. `czest translate` and `czest locate` write the language."""

    rows: list[Row]
    version: str | None = None
    lang: str | None = None


def read_questions(path: Path) -> Questions:
    document = read_document(path, QUESTION_COLUMNS)
    if isinstance(document, list):
        return Questions(question_rows(document, str(path)))
    if document and all(isinstance(value, str) for value in document.values()):
        raise InputError(f"{path} looks like predictions, not gold data. {_ORDER}")
    lang = document.get("lang")
    declared = str(document.get("version")), lang if isinstance(lang, str) else None
    flat = document.get("data")
    if isinstance(flat, list) and flat and isinstance(flat[0], dict) and "answers" in flat[0]:
        return Questions(question_rows(as_records(flat, str(path), QUESTION_COLUMNS), str(path)), *declared)
    return Questions(flatten(document, str(path)), *declared)


def question_rows(records: list[Record], origin: str) -> list[Row]:
    """Rows with the columns of `rajpurkar/squad_v2`. An empty answer means that there is none."""
    rows = [
        {
            "id": _id(record),
            **{name: record.text(name, default="") for name in ("title", "context", "question")},
            "answers": _answers(record),
        }
        for record in records
    ]
    check_unique((row["id"] for row in rows), origin)
    return rows


def _answers(record: Record) -> dict[str, list[Any]]:
    value = record.first(*_ANSWERS)
    if isinstance(value, str) and re.match(r"""\s*(\{\s*['"]|\[\s*['"{\]])""", value):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise record.error("the answers are a printed Python object; save the data as JSON or Parquet") from None
    if isinstance(value, dict):
        texts, starts = _listed(value.get("text", {})), _listed(value.get("answer_start"))
    else:
        texts, starts = _listed(value), _listed(record.first("answer_start", "answers.answer_start"))
    further = [name for name in record.values if re.fullmatch(r"answer(_text)?[2-9]", name)]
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
    document = read_document(path, _PREDICTION_COLUMNS)
    if isinstance(document, dict):
        if isinstance(document.get("data"), list):
            raise InputError(f"{path} looks like gold data, not predictions. {_ORDER}")
        document = [Record(f"{path}, id {key}", {"id": key, "prediction": text}) for key, text in document.items()]
    rows = [_prediction(record) for record in document]
    if not rows:
        raise InputError(f"{path} has no predictions.")
    check_unique((row["id"] for row in rows), str(path))
    return rows


def with_no_answer_probabilities(rows: list[Row], path: Path) -> list[Row]:
    """Add the values of an `{id: number}` file, as the official 2.0 script takes."""
    values = read_json(path)
    if not isinstance(values, dict):
        raise InputError(f"{path} is not a JSON object of ids and numbers.")
    if lacking := [row["id"] for row in rows if row["id"] not in values]:
        raise InputError(f"{path} has no value for {some_of(lacking)}.")
    return [{**row, "no_answer_probability": values[row["id"]]} for row in rows]


def _prediction(record: Record) -> Row:
    row: Row = {"id": _id(record), "prediction_text": record.text(*_PREDICTION)}
    probability = record.first("no_answer_probability")
    if probability not in (None, ""):
        try:
            row["no_answer_probability"] = float(str(probability).replace(",", "."))
        except ValueError:
            raise record.error(f"`no_answer_probability` is {probability!r:.40}, not a number") from None
    return row

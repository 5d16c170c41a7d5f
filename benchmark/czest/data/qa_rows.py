"""Questions and predictions out of users' records."""

import json
from pathlib import Path
from typing import Any

from czech_squad.squad_format import check_unique, flatten
from morph_squad import InputError

from .dataset import Row
from .files import Record, as_records, read_document

_ANSWERS = ("answers", "answer", "answer_text", "answers.text")
_PREDICTION = ("prediction_text", "prediction")
QUESTION_COLUMNS = (("id",), _ANSWERS)
_PREDICTION_COLUMNS = (("id",), _PREDICTION)
_ORDER = "Predictions come first and the gold data second; are they swapped?"


def read_questions(path: Path) -> tuple[list[Row], str | None]:
    """A file's questions, and the SQuAD version that it declares."""
    document = read_document(path, QUESTION_COLUMNS)
    if isinstance(document, list):
        return question_rows(document, str(path)), None
    if document and all(isinstance(value, str) for value in document.values()):
        raise InputError(f"{path} looks like predictions, not gold data. {_ORDER}")
    version = "2.0" if str(document.get("version")).lower().removeprefix("v") in ("2", "2.0") else None
    flat = document.get("data")
    if isinstance(flat, list) and flat and isinstance(flat[0], dict) and "answers" in flat[0]:
        return question_rows(as_records(flat, str(path), QUESTION_COLUMNS), str(path)), version
    return flatten(document, str(path)), version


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
    if isinstance(value, str) and value.lstrip().startswith(("{'", '{"', "[{", "['", '["', "[]")):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise record.error("the answers are a printed Python object; save the data as JSON or Parquet") from None
    if isinstance(value, dict):
        texts, starts = _listed(value.get("text", {})), _listed(value.get("answer_start"))
    else:
        texts, starts = _listed(value), _listed(record.first("answer_start", "answers.answer_start"))
    if texts and all(isinstance(answer, dict) and answer for answer in texts):
        texts, starts = [answer.get("text") for answer in texts], [answer.get("answer_start") for answer in texts]
    answers = [
        Record(record.place, {"answer": text, "answer_start": starts[number] if number < len(starts) else None})
        for number, text in enumerate(texts)
    ]
    answers = [answer for answer in answers if answer.text("answer").strip()]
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


def _prediction(record: Record) -> Row:
    row: Row = {"id": _id(record), "prediction_text": record.text(*_PREDICTION)}
    probability = record.first("no_answer_probability")
    if probability not in (None, ""):
        try:
            row["no_answer_probability"] = float(str(probability).replace(",", "."))
        except ValueError:
            raise record.error(f"`no_answer_probability` is {probability!r:.40}, not a number") from None
    return row

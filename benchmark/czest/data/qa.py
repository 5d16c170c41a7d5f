"""Questions and predictions out of users' records."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from czech_squad.construction.translation import translate_questions
from czech_squad.squad_format import HAS_GOLD, contradiction, flatten, is_marked_impossible, squad_version
from czest.base.types import Json, Row
from czest_io.reading import check_unique
from morph_squad.errors import InputError, some_of
from morph_squad.rows import MAX_ANSWER_CHARS

from .answers import ANSWERS, OFFSETS, answer_columns, read_answers
from .dataset import Data, Schema, Translate
from .files import Record, WrongKind, as_records, read_document
from .language import declared_language
from .overlap import words
from .predictions import ORDER, PREDICTION, Outputs, by_id, read_outputs
from .provenance import KEY, read_provenance

MAX_CONTEXT_CHARACTERS = 1_000_000
_PROBABILITY = "no_answer_probability"
_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|count|average|celkem|dohromady|součet|počet|průměr|kokku|summa|keskmine)(?![\w-])",
    re.IGNORECASE,
)
_NESTED = {"id", "question", "answers", "is_impossible", "plausible_answers"}
_TOO_FEW_TO_BE_MEANT = 0.05


class QaSchema(Schema):
    """Rows have the columns of `rajpurkar/squad_v2`."""

    task = "qa"
    title = "reading comprehension"
    key = "id"
    columns = (("id",), (*ANSWERS, "question"))
    limits: ClassVar[Mapping[str, int]] = {
        "context": MAX_CONTEXT_CHARACTERS,
        **dict.fromkeys(("id", "title", "question", "answer"), MAX_ANSWER_CHARS),
    }
    default_lang = "cs"
    default_split = "validation"
    gold = "gold answers"
    gold_cure = "Fill in the column `answer`, with [] for an unanswerable question."
    answers_optional = False

    def from_records(self, records: list[Record], origin: str) -> Data:
        _check_kind(records, ANSWERS, PREDICTION, "predictions, not gold data")
        if records and "choice1" in records[0].values and "context" not in records[0].values:
            raise WrongKind(f"{origin} has `choice1` but no `context`, so it looks like COPA data.")
        lang = declared_language(record.first("lang") for record in records)
        provenance = read_provenance((record.first(KEY) for record in records), origin)
        rows = _question_rows(records, origin)
        extra = {row["id"]: _others(record) for row, record in zip(rows, records, strict=True)}
        return Data(origin, self, rows, lang, provenance=provenance, extra=extra)

    def from_file(self, path: Path) -> Data:
        """Of a table, or of SQuAD's JSON."""
        # Either kind's column is taken at first, so that swapped files can be told from broken ones.
        document, origin = read_document(path, (("id",), (*ANSWERS, *PREDICTION, "question"))), str(path)
        if isinstance(document, list):
            return self.from_records(document, origin)
        if document and all(isinstance(value, str) for value in document.values()):
            raise WrongKind(f"{origin} looks like predictions, not gold data. {ORDER}")
        if (flat := document.get("data")) is None:
            raise WrongKind(f"{origin} is not in SQuAD's format: the top level has no `data`.")
        if isinstance(flat, list) and flat and isinstance(flat[0], dict) and "answers" in flat[0]:
            data = self.from_records(as_records(flat, origin, self.columns), origin)
        else:
            data = self.from_nested(document, origin)
        lang = declared_language([document.get("lang")]) or data.lang
        provenance = read_provenance([document.get(KEY)], origin) or data.provenance
        return replace(data, version=str(document.get("version")), lang=lang, provenance=provenance)

    def from_nested(self, document: Row, origin: str) -> Data:
        """Of SQuAD's JSON. A question with further keys is read as a table's row is."""
        rows, extra = flatten(document, origin, answers_optional=self.answers_optional), {}
        entries = (entry for article in document["data"] for each in article["paragraphs"] for entry in each["qas"])
        for row, entry in () if self.answers_optional else zip(rows, entries, strict=True):
            if entry.keys() - _NESTED:
                (record,) = as_records([entry | {"context": row["context"]}], origin, ())
                record = record._replace(place=f"{origin}, question {row['id']}")
                read, extra[row["id"]] = _question(record), _others(record)
                further = len(read["answers"]["text"]) - len(row["answers"]["text"])
                row.pop(HAS_GOLD, None)
                row |= {key: read[key] for key in ("answers", HAS_GOLD) if key in read}
                row["answers_translated"] += [""] * further
        return Data(origin, self, rows, "", extra=extra)

    def finish(self, data: Data, abstain: bool | None) -> Data:
        return _settle_blanks(data, abstain)

    def has_gold(self, rows: Sequence[Row]) -> bool:
        return all(row.get(HAS_GOLD, True) for row in rows)

    def texts(self, rows: Sequence[Row], column: str) -> Iterable[tuple[Row, str]]:
        if column != "answer":
            return super().texts(rows, column)
        return ((row, text) for row in rows for text in row["answers"]["text"])

    def sentences(self, row: Row) -> list[str]:
        return [row["context"], row["question"]]

    def scored_part(self, row: Row) -> Json:
        return [row["id"], row["context"], row["question"], row["answers"]["text"]]

    def translate(self, rows: Sequence[Row], translate: Translate) -> list[Row]:
        return translate_questions(rows, translate)

    def wording(self, row: Row) -> Json:
        return [words(row["context"]), words(row["question"])]

    def outline(self, row: Row) -> tuple[Json, Json]:
        return _years(row["context"]), list(map(_years, row["answers"]["text"][:1]))

    def format_1_texts(self, row: Row) -> list[list[str]]:
        return [[row["context"], row["question"]]]


QA = QaSchema()


def _others(record: Record) -> Row:
    return record.others(_known(tuple(record.values)))


@lru_cache(maxsize=16)
def _known(names: tuple[str, ...]) -> set[str]:
    own = ("id", "title", "context", "question", "lang", "is_impossible", "plausible_answers", HAS_GOLD, KEY)
    return {*own, *ANSWERS, *OFFSETS, *answer_columns(names)[0]}


def _years(text: str) -> list[str]:
    return sorted(set(re.findall(r"\b\d{4}\b", text)))


def _settle_blanks(data: Data, abstain: bool | None) -> Data:
    """Decide what blank answers mean, and with that the data's SQuAD version.

    Many are unanswerable questions, and all are hidden answers. A few may have been forgotten, so `abstain` must say.
    """
    blank = [row["id"] for row in data.rows if HAS_GOLD in row]
    rows, notes = data.rows, data.notes
    if blank and squad_version((), data.version) != "2.0":
        counted = f"has a blank answer in {len(blank):,} of {len(rows):,} rows ({some_of(blank)})"
        if len(blank) == len(rows):
            return replace(data, version="1.1")
        if len(blank) >= _TOO_FEW_TO_BE_MEANT * len(rows):
            if abstain is False:
                notes += (f"{data.label} {counted}. So many count as unanswerable, even with --no-abstain.",)
        elif abstain is None:
            raise InputError(
                f"{data.name} {counted}, which may be forgotten or unanswerable. Fill each in, with [] for no answer. "
                "Or, in `eval qa`, `score` and `train qa`, pass --abstain to take them as unanswerable, or "
                "--no-abstain to leave them out."
            )
        elif not abstain:
            rows = [row for row in rows if HAS_GOLD not in row]
            notes += (f"{data.label} {counted}. They were left out.",)
    if blank:
        rows = [{key: value for key, value in row.items() if key != HAS_GOLD} for row in rows]
    return replace(data, rows=rows, notes=notes, version=squad_version(rows, data.version))


def _check_kind(records: list[Record], wanted: tuple[str, ...], other: tuple[str, ...], kind: str) -> None:
    for record in records:
        if record.values.keys().isdisjoint(wanted) and (found := min(record.values.keys() & other, default=None)):
            raise InputError(f"{record.place} has `{found}` but no `{wanted[0]}`, so it looks like {kind}. {ORDER}")


def _question_rows(records: list[Record], origin: str) -> list[Row]:
    rows = list(map(_question, records))
    check_unique((row["id"] for row in rows), origin)
    lacking = [record for record in records if record.values.keys().isdisjoint(ANSWERS)]
    if 0 < len(lacking) < len(records):
        raise lacking[0].error("there is no `answers`, though other rows have it. Write [] for no answer")
    # A total or a remark under a table would count as a question.
    bare = [row for row in rows if not (row["question"].strip() or row["context"].strip())]
    is_odd = len(bare) <= len(rows) / 2 or (len(bare) < len(rows) and not any(row["answers"]["text"] for row in bare))
    if bare and is_odd:
        raise records[rows.index(bare[0])].error(
            f"{bare[0]['id']!r:.40} has no context or question, unlike the rest. Delete the row, or fill it in"
        )
    if len(rows) > 1 and _TOTAL.match(rows[-1]["id"]) and not _TOTAL.match(rows[0]["id"]):
        raise records[-1].error(f"{rows[-1]['id']!r} looks like a total, not a question. Delete the row")
    return rows


def _question(record: Record) -> Row:
    row: Row = {"id": _id(record), **{name: record.text(name, default="") for name in ("title", "context", "question")}}
    answers, mark = read_answers(record), record.first("is_impossible")
    if fault := contradiction(mark, answers["text"] if answers else []):
        raise record.error(f"the question {fault}")
    row["answers"] = answers or {"text": [], "answer_start": []}
    # A run's examples keep the mark, since their empty lists would otherwise be read back as unanswerable.
    is_blank = answers is None or str(record.first(HAS_GOLD)).lower() == "false"
    if is_blank and not row["answers"]["text"] and not is_marked_impossible(mark):
        row[HAS_GOLD] = False
    return row


def _id(record: Record) -> str:
    if not (question_id := record.text("id").strip()):
        raise record.error("`id` is empty")
    return question_id


def read_predictions(path: Path) -> list[Row]:
    """From a file, or from a run's folder."""
    return prediction_rows(read_outputs(path / "predictions.json" if path.is_dir() else path, PREDICTION + ANSWERS))


def prediction_rows(given: Outputs) -> list[Row]:
    """Rows in the shape of `evaluate`'s squad metrics."""
    _check_kind(given.records, PREDICTION, ANSWERS, "gold data, not predictions")
    rows = [_prediction(record) for record in given.records]
    check_unique((row["id"] for row in rows), given.origin)
    return rows


def with_no_answer_probabilities(rows: list[Row], path: Path) -> list[Row]:
    """Add the values of an `{id: number}` file, as the official 2.0 script takes, or of rows."""
    is_table = path.suffix.lower() in (".csv", ".tsv", ".parquet")  # the official script takes JSON under any name
    document = read_document(path, (("id",), (_PROBABILITY,)), None if is_table else ".json")
    records = document if isinstance(document, list) else by_id(document, path, _PROBABILITY)
    check_unique(map(_id, records), str(path))
    given = {_id(record): record for record in records if record.values[_PROBABILITY] not in (None, "")}
    if lacking := [row["id"] for row in rows if row["id"] not in given]:
        raise InputError(f"{path} has no value for {some_of(lacking)}.")
    return [{**row, _PROBABILITY: _probability(given[row["id"]])} for row in rows]


def _prediction(record: Record) -> Row:
    row: Row = {"id": _id(record), "prediction_text": record.as_text(record.first(*PREDICTION), PREDICTION[0])}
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

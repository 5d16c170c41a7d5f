"""COPA items out of users' records."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from czest.base.types import Json, Row
from czest_io.reading import check_unique
from estcopa.copa_format import HIDDEN, QUESTIONS, SENTENCES, sentence_keys
from estcopa.translation import translate_items
from morph_squad import InputError
from morph_squad.rows import MAX_ANSWER_CHARS

from .dataset import Data, Schema, Translate
from .files import Record
from .language import declared_language
from .overlap import words
from .provenance import KEY, read_provenance

# Social IQa's kind of item: the premise ends in a question, and the three choices answer it.
ANSWER = "answer"
_TOO_MANY_FOR_CHANCE = 10
_SCORED = (*SENTENCES, "question", "label", "idx")
_OWN = {*_SCORED, "lang", KEY}


class CopaSchema(Schema):
    """Rows have SuperGLUE's columns. Without a `label` column, all labels are hidden."""

    task = "copa"
    title = "COPA"
    key = "idx"
    columns = (("premise",), ("choice1",), ("choice2",), ("question",))
    limits: ClassVar[Mapping[str, int]] = dict.fromkeys(SENTENCES, MAX_ANSWER_CHARS)
    default_lang = "et"
    default_split = "test"
    gold = "labels"
    gold_cure = "Fill in the column `label`, with 0 for choice1 and 1 for choice2."

    def from_records(self, records: list[Record], origin: str) -> Data:
        items = [_item(record, position) for position, record in enumerate(records)]
        check_unique((item["idx"] for item in items), origin)
        unlabelled = [record for record, item in zip(records, items, strict=True) if item["label"] == HIDDEN]
        if 0 < len(unlabelled) < len(items):
            raise unlabelled[0].error("there is no label, though other rows have one. Fill it in, or delete the row")
        if len(items) >= _TOO_MANY_FOR_CHANCE and {item["label"] for item in items} == {1}:
            raise InputError(f"{origin}: every label is 1, which could mean either choice. Labels must count from 0.")
        lang = declared_language(record.first("lang") for record in records)
        provenance = read_provenance((record.first(KEY) for record in records), origin)
        extra = {item["idx"]: record.others(_OWN) for item, record in zip(items, records, strict=True)}
        return Data(origin, self, items, lang, provenance=provenance, extra=extra)

    def has_gold(self, rows: Sequence[Row]) -> bool:
        return all(row["label"] != HIDDEN for row in rows)

    def sentences(self, row: Row) -> list[str]:
        return [row["premise"], *choices(row)]

    def scored_part(self, row: Row) -> Json:
        return {name: row[name] for name in _SCORED if name in row}

    def translate(self, rows: Sequence[Row], translate: Translate) -> list[Row]:
        return translate_items(rows, translate)

    def wording(self, row: Row) -> Json:
        return [words(row["premise"]), row["question"], sorted(map(words, choices(row)))]

    def outline(self, row: Row) -> tuple[Json, Json]:
        return row["question"], row["label"]

    def format_1_texts(self, row: Row) -> list[list[str]]:
        pair = choices(row)[:2]
        return [[row["premise"], row["question"], *order] for order in (pair, pair[::-1])]


COPA = CopaSchema()


def choices(item: Row) -> list[str]:
    return [item[key] for key in sentence_keys(item)[1:]]


def _item(record: Record, position: int) -> Row:
    keys = ["premise", "choice1", "choice2", *(["choice3"] if record.text("choice3", default="").strip() else [])]
    item: Row = {key: record.text(key).strip() for key in keys}
    if empty := [key for key in keys if not item[key]]:
        raise record.error(f"`{empty[0]}` is empty")
    question = record.text("question").strip().lower()
    if question not in QUESTIONS and not (question == ANSWER and "choice3" in item):
        raise record.error(f"`question` is {question!r:.40}, not cause or effect. Write one of these two English words")
    if "label" not in record.values and (alike := record.values.keys() & {"labels", "answer", "gold", "target"}):
        raise record.error(f"there is `{min(alike)}` but no `label`; rename it if it is the right choice, from 0")
    label = record.integer("label", HIDDEN, "write 0 for A and 1 for B, that is for choice1 and choice2")
    if not HIDDEN <= label < len(keys) - 1:
        raise record.error(f"`label` is {label}, but labels count from 0 (0 is choice1). If yours are 1/2, subtract 1")
    idx = record.integer("idx", position)
    return {**item, "question": question, "label": label, "idx": idx}

"""COPA items out of users' records."""

from czech_squad.squad_format import check_unique
from estcopa.copa_format import HIDDEN, QUESTIONS
from morph_squad import InputError

from .dataset import Row
from .files import Record

ITEM_COLUMNS = (("premise",), ("choice1",), ("choice2",), ("question",))
# Social IQa's kind of item: the premise ends in a question, and the three choices answer it.
ANSWER = "answer"
_TOO_MANY_FOR_CHANCE = 10


def choices(item: Row) -> list[str]:
    return [item[key] for key in ("choice1", "choice2", "choice3") if key in item]


def is_labelled(items: list[Row]) -> bool:
    return all(item["label"] != HIDDEN for item in items)


def item_rows(records: list[Record], origin: str) -> list[Row]:
    """Rows with SuperGLUE's columns. Without a `label` column, all labels are hidden."""
    items = [_item(record, position) for position, record in enumerate(records)]
    check_unique((item["idx"] for item in items), origin)
    unlabelled = [record for record, item in zip(records, items, strict=True) if item["label"] == HIDDEN]
    if 0 < len(unlabelled) < len(items):
        raise unlabelled[0].error("there is no label, though other rows have one. Fill it in, or delete the row")
    if len(items) >= _TOO_MANY_FOR_CHANCE and {item["label"] for item in items} == {1}:
        raise InputError(f"{origin}: every label is 1, which could mean either choice. Labels must count from 0.")
    return items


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

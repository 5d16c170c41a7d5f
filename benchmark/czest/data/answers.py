"""The gold answers in a user's record, in however many columns and whichever shape."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, repeat

from czest.base.types import Row

from .files import Record, parse_json

ANSWERS = ("answers", "answer", "answer_text", "answers.text", "answer1", "answers1")
OFFSETS = ("answer_start", "answers.answer_start")
# `answer2`, `answers (2)`, pandas' `answer.1`, `alt_answer` and the like.
_FURTHER = re.compile(
    r"answers?([._]text)?[\W_]*\d{1,3}\W?|(alt|alternate|alternative)_?answers?\d{0,3}|answers?_alt(ernatives?)?\d{0,3}"
)
_LIKE_ANSWERS = re.compile(
    r"(answer|ans(?![a-z])|odpov[eě][dď]|vastus).*|alts?\d*|accepted|acceptable|variants?\d*|references?\d+"
    r"|(.*[\W_])?(answers?([._]texts?|_variants?|_[a-z])?|alias(es)?|alternatives?|synonyms?|gold|odpov[eě][dď]i?|vastus(ed)?)"
    r"[\W_\d]*"
)
# Columns of other datasets and of spreadsheets that are named so, but hold no gold answer.
_NOT_GOLD = re.compile(
    r"(has|is|no|n|num|plausible|wrong|incorrect|predicted|model|generative|english|translated)_|answerab|answered"
    r"|.*(start|end|offset|span|position|[\W_]pos|[\W_]id|idx|index|type|kind|class|category|case|form|format|len|length"
    r"|count|words|tokens|score|confidence|method|source|sentence|lang|language|translated|english|[\W_]en)s?[\W_\d]*$"
)
_FLAGS = {"", "yes", "no", "true", "false", "ano", "ne", "jah", "ei", "0", "1"}
_ERROR_CELL = re.compile(r"#(N/A|[^\W\d][\w/]+[!?]|NENÍ_K_DISPOZICI|PUUDUB)|nan|NaN|<NA>")
_LIST_LIKE = re.compile(r"""(?=.*\]$)\[(\s*(\d+|null)\s*\]|.*[,;"“”„])""", re.DOTALL)
_JSON_LIKE = re.compile(r"""\s*(\{\s*['"]|\[\s*['"{\]])""")
_PYTHON_LIKE = re.compile(r"""\s*(\(('[^']*'|"[^"]*"),\s*['")]|\(\)\s*$|(array|c|list)\(\[?['"\]])""")


def read_answers(record: Record) -> Row | None:
    """The record's `text` and `answer_start` lists. None if they are blank, also as `[""]`, which is not `[]`."""
    columns, doubtful = answer_columns(tuple(record.values))
    cells = [_cell(record, name) for name in columns]
    beside = record.first(*OFFSETS)
    texts, starts, is_unanswerable = [], [], False
    for number, cell in enumerate(cells):
        is_unanswerable |= (cell.get("text") if isinstance(cell, dict) else cell) == []
        for written, start in _answers(cell, None if number else beside):
            if (text := record.as_text("" if written is None else written, "answer")).strip():
                texts.append(text)
                starts.append(record.as_integer(start, "answer_start", -1))
    for name in doubtful:
        others = (text for text, _ in _answers(record.values[name], None) if isinstance(text, str))
        if any(text not in texts and text.strip().lower() not in _FLAGS for text in others):
            raise record.error(
                f"`{name}` may hold gold answers. If it does, call it `answer{len(columns) + 1 if columns else ''}`; "
                "if not, delete it or give it another name"
            )
    return {"text": texts, "answer_start": starts} if texts or is_unanswerable else None


@lru_cache(maxsize=16)
def answer_columns(names: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The columns that hold gold answers, and those that only look as if they might."""
    first = [name for name in ANSWERS if name in names][:1]
    read = first + [name for name in names if name not in first and _FURTHER.fullmatch(name)]
    alike = [name for name in names if _LIKE_ANSWERS.fullmatch(name) and not _NOT_GOLD.match(name)]
    return read, [name for name in alike if name not in read]


def _cell(record: Record, name: str) -> object:
    """A cell's value, parsed if it is JSON. None if it is blank."""
    value = record.values[name]
    if not isinstance(value, str):
        return value
    cell, context = value.strip(), str(record.values.get("context") or "")
    if _ERROR_CELL.fullmatch(cell) and not re.search(rf"(?<!\w){re.escape(cell)}(?!\w)", context):
        raise record.error(f"`{name}` is {cell}, which stands for a missing value. Fill it in, with [] for no answer")
    if _JSON_LIKE.match(value) or _PYTHON_LIKE.match(value) or (_LIST_LIKE.match(cell) and cell not in context):
        try:
            (parsed,) = parse_json(value, record.place)
        except ValueError:
            raise record.error(
                "the answers are a printed Python object or list, not JSON; save the data as JSON or Parquet, "
                "or give each answer a column (`answer`, `answer2`)"
            ) from None
        return parsed
    return value if value.strip() else None


def _answers(cell: object, offsets: object) -> Iterable[tuple[object, object]]:
    """Each answer's text and offset, as they are written."""
    if isinstance(cell, dict):
        cell, offsets = cell.get("text", {}), cell.get("answer_start")
    texts = _listed(cell)
    nested = [(each.get("text", each), each.get("answer_start")) for each in texts if isinstance(each, dict) and each]
    return nested if len(nested) == len(texts) else zip(texts, chain(_listed(offsets), repeat(None)), strict=False)


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]

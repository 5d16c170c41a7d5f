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
    r"(.*[\W_])?(answers?([._]texts?|_variants?|_[a-z])?|alias(es)?|alternatives?|synonyms?|gold|odpov[eě][dď]i?|vastus(ed)?)"
    r"[\W_\d]*"
)
# Columns of other datasets and of spreadsheets that are named so, but hold no gold answer.
_NOT_GOLD = re.compile(r"(has|is|no|n|num|plausible|wrong|incorrect|predicted|model|generative|english|translated)_")
_JSON_LIKE = re.compile(r"""\s*(\{\s*['"]|\[\s*['"{\]])""")
_PYTHON_LIKE = re.compile(r"""\s*(\(('[^']*'|"[^"]*"),\s*['")]|\(\)\s*$|(array|c|list)\(\[?['"\]])""")


def read_answers(record: Record) -> Row | None:
    """The record's `text` and `answer_start` lists. None if its cells are blank, which is not the same as `[]`."""
    columns, doubtful = answer_columns(tuple(record.values))
    cells = [_cell(record, name) for name in columns]
    beside = record.first(*OFFSETS)
    texts, starts = [], []
    for number, cell in enumerate(cells):
        for written, start in _answers(cell, None if number else beside):
            if (text := record.as_text(written, "answer")).strip():
                texts.append(text)
                starts.append(record.as_integer(start, "answer_start", -1))
    for name in doubtful:
        if any(isinstance(text, str) and text.strip() and text not in texts for text in _listed(record.values[name])):
            raise record.error(
                f"`{name}` may hold gold answers. If it does, call it `answer{len(columns) + 1 if columns else ''}`; "
                "if not, delete it or give it another name"
            )
    return {"text": texts, "answer_start": starts} if any(cell is not None for cell in cells) else None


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
    if _JSON_LIKE.match(value) or _PYTHON_LIKE.match(value):
        try:
            (parsed,) = parse_json(value, record.place)
        except ValueError:
            raise record.error(
                "the answers are a printed Python object; save the data as JSON or Parquet, "
                "or give each answer a column (`answer`, `answer2`)"
            ) from None
        return parsed
    return value if value.strip() else None


def _answers(cell: object, offsets: object) -> Iterable[tuple[object, object]]:
    """Each answer's text and offset, as they are written."""
    if isinstance(cell, dict):
        cell, offsets = cell.get("text", {}), cell.get("answer_start")
    texts = _listed(cell)
    nested = [(each.get("text"), each.get("answer_start")) for each in texts if isinstance(each, dict) and each]
    return nested if len(nested) == len(texts) else zip(texts, chain(_listed(offsets), repeat(None)), strict=False)


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]

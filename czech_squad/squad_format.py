"""SQuAD's nested JSON, as flat rows with the columns of `rajpurkar/squad_v2`."""

from collections.abc import Iterable, Sequence
from types import UnionType
from typing import Any

from czest_io.reading import check_unique
from morph_squad.errors import InputError, some_of

Row = dict[str, Any]

HAS_GOLD = "has_gold"  # false in a row whose answer is blank, and absent from all others


def flatten(document: object, origin: str, *, answers_optional: bool = False) -> list[Row]:
    """One row for each question. An answer without an offset gets −1. A translation's answers are optional."""
    rows = []
    place = "the top level"
    try:
        for number, article in enumerate(_typed(document, "data", list), 1):
            place = f"article {number}"
            for paragraph in _typed(article, "paragraphs", list):
                place = f"article {number}"
                for entry in _typed(paragraph, "qas", list):
                    place = f"a question of article {number}"
                    question_id = str(_typed(entry, "id", str | int)).strip()
                    place = f"question {question_id}"
                    rows.append(_row(question_id, article, paragraph, entry, answers_optional))
    except InputError as error:
        raise InputError(f"{origin} is not in SQuAD's format: {place} {error}.") from None
    check_unique((row["id"] for row in rows), origin)
    return rows


def _row(question_id: str, article: Row, paragraph: Row, entry: Row, answers_optional: bool) -> Row:
    mark = entry.get("is_impossible")
    is_left_out = (answers_optional or is_marked_impossible(mark)) and not entry.get("answers")
    answers = [] if is_left_out else _typed(entry, "answers", list)
    is_blank = False
    # A translation keeps its blank answers, so that the others stay in the places of their originals.
    if not answers_optional:
        answers = [answer for answer in answers if _typed(answer, "text", str).strip()]
        if fault := contradiction(mark, answers):
            raise InputError(fault)
        is_blank = not answers and bool(entry.get("answers")) and not is_marked_impossible(mark)
    texts = [_typed(answer, "text", str) for answer in answers]
    return {
        "id": question_id,
        "title": _typed(article, "title", str, ""),
        "context": _typed(paragraph, "context", str, ""),
        "question": _typed(entry, "question", str, ""),
        "answers": {"text": texts, "answer_start": list(map(_offset, answers))},
        "answers_translated": [_typed(answer, "text_translated", str, "") for answer in answers],
        **({HAS_GOLD: False} if is_blank else {}),
    }


def is_marked_impossible(is_impossible: object) -> bool:
    return str(is_impossible).strip().lower() in ("true", "1", "1.0", "yes", "pravda", "tõene")


def contradiction(is_impossible: object, answers: Sequence[object]) -> str | None:
    """What is wrong if a question's `is_impossible` mark disagrees with its answers."""
    if answers:
        return "is marked is_impossible but has answers" if is_marked_impossible(is_impossible) else None
    is_answerable = str(is_impossible).strip().lower() in ("false", "0", "0.0", "no", "nepravda", "väär")
    return "is marked as answerable but has no answers" if is_answerable else None


def _offset(answer: Row) -> int:
    written = str(answer.get("answer_start")).removesuffix(".0")
    return int(written) if written.isdecimal() and len(written) < 19 else -1


def _typed(record: object, key: str, kind: type | UnionType, default: str | None = None) -> Any:
    value = record.get(key, default) if isinstance(record, dict) else None
    if not isinstance(value, kind) or isinstance(value, bool):
        raise InputError(f"has no `{key}`" if value is None else f"has an unusable `{key}`: {value!r:.40}")
    return value


def squad_version(rows: Iterable[Row], declared: object) -> str:
    """2.0 if the data says so or has an unanswerable question, and otherwise 1.1."""
    says_so = str(declared).lower().removeprefix("v") in ("2", "2.0")
    return "2.0" if says_so or any(not row["answers"]["text"] and HAS_GOLD not in row for row in rows) else "1.1"


def check_offsets(rows: Iterable[Row], origin: str) -> None:
    """Refuse any answer that does not stand in its context at `answer_start`."""
    wrong = [
        row["id"]
        for row in rows
        if any(
            start < 0 or not text.strip() or not row["context"].startswith(text, start)
            for text, start in zip(row["answers"]["text"], row["answers"]["answer_start"], strict=True)
        )
    ]
    if wrong:
        raise InputError(f"{origin}: `answer_start` does not point at the answer's text in question {some_of(wrong)}.")

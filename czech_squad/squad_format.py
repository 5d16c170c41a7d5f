"""SQuAD's nested JSON, as flat rows with the columns of `rajpurkar/squad_v2`."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from morph_squad.errors import InputError, some_of

Row = dict[str, Any]


def flatten(document: Any, origin: str, *, answers_optional: bool = False) -> list[Row]:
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
                    lenient = {"answers": entry.get("answers") or [], "is_impossible": None} if answers_optional else {}
                    rows.append(_row(question_id, article, paragraph, entry | lenient))
    except InputError as error:
        raise InputError(f"{origin} is not in SQuAD's format: {place} {error}.") from None
    check_unique((row["id"] for row in rows), origin)
    return rows


def _row(question_id: str, article: Row, paragraph: Row, entry: Row) -> Row:
    answers = _typed(entry, "answers", list)
    if fault := contradiction(entry.get("is_impossible"), answers):
        raise InputError(fault)
    texts = [_typed(answer, "text", str) for answer in answers]
    return {
        "id": question_id,
        "title": _typed(article, "title", str, ""),
        "context": _typed(paragraph, "context", str, ""),
        "question": _typed(entry, "question", str, ""),
        "answers": {"text": texts, "answer_start": list(map(_offset, answers))},
        "answers_translated": [_typed(answer, "text_translated", str, "") for answer in answers],
    }


def contradiction(is_impossible: object, answers: list[Any]) -> str | None:
    """What is wrong if a question's `is_impossible` mark disagrees with its answers."""
    mark = str(is_impossible).strip().lower()
    if answers and mark in ("true", "1"):
        return "is marked is_impossible but has answers"
    return "is marked as answerable but has no answers" if not answers and mark in ("false", "0") else None


def _offset(answer: Row) -> int:
    written = str(answer.get("answer_start")).removesuffix(".0")
    return int(written) if written.isdecimal() and len(written) < 19 else -1


def _typed(record: Any, key: str, kind: Any, default: Any = None) -> Any:
    value = record.get(key, default) if isinstance(record, dict) else None
    if not isinstance(value, kind) or isinstance(value, bool):
        raise InputError(f"has no `{key}`" if value is None else f"has an unusable `{key}`: {value!r:.40}")
    return value


def squad_version(rows: Iterable[Row], declared: object) -> str:
    """2.0 if the data says so or has an unanswerable question, and otherwise 1.1."""
    says_so = str(declared).lower().removeprefix("v") in ("2", "2.0")
    return "2.0" if says_so or any(not row["answers"]["text"] for row in rows) else "1.1"


def check_unique(ids: Iterable[object], origin: str) -> None:
    """Refuse repeated ids, which would let one prediction stand for two examples."""
    repeated = [str(key) for key, count in Counter(ids).items() if count > 1]
    if repeated:
        raise InputError(f"{origin} has duplicate ids: {some_of(repeated)}.")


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

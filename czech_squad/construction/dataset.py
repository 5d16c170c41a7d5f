"""A dataset from English SQuAD and its translation: find the answers again, and drop the questions that lose them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from czech_squad.squad_format import Row
from morph_squad import InputError
from morph_squad.errors import some_of

from .locator import Location, Locator, Passage, Query


class Span(NamedTuple):
    """An English answer, and where it stands in the translation if it was found."""

    english: Row
    translated: Row
    query: Query
    location: Location | None


def pair_rows(english: Sequence[Row], translated: Sequence[Row], origin: str) -> list[tuple[Row, Row]]:
    """Each English question with its translation. `origin` names the translation in messages."""
    by_id = {row["id"]: row for row in translated}
    if missing := [row["id"] for row in english if row["id"] not in by_id]:
        raise InputError(f"{origin} lacks the English question {some_of(missing)}.")
    if extra := sorted(by_id.keys() - {row["id"] for row in english}):
        raise InputError(f"{origin} has the question {some_of(extra)}, which the English data lacks.")
    for row in english:
        translation = by_id[row["id"]]
        if empty := [key for key in ("context", "question") if not translation[key].strip()]:
            raise InputError(f"{origin}, question {row['id']}: `{empty[0]}` is empty.")
        found, expected = len(translation["answers"]["text"]), len(row["answers"]["text"])
        if found not in (0, expected):
            raise InputError(
                f"{origin}, question {row['id']}: {found} answers for {expected} in English. "
                "Give one for each, in the same order, or none."
            )
    return [(row, by_id[row["id"]]) for row in english]


def queries(english: Row, translated: Row) -> list[Query]:
    """A question's answers. Where a translation has been located before, its `text_translated` is used."""
    answers = english["answers"]
    texts = translated["answers"]["text"] or [""] * len(answers["text"])
    alone = translated.get("answers_translated") or texts
    return [
        Query(text, start, first_choice or second_choice)
        for text, start, first_choice, second_choice in zip(
            answers["text"], answers["answer_start"], alone, texts, strict=True
        )
    ]


def group_passages(pairs: Sequence[tuple[Row, Row]]) -> list[Passage]:
    """Each distinct paragraph that has answers, with its distinct answers."""
    grouped: dict[tuple[str, str], dict[Query, None]] = {}
    for english, translated in pairs:
        for query in queries(english, translated):
            grouped.setdefault((english["context"], translated["context"]), {})[query] = None
    return [Passage(*contexts, list(distinct)) for contexts, distinct in grouped.items()]


def locate_answers(pairs: Sequence[tuple[Row, Row]], locator: Locator) -> list[Span]:
    passages = group_passages(pairs)
    locations = {
        (passage.english, passage.translated, query): location
        for passage, found in zip(passages, locator(passages), strict=True)
        for query, location in zip(passage.queries, found, strict=True)
    }
    return [
        Span(english, translated, query, locations[english["context"], translated["context"], query])
        for english, translated in pairs
        for query in queries(english, translated)
    ]


def answered_questions(pairs: Sequence[tuple[Row, Row]], spans: Sequence[Span]) -> list[Row]:
    """Every translated question, with the `answers` that were found, in the layout of the release."""
    questions: dict[str, Row] = {
        english["id"]: {**translated, "title": english["title"], "answers": []}
        | {"is_impossible": not english["answers"]["text"]}
        for english, translated in pairs
    }
    for english, translated, query, location in spans:
        if location:
            questions[english["id"]]["answers"].append(_answer(translated["context"], query, location))
    return list(questions.values())


def _answer(context: str, query: Query, location: Location) -> Row:
    return {
        "text": context[location.start : location.end],
        "answer_start": location.start,
        "text_translated": query.translated,
        "text_en": query.text,
        "method": location.method,
        "confidence": round(location.confidence, 4),
    }


def keep_confident(questions: Sequence[Row], min_confidence: float) -> list[Row]:
    """Drop unsure answers, then the questions left without one. Unanswerable questions always stay."""
    pruned = (
        {**question, "answers": [answer for answer in question["answers"] if answer["confidence"] >= min_confidence]}
        for question in questions
    )
    return [question for question in pruned if question["answers"] or question["is_impossible"]]


def squad_document(questions: Sequence[Row], version: str | None, titles: Sequence[str] = ()) -> dict[str, Any]:
    """SQuAD's nested JSON. As in the release, the articles in `titles` stay even if they have no questions."""
    articles: dict[str, dict[str, list[Row]]] = {title: {} for title in titles}
    keys = ("id", "question", "answers", *(["is_impossible"] if version == "2.0" else []))
    for question in questions:
        paragraph = articles.setdefault(question["title"], {}).setdefault(question["context"], [])
        paragraph.append({key: question[key] for key in keys})
    return {
        "version": "v2.0" if version == "2.0" else "1.1",
        "data": [
            {"title": title, "paragraphs": [{"context": text, "qas": qas} for text, qas in paragraphs.items()]}
            for title, paragraphs in articles.items()
        ],
    }

"""The error browser's data for reading comprehension. Offsets count code points; -1 means that there is none."""

import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain

import morph_squad
from czest.base.types import Result, Row
from czest.data.files import read_json
from czest.data.qa import QA
from czest.tasks.browser import distinct_answers, shown_replies
from czest.tasks.task import Grades

from .scoring import scorer_options, without_warnings

# Each match that forgives morphology, and the one that is the same without it.
_WITHOUT_MORPHOLOGY = {"lemma": "surface", "root": "surface", "paper": "squad"}
# A letter, digit or accent, but not of Thai, Chinese and other scripts that do not put spaces between words.
_LETTER = r"(?:[^\W_\u0e00-\u109f\u1780-\u17ff\u2e80-\U0010ffff]|[\u0300-\u036f])"
_INSIDE_WORD = re.compile(rf"(?<={_LETTER}){_LETTER}|(?<=\d)[.,]\d|(?<=\d[.,])\d")


def browser_examples(graded: Sequence[Grades]) -> Result:
    systems = list(map(_answers, graded))
    paragraphs: dict[str, int] = {}
    examples = [
        {
            "id": key,
            "title": row["title"],
            "question": row["question"],
            "paragraph": paragraphs.setdefault(row["context"], len(paragraphs)),
            "gold": _gold(row),
            **distinct_answers([system[row["id"]] for system in systems]),
        }
        for key, row in graded[0].examples.items()
    ]
    return {
        "lang": graded[0].run.record.data.lang,
        "morphology": graded[0].scorer["match"] in _WITHOUT_MORPHOLOGY,
        "contains": any("contains" in each.scores for each in graded),
        "replies": [shown_replies(each, "id") for each in graded],
        "paragraphs": list(paragraphs),
        "examples": examples,
    }


def _answers(grades: Grades) -> dict[str, Hashable]:
    """By id: the text, its exact match, offset and F1, what morphology forgave, and `contains`."""
    nbest = grades.run.folder / "nbest.json"
    best = {key: spans[0]["start"] for key, spans in read_json(nbest).items() if spans} if nbest.exists() else {}
    texts = {str(key): str(text) for key, text in grades.predictions.items()}
    forgiven = _forgiven(grades, texts)
    answers: dict[str, Hashable] = {}
    for row in grades.examples.values():
        key, text = row["id"], texts.get(row["id"])
        start = _offset(row["context"], text, best.get(key, -1), row["answers"]["answer_start"])
        points = grades.by_example[key]
        f1 = min(round(points["f1"]), 99 + (points["f1"] == 100))  # 100 says that no word differs
        answers[key] = (text, int(points["exact"]), start, f1, forgiven.get(key, ""), int(points.get("contains", 0)))
    return answers


def _forgiven(grades: Grades, texts: dict[str, str]) -> dict[str, str]:
    """For the answers that are right only thanks to morphology, the words that it reconciled."""
    match, data = grades.scorer["match"], grades.run.examples(QA)
    rows = [
        row
        for row in data.rows
        if grades.by_example[row["id"]]["exact"] and texts[row["id"]] not in ("", *row["answers"]["text"])
    ]
    if match not in _WITHOUT_MORPHOLOGY or not rows:
        return {}
    with without_warnings():
        without = morph_squad.explain(texts, rows, **scorer_options(data, _WITHOUT_MORPHOLOGY[match]))
        explained = morph_squad.explain(texts, rows, **scorer_options(data, match, grades.tagger))
    return {
        each["id"]: "; ".join(
            f"{word['prediction']} = {word['gold']}, {word['reason']}"
            for word in each["words"]
            if word["matched"] and word["reason"] != "same word"
        )
        or "both read as " + " ".join(word["gold"] for word in each["words"] if word["gold"])
        for each, before in zip(explained, without, strict=True)
        if not before["exact"]
    }


def _gold(row: Row) -> list[tuple[str, int]]:
    answers = zip(row["answers"]["text"], row["answers"]["answer_start"], strict=True)
    return list(dict.fromkeys((text, _offset(row["context"], text, start)) for text, start in answers))


def _offset(context: str, text: str | None, stated: int, likely: Sequence[int] = ()) -> int:
    """The `stated` place if the text stands there. Or else a `likely` one, or the first, that cuts no word."""
    if not text:
        return -1
    if stated >= 0 and context.startswith(text, stated):
        return stated
    for start in chain(likely, _occurrences(context, text)):
        is_there = start >= 0 and context.startswith(text, start)
        if is_there and not any(_INSIDE_WORD.match(context, edge) for edge in (start, start + len(text))):
            return start
    return -1


def _occurrences(context: str, text: str) -> Iterator[int]:
    start = -1
    while (start := context.find(text, start + 1)) >= 0:
        yield start

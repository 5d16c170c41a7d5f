"""The error browser's data for reading comprehension. Offsets count code points; -1 means that there is none."""

from collections.abc import Hashable, Sequence

import morph_squad
from czest.base.types import Result, Row
from czest.data.files import read_json
from czest.data.qa import QA
from czest.tasks.task import Grades, distinct_answers

from .scoring import scorer_options, without_warnings

# Each match that forgives morphology, and the one that is the same without it.
_WITHOUT_MORPHOLOGY = {"lemma": "surface", "root": "surface", "paper": "squad"}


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
        "paragraphs": list(paragraphs),
        "examples": examples,
    }


def _answers(grades: Grades) -> dict[str, Hashable]:
    """By id: the text, whether it is right, its offset, its F1, and what morphology forgave."""
    nbest = grades.run.folder / "nbest.json"
    best = {key: [spans[0]["start"]] for key, spans in read_json(nbest).items() if spans} if nbest.exists() else {}
    texts = {str(key): str(text) for key, text in grades.predictions.items()}
    forgiven = _forgiven(grades, texts)
    answers: dict[str, Hashable] = {}
    for row in grades.examples.values():
        key, text = row["id"], texts.get(row["id"])
        start = _offset(row["context"], text, [*best.get(key, ()), *row["answers"]["answer_start"]])
        points = grades.by_example[key]
        answers[key] = (text, int(points["exact"] > 0), start, round(points["f1"]), forgiven.get(key, ""))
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
            f"{word['prediction']} = {word['gold']}" for word in each["words"] if word["reason"] != "same word"
        )
        or "the same roots"
        for each, before in zip(explained, without, strict=True)
        if not before["exact"]
    }


def _gold(row: Row) -> list[tuple[str, int]]:
    answers = zip(row["answers"]["text"], row["answers"]["answer_start"], strict=True)
    return list(dict.fromkeys((text, _offset(row["context"], text, [start])) for text, start in answers))


def _offset(context: str, text: str | None, likely: list[int]) -> int:
    """The first of the `likely` places where the text stands, or else its first occurrence."""
    if not text:
        return -1
    return next((start for start in likely if start >= 0 and context.startswith(text, start)), context.find(text))

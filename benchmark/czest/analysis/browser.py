"""The data behind the page's error browser. Offsets count code points; -1 means that there is none."""

from typing import Any

import morph_squad
from czest.base.notes import warnings_as_notes
from czest.data.copa_rows import choices
from czest.data.dataset import Row
from czest.data.files import read_json
from czest.tasks.qa.grading import Grades

from .sections import Section

# Each match that forgives morphology, and the one that is the same without it.
_WITHOUT_MORPHOLOGY = {"lemma": "surface", "root": "surface", "paper": "squad"}


def browser_data(section: Section) -> dict[str, Any]:
    """Each example with its distinct `answers`, and in `by` which of them each system gave."""
    graded = [entry.grades for entry in section.entries if entry.grades]
    data = graded[0].run.data
    systems = [_qa_answers(each) if data.task == "qa" else _copa_answers(each) for each in graded]
    paragraphs: dict[str, int] = {}
    examples = []
    for row in data.rows:
        if data.task == "qa":
            example = {
                "id": row["id"],
                "title": row["title"],
                "question": row["question"],
                "paragraph": paragraphs.setdefault(row["context"], len(paragraphs)),
                "gold": _gold(row),
            }
        else:
            example = {
                "id": row["idx"],
                "title": row["question"],
                "question": row["premise"],
                "choices": choices(row),
                "label": row["label"],
            }
        given = [system[example["id"]] for system in systems]
        answers = list(dict.fromkeys(given))
        examples.append({**example, "answers": answers, "by": [answers.index(each) for each in given]})
    return {
        "systems": [entry.label for entry in section.entries],
        "lang": data.lang,
        "morphology": section.match in _WITHOUT_MORPHOLOGY,
        "paragraphs": list(paragraphs),
        "examples": examples,
    }


def _copa_answers(grades: Grades) -> dict[Any, tuple[Any, ...]]:
    return {key: (grades.predictions[key], int(each["accuracy"] > 0)) for key, each in grades.by_example.items()}


def _qa_answers(grades: Grades) -> dict[Any, tuple[Any, ...]]:
    """By id: the text, whether it is right, its offset, its F1, and what morphology forgave."""
    nbest = grades.run.folder / "nbest.json"
    best = {key: spans[0] for key, spans in read_json(nbest).items() if spans} if nbest.exists() else {}
    forgiven = _forgiven(grades)
    answers = {}
    for row in grades.run.data.rows:
        key, text = row["id"], grades.predictions.get(row["id"])
        recorded = [best[key]["start"]] if key in best else []
        start = _offset(row["context"], text, [*recorded, *row["answers"]["answer_start"]])
        points = grades.by_example[key]
        answers[key] = (text, int(points["exact"] > 0), start, round(points["f1"]), forgiven.get(key, ""))
    return answers


def _forgiven(grades: Grades) -> dict[str, str]:
    """For the answers that are right only thanks to morphology, the words that it reconciled."""
    plain = _WITHOUT_MORPHOLOGY.get(grades.options["match"])
    rows = [
        row
        for row in grades.run.data.rows
        if grades.by_example[row["id"]]["exact"] and grades.predictions[row["id"]] not in ("", *row["answers"]["text"])
    ]
    if not plain or not rows:
        return {}
    plain_options: dict[str, Any] = {**grades.options, "match": plain, "tagger": None}
    with warnings_as_notes([]):
        without = morph_squad.explain(grades.predictions, rows, **plain_options)
        explained = morph_squad.explain(grades.predictions, rows, **grades.options)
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

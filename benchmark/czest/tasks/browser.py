"""The parts of the error browser's data that every task has."""

from collections.abc import Hashable, Sequence

from czest.base.types import Result

from .replies import OUTPUTS
from .task import Grades

_END = 500  # the characters shown from each end of a long reply


def distinct_answers(given: Sequence[Hashable]) -> Result:
    """An example's distinct `answers`, and in `by` which of them each system gave."""
    answers = list(dict.fromkeys(given))
    return {"answers": answers, "by": [answers.index(each) for each in given]}


def shown_replies(grades: Grades, key: str) -> dict[str, list[tuple[int | None, str]]]:
    """By the example's `key`, the raw replies that are more than the answer, each with its order of the choices."""
    replies: dict[str, list[tuple[int | None, str]]] = {}
    for row in grades.run.rows(OUTPUTS) if (grades.run.folder / OUTPUTS).exists() else ():
        text = row["output"].strip()
        if text != grades.predictions.get(row[key]):
            shown = text if len(text) <= 2 * _END else f"{text[:_END]}\n[…]\n{text[-_END:]}"
            replies.setdefault(str(row[key]), []).append((row.get("order"), shown))
    return replies

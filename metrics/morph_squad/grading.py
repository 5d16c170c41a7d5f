"""Grade each question: join predictions to references, and take the best gold answer and no-answer threshold."""

import math
import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from .containment import Judge
from .errors import InputError, some_of
from .loading import OFFICIAL_MATCHES
from .matchers import Matcher
from .rows import Prediction, Question

VERSIONS = ("1.1", "2.0")


class Grade(NamedTuple):
    """One question's scores, from 0 to 100. `prediction` is None when it is missing."""

    question: Question
    prediction: Prediction | None
    answerable: bool
    gold: str
    exact: float
    f1: float
    contains: float = 0.0
    contains_reason: str = ""

    @property
    def no_answer_probability(self) -> float | None:
        return self.prediction.no_answer_probability if self.prediction else None

    def with_threshold(self, threshold: float) -> "Grade":
        """Return the grade of abstaining if the no-answer probability exceeds `threshold`."""
        if self.prediction is None or self.no_answer_probability is None or self.no_answer_probability <= threshold:
            return self
        points = 0.0 if self.answerable else 100.0
        return self._replace(
            prediction=self.prediction._replace(text=""),
            exact=points,
            f1=points,
            contains=points,
            contains_reason="abstained",
        )


def join(
    predictions: dict[str, Prediction], questions: Sequence[Question], allow_empty: bool
) -> list[Prediction | None]:
    """Return each question's prediction, warning of ids that only one side has."""
    if not questions:
        raise InputError("there are no references to score")
    joined = [predictions.get(question.id) for question in questions]
    found = [prediction for prediction in joined if prediction]
    if not found and (predictions or not allow_empty):
        raise InputError(
            f"no prediction has the id of a reference: predictions have {some_of(list(predictions)) or 'no ids'}; "
            f"references have {some_of([question.id for question in questions])}"
        )
    without = [prediction.id for prediction in found if prediction.no_answer_probability is None]
    if 0 < len(without) < len(found):
        raise InputError(f"some predictions have a no_answer_probability, but not {some_of(without)}")
    if missing := [question.id for question in questions if question.id not in predictions]:
        message = f"{len(missing)} of {len(questions)} questions have no prediction and score 0: {some_of(missing)}"
        warnings.warn(message, stacklevel=4)
    if len(found) < len(predictions):
        extra = sorted(predictions.keys() - {question.id for question in questions})
        warnings.warn(f"{len(extra)} predictions have no reference and are ignored: {some_of(extra)}", stacklevel=4)
    return joined


def choose_version(version: str | None, match: str, questions: Sequence[Question], has_probabilities: bool) -> str:
    """Return which official script applies: the one asked for, or else the one that the data calls for."""
    unanswerable = [question.id for question in questions if not question.answers]
    if version is None:
        return "2.0" if unanswerable or has_probabilities else "1.1"
    if version not in VERSIONS:
        raise InputError(f"version must be '1.1', '2.0' or None, not {version!r}")
    if version == "1.1" and unanswerable and match in OFFICIAL_MATCHES:
        raise InputError(
            f"the 1.1 script cannot score unanswerable questions ({some_of(unanswerable)}); use version 2.0"
        )
    return version


def grade(question: Question, prediction: Prediction | None, matcher: Matcher) -> Grade:
    answerable = matcher.is_answerable(question.answers)
    golds = list(dict.fromkeys(matcher.golds(question.answers)))
    scores = [matcher.compare(prediction.text, gold) if prediction else (0.0, 0.0) for gold in golds]
    best = max(scores)
    f1 = max(f1 for _, f1 in scores)
    return Grade(question, prediction, answerable, golds[scores.index(best)], 100 * best[0], 100 * f1)


def with_contains(graded: Grade, judge: Judge) -> Grade:
    """Add `contains`, which is exact match wherever that settles it."""
    if graded.prediction is None:
        return graded._replace(contains_reason="no prediction")
    if graded.exact or not graded.answerable:
        return graded._replace(contains=graded.exact, contains_reason="as exact match")
    found, reason = judge.judge(graded.prediction.text, graded.question.answers, graded.question.question)
    return graded._replace(contains=100.0 * found, contains_reason=reason)


def best_threshold(grades: Sequence[Grade], measure: str, *, official: bool) -> tuple[float, float]:
    """Return the best `measure` ("exact" or "f1") and the lowest threshold that gives it.

    No threshold separates equal probabilities, so they switch together. The official script takes them
    one by one, which lets row order raise its result.
    """
    gains = defaultdict(list)
    points = 0.0
    for grade in grades:
        if grade.prediction is None or grade.no_answer_probability is None:
            continue
        abstaining = 0.0 if grade.answerable else 100.0
        answering = getattr(grade, measure)
        if official and not grade.answerable and grade.prediction.text:
            answering = 0.0  # here the script asks whether the raw text is empty, not the normalised one
        points += abstaining
        gains[grade.no_answer_probability].append(answering - abstaining)

    best_points, best = points, min(0.0, math.nextafter(min(gains), -math.inf))
    for probability in sorted(gains):
        points += math.fsum(gains[probability])
        if points > best_points + 1e-9:
            best_points, best = points, probability
    return best_points / len(grades), best

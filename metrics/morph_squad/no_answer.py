"""The best score that any no-answer threshold reaches."""

import math
from collections import defaultdict
from collections.abc import Sequence

from .grading import Grade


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

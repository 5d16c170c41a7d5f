"""Accuracy, with its interval and the chance line."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

from czest.base.types import Result, Row
from czest.data.copa import COPA, choices

_Z = NormalDist().inv_cdf(0.975)


def best_choice(scores: Sequence[float]) -> int:
    """The highest-scoring choice, or the first of several."""
    return max(range(len(scores)), key=scores.__getitem__)


def accuracy_scores(predictions: Sequence[int], items: list[Row]) -> Result:
    """`total` and `chance`, and where the labels are known `accuracy` and its 95% `ci`."""
    scores = {"total": len(items), "chance": 100 * fmean(1 / len(choices(item)) for item in items)}
    if not COPA.has_gold(items):
        return scores
    right = sum(prediction == item["label"] for prediction, item in zip(predictions, items, strict=True))
    return {"accuracy": 100 * right / len(items), **scores, "ci": {"accuracy": wilson_interval(right, len(items))}}


def wilson_interval(right: int, total: int) -> list[float]:
    centre = right + _Z**2 / 2
    reach = _Z * math.sqrt(right * (total - right) / total + _Z**2 / 4)
    return [min(100.0, max(0.0, 100 * (centre + sign * reach) / (total + _Z**2))) for sign in (-1, 1)]


def is_at_chance(scores: Result) -> bool:
    """Whether the interval does not lie above chance."""
    return bool(scores["ci"]["accuracy"][0] <= scores["chance"])

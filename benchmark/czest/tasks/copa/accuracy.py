"""Accuracy, with its interval and the chance line."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

from czest.base.types import Result, Row
from czest.data.copa import COPA, choices
from morph_squad.intervals import score_interval

PREDICTIONS = "predictions.jsonl"
Picks = list[int | None]  # an item's choice in each order in which it was asked; None where there is none

_Z = NormalDist().inv_cdf(0.975)


def best_choice(scores: Sequence[float]) -> int:
    """The highest-scoring choice, or the first of several."""
    return max(range(len(scores)), key=scores.__getitem__)


def accuracy_scores(predictions: Sequence[int | None], items: list[Row]) -> Result:
    """`total` and `chance`, and where the labels are known `accuracy` and its 95% `ci`."""
    scores = {"total": len(items), "chance": 100 * fmean(1 / len(choices(item)) for item in items)}
    if not COPA.has_gold(items):
        return scores
    right = sum(prediction == item["label"] for prediction, item in zip(predictions, items, strict=True))
    return {"accuracy": 100 * right / len(items), **scores, "ci": {"accuracy": wilson_interval(right, len(items))}}


def score_picks(picks: Sequence[Picks], items: list[Row]) -> Result:
    """`accuracy_scores` with `per_question`. An item scores the mean of its orders, and may be `consistent`."""
    rows: list[Row] = [
        {"id": item["idx"], "prediction": _agreed(each)} for item, each in zip(items, picks, strict=True)
    ]
    scores, has_orders = accuracy_scores([row["prediction"] for row in rows], items), max(map(len, picks)) > 1
    for row, item, each in zip(rows, items, picks, strict=True):
        if "accuracy" in scores:
            row["accuracy"] = 100 * each.count(item["label"]) / len(each)
        if has_orders:
            row["consistent"] = 100.0 * (row["prediction"] is not None)
    if has_orders:
        columns = {name: [row[name] for row in rows] for name in ("accuracy", "consistent") if name in rows[0]}
        scores |= {name: fmean(values) for name, values in columns.items()}
        scores["ci"] = {
            name: score_interval(values, range(len(rows))) or [0.0, 100.0] for name, values in columns.items()
        }
    return scores | {"per_question": rows}


def prediction_row(item: Row, picks: Picks) -> Row:
    """A line of `PREDICTIONS`."""
    row = {"idx": item["idx"], "prediction": _agreed(picks), "label": item["label"]}
    return row | {"by_order": picks} if len(picks) > 1 else row


def _agreed(picks: Picks) -> int | None:
    return picks[0] if len(set(picks)) == 1 else None


def wilson_interval(right: int, total: int) -> list[float]:
    centre = right + _Z**2 / 2
    reach = _Z * math.sqrt(right * (total - right) / total + _Z**2 / 4)
    return [min(100.0, max(0.0, 100 * (centre + sign * reach) / (total + _Z**2))) for sign in (-1, 1)]


def is_at_chance(scores: Result) -> bool:
    """Whether the interval does not lie above chance."""
    return bool(scores["ci"]["accuracy"][0] <= scores["chance"])

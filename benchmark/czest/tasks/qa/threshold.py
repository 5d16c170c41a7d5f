"""What an extractive model would score with its no-answer threshold tuned."""

import math
from typing import Any

import morph_squad
from czest.base.notes import warnings_as_notes
from czest.data.dataset import Data

from .decode import Answer


def best_thresholds(answers: dict[str, Answer], data: Data, options: dict[str, Any]) -> dict[str, float]:
    """The scores at the best null thresholds for this very data, which flatter the model, and those thresholds."""
    odds = sorted({answer.null_odds for answer in answers.values()})
    # Ranks keep the order of the odds, where a sigmoid would round large ones together.
    rank = {value: position / len(odds) for position, value in enumerate(odds)}
    rows = [
        {"id": key, "prediction_text": answer.text(None), "no_answer_probability": rank[answer.null_odds]}
        for key, answer in answers.items()
    ]
    with warnings_as_notes([]):
        scores = morph_squad.score(rows, data.rows, **options)
    finite = [value for value in odds if math.isfinite(value)] or [0.0]
    best: dict[str, float] = {}
    for measure in ("best_exact", "best_f1"):
        answered = [value for value in finite if rank.get(value, 1) <= scores[f"{measure}_thresh"]]
        best |= {measure: scores[measure], f"{measure}_null_threshold": max(answered, default=finite[0] - 1)}
    return best

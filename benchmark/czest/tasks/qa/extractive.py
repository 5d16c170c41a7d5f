"""An extractive model's answers."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import morph_squad
from czest.base.types import Row
from czest.data.dataset import Data
from czest.models.backend import Backend

from .decode import Answer, decode
from .options import ExtractiveOptions, ScorerOptions
from .scoring import scorer_options, without_warnings
from .windows import Window, Windower


def answer_questions(
    backend: Backend, rows: Sequence[Row], options: ExtractiveOptions, null_threshold: float | None
) -> dict[str, Answer]:
    """An answer by id. One that rounding could have changed is computed again in float32."""
    by_row: dict[int, list[Window]] = defaultdict(list)
    for window in Windower(*backend.span_tokenizer(), options).windows(rows):
        by_row[window.example].append(window)

    def read(positions: Sequence[int], *, exact: bool) -> dict[int, Answer]:
        inputs = [window.tokens for position in positions for window in by_row[position]]
        logits = iter(backend.span_logits(inputs, exact=exact))
        return {
            position: decode(
                rows[position]["context"],
                [(window, next(logits)) for window in by_row[position]],
                max(2, options.n_best),
                options.max_answer_length,
            )
            for position in positions
        }

    def answer(positions: Sequence[int]) -> list[Answer]:
        answers, error = read(positions, exact=False), backend.rounding_error
        if close := [position for position, each in answers.items() if each.margin(null_threshold) < error]:
            answers |= read(close, exact=True)
        return list(answers.values())

    return dict(zip((row["id"] for row in rows), backend.workers.map(answer, range(len(rows))), strict=True))


def best_thresholds(answers: Mapping[str, Answer], data: Data, options: ScorerOptions) -> dict[str, float]:
    """The scores at the best null thresholds for this very data, which flatter the model, and those thresholds."""
    odds = sorted({answer.null_odds for answer in answers.values()})
    # Ranks keep the order of the odds, where a sigmoid would round large ones together.
    rank = {value: position / len(odds) for position, value in enumerate(odds)}
    rows = [
        {"id": key, "prediction_text": answer.text(None), "no_answer_probability": rank[answer.null_odds]}
        for key, answer in answers.items()
    ]
    with without_warnings():
        scores = morph_squad.score(rows, data.rows, **scorer_options(data, options.match, options.tagger))
    finite = [value for value in odds if math.isfinite(value)] or [0.0]
    best: dict[str, float] = {}
    for measure in ("best_exact", "best_f1"):
        answered = [value for value in finite if rank.get(value, 1) <= scores[f"{measure}_thresh"]]
        best |= {measure: scores[measure], f"{measure}_null_threshold": max(answered, default=finite[0] - 1)}
    return best

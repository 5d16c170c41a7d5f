"""A causal language model's score for each choice."""

import math
from collections.abc import Sequence

from czest.base.notes import note
from czest.models.backend import Backend

from .options import Norm
from .prompts import Sentence


def normalised(norm: Norm, sentence: Sentence, total: float, tokens: int, prior: float) -> float:
    """A choice's score, from its continuation's log-likelihood `total` and that after the connective alone."""
    if norm == "pmi":
        return total - prior
    return total / {"sum": 1, "token": tokens, "char": len(sentence.continuation.lstrip())}[norm]


def likelihood_scores(
    backend: Backend, items: Sequence[list[Sentence]], norm: Norm, preamble: str
) -> list[list[float]]:
    """For each item, its sentences' scores after `preamble`."""
    flat = [sentence for item in items for sentence in item]
    found = backend.loglikelihood([(preamble + each.context, each.continuation) for each in flat])
    priors = backend.loglikelihood([(each.connective, each.continuation) for each in flat]) if norm == "pmi" else found
    values = (
        normalised(norm, sentence, own.total, own.tokens, prior.total)
        for sentence, own, prior in zip(flat, found, priors, strict=True)
    )
    scores = [[next(values) for _ in item] for item in items]
    if error := backend.rounding_error:
        # With pmi, the prior's error adds to the continuation's own.
        errors = (
            normalised(norm, sentence, error * math.sqrt(own.tokens * (1 + (norm == "pmi"))), own.tokens, 0.0)
            for sentence, own in zip(flat, found, strict=True)
        )
        if close := sum(_is_close(item, max(next(errors) for _ in item)) for item in scores):
            note(
                f"The best choices of {close:,} of {len(scores):,} items are so close that half precision may have "
                "flipped them. --precision float32 would settle them."
            )
    return scores


def _is_close(scores: Sequence[float], error: float) -> bool:
    *_, second, best = sorted(scores)
    return best - second < error

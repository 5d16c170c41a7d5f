"""A causal language model's score for each choice."""

from collections.abc import Sequence

from czest.models.checkpoint import Model
from czest.models.likelihood import encode, log_likelihoods
from czest.models.precision import generator_dtype
from czest.models.workers import Workers
from morph_squad import InputError

from .prompts import Sentence

NORMS = ("token", "sum", "char", "pmi")


def normalised(norm: str, sentence: Sentence, total: float, tokens: int, prior: float) -> float:
    """A choice's score, from its continuation's log-likelihood `total` and that after the connective alone."""
    if norm == "pmi":
        return total - prior
    return total / {"sum": 1, "token": tokens, "char": len(sentence.continuation.lstrip())}[norm]


class CausalScorer:
    """Holds a loaded model, so that several prompts cost one load."""

    def __init__(self, model: Model, norm: str, precision: str, workers: Workers) -> None:
        if norm not in NORMS:
            raise InputError(f"Unknown norm {norm!r}; choose from {', '.join(NORMS)}.")
        if model.config.is_encoder_decoder:
            raise InputError(f"{model.name} is an encoder-decoder; COPA needs a causal model or a fine-tuned encoder.")
        self._norm, self._workers = norm, workers
        self._tokenizer = model.tokenizer()
        self._limit = model.max_tokens(self._tokenizer)
        self._network = model.load("causal", workers.device, dtype=generator_dtype(precision, workers.device))

    def scores(self, items: Sequence[list[Sentence]], preamble: str = "") -> list[list[float]]:
        """For each item, its sentences' scores after `preamble`."""
        return self._workers.map(lambda share: self._scores(share, preamble), items)

    def _scores(self, items: Sequence[list[Sentence]], preamble: str) -> list[list[float]]:
        flat = [sentence for item in items for sentence in item]
        totals, lengths = self._totals([(preamble + each.context, each.continuation) for each in flat], "Scoring")
        priors = [0.0] * len(flat)
        if self._norm == "pmi":
            priors, _ = self._totals([(each.connective, each.continuation) for each in flat], "Scoring without context")
        values = (normalised(self._norm, *parts) for parts in zip(flat, totals, lengths, priors, strict=True))
        return [[next(values) for _ in item] for item in items]

    def _totals(self, pairs: list[tuple[str, str]], title: str) -> tuple[list[float], list[int]]:
        requests = encode(self._tokenizer, pairs)
        for request, (_, continuation) in zip(requests, pairs, strict=True):
            if len(request.ids) - 1 > self._limit:
                raise InputError(
                    f"The prompt that ends in {continuation[-60:]!r} has {len(request.ids):,} tokens, "
                    f"but the model takes at most {self._limit:,}."
                )
        return log_likelihoods(self._network, requests, title), [request.scored for request in requests]

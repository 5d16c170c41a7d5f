"""A causal language model's score for each choice."""

from collections.abc import Sequence

import torch

from czest.lm.likelihood import encode, log_likelihoods
from czest.runtime.models import Model
from czest.runtime.precision import uses_bf16
from czest.runtime.workers import Workers
from morph_squad import InputError

from .prompts import Sentence

NORMS = ("token", "sum", "char", "pmi")


class CausalScorer:
    """Holds a loaded model. `auto` precision is float32 here: bf16 moves log-likelihoods enough to flip choices."""

    def __init__(self, model: Model, norm: str, precision: str, workers: Workers) -> None:
        if norm not in NORMS:
            raise InputError(f"Unknown norm {norm!r}; choose from {', '.join(NORMS)}.")
        if model.config.is_encoder_decoder:
            raise InputError(f"{model.name} is an encoder-decoder; COPA needs a causal model or a fine-tuned encoder.")
        bf16 = precision != "auto" and uses_bf16(precision, workers.device)
        self._norm, self._workers = norm, workers
        self._tokenizer = model.tokenizer()
        self._limit = model.max_tokens(self._tokenizer)
        self._network = model.load("causal", workers.device, dtype=torch.bfloat16 if bf16 else torch.float32)

    def scores(self, items: Sequence[list[Sentence]], preamble: str = "") -> list[list[float]]:
        """For each item, its sentences' scores after `preamble`."""
        return self._workers.map(lambda share: self._scores(share, preamble), items)

    def _scores(self, items: Sequence[list[Sentence]], preamble: str) -> list[list[float]]:
        flat = [sentence for item in items for sentence in item]
        totals, lengths = self._totals([(preamble + each.context, each.continuation) for each in flat], "Scoring")
        if self._norm == "pmi":
            priors, _ = self._totals([(each.connective, each.continuation) for each in flat], "Scoring without context")
            totals = [total - prior for total, prior in zip(totals, priors, strict=True)]
        elif self._norm != "sum":
            lengths = lengths if self._norm == "token" else [len(each.continuation.lstrip()) for each in flat]
            totals = [total / length for total, length in zip(totals, lengths, strict=True)]
        values = iter(totals)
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

"""Log-likelihoods of continuations under a causal language model."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from morph_squad import InputError

from .batching import TokenBudget, map_batches, padded_inputs
from .fast.tree import Paths, common_length, map_trees, must_read_alone, takes_trees
from .precision import NOT_FINITE, inference
from .workers import Workers


class Request(NamedTuple):
    """Tokens, of which those from `start` on are scored."""

    ids: tuple[int, ...]
    start: int

    @property
    def scored(self) -> int:
        return len(self.ids) - self.start


def encode(tokenizer: PreTrainedTokenizerBase, pairs: Sequence[tuple[str, str]]) -> list[Request]:
    """Tokenize (context, continuation) pairs as whole texts. A token that spans the join is scored."""
    lead = leading_special_tokens(tokenizer)
    wholes, contexts = (
        tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        for texts in ([context + rest for context, rest in pairs], [context.rstrip() for context, _ in pairs])
    )
    requests = []
    for whole, context, pair in zip(wholes, contexts, pairs, strict=True):
        shared = common_length([whole, context])
        if shared == len(whole):
            raise InputError(f"The tokenizer finds nothing to score in {pair[1]!r}.")
        before = lead if lead or shared else [_document_start(tokenizer)]
        requests.append(Request((*before, *whole), len(before) + shared))
    return requests


def leading_special_tokens(tokenizer: PreTrainedTokenizerBase) -> list[int]:
    """What the tokenizer puts before a text, such as BOS. What it appends, such as EOS, is not wanted."""
    framed = tokenizer("a", return_special_tokens_mask=True)
    return list(framed["input_ids"][: framed["special_tokens_mask"].index(0)])


def _document_start(tokenizer: PreTrainedTokenizerBase) -> int:
    token = tokenizer.bos_token or tokenizer.eos_token
    if token is None:
        raise InputError("The tokenizer has neither BOS nor EOS, so a text's first token cannot be scored.")
    return int(tokenizer(token, add_special_tokens=False, split_special_tokens=False)["input_ids"][-1])


def log_likelihoods(
    model: PreTrainedModel, requests: Sequence[Request], workers: Workers, title: str | None = None
) -> list[float]:
    """Each request's summed natural log-probability."""
    distinct = sorted(set(requests))
    by_tree = workers.fast and takes_trees(model.config, max(len(each.ids) for each in distinct))
    scores = dict(zip(distinct, (_by_tree if by_tree else _by_batch)(model, distinct, workers, title), strict=True))
    if not all(map(math.isfinite, scores.values())):
        raise InputError(NOT_FINITE.format("log-likelihoods"))
    return [scores[request] for request in requests]


def _by_batch(
    model: PreTrainedModel, requests: Sequence[Request], workers: Workers, title: str | None = None
) -> list[float]:
    """The path for any architecture: one right-padded row for each request."""

    def run(batch: list[Request]) -> list[float]:
        inputs = padded_inputs([request.ids[:-1] for request in batch], 0, model.device)
        logits = model(**inputs, use_cache=False).logits
        return [
            math.fsum(_log_probabilities(row[start - 1 : len(ids) - 1], range(len(ids) - start), ids[start:]))
            for row, (ids, start) in zip(logits, batch, strict=True)
        ]

    lengths = [len(request.ids) for request in requests]
    alone = must_read_alone(model.config, max(lengths))
    budget = TokenBudget(1) if alone else TokenBudget.on(model.device, cpu=512, gpu=4_096)
    with inference(workers):
        return map_batches(run, requests, lengths, budget, title)


def _by_tree(
    model: PreTrainedModel, requests: Sequence[Request], workers: Workers, title: str | None = None
) -> list[float]:
    """The fast path, on which no prefix is computed twice and nothing is padded."""

    def read(paths: Paths) -> list[float]:
        tree, own = paths[min(paths)][0], [requests[position] for position in paths]
        nodes = [node for position, (_, path) in paths.items() for node in path[-requests[position].scored :]]
        tokens = [token for each in own for token in each.ids[each.start :]]
        kept, rows = np.unique(nodes, return_inverse=True)
        values = iter(_log_probabilities(tree.logits(kept.tolist()), rows.tolist(), tokens))
        return [math.fsum(next(values) for _ in range(each.scored)) for each in own]

    sequences = [each.ids[:-1] for each in requests]  # the last token predicts nothing
    contexts = [each.ids[: each.start] for each in requests]
    budget = TokenBudget.on(workers.device, cpu=192, gpu=4_096)
    return map_trees(read, model, sequences, contexts, workers, budget, title)


def _log_probabilities(logits: torch.Tensor, rows: Sequence[int], tokens: Sequence[int]) -> list[float]:
    # A few rows at a time stay in a CPU's cache, and need no second tensor the size of the logits.
    at_once = 8 if logits.device.type == "cpu" else 1_024
    totals = torch.cat([part.float().logsumexp(dim=-1) for part in logits.split(at_once)])
    return list((logits[list(rows), list(tokens)].float() - totals[list(rows)]).tolist())

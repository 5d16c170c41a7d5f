"""Log-likelihoods of continuations under a causal language model."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from czest.base.progress import progress
from morph_squad import InputError

from .batching import TokenBudget, map_batches, padded_inputs
from .fast.threads import in_lanes
from .fast.tree import Tree, cache_prefix, common_length, must_read_alone, takes_trees
from .precision import inference

_Targets = list[list[tuple[int, int]]]  # by request: each node, and the token that follows it


class Request(NamedTuple):
    """Tokens, of which those from `start` on are scored."""

    ids: tuple[int, ...]
    start: int

    @property
    def scored(self) -> int:
        return len(self.ids) - self.start


def encode(tokenizer: Any, pairs: Sequence[tuple[str, str]]) -> list[Request]:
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


def leading_special_tokens(tokenizer: Any) -> list[int]:
    """What the tokenizer puts before a text, such as BOS. What it appends, such as EOS, is not wanted."""
    framed = tokenizer("a", return_special_tokens_mask=True)
    return list(framed["input_ids"][: framed["special_tokens_mask"].index(0)])


def _document_start(tokenizer: Any) -> int:
    token = tokenizer.bos_token or tokenizer.eos_token
    if token is None:
        raise InputError("The tokenizer has neither BOS nor EOS, so a text's first token cannot be scored.")
    return int(tokenizer(token, add_special_tokens=False, split_special_tokens=False)["input_ids"][-1])


def log_likelihoods(network: Any, requests: Sequence[Request], title: str | None = None) -> list[float]:
    """Each request's summed natural log-probability."""
    distinct = sorted(set(requests))
    with inference(network.device):
        work = tree_scores if takes_trees(network.config, max(len(each.ids) for each in distinct)) else plain_scores
        scores = dict(zip(distinct, work(network, distinct, title), strict=True))
    if not all(map(math.isfinite, scores.values())):
        raise InputError("The model's log-likelihoods are not finite numbers; its weights may be damaged.")
    return [scores[request] for request in requests]


def plain_scores(network: Any, requests: Sequence[Request], title: str | None = None) -> list[float]:
    """The path for any architecture: one right-padded row for each request."""

    def run(batch: list[Request]) -> list[float]:
        inputs = padded_inputs([request.ids[:-1] for request in batch], 0, network.device)
        logits = network(**inputs, use_cache=False).logits
        return [
            math.fsum(_log_probabilities(row[start - 1 : len(ids) - 1], range(len(ids) - start), ids[start:]))
            for row, (ids, start) in zip(logits, batch, strict=True)
        ]

    lengths = [len(request.ids) for request in requests]
    alone = must_read_alone(network.config, max(lengths))
    budget = TokenBudget(1) if alone else TokenBudget.on(network.device, cpu=512, gpu=4_096)
    return map_batches(run, requests, lengths, budget, title)


def tree_scores(network: Any, requests: Sequence[Request], title: str | None = None) -> list[float]:
    """The fast path, on which no prefix is computed twice and nothing is padded. Sorted requests share the most."""
    prefix = cache_prefix(network, [request.ids[: request.start] for request in requests])
    budget = TokenBudget.on(network.device, cpu=192, gpu=4_096)
    scores: list[float] = []

    def trees(start: int) -> Iterator[tuple[Tree, _Targets]]:
        while start < len(requests):
            tree, targets = Tree(network, prefix), _Targets()
            while len(tree) < budget.tokens and start < len(requests):
                ids, first = requests[start]
                nodes = tree.add(ids[:-1])  # the last token predicts nothing
                targets.append(list(zip(nodes[first - len(ids) :], ids[first:], strict=True)))
                start += 1
            yield tree, targets

    def read(job: tuple[Tree, _Targets]) -> list[float]:
        tree, targets = job
        predicting, tokens = zip(*(pair for pairs in targets for pair in pairs), strict=True)
        kept, rows = np.unique(predicting, return_inverse=True)
        with inference(network.device):
            values = iter(_log_probabilities(tree.logits(kept.tolist()), rows.tolist(), tokens))
        return [math.fsum(next(values) for _ in pairs) for pairs in targets]

    def finish() -> None:
        for done in in_lanes(read, trees(len(scores)), budget.lanes(network.device)):
            scores.extend(done)
            bar.update(len(done))

    with progress(title, len(requests), "choices") as bar:
        budget.fit(finish)
    return scores


def _log_probabilities(logits: torch.Tensor, rows: Sequence[int], tokens: Sequence[int]) -> list[float]:
    # A few rows at a time stay in a CPU's cache, and need no second tensor the size of the logits.
    at_once = 8 if logits.device.type == "cpu" else 1_024
    totals = torch.cat([part.float().logsumexp(dim=-1) for part in logits.split(at_once)])
    return list((logits[list(rows), list(tokens)].float() - totals[list(rows)]).tolist())

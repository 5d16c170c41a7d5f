"""Log-likelihoods of continuations under a causal language model.

Sequences that begin alike are merged into a tree, which goes through the model as one row with a tree-shaped attention
mask. So no prefix is computed twice and nothing is padded.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from czest.runtime.batching import TokenBudget, map_batches
from czest.runtime.precision import inference
from czest.runtime.progress import progress
from morph_squad import InputError

# Tested to take their positions and mask from the caller alone. All others take the plain path.
TREE_TYPES = ("gpt2", "xglm", "opt", "gpt_neox", "llama", "mistral", "qwen2", "qwen3", "gemma", "gemma2", "gemma3_text")
# A prefix that all sequences share is cached if it is at least this long, as few-shot examples are.
_WORTH_CACHING = 16


class Request(NamedTuple):
    """Tokens, of which those from `start` on are scored."""

    ids: tuple[int, ...]
    start: int

    @property
    def scored(self) -> int:
        return len(self.ids) - self.start


def encode(tokenizer: Any, pairs: Sequence[tuple[str, str]]) -> list[Request]:
    """Tokenize (context, continuation) pairs as whole texts. A token that spans the join is scored."""
    lead = _leading_special_tokens(tokenizer)
    wholes, contexts = (
        tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        for texts in ([context + rest for context, rest in pairs], [context.rstrip() for context, _ in pairs])
    )
    requests = []
    for whole, context, pair in zip(wholes, contexts, pairs, strict=True):
        shared = _common_length([whole, context])
        if shared == len(whole):
            raise InputError(f"The tokenizer finds nothing to score in {pair[1]!r}.")
        before = lead if lead or shared else [_document_start(tokenizer)]
        requests.append(Request((*before, *whole), len(before) + shared))
    return requests


def _leading_special_tokens(tokenizer: Any) -> list[int]:
    """What the tokenizer puts before a text, such as BOS. What it appends, such as EOS, is not wanted."""
    framed = tokenizer("a", return_special_tokens_mask=True)
    return list(framed["input_ids"][: framed["special_tokens_mask"].index(0)])


def _document_start(tokenizer: Any) -> int:
    token = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    if token is None:
        raise InputError("The tokenizer has neither BOS nor EOS, so a text's first token cannot be scored.")
    return int(token)


def _common_length(sequences: Sequence[Sequence[int]]) -> int:
    # What the first and the last in sorted order share, all share.
    first, last = min(map(tuple, sequences)), max(map(tuple, sequences))
    return next((position for position, token in enumerate(first) if token != last[position]), len(first))


def log_likelihoods(network: Any, requests: Sequence[Request], title: str | None = None) -> list[float]:
    """Each request's summed natural log-probability."""
    distinct = sorted(set(requests))
    with inference(network.device):
        work = tree_scores if _takes_trees(network.config, distinct) else plain_scores
        scores = dict(zip(distinct, work(network, distinct, title), strict=True))
    if not all(map(math.isfinite, scores.values())):
        raise InputError("The model's log-likelihoods are not finite numbers; its weights may be damaged.")
    return [scores[request] for request in requests]


def _takes_trees(config: Any, requests: Sequence[Request]) -> bool:
    # Our mask replaces the model's own, so it is right only while a sliding window would hide nothing.
    window = getattr(config, "sliding_window", None) or math.inf
    return config.model_type in TREE_TYPES and max(len(request.ids) for request in requests) <= window


def plain_scores(network: Any, requests: Sequence[Request], title: str | None = None) -> list[float]:
    """The path for any architecture: one right-padded row for each request."""

    def run(batch: list[Request]) -> list[float]:
        rows = [torch.tensor(request.ids[:-1]) for request in batch]
        ids, mask = (
            torch.nn.utils.rnn.pad_sequence(values, batch_first=True).to(network.device)
            for values in (rows, [torch.ones_like(row) for row in rows])
        )
        logits = network(input_ids=ids, attention_mask=mask, use_cache=False).logits
        return [
            math.fsum(_log_probabilities(row[start - 1 : len(ids) - 1], range(len(ids) - start), ids[start:]))
            for row, (ids, start) in zip(logits, batch, strict=True)
        ]

    budget = TokenBudget.on(network.device, cpu=512, gpu=4_096)
    return map_batches(run, requests, [len(request.ids) for request in requests], budget, title)


@dataclass
class _Tree:
    """Requests merged by prefix. A node is a token, and parents come before their children."""

    tokens: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    targets: list[list[tuple[int, int]]] = field(default_factory=list)  # by request: (node, the token after it)
    _nodes: dict[tuple[int, int], int] = field(default_factory=dict)

    def add(self, request: Request, cached: int) -> None:
        node, targets = -1, []
        for depth in range(cached, len(request.ids) - 1):  # the last token predicts nothing
            parent, token = node, request.ids[depth]
            node = self._nodes.setdefault((parent, token), len(self.tokens))
            if node == len(self.tokens):
                self.tokens.append(token)
                self.parents.append(parent)
                self.depths.append(depth)
            if depth + 1 >= request.start:
                targets.append((node, request.ids[depth + 1]))
        self.targets.append(targets)

    def mask(self, cached: int, dtype: torch.dtype) -> torch.Tensor:
        """An additive mask by which each node sees the cached prefix, its ancestors and itself."""
        sees = np.eye(len(self.tokens), dtype=bool)
        for node, parent in enumerate(self.parents):
            if parent >= 0:
                sees[node] |= sees[parent]
        hidden = torch.from_numpy(np.pad(~sees, ((0, 0), (cached, 0))))
        return torch.zeros(hidden.shape, dtype=dtype).masked_fill_(hidden, torch.finfo(dtype).min)[None, None]


def tree_scores(network: Any, requests: Sequence[Request], title: str | None = None) -> list[float]:
    """The fast path. Sorted requests share the most."""
    cached = _common_length([request.ids[: request.start - 1] for request in requests])
    cached = cached if cached >= _WORTH_CACHING else 0
    prefix = transformers.DynamicCache()
    if cached:
        ids = torch.tensor([requests[0].ids[:cached]], device=network.device)
        network(input_ids=ids, cache=prefix, use_cache=True, logits_to_keep=1)
    budget = TokenBudget.on(network.device, cpu=384, gpu=4_096)
    scores: list[float] = []

    def finish() -> None:
        for tree in _trees(requests[len(scores) :], cached, budget.tokens):
            scores.extend(_score_tree(network, tree, prefix, cached))
            bar.update(len(tree.targets))

    with progress(title, len(requests), "choices") as bar:
        budget.fit(finish)
    return scores


def _trees(requests: Sequence[Request], cached: int, size: int) -> Iterator[_Tree]:
    tree = _Tree()
    for request in requests:
        tree.add(request, cached)
        if len(tree.tokens) >= size:
            yield tree
            tree = _Tree()
    if tree.targets:
        yield tree


def _score_tree(network: Any, tree: _Tree, prefix: Any, cached: int) -> list[float]:
    nodes, tokens = zip(*(target for targets in tree.targets for target in targets), strict=True)
    kept, rows = np.unique(nodes, return_inverse=True)
    # A cache grows as it is used, so each tree gets its own over the same tensors.
    cache = transformers.DynamicCache([(layer.keys, layer.values) for layer in prefix.layers]) if cached else None
    logits = network(
        input_ids=torch.tensor([tree.tokens], device=network.device),
        position_ids=torch.tensor([tree.depths], device=network.device),
        attention_mask=tree.mask(cached, network.dtype).to(network.device),
        cache=cache,
        use_cache=bool(cached),
        logits_to_keep=torch.from_numpy(kept).to(network.device),
    ).logits[0]
    values = iter(_log_probabilities(logits, rows.tolist(), tokens))
    return [math.fsum(next(values) for _ in targets) for targets in tree.targets]


def _log_probabilities(logits: torch.Tensor, rows: Sequence[int], tokens: Sequence[int]) -> list[float]:
    # A few rows at a time stay in a CPU's cache, and need no second tensor the size of the logits.
    at_once = 8 if logits.device.type == "cpu" else 1_024
    totals = torch.cat([part.float().logsumexp(dim=-1) for part in logits.split(at_once)])
    return list((logits[list(rows), list(tokens)].float() - totals[list(rows)]).tolist())

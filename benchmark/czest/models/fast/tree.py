"""Token sequences merged by their prefixes, which a causal model reads as one row under a tree-shaped mask."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import torch
import transformers
from transformers import PretrainedConfig, PreTrainedModel

from czest.base.progress import progress
from czest.models.batching import TokenBudget
from czest.models.precision import inference
from czest.models.workers import Workers

from .threads import map_concurrently

Result = TypeVar("Result")
Paths = dict[int, tuple["Tree", list[int]]]  # each sequence's tree and nodes, by the sequence's position

# Tested to take their positions and mask from the caller alone. All others take the plain path.
TREE_TYPES = ("gpt2", "xglm", "opt", "gpt_neox", "llama", "mistral", "qwen2", "qwen3", "gemma", "gemma2", "gemma3_text")
_WORTH_CACHING = 16


class Prefix(NamedTuple):
    """The tokens with which every sequence begins, such as few-shot examples, as each layer's keys and values."""

    length: int = 0
    layers: Sequence[tuple[torch.Tensor, torch.Tensor]] = ()


class Unread(NamedTuple):
    """New tokens for a model to read, and the places among them whose logits are `wanted`."""

    tokens: list[int]
    positions: list[int]
    mask: torch.Tensor
    wanted: list[int]

    def logits(self, model: PreTrainedModel, **options: object) -> torch.Tensor:
        logits: torch.Tensor = model(
            input_ids=torch.tensor([self.tokens], device=model.device),
            position_ids=torch.tensor([self.positions], device=model.device),
            attention_mask=self.mask,
            logits_to_keep=self.wanted,  # a list, as the last layer may be on another GPU
            **options,
        ).logits[0]
        return logits


def takes_trees(config: PretrainedConfig, longest: int) -> bool:
    """Our mask replaces the model's own, so it is right only while a sliding window would hide nothing."""
    window = getattr(config, "sliding_window", None) or math.inf
    takes_masks = config._attn_implementation in (None, "eager", "sdpa")
    return (
        config.model_type in TREE_TYPES and takes_masks and longest <= window and not must_read_alone(config, longest)
    )


def must_read_alone(config: PretrainedConfig, longest: int) -> bool:
    """LongRoPE encodes all positions of a batch in another way once one of them passes its original context."""
    rope = getattr(config, "rope_parameters", None) or {}
    return rope.get("rope_type") == "longrope" and longest > rope.get("original_max_position_embeddings", 0)


def common_length(sequences: Sequence[Sequence[int]]) -> int:
    # What the first and the last in sorted order share, all share.
    first, last = min(map(tuple, sequences)), max(map(tuple, sequences))
    return next((position for position, token in enumerate(first) if token != last[position]), len(first))


def _cache_prefix(model: PreTrainedModel, contexts: Sequence[Sequence[int]]) -> Prefix:
    """Read what all contexts begin with, short of their last tokens, whose logits are still needed."""
    length = common_length([context[:-1] for context in contexts])
    if length < _WORTH_CACHING:
        return Prefix()
    cache = transformers.DynamicCache()
    ids = torch.tensor([contexts[0][:length]], device=model.device)
    model(input_ids=ids, cache=cache, use_cache=True, logits_to_keep=1)
    return Prefix(length, [(layer.keys, layer.values) for layer in cache.layers])


class Tree:
    """A node is a token, numbered after its parent. It can grow after it has been read, as generation needs."""

    def __init__(self, model: PreTrainedModel, prefix: Prefix) -> None:
        self._model, self.prefix = model, prefix
        self._children: dict[tuple[int, int], int] = {}
        self._tokens: list[int] = []
        self._ancestries: list[int] = []  # bit i is set if the node sees node i
        self._read = 0

    def __len__(self) -> int:
        return len(self._tokens)

    def add(self, tokens: Sequence[int], node: int = -1) -> list[int]:
        """Add tokens after a node, or after the prefix, and return their nodes. Only unread nodes are shared."""
        nodes = []
        for token in tokens:
            parent, node = node, self._children.get((node, token), -1)
            if node < self._read:
                node = self._children[parent, token] = len(self)
                self._tokens.append(token)
                self._ancestries.append(1 << node | (self._ancestries[parent] if parent >= 0 else 0))
            nodes.append(node)
        return nodes

    def unread(self, nodes: Sequence[int]) -> Unread:
        """The nodes added since the last call, as a model's inputs, with the places of `nodes` among them."""
        first, self._read = self._read, len(self)
        device, dtype, ancestries = self._model.device, self._model.dtype, self._ancestries[first:]
        width = (len(self) + 7) // 8
        bits = np.frombuffer(b"".join(each.to_bytes(width, "little") for each in ancestries), np.uint8)
        sees = np.unpackbits(bits.reshape(-1, width), axis=1, count=len(self), bitorder="little")
        hidden = torch.as_tensor(np.pad(sees == 0, ((0, 0), (self.prefix.length, 0))), device=device)
        mask = torch.zeros(hidden.shape, dtype=dtype, device=device).masked_fill_(hidden, torch.finfo(dtype).min)
        positions = [self.prefix.length + ancestry.bit_count() - 1 for ancestry in ancestries]
        return Unread(self._tokens[first:], positions, mask[None, None], [node - first for node in nodes])

    def logits(self, nodes: Sequence[int]) -> torch.Tensor:
        """Read all new nodes, and return the next-token logits after those asked for."""
        return self.unread(nodes).logits(self._model, cache=self._cache, use_cache=True)

    @cached_property
    def _cache(self) -> transformers.DynamicCache:
        return transformers.DynamicCache(self.prefix.layers or None)


def map_trees(
    work: Callable[[Paths], list[Result]],
    model: PreTrainedModel,
    sequences: Sequence[Sequence[int]],
    contexts: Sequence[Sequence[int]],
    workers: Workers,
    budget: TokenBudget,
    title: str | None,
    *,
    growth: int = 0,
    tree_tokens: float = math.inf,
) -> list[Result]:
    """Fill trees with the sequences, which share the most if sorted, and give `work`'s one result for each.

    `contexts` are their beginnings, up to the first token whose logits `work` needs. Each may grow by `growth` tokens.
    `work` gets a budget's worth at a time: one tree, or several of about `tree_tokens`.
    """
    longest = max(map(len, sequences))
    results: list[Result] = []

    def shared(at: int) -> int:
        return common_length(sequences[at - 1 : at + 1]) - prefix.length

    def jobs() -> Iterator[Paths]:
        tree, paths, size, others = Tree(model, prefix), Paths(), 0, 0
        for at in range(len(results), len(sequences)):
            if others + size >= budget.tokens:
                yield paths
                tree, paths, size, others = Tree(model, prefix), Paths(), 0, 0
            # A new tree reads again what this sequence shares with the last, and keeps its own copy of the prefix.
            elif size >= tree_tokens and size >= tree_tokens + 4 * shared(at) + prefix.length:
                tree, size, others = Tree(model, prefix), 0, others + size + prefix.length
            before = len(tree)
            paths[at] = tree, tree.add(sequences[at][prefix.length :])
            size += len(tree) - before + growth
        yield paths

    def run(paths: Paths) -> list[Result]:
        with inference(workers):
            return work(paths)

    def finish() -> None:
        for done in map_concurrently(run, jobs(), workers.is_fast_cpu and not budget.ran_out):
            results.extend(done)
            bar.update(len(done))

    with inference(workers):
        prefix = TokenBudget(1).fit(lambda: _cache_prefix(model, contexts), longest)
    with progress(title, len(sequences), "prompts") as bar:
        budget.fit(finish, longest)
    return results

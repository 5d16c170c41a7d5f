"""Token sequences merged by their prefixes, which a causal model reads as one row under a tree-shaped mask."""

import math
from collections.abc import Callable, Iterator, Sequence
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
Paths = dict[int, list[int]]  # the nodes of each sequence in a tree, by the sequence's position

# Tested to take their positions and mask from the caller alone. All others take the plain path.
TREE_TYPES = ("gpt2", "xglm", "opt", "gpt_neox", "llama", "mistral", "qwen2", "qwen3", "gemma", "gemma2", "gemma3_text")
_WORTH_CACHING = 16


class Prefix(NamedTuple):
    """The tokens with which every sequence begins, such as few-shot examples, as each layer's keys and values."""

    length: int = 0
    layers: Sequence[tuple[torch.Tensor, torch.Tensor]] = ()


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
        self._model, self._prefix = model, prefix.length
        self._cache = transformers.DynamicCache(prefix.layers or None)
        self._children: dict[tuple[int, int], int] = {}
        self._tokens: list[int] = []
        self._ancestries: list[int] = []  # bit i is set if the node sees node i
        self._read = 0

    def __len__(self) -> int:
        return len(self._tokens)

    def add(self, ids: Sequence[int]) -> list[int]:
        """Add a whole sequence, and return the nodes of its tokens after the prefix."""
        nodes = [-1]
        for token in ids[self._prefix :]:
            nodes.append(self.child(nodes[-1], token))
        return nodes[1:]

    def child(self, parent: int, token: int) -> int:
        """The node for `token` after `parent`. Under a node that has been read, it is always a new one."""
        node = self._children.get((parent, token), -1)
        if node < self._read:
            node = self._children[parent, token] = len(self)
            self._tokens.append(token)
            self._ancestries.append(1 << node | (self._ancestries[parent] if parent >= 0 else 0))
        return node

    def logits(self, nodes: Sequence[int]) -> torch.Tensor:
        """Read all new nodes, and return the next-token logits after those asked for."""
        device, dtype, new = self._model.device, self._model.dtype, slice(self._read, None)
        width = (len(self) + 7) // 8
        bits = np.frombuffer(b"".join(each.to_bytes(width, "little") for each in self._ancestries[new]), np.uint8)
        sees = np.unpackbits(bits.reshape(-1, width), axis=1, count=len(self), bitorder="little")
        hidden = torch.as_tensor(np.pad(sees == 0, ((0, 0), (self._prefix, 0))), device=device)
        mask = torch.zeros(hidden.shape, dtype=dtype, device=device).masked_fill_(hidden, torch.finfo(dtype).min)
        positions = [self._prefix + ancestry.bit_count() - 1 for ancestry in self._ancestries[new]]
        logits: torch.Tensor = self._model(
            input_ids=torch.tensor([self._tokens[new]], device=device),
            position_ids=torch.tensor([positions], device=device),
            attention_mask=mask[None, None],
            cache=self._cache,
            use_cache=True,
            logits_to_keep=[node - self._read for node in nodes],  # a list, as the last layer may be on another GPU
        ).logits[0]
        self._read = len(self)
        return logits


def map_trees(
    work: Callable[[Tree, Paths], list[Result]],
    model: PreTrainedModel,
    sequences: Sequence[Sequence[int]],
    contexts: Sequence[Sequence[int]],
    workers: Workers,
    *,
    cpu_tokens: int,
    growth: int = 0,
    title: str | None = None,
) -> list[Result]:
    """Fill trees with the sequences, which share the most if sorted, and give `work`'s one result for each.

    `contexts` are their beginnings, up to the first token whose logits `work` needs. Each may grow by `growth` tokens.
    """
    budget, longest = TokenBudget.on(workers.device, cpu=cpu_tokens, gpu=4_096), max(map(len, sequences))
    results: list[Result] = []

    def trees(start: int) -> Iterator[tuple[Tree, Paths]]:
        while start < len(sequences):
            tree, paths = Tree(model, prefix), Paths()
            while len(tree) + growth * len(paths) < budget.tokens and start < len(sequences):
                paths[start] = tree.add(sequences[start])
                start += 1
            yield tree, paths

    def run(job: tuple[Tree, Paths]) -> list[Result]:
        with inference(workers):
            return work(*job)

    def finish() -> None:
        for done in map_concurrently(run, trees(len(results)), workers.is_fast_cpu and not budget.ran_out):
            results.extend(done)
            bar.update(len(done))

    with inference(workers):
        prefix = TokenBudget(1).fit(lambda: _cache_prefix(model, contexts), longest)
    with progress(title, len(sequences), "prompts") as bar:
        budget.fit(finish, longest)
    return results

"""Several trees in one pass. The weights are read once for all of them, but each attends only within itself."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, PreTrainedModel

from .tree import Tree, Unread

_ATTENTION = "czest_forest"
_ROOM = 128  # tokens by which a cache grows at a time


def bytes_per_token(model: PreTrainedModel) -> int:
    """The size of one token's keys and values."""
    config = model.config
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    return int(2 * config.num_hidden_layers * heads * width * model.dtype.itemsize)


@contextmanager
def attending_by_tree(model: PreTrainedModel) -> Iterator[bool]:
    """Gives whether a `Forest` can use the model in this block."""
    # We stand in for SDPA only. A model's own attention may compute something else, such as capped scores.
    if model.config._attn_implementation != "sdpa":
        yield False
        return
    AttentionInterface.register(_ATTENTION, _attention)
    try:
        model.set_attn_implementation(_ATTENTION)
        yield model.config._attn_implementation == _ATTENTION
    finally:
        model.set_attn_implementation("sdpa")


def _attention(module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any) -> object:
    if mask is None:  # the trees' shared prefix
        return AttentionInterface()["sdpa"](module, query, key, value, mask, **options)
    return options["forest"].attend(module.layer_idx, query, key, value, options.get("scaling")), None


class Forest:
    """Reads trees, and keeps their keys and values."""

    def __init__(self, model: PreTrainedModel) -> None:
        self._model = model
        self._caches: dict[tuple[Tree, int], Tensor] = {}  # by layer: keys and values, stacked
        self._masks: dict[Tree, Tensor] = {}  # of the trees in this pass
        self._sizes: list[int] = []

    def logits(self, nodes: Mapping[Tree, Sequence[int]]) -> Tensor:
        """Read the trees' new nodes, and return the next-token logits after those asked for."""
        if not self._caches and len(nodes) > 1:  # one tree's prompts are enough to fill a pass
            return torch.cat([self.logits({tree: own}) for tree, own in nodes.items()])
        parts = [tree.unread(own) for tree, own in nodes.items()]
        self._masks = {tree: part.mask for tree, part in zip(nodes, parts, strict=True)}
        self._sizes = [len(part.tokens) for part in parts]
        whole = Unread([], [], parts[0].mask, [])  # any mask keeps the model from making its own
        for part in parts:
            whole.wanted.extend(len(whole.tokens) + place for place in part.wanted)
            whole.tokens.extend(part.tokens)
            whole.positions.extend(part.positions)
        return whole.logits(self._model, use_cache=False, forest=self)

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
        """From (1, heads, tokens, width) to (1, tokens, heads, width)."""
        # Query heads that share keys become further rows of one head, so that the keys need no copies.
        group = query.shape[1] // key.shape[1]
        rows = query.unflatten(1, (-1, group)).transpose(2, 3).flatten(2, 3)
        queries = rows.split([size * group for size in self._sizes], dim=2)
        states = torch.stack([key, value]).split(self._sizes, dim=3)
        outputs = []
        for (tree, mask), own, new in zip(self._masks.items(), queries, states, strict=True):
            if mask.shape[2] != own.shape[2] or mask.device != own.device:
                mask = self._masks[tree] = mask.to(own.device).repeat_interleave(own.shape[2] // mask.shape[2], dim=2)
            keys, values = self._extended(tree, layer, new, mask.shape[3])
            outputs.append(torch.nn.functional.scaled_dot_product_attention(own, keys, values, mask, scale=scale))
        output: Tensor = torch.cat(outputs, dim=2).unflatten(2, (-1, group))
        return output.transpose(1, 2).flatten(2, 3).contiguous()

    def _extended(self, tree: Tree, layer: int, new: Tensor, length: int) -> Tensor:
        """A tree's keys and values, which end in the `new` ones. They are seldom copied, unlike a `DynamicCache`'s."""
        start, cache = length - new.shape[3], self._caches.get((tree, layer))
        if cache is None:
            cache = torch.stack(tree.prefix.layers[layer]) if start else new[:, :, :, :0]
        if cache.shape[3] < length:
            more = length + _ROOM - cache.shape[3]
            cache = self._caches[tree, layer] = torch.nn.functional.pad(cache, (0, 0, 0, more))
        cache[:, :, :, start:length] = new
        return cache[:, :, :, :length]

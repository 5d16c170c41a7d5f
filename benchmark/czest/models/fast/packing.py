"""The BERT and RoBERTa family without padding: all tokens of a batch go through the model's modules as one matrix."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from czest.models.backend import Tokens

from .kernels import attention_weights

TYPES = ("bert", "roberta", "xlm-roberta", "camembert")
# The parts that we reach for, which any release of Transformers may rename.
SPAN_HEAD = ("qa_outputs",)
CHOICE_HEAD = ("base_model.pooler", "dropout", "classifier")
_ROBERTA_PARTS = ("embeddings.padding_idx", "embeddings.create_position_ids_from_input_ids")
_LAYER_PARTS = (
    *(f"attention.self.{name}" for name in ("query", "key", "value", "dropout.p", "num_attention_heads")),
    *("attention.output", "feed_forward_chunk"),
)


class _Packed(NamedTuple):
    ids: Tensor  # [tokens]
    types: Tensor
    mask: Tensor  # [inputs, longest], true at real tokens
    places: Tensor  # [tokens], where each lies in the flattened mask

    def padded(self, values: Tensor, fill: float = 0) -> Tensor:
        """[tokens, …] as [inputs, longest, …]."""
        if len(values) < self.mask.numel():
            values = values.new_full((self.mask.numel(), *values.shape[1:]), fill).index_copy_(0, self.places, values)
        return torch.unflatten(values, 0, self.mask.shape)


def can_pack(model: PreTrainedModel, head: Sequence[str]) -> bool:
    if model.config.model_type not in TYPES or model.config.is_decoder or model.device.type == "mps":
        return False
    try:
        attrgetter(*head)(model)
        attrgetter("embeddings", *(() if model.config.model_type == "bert" else _ROBERTA_PARTS))(model.base_model)
        attrgetter(*_LAYER_PARTS)(model.base_model.encoder.layer[0])
    except AttributeError:
        return False
    return True


def span_logits(model: PreTrainedModel, batch: Sequence[Tokens]) -> Tensor:
    packed = _pack(batch, model.device)
    hidden = _encode(model.base_model, packed, first_only=False)
    with torch.autocast(model.device.type, enabled=False):
        return packed.padded(model.qa_outputs(hidden.float()), -torch.inf)


def choice_logits(model: PreTrainedModel, batch: Sequence[Tokens]) -> Tensor:
    first = _encode(model.base_model, _pack(batch, model.device), first_only=True)
    with torch.autocast(model.device.type, enabled=False):
        return torch.flatten(model.classifier(model.dropout(model.base_model.pooler(first.float()[:, None]))))


def _pack(batch: Sequence[Tokens], device: torch.device) -> _Packed:
    lengths = np.array([len(each.ids) for each in batch])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.concatenate([each.ids for each in batch], dtype=np.int64)
    types = np.concatenate([0 * each.ids if each.types is None else each.types for each in batch], dtype=np.int64)
    return _Packed(*(torch.as_tensor(values, device=device) for values in (ids, types, mask, np.flatnonzero(mask))))


def _encode(body: PreTrainedModel, packed: _Packed, *, first_only: bool) -> Tensor:
    """The last hidden state of every token, or only of each input's first, which saves most of the last layer."""
    columns = packed.places % packed.mask.shape[1]
    if body.config.model_type == "bert":
        positions = columns
    else:
        padding = body.embeddings.padding_idx
        by_input = body.embeddings.create_position_ids_from_input_ids(packed.padded(packed.ids, padding), padding)
        positions = by_input.flatten()[packed.places]
    hidden: Tensor = body.embeddings(
        input_ids=packed.ids[None], token_type_ids=packed.types[None], position_ids=positions[None]
    )[0]
    mask = None if len(hidden) == packed.mask.numel() else packed.mask[:, None, None]
    lengths = packed.mask.sum(dim=1)

    for layer in body.encoder.layer:
        attention = layer.attention.self
        shortened = first_only and layer is body.encoder.layer[-1]
        querying = hidden[lengths.cumsum(0) - lengths] if shortened else hidden
        queries = attention.query(querying)[:, None] if shortened else packed.padded(attention.query(querying))
        by_head = (
            values.unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)
            for values in (queries, packed.padded(attention.key(hidden)), packed.padded(attention.value(hidden)))
        )
        mixed = _attend(by_head, mask, attention.dropout).transpose(1, 2).flatten(2).flatten(0, 1)
        if len(mixed) > len(querying):
            mixed = mixed.index_select(0, packed.places)
        hidden = layer.feed_forward_chunk(layer.attention.output(mixed, querying))
    return hidden


def _attend(by_head: Iterable[Tensor], mask: Tensor | None, dropout: torch.nn.Dropout) -> Tensor:
    queries, keys, values = by_head
    p = dropout.p if dropout.training else 0.0
    if not p or queries.device.type != "cpu":
        return torch.nn.functional.scaled_dot_product_attention(queries, keys, values, attn_mask=mask, dropout_p=p)
    # With dropout a CPU has no fused kernel, and PyTorch's stand-in for it ignores bf16.
    return torch.matmul(dropout(attention_weights(queries, keys, mask)), values)

"""An encoder's forward pass for QA and COPA, in training and evaluation, without arithmetic on padding.

The BERT and RoBERTa family runs packed: all tokens of a batch form one matrix, which goes through the loaded model's
own modules. Any other architecture takes its stock forward pass.
"""

import inspect
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .fast.kernels import attention_weights
from .precision import uses_bf16

Ids = npt.NDArray[np.int32]

PACKED_TYPES = ("bert", "roberta", "xlm-roberta", "camembert")
# Tested with padding, in bf16 and in lanes. By default any other runs unpadded, and evaluates in float32.
TESTED_TYPES = (*PACKED_TYPES, "distilbert", "electra", "albert", "deberta-v2", "mpnet", "rembert", "modernbert")


class Tokens(NamedTuple):
    """One input, special tokens included."""

    ids: Ids
    types: Ids | None = None


class _Packed(NamedTuple):
    ids: Tensor  # [tokens]
    types: Tensor | None
    mask: Tensor  # [inputs, longest], true at real tokens
    places: Tensor  # [tokens], where each lies in the flattened mask

    def spread(self, values: Tensor, fill: float = 0) -> Tensor:
        """[tokens, …] as [inputs, longest, …]."""
        if len(values) < self.mask.numel():
            values = values.new_full((self.mask.numel(), *values.shape[1:]), fill).index_copy_(0, self.places, values)
        return torch.unflatten(values, 0, self.mask.shape)


def span_logits(network: Any, batch: Sequence[Tokens]) -> Tensor:
    """Start and end logits as [inputs, longest, 2] in float32, with −∞ after each input's end."""
    if _runs_packed(network):
        packed = _pack(batch, network.device)
        hidden = _encode(network.base_model, packed, first_only=False)
        with torch.autocast(network.device.type, enabled=False):
            return packed.spread(network.qa_outputs(hidden.float()), -torch.inf)

    def stock(packed: _Packed) -> Tensor:
        output = network(**_padded(network, packed))
        logits = torch.stack([output.start_logits, output.end_logits], dim=-1).float()
        return logits.masked_fill(~packed.mask[..., None], -torch.inf)

    if is_tested(network.config):
        return stock(_pack(batch, network.device))
    # Padding would reach the real tokens of FNet or ConvBERT, for example.
    return pad_sequence(_by_length(stock, batch, network.device), batch_first=True, padding_value=-torch.inf)


def choice_scores(network: Any, batch: Sequence[Tokens]) -> Tensor:
    """The multiple-choice head's one score for each input, in float32."""
    if _runs_packed(network):
        first = _encode(network.base_model, _pack(batch, network.device), first_only=True)
        with torch.autocast(network.device.type, enabled=False):
            pooled = network.base_model.pooler(first.float()[:, None])
            return torch.flatten(network.classifier(network.dropout(pooled)))

    def stock(packed: _Packed) -> Any:
        return network(**{name: values[None] for name, values in _padded(network, packed).items()}).logits[0].float()

    # Some heads read the last token or the mean, which padding would change.
    return torch.stack(_by_length(stock, batch, network.device))


def is_tested(config: Any) -> bool:
    return config.model_type in TESTED_TYPES


def evaluates_in_bf16(precision: str, config: Any, device: torch.device) -> bool:
    return uses_bf16(precision, device) and (precision == "bf16" or is_tested(config))


def lanes_device(network: Any) -> torch.device | None:
    """For `in_lanes`. Some architectures, such as BigBird, change their own state in a forward pass."""
    return network.device if is_tested(network.config) else None


def _by_length(forward: Callable[[_Packed], Tensor], batch: Sequence[Tokens], device: torch.device) -> list[Tensor]:
    """Each input's output, from one pass for each length."""
    order = sorted(range(len(batch)), key=lambda position: len(batch[position].ids))
    groups = groupby((batch[position] for position in order), key=lambda tokens: len(tokens.ids))
    outputs = [output for _, group in groups for output in forward(_pack(list(group), device))]
    return [outputs[position] for position in np.argsort(order)]


def _runs_packed(network: Any) -> bool:
    return network.config.model_type in PACKED_TYPES and not network.config.is_decoder


def _pack(batch: Sequence[Tokens], device: torch.device) -> _Packed:
    def tensor(values: Any) -> Tensor:
        return torch.as_tensor(values, dtype=torch.long, device=device)

    lengths = np.array([len(tokens.ids) for tokens in batch])
    mask = np.arange(lengths.max()) < lengths[:, None]
    types = [tokens.types for tokens in batch if tokens.types is not None]
    return _Packed(
        tensor(np.concatenate([tokens.ids for tokens in batch])),
        tensor(np.concatenate(types)) if types else None,
        torch.as_tensor(mask, device=device),
        tensor(np.flatnonzero(mask)),
    )


def _padded(network: Any, packed: _Packed) -> dict[str, Tensor]:
    inputs = {
        "input_ids": packed.spread(packed.ids, network.config.pad_token_id or 0),
        "attention_mask": packed.mask.long(),
    }

    if packed.types is not None and "token_type_ids" in inspect.signature(network.forward).parameters:
        inputs["token_type_ids"] = packed.spread(packed.types)
    return inputs


def _encode(body: Any, packed: _Packed, *, first_only: bool) -> Tensor:
    """The last hidden state of every token, or only of each input's first, which spares most of the last layer."""
    columns = packed.places % packed.mask.shape[1]
    if body.config.model_type == "bert":
        positions = columns
    else:
        padding = body.embeddings.padding_idx
        by_input = body.embeddings.create_position_ids_from_input_ids(packed.spread(packed.ids, padding), padding)
        positions = by_input.flatten()[packed.places]
    types = torch.zeros_like(packed.ids) if packed.types is None else packed.types
    hidden: Tensor = body.embeddings(
        input_ids=packed.ids[None], token_type_ids=types[None], position_ids=positions[None]
    )[0]
    mask = None if len(hidden) == packed.mask.numel() else packed.mask[:, None, None]
    lengths = packed.mask.sum(dim=1)

    for layer in body.encoder.layer:
        attention = layer.attention.self
        shortened = first_only and layer is body.encoder.layer[-1]
        asking = hidden[lengths.cumsum(0) - lengths] if shortened else hidden
        queries = attention.query(asking)[:, None] if shortened else packed.spread(attention.query(asking))
        by_head = (
            values.unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)
            for values in (queries, packed.spread(attention.key(hidden)), packed.spread(attention.value(hidden)))
        )
        mixed = _attend(by_head, mask, attention.dropout).transpose(1, 2).flatten(2).flatten(0, 1)
        if len(mixed) > len(asking):
            mixed = mixed.index_select(0, packed.places)
        hidden = layer.feed_forward_chunk(layer.attention.output(mixed, asking))
    return hidden


def _attend(by_head: Iterable[Tensor], mask: Tensor | None, dropout: torch.nn.Dropout) -> Tensor:
    queries, keys, values = by_head
    p = dropout.p if dropout.training else 0.0
    if not p or queries.device.type != "cpu":
        return torch.nn.functional.scaled_dot_product_attention(queries, keys, values, attn_mask=mask, dropout_p=p)
    # With dropout a CPU has no fused kernel, and PyTorch's stand-in for it ignores bf16.
    return torch.matmul(dropout(attention_weights(queries, keys, mask)), values)

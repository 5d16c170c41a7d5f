"""Greedy decoding in which a finished sentence leaves its batch. Transformers' own computes it to the batch's end."""

from typing import Any

import torch
from torch import Tensor

# Dropping rows copies the attention cache, so it waits until this share of them is finished.
_WORTH_DROPPING = 0.15


def decode_greedily(
    network: Any, input_ids: Tensor, logits_processor: Any, generation_config: Any, **inputs: Any
) -> Tensor:
    """A `custom_generate` for encoder-decoder models, with the tokens of the stock greedy search."""
    pad, ends = generation_config._pad_token_tensor, generation_config._eos_token_tensor
    encoded, mask, cache = inputs["encoder_outputs"][0], inputs["attention_mask"], inputs["cache"]
    outputs = input_ids.new_full((len(input_ids), generation_config.max_length), int(pad))
    outputs[:, :1] = input_ids
    rows = torch.arange(len(input_ids), device=input_ids.device)
    running = torch.ones_like(rows, dtype=torch.bool)
    for step in range(1, generation_config.max_length):
        so_far = outputs[rows, :step]
        result = network(
            encoder_outputs=(encoded,),
            attention_mask=mask,
            decoder_input_ids=so_far[:, -1:],
            cache=cache,
            use_cache=True,
        )
        tokens = logits_processor(so_far, result.logits[:, -1].float()).max(dim=-1).indices.where(running, pad)
        outputs[rows, step] = tokens
        running &= ~torch.isin(tokens, ends)
        left = int(running.sum())
        if not left:
            return outputs[:, : step + 1]
        if left <= (1 - _WORTH_DROPPING) * len(rows):
            kept = running.nonzero()[:, 0]
            rows, running, encoded, mask = rows[kept], running[kept], encoded[kept], mask[kept]
            cache.batch_select_indices(kept)
    return outputs

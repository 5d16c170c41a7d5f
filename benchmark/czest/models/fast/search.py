"""Decoding in which a finished sentence leaves its batch. Transformers' own computes it to the batch's end."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from transformers import Cache, GenerationConfig, LogitsProcessorList, PreTrainedModel

from czest.models.workers import Workers

# Dropping rows copies the attention cache, so it waits until this share of them is finished.
_WORTH_DROPPING = 0.15
_RULED_OUT = -1e9


def custom_search(model: PreTrainedModel, beams: int, workers: Workers) -> Callable[..., Tensor] | None:
    """The `custom_generate` for an encoder-decoder's `generate`. None is the stock search."""
    config = model.generation_config
    # These find a sentence's source by its place in the batch, so no sentence may leave.
    needs_whole_batch = config.encoder_no_repeat_ngram_size or config.encoder_repetition_penalty not in (None, 1)
    if not workers.fast or needs_whole_batch or None in (config.pad_token_id, config.eos_token_id):
        return None
    return decode_greedily if beams == 1 else decode_with_beams


def decode_greedily(
    model: PreTrainedModel,
    input_ids: Tensor,
    logits_processor: LogitsProcessorList,
    generation_config: GenerationConfig,
    **inputs: Any,
) -> Tensor:
    """Gives the same tokens as the stock greedy search."""
    pad, ends = generation_config.pad_token_id, _end_tokens(generation_config, input_ids.device)
    encoded, mask, cache = inputs["encoder_outputs"][0], inputs["attention_mask"], inputs["cache"]
    outputs = input_ids.new_full((len(input_ids), generation_config.max_length), pad)
    outputs[:, :1] = input_ids
    rows = torch.arange(len(input_ids), device=input_ids.device)
    running = torch.ones_like(rows, dtype=torch.bool)
    for step in range(1, generation_config.max_length):
        so_far = outputs[rows, :step]
        logits = _next_logits(model, so_far, encoded, mask, cache)
        tokens = logits_processor(so_far, logits).max(dim=-1).indices.where(running, pad)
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


def decode_with_beams(
    model: PreTrainedModel,
    input_ids: Tensor,
    logits_processor: LogitsProcessorList,
    generation_config: GenerationConfig,
    **inputs: Any,
) -> Tensor:
    """Gives the same tokens as the stock beam search, whose scores and stopping rules it follows."""
    config, device = generation_config, input_ids.device
    beams, ends, longest = config.num_beams, _end_tokens(config, device), config.max_length - 1
    encoded, mask, cache = inputs["encoder_outputs"][0], inputs["attention_mask"], inputs["cache"]
    sentences = torch.arange(len(input_ids) // beams, device=device)
    outputs = input_ids.new_full((len(sentences), config.max_length), config.pad_token_id)
    so_far, own_beams = input_ids, torch.arange(beams, device=device)
    scores = torch.where(own_beams == 0, 0.0, _RULED_OUT).expand(len(sentences), beams)
    finished = torch.full_like(scores, _RULED_OUT)  # the best scores of each sentence's finished beams, in order
    for step in range(1, config.max_length):
        log_probs = logits_processor(so_far, _next_logits(model, so_far, encoded, mask, cache).log_softmax(-1))
        totals, picks = (log_probs + scores.reshape(-1, 1)).view(len(sentences), -1).topk((1 + len(ends)) * beams)
        first_rows = beams * torch.arange(len(sentences), device=device)[:, None]
        parents, tokens = first_rows + picks // log_probs.shape[1], picks % log_probs.shape[1]
        candidates = torch.cat([so_far[parents], tokens[..., None]], dim=-1)
        ended = torch.isin(tokens, ends) | (step == longest)

        finishing = (totals / step**config.length_penalty).where(ended, _RULED_OUT)[:, :beams]
        best, which = finishing.max(dim=1)
        better = best > finished[:, 0]
        outputs[sentences[better], : step + 1] = candidates[better, which[better]]
        finished = torch.cat([finished, finishing], dim=1).topk(beams).values

        scores, chosen = (totals + ended * _RULED_OUT).topk(beams)
        hoped_length = longest if config.early_stopping == "never" and config.length_penalty > 0 else step
        running = scores[:, 0] / hoped_length**config.length_penalty > finished[:, -1]
        if config.early_stopping is True:
            running &= finished[:, -1] <= _RULED_OUT
        if not running.any():
            return outputs[:, : step + 1]
        so_far = candidates.take_along_dim(chosen[..., None], dim=1)[running].flatten(0, 1)
        cache.self_attention_cache.batch_select_indices(parents.gather(1, chosen)[running].flatten())
        if not running.all():  # a sentence's beams see the same source, so that side needs no reordering
            kept = (first_rows + own_beams)[running].flatten()
            sentences, scores, finished = sentences[running], scores[running], finished[running]
            encoded, mask = encoded[kept], mask[kept]
            cache.cross_attention_cache.batch_select_indices(kept)
    return outputs


def _end_tokens(config: GenerationConfig, device: torch.device) -> Tensor:
    return torch.tensor(config.eos_token_id, device=device).flatten()


def _next_logits(model: PreTrainedModel, so_far: Tensor, encoded: Tensor, mask: Tensor, cache: Cache) -> Tensor:
    result = model(
        encoder_outputs=(encoded,), attention_mask=mask, decoder_input_ids=so_far[:, -1:], cache=cache, use_cache=True
    )
    logits: Tensor = result.logits[:, -1].float()
    return logits

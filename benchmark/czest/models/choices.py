"""An encoder's score for each choice of an item, in training and evaluation."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from morph_squad import InputError

from .backend import Tokens
from .batching import TokenBudget, map_batches
from .checkpoint import Checkpoint
from .encoder import choice_logits, runs_concurrently
from .precision import NOT_FINITE, inference
from .workers import Workers

Choices = list[Tokens]


def encode_items(
    checkpoint: Checkpoint, tokenizer: PreTrainedTokenizerBase, items: Sequence[Sequence[str]]
) -> list[Choices]:
    """Each choice's text as one input."""
    texts = [text for item in items for text in item]
    encoded, limit = tokenizer(texts, verbose=False)["input_ids"], checkpoint.max_tokens(tokenizer)
    for text, ids in zip(texts, encoded, strict=True):
        if len(ids) > limit:
            raise InputError(f"{text[:60]!r}… has {len(ids):,} tokens, but the model takes at most {limit:,}.")
    inputs = (Tokens(np.array(ids, np.int32)) for ids in encoded)
    return [[next(inputs) for _ in item] for item in items]


def item_length(item: Choices) -> int:
    return sum(len(choice.ids) for choice in item)


def log_probabilities(model: PreTrainedModel, items: Sequence[Choices], fast: bool) -> torch.Tensor:
    """[items, most choices], with −∞ for the choices that an item lacks."""
    logits = choice_logits(model, [choice for item in items for choice in item], fast)
    by_item = list(logits.split([len(item) for item in items]))
    return torch.nn.utils.rnn.pad_sequence(by_item, batch_first=True, padding_value=-torch.inf).log_softmax(dim=1)


def probabilities(
    model: PreTrainedModel, items: Sequence[Choices], workers: Workers, title: str | None
) -> list[list[float]]:
    """Each choice's probability, in float32: a weak model's choices are too close for bf16."""

    def run(batch: list[Choices]) -> list[list[float]]:
        with inference(workers):
            values = log_probabilities(model, batch, workers.fast).cpu().double().softmax(dim=1)
        if values.isnan().any():
            raise InputError(NOT_FINITE.format("scores"))
        return [row[: len(item)] for row, item in zip(values.tolist(), batch, strict=True)]

    budget, concurrent = TokenBudget.on(workers.device, cpu=512, gpu=32_768), runs_concurrently(model, workers)
    return workers.map(
        lambda share: map_batches(run, share, list(map(item_length, share)), budget, title, concurrent), items
    )

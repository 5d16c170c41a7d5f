"""An encoder's score for each choice, in training and evaluation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from czest.models.batching import TokenBudget, map_batches
from czest.models.checkpoint import Model
from czest.models.encoder import Tokens, choice_scores, lanes_device
from czest.models.precision import inference
from czest.models.workers import Workers
from morph_squad import InputError

from .prompts import Sentence

Choices = list[Tokens]


def encode_items(model: Model, tokenizer: Any, items: Sequence[list[Sentence]]) -> list[Choices]:
    """Each choice's sentence as one input."""
    texts = [sentence.text for item in items for sentence in item]
    encoded, limit = tokenizer(texts, verbose=False)["input_ids"], model.max_tokens(tokenizer)
    for text, ids in zip(texts, encoded, strict=True):
        if len(ids) > limit:
            raise InputError(f"{text[:60]!r}… has {len(ids):,} tokens, but the model takes at most {limit:,}.")
    inputs = (Tokens(np.array(ids, np.int32)) for ids in encoded)
    return [[next(inputs) for _ in item] for item in items]


def item_length(item: Choices) -> int:
    return sum(len(choice.ids) for choice in item)


def log_probabilities(network: Any, items: Sequence[Choices]) -> torch.Tensor:
    """[items, most choices], with −∞ for the choices that an item lacks."""
    scores = choice_scores(network, [choice for item in items for choice in item])
    by_item = list(scores.split([len(item) for item in items]))
    return torch.nn.utils.rnn.pad_sequence(by_item, batch_first=True, padding_value=-torch.inf).log_softmax(dim=1)


def probabilities(network: Any, items: Sequence[Choices], workers: Workers, title: str | None) -> list[list[float]]:
    """Each choice's probability, in float32: a weak model's choices are too close for bf16."""

    def run(batch: list[Choices]) -> list[list[float]]:
        with inference(network.device):
            values = log_probabilities(network, batch).cpu().double().softmax(dim=1)
        if values.isnan().any():
            raise InputError("The model's scores are not finite numbers; its weights may be damaged.")
        return [row[: len(item)] for row, item in zip(values.tolist(), batch, strict=True)]

    budget, lanes = TokenBudget.on(network.device, cpu=512, gpu=32_768), lanes_device(network)
    return workers.map(
        lambda share: map_batches(run, share, list(map(item_length, share)), budget, title, lanes), items
    )


def ensemble_probabilities(model: Model, items: Sequence[list[Sentence]], workers: Workers) -> list[list[float]]:
    """The mean of the members' probabilities. One member is in memory at a time."""
    encoded = encode_items(model, model.tokenizer(), items)
    members = [
        probabilities(model.load("choice", workers.device, member=member), encoded, workers, "Scoring")
        for member in range(len(model.members))
    ]
    return [np.mean(by_member, axis=0).tolist() for by_member in zip(*members, strict=True)]

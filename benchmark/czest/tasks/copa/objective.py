"""Training items, and the cross-entropy over their choices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from czest.models.encoder import Ids

from .multiple_choice import Choices, item_length, log_probabilities


@dataclass(frozen=True)
class ChoiceObjective:
    items: list[Choices]
    labels: list[int]

    def __len__(self) -> int:
        return len(self.items)

    def length(self, example: int) -> int:
        return item_length(self.items[example])

    def token_ids(self) -> Ids:
        return np.concatenate([choice.ids for item in self.items for choice in item])

    def loss(self, network: Any, examples: Sequence[int]) -> torch.Tensor:
        scores = log_probabilities(network, [self.items[example] for example in examples])
        labels = torch.tensor([self.labels[example] for example in examples], device=scores.device)
        return torch.nn.functional.nll_loss(scores, labels, reduction="sum")

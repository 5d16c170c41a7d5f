"""Training windows, and the loss on their answers' first and last tokens."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from czest.data.dataset import Row
from czest.models.encoder import Ids, span_logits
from morph_squad.errors import some_of

from .windows import Windower, label


class SpanObjective:
    """One example for each window. A window without the whole answer is labelled as having none."""

    def __init__(self, rows: Sequence[Row], windower: Windower) -> None:
        self._windows = windower.windows(rows)
        self._labels = [label(window, rows[window.example]) for window in self._windows]
        found = {
            window.example
            for window, (first, _) in zip(self._windows, self._labels, strict=True)
            if first != window.null
        }
        lost = [row["id"] for position, row in enumerate(rows) if row["answers"]["text"] and position not in found]
        self.notes = list(windower.notes)
        if lost:
            self.notes.append(f"No window holds the whole answer of question {some_of(lost)}; a larger --stride would.")

    def __len__(self) -> int:
        return len(self._windows)

    def length(self, example: int) -> int:
        return len(self._windows[example].tokens.ids)

    def token_ids(self) -> Ids:
        return np.concatenate([window.tokens.ids for window in self._windows])

    def loss(self, network: Any, examples: Sequence[int]) -> torch.Tensor:
        logits = span_logits(network, [self._windows[example].tokens for example in examples])
        labels = torch.tensor([self._labels[example] for example in examples], device=logits.device)
        return torch.nn.functional.cross_entropy(logits, labels, reduction="sum") / 2

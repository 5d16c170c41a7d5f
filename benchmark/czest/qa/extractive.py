"""An extractive model's answers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from czest.data.dataset import Row
from czest.runtime.batching import TokenBudget, map_batches
from czest.runtime.encoder import span_logits
from czest.runtime.models import Model
from czest.runtime.precision import inference, uses_bf16
from czest.runtime.workers import Workers
from morph_squad import InputError

from .decode import Answer, Logits, decode
from .windows import Window, Windower

# Answers closer than this to another one in bf16 are computed again in float32.
NEAR_TIE = 0.25


@dataclass(frozen=True)
class Reading:
    """How an extractive model reads. The defaults are those of Transformers' `run_qa.py`."""

    max_length: int = 384
    stride: int = 128
    max_answer_length: int = 30
    n_best: int = 20
    null_threshold: float | None = None  # None: always answer
    precision: str = "auto"

    def __post_init__(self) -> None:
        if min(self.max_answer_length, self.n_best) < 1:
            raise InputError("max_answer_length and n_best must be at least 1.")
        if self.null_threshold is not None and not np.isfinite(self.null_threshold):
            raise InputError(f"null_threshold must be a finite number, not {self.null_threshold}.")


def answer_questions(
    model: Model, rows: Sequence[Row], reading: Reading, workers: Workers, notes: list[str]
) -> list[Answer]:
    """One answer for each row. What the user should know is added to `notes`."""
    tokenizer = model.tokenizer()
    windower = Windower(tokenizer, reading.max_length, reading.stride, model.max_tokens(tokenizer))
    by_row: dict[int, list[Window]] = defaultdict(list)
    for window in windower.windows(rows):
        by_row[window.example].append(window)
    notes += windower.notes
    bf16 = uses_bf16(reading.precision, workers.device)
    network = model.load("qa", workers.device)

    def read(positions: Sequence[int], bf16: bool, title: str) -> dict[int, Answer]:
        logits = iter(_logits(network, [window for position in positions for window in by_row[position]], bf16, title))
        return {
            position: decode(
                rows[position]["context"],
                [(window, next(logits)) for window in by_row[position]],
                max(2, reading.n_best),
                reading.max_answer_length,
            )
            for position in positions
        }

    def answer(positions: Sequence[int]) -> list[Answer]:
        answers = read(positions, bf16, "Reading")
        close = [position for position in positions if answers[position].margin(reading.null_threshold) < NEAR_TIE]
        if bf16 and close and reading.precision == "auto":
            answers |= read(close, False, "Settling near ties in float32")
        return list(answers.values())

    return workers.map(answer, range(len(rows)))


def _logits(network: Any, windows: list[Window], bf16: bool, title: str) -> list[Logits]:
    def run(batch: list[Window]) -> list[Logits]:
        padded = span_logits(network, [window.tokens for window in batch]).cpu().numpy()
        logits = [values[: len(window.tokens.ids)].copy() for window, values in zip(batch, padded, strict=True)]
        if not all(np.isfinite(values).all() for values in logits):
            raise InputError("The model's logits are not finite numbers; its weights may be damaged.")
        return logits

    budget = TokenBudget.on(network.device, cpu=1_024, gpu=32_768)
    with inference(network.device, bf16):
        return map_batches(run, windows, [len(window.tokens.ids) for window in windows], budget, title)

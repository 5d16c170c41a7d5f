"""An extractive model's answers."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from czest.data.dataset import Row
from czest.models.batching import TokenBudget, map_batches
from czest.models.checkpoint import Model
from czest.models.encoder import Tokens, evaluates_in_bf16, lanes_device, span_logits
from czest.models.fast.quantization import in_bf16, in_int8
from czest.models.precision import inference
from czest.models.workers import Workers
from morph_squad import InputError

from .decode import Answer, Logits, decode
from .windows import Window, Windower

# int8 takes its scales from this text, so that no answer depends on which other questions are asked.
_SAMPLES = [
    {
        "id": "sample",
        "question": "Kdy byl most dostavěn, and how long is it?",
        "context": "The bridge over the river was begun in 1357, after a flood had destroyed an older one. It is 516 "
        "metres long (about 1,700 ft), and carries thirty statues; most of them are copies. Stavba skončila na "
        "začátku 15. století. Až do roku 1841 to byl jediný most v Praze, a proto přes něj vedla „královská cesta“.",
    }
]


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
    network = model.load("qa", workers.device)
    bf16 = reads_in_bf16(reading.precision, model.config, workers.device)
    if reading.precision == "int8":
        samples = [window.tokens for window in windower.windows(_SAMPLES)]
        quick = in_int8(network, lambda twin: window_logits(twin, samples, False, None))
    else:
        quick = in_bf16(network) if bf16 else network

    def read(positions: Sequence[int], network: Any, bf16: bool, title: str) -> dict[int, Answer]:
        inputs = [window.tokens for position in positions for window in by_row[position]]
        logits = iter(window_logits(network, inputs, bf16, title))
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
        answers = read(positions, quick, bf16, "Reading")
        near = near_tie(model.config, reading.precision)
        close = [position for position in positions if answers[position].margin(reading.null_threshold) < near]
        if close and quick is not network and reading.precision != "bf16":
            answers |= read(close, network, False, "Settling near ties in float32")
        return list(answers.values())

    return workers.map(answer, range(len(rows)))


def reads_in_bf16(precision: str, config: Any, device: torch.device) -> bool:
    if precision == "int8":  # its attention runs as it would by default
        if device.type != "cpu" or not torch.backends.mkldnn.is_available():
            raise InputError("int8 is for CPUs, with a PyTorch that has oneDNN. Here, leave --precision at auto.")
        precision = "auto"
    return evaluates_in_bf16(precision, config, device)


def near_tie(config: Any, precision: str) -> float:
    """The lead below which an answer is computed again in float32. Rounding errors add up over the layers."""
    return (0.12 if precision == "int8" else 0.04) * math.sqrt(max(6, getattr(config, "num_hidden_layers", 24)))


def window_logits(network: Any, inputs: list[Tokens], bf16: bool, title: str | None) -> list[Logits]:
    def run(batch: list[Tokens]) -> list[Logits]:
        with inference(network.device, bf16):
            padded = span_logits(network, batch).cpu().numpy()
        logits = [values[: len(tokens.ids)].copy() for tokens, values in zip(batch, padded, strict=True)]
        if not all(np.isfinite(values).all() for values in logits):
            raise InputError("The model's logits are not finite numbers; its weights may be damaged.")
        return logits

    budget = TokenBudget.on(network.device, cpu=640, gpu=32_768)
    return map_batches(run, inputs, [len(tokens.ids) for tokens in inputs], budget, title, lanes_device(network))

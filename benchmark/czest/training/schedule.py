"""The settings of one training run, and the order and learning rate of its steps."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from czest.base.notes import note
from czest.models.precision import mixed_precision
from czest.models.workers import Workers
from czest.options.shared import Precision, ScheduleOptions, TrainOptions

_FAIL_IN_BF16 = ("deberta", "big_bird")


@dataclass(frozen=True)
class Schedule:
    """AdamW with a linear warm-up and a linear decay, as in Transformers' `Trainer`."""

    learning_rate: float
    batch_size: int  # over all processes
    epochs: int
    warmup: float  # steps, or below 1 a share of all steps
    weight_decay: float
    seed: int = 1
    max_steps: int | None = None  # overrides `epochs`
    max_grad_norm: float = 1.0
    precision: Precision = "auto"

    def overridden(self, options: TrainOptions, workers: Workers, model_type: str = "") -> "Schedule":
        """This schedule with the options that are not None, and the precision that `auto` comes to."""
        given = {name: getattr(options, name) for name in options.settings(ScheduleOptions)}
        fails = options.precision == "auto" and model_type in _FAIL_IN_BF16
        precision: Precision = "float32" if fails else mixed_precision(options.precision, workers)
        return replace(self, precision=precision, **{name: value for name, value in given.items() if value is not None})

    def note_long_warmup(self, examples: int) -> None:
        warmup, steps = self.warmup_steps(examples), self.steps(examples)
        if warmup >= steps:
            note(f"The run's {steps:,} steps end within the warm-up of {warmup:,}; consider a shorter --warmup.")

    def steps_per_epoch(self, examples: int) -> int:
        return math.ceil(examples / self.batch_size)

    def steps(self, examples: int) -> int:
        return self.max_steps or self.epochs * self.steps_per_epoch(examples)

    def rate(self, step: int, examples: int) -> float:
        """The learning rate of the step that follows `step` finished ones."""
        total = self.steps(examples)
        warmup = self.warmup_steps(examples)
        return self.learning_rate * (step / warmup if step < warmup else (total - step) / (total - warmup))

    def warmup_steps(self, examples: int) -> int:
        return math.ceil(self.warmup * self.steps(examples)) if self.warmup < 1 else int(self.warmup)

    def batches(self, examples: int, first_step: int = 0) -> Iterator[list[int]]:
        """The examples of each step from `first_step` on. Each epoch's order depends on the seed alone."""
        order = None
        for step in range(first_step, self.steps(examples)):
            epoch, position = divmod(step, self.steps_per_epoch(examples))
            if order is None or position == 0:
                order = np.random.default_rng([self.seed, epoch]).permutation(examples)
            yield order[position * self.batch_size : (position + 1) * self.batch_size].tolist()

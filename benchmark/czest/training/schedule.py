"""The settings of one training run, and the order and learning rate of its steps."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from czest.models.precision import uses_bf16
from morph_squad import InputError

_FAIL_IN_BF16 = ("deberta", "big_bird")


@dataclass(frozen=True)
class Schedule:
    """AdamW with a linear warm-up and a linear decay, as in Transformers' `Trainer`."""

    learning_rate: float
    batch_size: int  # over all processes
    epochs: int
    warmup: float  # steps, or below 1 a share of all steps
    weight_decay: float
    seed: int
    max_steps: int | None = None  # overrides `epochs`
    max_grad_norm: float = 1.0
    precision: str = "auto"

    def __post_init__(self) -> None:
        for name in ("learning_rate", "batch_size", "epochs", "max_steps", "max_grad_norm"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"{name} must be above 0, not {value}.")
        for name in ("warmup", "weight_decay", "seed"):
            if not 0 <= (value := getattr(self, name)) < math.inf:
                raise InputError(f"{name} must be 0 or more, not {value}.")

    def overridden(self, changes: dict[str, Any], device: torch.device, model_type: str = "") -> "Schedule":
        """This schedule with every change that is not None, and the precision that `auto` means on `device`."""
        if unknown := changes.keys() - vars(self).keys():
            raise InputError(f"Unknown training setting {min(unknown)!r}; choose from {', '.join(vars(self))}.")
        plan = replace(self, **{name: value for name, value in changes.items() if value is not None})
        bf16 = uses_bf16(plan.precision, device) and not (plan.precision == "auto" and model_type in _FAIL_IN_BF16)
        return replace(plan, precision="bf16" if bf16 else "float32")

    def notes(self, examples: int) -> list[str]:
        """What a user should know about this schedule on so many examples."""
        warmup, steps = self.warmup_steps(examples), self.steps(examples)
        if warmup < steps:
            return []
        return [f"The run's {steps:,} steps end within the warm-up of {warmup:,}; consider a shorter --warmup."]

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

"""The choices of the EstCOPA paper's protocol. They see validation accuracies and nothing else."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

Key = TypeVar("Key")

LEARNING_RATES = (3e-6, 5e-6, 1e-5, 3e-5, 5e-5)
BATCH_SIZES = (8, 16)
SEEDS = 10


def best_setting(curves: Mapping[Key, Sequence[float]]) -> Key:
    """The setting whose accuracy peaks highest. Of equals, the first."""
    return max(curves, key=lambda setting: max(curves[setting]))


def best_epoch(curves: Mapping[Key, Sequence[float]]) -> int:
    """The epoch, counted from 1, with the highest mean accuracy over seeds. Of equals, the earliest."""
    # Rounded, so that the order of addition cannot break a tie.
    totals = [round(sum(by_seed), 6) for by_seed in zip(*curves.values(), strict=True)]
    return totals.index(max(totals)) + 1


def best_seeds(curves: Mapping[Key, Sequence[float]], epoch: int, count: int) -> list[Key]:
    """The `count` most accurate seeds after that epoch, best first. Of equals, the first."""
    return sorted(curves, key=lambda seed: -curves[seed][epoch - 1])[:count]

"""Whether two systems differ, given the choice of examples and of seeds."""

import math
from collections.abc import Collection, Sequence
from statistics import fmean, variance
from typing import NamedTuple

import numpy as np

from czest.base.types import Result, Row
from czest.tasks.task import Grades, Id, PairedTest, ScoredTask
from morph_squad.intervals import difference_interval

LEVEL = 0.05


class Points(NamedTuple):
    """A system's scores on the same examples: each run's mean, and each example's mean over the runs."""

    by_run: list[float]
    by_example: list[float]
    noise: float  # the variance of a run's mean that comes from single answers changing between runs

    @classmethod
    def of(cls, graded: Sequence[Grades], examples: Collection[Id], measure: str) -> "Points":
        return cls.of_table([[grades.by_example[key][measure] for key in examples] for grades in graded])

    @classmethod
    def of_table(cls, scores: Sequence[Sequence[float]]) -> "Points":
        """From a row for each run."""
        table = np.array(scores, dtype=float)
        (runs, size), by_example = table.shape, table.mean(axis=0)
        residual = (table - by_example).var(axis=1).sum() / max(1, (runs - 1) * (size - 1))
        return cls(list(map(fmean, scores)), by_example.tolist(), float(residual))


def system_test(task: ScoredTask, a: Points, b: Points, rows: Sequence[Row]) -> PairedTest:
    """Of b minus a. Two single runs get the task's own paired test, which covers the examples alone.

    With seeds, the interval over examples is widened by Welch's interval over seeds: their squared half-widths add,
    less the noise that both hold. Each keeps its own degrees of freedom, so that two seeds which happen to agree
    cannot borrow the examples' certainty. p is the level at which the interval reaches zero.
    """
    differences = [after - before for before, after in zip(a.by_example, b.by_example, strict=True)]
    if len(a.by_run) == len(b.by_run) == 1:
        return task.paired_test(differences, rows)
    from scipy.optimize import brentq
    from scipy.special import ndtri, stdtrit

    unit_name, units = task.units(rows)
    name = f"seeds and {unit_name}s"
    if not (bounds := difference_interval(differences, units)):
        return PairedTest(name, 1.0, None)
    centre, degrees = fmean(bounds), len(set(units)) - 1
    example_error = (bounds[1] - centre) / -stdtrit(degrees, LEVEL / 2)
    seed_variance, seed_degrees, noise = _over_seeds(a, b)

    def reach(level: float) -> float:
        by_seeds = seed_variance * stdtrit(seed_degrees, level / 2) ** 2 - noise * ndtri(level / 2) ** 2
        return math.sqrt((example_error * stdtrit(degrees, level / 2)) ** 2 + max(0, by_seeds))

    def beyond_zero(log_level: float) -> float:
        return reach(math.exp(log_level)) - abs(centre)

    lowest = -40
    log_p = 0 if beyond_zero(0) >= 0 else lowest if beyond_zero(lowest) <= 0 else brentq(beyond_zero, lowest, 0)
    return PairedTest(name, math.exp(log_p), [max(centre - reach(LEVEL), -100.0), min(centre + reach(LEVEL), 100.0)])


def _over_seeds(a: Points, b: Points) -> tuple[float, float, float]:
    """The variance of the means' difference, its degrees of freedom, and the `noise` in it."""
    fewer, more = sorted((a, b), key=lambda each: len(each.by_run))
    if len(fewer.by_run) == 1:  # it is taken to vary as the other system does
        share = 1 + 1 / len(more.by_run)
        return share * variance(more.by_run), len(more.by_run) - 1, share * more.noise
    parts = [(variance(each.by_run) / len(each.by_run), len(each.by_run) - 1) for each in (a, b)]
    total = sum(part for part, _ in parts)
    degrees = 1 / sum((part / total) ** 2 / own for part, own in parts) if total else 1
    degrees = min(degrees, 2 * (len(fewer.by_run) - 1))  # Welch's are too many for two runs against five
    return total, degrees, a.noise / len(a.by_run) + b.noise / len(b.by_run)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, position in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[position] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[position]))
    return adjusted


def adjust(comparisons: Sequence[Result]) -> None:
    """Add the verdicts of one family of tests."""
    for comparison, adjusted in zip(comparisons, holm([each["p_value"] for each in comparisons]), strict=True):
        comparison |= {"p_adjusted": adjusted, "significant": adjusted < LEVEL}

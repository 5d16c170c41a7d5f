"""Whether two systems differ, given the choice of examples and of seeds."""

import math
from collections.abc import Collection, Sequence
from statistics import fmean, variance
from typing import NamedTuple

from czest.base.types import Result, Row
from czest.tasks.task import Grades, Id, PairedTest, ScoredTask
from morph_squad.intervals import difference_interval

LEVEL = 0.05


class Points(NamedTuple):
    """A system's scores on the same examples: each run's mean, and each example's mean over the runs."""

    by_run: list[float]
    by_example: list[float]

    @classmethod
    def of(cls, graded: Sequence[Grades], examples: Collection[Id], measure: str) -> "Points":
        table = [[grades.by_example[key][measure] for key in examples] for grades in graded]
        return cls(list(map(fmean, table)), [math.fsum(each) / len(table) for each in zip(*table, strict=True)])


def system_test(task: ScoredTask, a: Points, b: Points, rows: Sequence[Row]) -> PairedTest:
    """Of b minus a. Two single runs get the task's own paired test, which covers the examples alone.

    With seeds, the interval over examples and Welch's interval over seeds are joined as the root of their squared
    half-widths. Each keeps its own degrees of freedom, so that two seeds which happen to agree cannot borrow the
    examples' certainty. p is the level at which the joined interval reaches zero.
    """
    differences = [after - before for before, after in zip(a.by_example, b.by_example, strict=True)]
    if len(a.by_run) == len(b.by_run) == 1:
        return task.paired_test(differences, rows)
    from scipy.optimize import brentq
    from scipy.special import stdtrit

    unit_name, units = task.units(rows)
    name = f"seeds and {unit_name}s"
    if not (bounds := difference_interval(differences, units)):
        return PairedTest(name, 1.0, None)
    centre, degrees = fmean(bounds), len(set(units)) - 1
    by_examples = (bounds[1] - centre) / -stdtrit(degrees, LEVEL / 2), degrees
    by_seeds = _seed_error(a.by_run, b.by_run)

    def reach(level: float) -> float:
        return math.hypot(*(error * stdtrit(degrees, level / 2) for error, degrees in (by_examples, by_seeds)))

    def beyond_zero(log_level: float) -> float:
        return reach(math.exp(log_level)) - abs(centre)

    lowest = -40
    log_p = 0 if beyond_zero(0) >= 0 else lowest if beyond_zero(lowest) <= 0 else brentq(beyond_zero, lowest, 0)
    return PairedTest(name, math.exp(log_p), [max(centre - reach(LEVEL), -100.0), min(centre + reach(LEVEL), 100.0)])


def _seed_error(a: Sequence[float], b: Sequence[float]) -> tuple[float, float]:
    """The standard error of the means' difference, and its degrees of freedom."""
    fewer, more = sorted((a, b), key=len)
    if len(fewer) == 1:  # it is taken to vary as the other system does
        return math.sqrt(variance(more) * (1 + 1 / len(more))), len(more) - 1
    parts = [(variance(scores) / len(scores), len(scores) - 1) for scores in (a, b)]
    total = sum(part for part, _ in parts)
    return math.sqrt(total), 1 / sum((part / total) ** 2 / degrees for part, degrees in parts) if total else 1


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

"""95% intervals for a mean score and for a paired difference, when questions come in groups such as articles."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from operator import mul
from statistics import NormalDist, fmean
from typing import NamedTuple

Z = NormalDist().inv_cdf(0.975)

_T_FOR_FEW_DEGREES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}
# Wilson's interval alone covers 92% or less near 0 and 100. A continuity correction mends that.
_CONTINUITY = 0.4
_ASSUMED_CORRELATION = 0.1
_FADING_UNITS = 5


class Unit(NamedTuple):
    total: float
    squares: float
    size: int


def choose_units(titles: Sequence[str | None], contexts: Sequence[str | None]) -> tuple[str, list[Hashable]]:
    """Return what groups the questions (article, paragraph or question), and each question's group."""
    paragraphs = [("paragraph", context) if context else position for position, context in enumerate(contexts)]
    if len(set(filter(None, titles))) > 1:
        return "article", [title or paragraph for title, paragraph in zip(titles, paragraphs, strict=True)]
    if len(set(filter(None, contexts))) > 1:
        return "paragraph", list(paragraphs)
    return "question", list(range(len(titles)))


def tally(values: Sequence[float], units: Sequence[Hashable]) -> list[Unit]:
    """Return each unit's sums of values and of their squares. Sorted, so that row order cannot matter."""
    members = defaultdict(list)
    for value, unit in zip(values, units, strict=True):
        members[unit].append(value)
    return sorted(Unit(math.fsum(group), math.fsum(map(mul, group, group)), len(group)) for group in members.values())


def score_interval(scores: Sequence[float], units: Sequence[Hashable]) -> list[float] | None:
    """Return Wilson's interval for scores from 0 to 100, at their effective sample size; None for one question."""
    if len(scores) < 2:
        return None
    mean, variance, size = _moments(tally(scores, units))
    # Partial credit varies less than right-or-wrong at the same mean. The ones keep a small sample from overstating it.
    size *= (size * mean * (1 - mean) + 1) / (size * variance + 1)

    def bound(side: int) -> float:
        share = mean + side * _CONTINUITY / size
        if not 0 < share < 1:
            return 100.0 * (side > 0)
        reach = Z * math.sqrt(size * share * (1 - share) + Z**2 / 4)
        return 100 * (size * share + Z**2 / 2 + side * reach) / (size + Z**2)

    return [bound(-1), bound(1)]


def difference_interval(differences: Sequence[float], units: Sequence[Hashable]) -> list[float] | None:
    """Return Bonett and Price's interval for paired differences, at their effective sample size; None for one."""
    if len(differences) < 2:
        return None
    centre, error = _difference(tally(differences, units))
    return [100 * max(centre - Z * error, -1.0), 100 * min(centre + Z * error, 1.0)]


def difference_p_value(differences: Sequence[float], units: Sequence[Hashable]) -> float:
    """Return a p that is below 0.05 just when that interval excludes zero, with Student's tails for so many units."""
    from scipy.special import stdtr, stdtrit

    tallied = tally(differences, units)
    (centre, error), degrees = _difference(tallied), max(1, len(tallied) - 1)
    return float(2 * stdtr(degrees, abs(centre) / (Z * error) * stdtrit(degrees, 0.025)))


def _difference(units: list[Unit]) -> tuple[float, float]:
    """Return the interval's centre and standard error, on a scale of 1."""
    mean, variance, size = _moments(units)
    # One imagined win and one loss keep the interval open when few questions differ.
    centre, square = size * mean / (size + 2), (size * (variance + mean**2) + 2) / (size + 2)
    return centre, math.sqrt((square - centre**2) / (size + 2))


def _moments(units: list[Unit]) -> tuple[float, float, float]:
    """Return the mean and variance on a scale of 1, and how many independent questions the units are worth."""
    count = sum(unit.size for unit in units)
    mean = math.fsum(unit.total for unit in units) / count
    spreads = [unit.squares - 2 * mean * unit.total + unit.size * mean**2 for unit in units]
    variance = math.fsum(spreads) / count
    size = float(count)
    if len(units) < count:
        # Only units that hold some of the variance show how much units differ. While those are few, a correlation
        # within units is assumed, and the degrees of freedom are few.
        informative = _effective_number(spreads) if variance > 1e-6 else 0
        correlation = _ASSUMED_CORRELATION * math.exp(-informative / _FADING_UNITS)
        size /= max(1.0, correlation * count / _effective_number([unit.size for unit in units]))
        shifts = [(unit.total - unit.size * mean) / (count - unit.size) for unit in units]
        jackknife = (len(units) - 1) * fmean(shift**2 for shift in shifts)
        if informative and jackknife:
            size = min(size, variance / jackknife * (Z / _student_quantile(max(1, round(informative) - 1))) ** 2)
    return mean / 100, max(variance, 0.0) / 100**2, size


def _effective_number(weights: Sequence[float]) -> float:
    """Return how many equal weights these are worth (Kish)."""
    return sum(weights) ** 2 / sum(weight**2 for weight in weights)


def _student_quantile(degrees: int) -> float:
    """Return the 97.5% quantile of Student's t to within 0.01, sparing the slow import of SciPy."""
    series = (
        (Z**3 + Z) / (4 * degrees)
        + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * degrees**2)
        + (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / (384 * degrees**3)
    )
    return _T_FOR_FEW_DEGREES.get(degrees, Z + series)

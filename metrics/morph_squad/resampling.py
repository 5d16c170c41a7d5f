"""Seeded intervals and paired tests that treat an article's questions as one unit."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from statistics import NormalDist

DEFAULT_SEED = 12345
RESAMPLES = 2_000
PERMUTATIONS = 10_000

_CELLS_AT_ONCE = 1 << 21
_Z = NormalDist().inv_cdf(0.975)
_T_FOR_FEW_DEGREES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}


def interval(values: Sequence[float], units: Sequence[Hashable], seed: int) -> list[float] | None:
    """Return a 95% bootstrap interval for the mean of `values`, resampling `units`; None for a single unit."""
    import numpy as np

    kinds, counts = _tally(values, units)
    n = sum(counts)
    if n < 2:
        return None
    table, shares = np.array(kinds), np.array(counts) / n
    rng = np.random.default_rng(seed)
    totals = np.concatenate([rng.multinomial(n, shares, size) @ table for size in _chunks(RESAMPLES, len(kinds))])
    mean = math.fsum(values) / len(values)
    # Plain percentiles are too narrow with a few dozen articles; Student's correction restores their coverage.
    widening = math.sqrt(n / (n - 1)) * _student_quantile(n - 1) / _Z
    low, high = mean + widening * (np.quantile(totals[:, 0] / totals[:, 1], [0.025, 0.975]) - mean)
    return [min(float(low), mean), max(float(high), mean)]


def sign_flip_p_value(differences: Sequence[float], units: Sequence[Hashable], seed: int) -> float:
    """Return the two-sided p-value of a permutation test that swaps two systems' scores unit by unit."""
    import numpy as np

    kinds, counts = _tally(differences, units)
    sums, sizes = np.abs(np.array(kinds)[:, 0]), np.array(counts)
    observed = abs(math.fsum(differences))
    rng = np.random.default_rng(seed)
    as_extreme = 0
    for size in _chunks(PERMUTATIONS, len(kinds)):
        flipped = (2 * rng.binomial(sizes, 0.5, (size, len(kinds))) - sizes) @ sums
        as_extreme += int((np.abs(flipped) >= observed - 1e-6).sum())
    return (as_extreme + 1) / (PERMUTATIONS + 1)


def _tally(values: Sequence[float], units: Sequence[Hashable]) -> tuple[list[tuple[float, int]], list[int]]:
    """Return each distinct (sum, size) of a unit and its count. Sorted, so that row order cannot matter."""
    members = defaultdict(list)
    for value, unit in zip(values, units, strict=True):
        members[unit].append(value)
    counts = Counter((math.fsum(group), len(group)) for group in members.values())
    kinds = sorted(counts)
    return kinds, [counts[kind] for kind in kinds]


def _chunks(draws: int, width: int) -> list[int]:
    step = max(1, _CELLS_AT_ONCE // width)
    return [min(step, draws - done) for done in range(0, draws, step)]


def _student_quantile(degrees: int) -> float:
    """Return the 97.5% quantile of Student's t to within 0.01, sparing the slow import of SciPy."""
    series = (
        (_Z**3 + _Z) / (4 * degrees)
        + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * degrees**2)
        + (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / (384 * degrees**3)
    )
    return _T_FOR_FEW_DEGREES.get(degrees, _Z + series)

"""The paired permutation test, which swaps two systems' scores unit by unit."""

import math
from collections.abc import Hashable, Sequence

from .intervals import difference_p_value, tally

DEFAULT_SEED = 12345
PERMUTATIONS = 10_000

_FEWEST_UNITS = 6  # swapping n units gives no p below 2 / 2**n
_CELLS_AT_ONCE = 1 << 21
_ROUNDING = 1e-6


def is_permuted(units: Sequence[Hashable]) -> bool:
    return len(set(units)) >= min(_FEWEST_UNITS, len(units))


def paired_p_value(differences: Sequence[float], units: Sequence[Hashable], seed: int) -> float:
    """Return the permutation test's p, or the interval's own where there are too few articles to swap."""
    if not is_permuted(units):
        return difference_p_value(differences, units)
    totals = [unit.total for unit in tally(differences, units)]
    p_value = sign_flip_p_value(differences, units, seed)
    if len(totals) < len(units) and (min(totals) > _ROUNDING or max(totals) < -_ROUNDING):  # swapping can tell no more
        return min(p_value, difference_p_value(differences, units))
    return p_value


def sign_flip_p_value(differences: Sequence[float], units: Sequence[Hashable], seed: int) -> float:
    """Return the two-sided p-value, to within a few percent of itself however small it is.

    Fair swaps could not tell a p below one in `PERMUTATIONS`. So the swaps are biased until the observed
    difference is typical, and each is weighted by how much likelier that made it (importance sampling).
    """
    import numpy as np

    observed = abs(math.fsum(differences))
    if observed < _ROUNDING:
        return 1.0
    sums, counts = np.unique([abs(unit.total) for unit in tally(differences, units)], return_counts=True)
    low, tilt = 0.0, 20 / sums[sums > _ROUNDING / len(differences)].min()
    for _ in range(60):
        middle = (low + tilt) / 2
        low, tilt = (middle, tilt) if counts @ (sums * np.tanh(middle * sums)) <= observed else (low, middle)
    keep = (1 + np.tanh(tilt * sums)) / 2
    all_kept = -counts @ np.log(2 * keep)
    slack = (counts @ sums - observed + _ROUNDING) / 2

    rng = np.random.default_rng(seed)
    step, tail = max(1, _CELLS_AT_ONCE // len(sums)), 0.0
    for done in range(0, PERMUTATIONS, step):
        swapped = rng.binomial(counts, 1 - keep, (min(step, PERMUTATIONS - done), len(sums))) @ sums
        tail += np.exp(all_kept + 2 * tilt * swapped[swapped <= slack]).sum()
    return min(1.0, float(f"{2 * tail / PERMUTATIONS:.6g}"))

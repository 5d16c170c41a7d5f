"""Paired tests of one measure, and the correction for making several."""

from collections.abc import Hashable, Sequence
from typing import Any

from morph_squad.intervals import difference_interval
from morph_squad.resampling import DEFAULT_SEED, sign_flip_p_value


def permutation_test(differences: Sequence[float], unit_name: str, units: Sequence[Hashable]) -> dict[str, Any]:
    """The scorer's own test and interval, on differences that may come from two languages' gold answers."""
    return {
        "ci": difference_interval(differences, units),
        "p_value": sign_flip_p_value(differences, units, DEFAULT_SEED),
        "test": f"permutation by {unit_name}",
    }


def mcnemar_test(gains: int, losses: int, total: int) -> dict[str, Any]:
    """McNemar's exact test, with Bonett and Price's interval, which holds up when few items differ."""
    changed, ways, tail = gains + losses, 1, 0
    for count in range(min(gains, losses) + 1):
        tail += ways
        ways = ways * (changed - count) // (count + 1)
    differences = [100.0] * gains + [-100.0] * losses + [0.0] * (total - changed)
    return {
        "ci": difference_interval(differences, range(total)),
        "p_value": min(1.0, 2 * tail / 2**changed),
        "test": "exact McNemar",
    }


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, position in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[position] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[position]))
    return adjusted

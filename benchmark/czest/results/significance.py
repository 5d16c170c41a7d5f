"""Paired tests of one measure, and the correction for making several."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

from morph_squad.resampling import DEFAULT_SEED, interval, sign_flip_p_value


def permutation_test(differences: Sequence[float], titles: Sequence[str | None]) -> dict[str, Any]:
    """The scorer's own test and interval, on differences that may come from two languages' gold answers."""
    by_article = len(set(filter(None, titles))) > 1
    units = [(by_article and title) or position for position, title in enumerate(titles)]
    bounds = interval(differences, units, DEFAULT_SEED)
    return {
        "ci": bounds and _within_range(bounds),
        "p_value": sign_flip_p_value(differences, units, DEFAULT_SEED),
        "test": f"permutation by {'article' if by_article else 'question'}",
    }


def mcnemar_test(gains: int, losses: int, total: int) -> dict[str, Any]:
    """McNemar's exact test, with Bonett and Price's interval, which holds up when few items differ."""
    changed, ways, tail = gains + losses, 1, 0
    for count in range(min(gains, losses) + 1):
        tail += ways
        ways = ways * (changed - count) // (count + 1)
    centre = (gains - losses) / (total + 2)
    reach = NormalDist().inv_cdf(0.975) * math.sqrt(((changed + 2) / (total + 2) - centre**2) / (total + 2))
    return {
        "ci": _within_range([100 * (centre - reach), 100 * (centre + reach)]),
        "p_value": min(1.0, 2 * tail / 2**changed),
        "test": "exact McNemar",
    }


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, position in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[position] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[position]))
    return adjusted


def _within_range(bounds: list[float]) -> list[float]:
    return [max(bounds[0], -100.0), min(bounds[1], 100.0)]

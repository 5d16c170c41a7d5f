"""A soft alignment between the tokens of an English paragraph and of its translation."""

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

# The penalty for lying a whole paragraph apart grows with the paragraph, within bounds.
_PENALTY_PER_TOKEN, _LEAST_PENALTY, _MOST_PENALTY = 1 / 300, 0.5, 3.0
_TEMPERATURE = 0.05
_NEIGHBOUR_BONUS = 0.025
_NEIGHBOURS = 6


class Alignment(NamedTuple):
    """Matrices of [English tokens, translated tokens]."""

    similarity: Array
    sources: Array  # each column sums to 1: where a translated token comes from
    targets: Array  # each row sums to 1: where an English token goes
    links: Array  # high only where those two agree


def align(english: Array, translated: Array) -> Alignment:
    """Link tokens whose vectors are alike, whose places are alike, and whose neighbours are linked too."""
    rows, columns = (np.linspace(0, 1, len(vectors), dtype=np.float32) for vectors in (english, translated))
    penalty = min(max(_PENALTY_PER_TOKEN * len(english), _LEAST_PENALTY), _MOST_PENALTY)
    similarity = _unit(english) @ _unit(translated).T - penalty * np.abs(rows[:, None] - columns)
    links = _soften(similarity).links
    return _soften(similarity + _NEIGHBOUR_BONUS * (_blurred(_blurred(links).T).T - links))


def _unit(vectors: Array) -> Array:
    # A paragraph's mean stands mostly for its language and topic, which tell no word from another.
    centred = vectors - vectors.mean(axis=0)
    unit: Array = centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6)
    return unit


def _soften(similarity: Array) -> Alignment:
    odds = np.exp(similarity / _TEMPERATURE)
    sources, targets = odds / odds.sum(axis=0), odds / odds.sum(axis=1, keepdims=True)
    return Alignment(similarity, sources, targets, np.sqrt(sources * targets))


def _blurred(matrix: Array) -> Array:
    """Each row plus the rows near it, the nearer the more."""
    total = matrix.copy()
    for distance in range(1, _NEIGHBOURS + 1):
        weight = 1 - distance / (_NEIGHBOURS + 1)
        total[distance:] += weight * matrix[:-distance]
        total[:-distance] += weight * matrix[distance:]
    return total

"""What every answer locator takes and gives."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple


class Query(NamedTuple):
    """An English answer, and its translation on its own, which may be empty."""

    text: str
    start: int
    translated: str


class Passage(NamedTuple):
    """A paragraph in both languages, with all the answers to find in it."""

    english: str
    translated: str
    queries: list[Query]


class Location(NamedTuple):
    start: int
    end: int
    method: str
    confidence: float


# Yields, for each passage in turn, each query's location or None.
Locator = Callable[[Sequence[Passage]], Iterator[list[Location | None]]]

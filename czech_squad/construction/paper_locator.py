"""The answer locator of Macková and Straka (2020): the same DeriNet roots, in any order."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from morph_squad import RootToken

from .locator import Location, Passage

Analyse = Callable[[str], list[RootToken]]


def locate_by_roots(passages: Sequence[Passage], analyse: Analyse) -> Iterator[list[Location | None]]:
    """Of the windows with the answer's roots or forms, take the one nearest to the English answer's relative place.

    The paper has no confidence; here it is one over the number of windows that match.
    """
    for passage in passages:
        tokens = analyse(passage.translated)
        keys = _keys(tokens)
        found: list[Location | None] = []
        for query in passage.queries:
            answer = analyse(query.translated)
            # Root matches come first, and `min` keeps the first of equals, as the authors' script does.
            spans = [
                (tokens[first].start, tokens[first + len(answer) - 1].end)
                for in_paragraph, in_answer in zip(keys, _keys(answer), strict=True)
                for first in matching_windows(in_paragraph, in_answer)
            ]
            place = query.start / len(passage.english)
            best = min(spans, key=lambda span: abs(span[0] / len(passage.translated) - place), default=None)
            found.append(Location(*best, "paper", 1 / len(set(spans))) if best else None)
        yield found


def _keys(tokens: list[RootToken]) -> tuple[list[str], list[str]]:
    return [token.root.lower() for token in tokens], [token.form.lower() for token in tokens]


def matching_windows(keys: Sequence[str], wanted: Sequence[str]) -> Iterator[int]:
    """Where each stretch of `keys` begins that is `wanted` in some order. Each key enters and leaves once."""
    room = Counter(wanted)
    first = 0
    for position, key in enumerate(keys):
        if key not in room and first == position:
            first += 1
            continue
        room[key] -= 1
        while room[key] < 0:
            room[keys[first]] += 1
            first += 1
        if position + 1 - first == len(wanted):
            yield first

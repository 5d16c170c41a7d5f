"""Pair the words of two answers so that as many as possible match."""

from collections import defaultdict, deque
from collections.abc import Sequence

Readings = frozenset[str]


def pair_words(left: Sequence[Readings], right: Sequence[Readings]) -> list[tuple[int, int]]:
    """Return a largest set of (left, right) positions whose readings meet, using no position twice.

    Sharing a reading is not transitive, so pairing greedily would make F1 depend on word order.
    Equal words are handled as one group, which keeps a repetitive answer cheap.
    """
    free_left, free_right = _positions(left), _positions(right)
    groups_with = defaultdict(list)
    for group in free_right:
        for reading in group:
            groups_with[reading].append(group)
    neighbours = {
        group: list(dict.fromkeys(other for reading in sorted(group) for other in groups_with.get(reading, ())))
        for group in free_left
    }
    # For each group on the right, how many of its words each group on the left has taken.
    taken: dict[Readings, dict[Readings, int]] = {group: {} for group in free_right}
    room = {group: len(positions) for group, positions in free_right.items()}
    for group, positions in free_left.items():
        for _ in positions:
            if not _take_one(group, neighbours, taken, room):
                break
    return sorted(
        (free_left[taker].popleft(), free_right[group].popleft())
        for group, takers in taken.items()
        for taker, count in takers.items()
        for _ in range(count)
    )


def f1_score(shared: int, predicted: int, gold: int) -> float:
    """Return the harmonic mean of precision and recall, from three word counts."""
    return 2 * shared / (predicted + gold) if shared else 0.0


def _positions(words: Sequence[Readings]) -> dict[Readings, deque[int]]:
    positions = defaultdict[Readings, deque[int]](deque)
    for position, readings in enumerate(words):
        positions[readings].append(position)
    return positions


def _take_one(
    start: Readings,
    neighbours: dict[Readings, list[Readings]],
    taken: dict[Readings, dict[Readings, int]],
    room: dict[Readings, int],
) -> bool:
    """Find `start` one more partner, moving earlier pairs along an augmenting path if need be."""
    came_from: dict[Readings, tuple[Readings, Readings] | None] = {start: None}
    queue = deque([start])
    while queue:
        taker = queue.popleft()
        for group in neighbours[taker]:
            if room[group]:
                room[group] -= 1
                taken[group][taker] = taken[group].get(taker, 0) + 1
                while (step := came_from[taker]) is not None:
                    previous, given_up = step
                    taken[given_up][taker] -= 1
                    taken[given_up][previous] = taken[given_up].get(previous, 0) + 1
                    taker = previous
                return True
            for holder, count in taken[group].items():
                if count and holder not in came_from:
                    came_from[holder] = (taker, group)
                    queue.append(holder)
    return False

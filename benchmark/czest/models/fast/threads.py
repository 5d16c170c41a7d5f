"""Two batches at a time on a CPU, each on half of the threads.

All threads on one batch wait for each other after every operation, and for Python between them.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import torch

Job = TypeVar("Job")
Result = TypeVar("Result")

_LANES = 2
_AHEAD = 4  # with fewer jobs than this, a lane would mostly stand idle


def in_lanes(work: Callable[[Job], Result], jobs: Iterable[Job], device: torch.device | None) -> Iterator[Result]:
    """Like `map`, which it is without a `device`.

    `work` must change no shared state, and must enter `inference` itself, since that holds for one thread only.
    """
    threads, jobs = torch.get_num_threads(), iter(jobs)
    can_split = device is not None and device.type == "cpu" and not threads % _LANES
    first = deque(islice(jobs, _AHEAD if can_split else 0))
    has_enough = len(first) == _AHEAD
    jobs = chain((first.popleft() for _ in range(len(first))), jobs)  # a finished job may hold gigabytes
    if not has_enough:
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(_LANES, initializer=torch.set_num_threads, initargs=(threads // _LANES,))
    try:
        pending = deque(pool.submit(work, job) for job in islice(jobs, _AHEAD))
        while pending:
            yield pending.popleft().result()
            pending.extend(pool.submit(work, job) for job in islice(jobs, 1))
    finally:
        try:
            pool.shutdown(cancel_futures=True)
        finally:
            torch.set_num_threads(threads)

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
    first = list(islice(jobs, _AHEAD))
    if device is None or device.type != "cpu" or threads % _LANES or len(first) < _AHEAD:
        yield from map(work, chain(first, jobs))
        return
    pool = ThreadPoolExecutor(_LANES, initializer=torch.set_num_threads, initargs=(threads // _LANES,))
    try:
        pending = deque(pool.submit(work, job) for job in first)
        first.clear()
        while pending:
            yield pending.popleft().result()
            pending.extend(pool.submit(work, job) for job in islice(jobs, 1))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)

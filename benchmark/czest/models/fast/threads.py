"""Two batches at a time on a CPU, each on half of the threads.

Threads that share one batch stand idle after every operation, until the slowest of them and Python have caught up.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import torch

Job = TypeVar("Job")
Result = TypeVar("Result")

_AT_ONCE = 2
_AHEAD = 4  # with fewer jobs than this, half of the threads would mostly stand idle


def map_concurrently(work: Callable[[Job], Result], jobs: Iterable[Job], enabled: bool) -> Iterator[Result]:
    """Like `map`, but with two jobs at once if that is `enabled` and the threads divide evenly.

    `work` must change no shared state, and must enter `inference` itself, since that holds for one thread only.
    """
    threads, jobs = torch.get_num_threads(), iter(jobs)
    can_split = enabled and not threads % _AT_ONCE
    first = deque(islice(jobs, _AHEAD if can_split else 0))
    has_enough = len(first) == _AHEAD
    jobs = chain((first.popleft() for _ in range(len(first))), jobs)  # a finished job may hold gigabytes
    if not has_enough:
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(_AT_ONCE, initializer=torch.set_num_threads, initargs=(threads // _AT_ONCE,))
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

"""Whole processes, timed in turn."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

# Taken before czest runs here, so that its settings reach no peer.
_ENVIRONMENT = dict(os.environ)
# A child's peak memory starts at its parent's, so a small process stands between this one and the contender.
_MEASURE = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 2**20, file=open("measured", "w"))
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Contender:
    """A command that writes to its working folder. `read` gives its result from there."""

    name: str
    command: Sequence[object]
    read: Callable[[Path], Any]
    agreement: Callable[[Any, Any], str] | None = None  # in place of the job's


@dataclass(frozen=True)
class Job:
    """The first contender is czest. `agreement` describes how another's result stands to its, or raises."""

    name: str
    folder: Path
    contenders: Sequence[Contender]
    agreement: Callable[[Any, Any], str]
    own_seconds: Callable[[Any], float] | None = None  # for jobs that time a part of the process themselves


class _Timing(NamedTuple):
    seconds: float
    gibibytes: float
    result: Any


def hardware() -> str:
    import torch

    from czest.runtime.precision import device_name, has_bf16
    from czest.runtime.workers import current_workers

    device = current_workers().device
    return (
        f"{device_name(device)}, {torch.get_num_threads()} threads, {'with' if has_bf16(device) else 'no'} bf16 units"
    )


def compare(job: Job, rounds: int) -> Iterator[list[str]]:
    """One table row for each contender."""
    by_round = [[_run(job, contender) for contender in job.contenders] for _ in range(rounds)]
    best = [min(timings, key=lambda timing: timing.seconds) for timings in zip(*by_round, strict=True)]
    for contender, timing in zip(job.contenders, best, strict=True):
        ratio = f"{timing.seconds / best[0].seconds:.1f}x"
        agreement = "" if timing is best[0] else (contender.agreement or job.agreement)(best[0].result, timing.result)
        yield [job.name, contender.name, f"{timing.seconds:.2f}", ratio, f"{timing.gibibytes:.1f}", agreement]


def _run(job: Job, contender: Contender) -> _Timing:
    folder = job.folder / "work"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # A fresh cache, or a peer's second run would reuse the features of its first.
    environment = {**_ENVIRONMENT, "HF_DATASETS_CACHE": str(folder / "cache"), "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
    with (folder / "stdout").open("w") as out, (folder / "stderr").open("w") as err:
        command = [sys.executable, "-c", _MEASURE, *map(str, contender.command)]
        process = subprocess.run(command, cwd=folder, env=environment, stdout=out, stderr=err)
    if process.returncode:
        raise SystemExit(f"{contender.name} failed in {job.name}:\n{(folder / 'stderr').read_text()[-2000:]}")
    seconds, gibibytes = map(float, (folder / "measured").read_text().split())
    result = contender.read(folder)
    return _Timing(job.own_seconds(result) if job.own_seconds else seconds, gibibytes, result)

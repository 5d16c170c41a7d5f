"""Whole processes, timed in turn."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

FAILED = "FAILED"
# A child's peak memory starts at its parent's, so a small process stands between this one and the contender.
_MEASURE = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_utime, usage.ru_maxrss / 1024, file=open(sys.argv[1], "w"))
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Contender:
    """A command that writes to its working folder. `read` gives its result from there."""

    name: str
    command: Sequence[object]
    read: Callable[[Path], Any]
    agreement: Callable[[Any, Any], str] | None = None  # in place of the job's
    against: str = "czest"  # the earlier contender that it is compared with
    prepare: Callable[[], None] = lambda: None  # outside its time
    by_name: bool = False  # it runs only if it is named


@dataclass(frozen=True)
class Job:
    """The first contender is czest. `agreement` describes how another's result stands to its, or raises."""

    folder: Path
    contenders: Sequence[Contender]
    agreement: Callable[[Any, Any], str]
    own_seconds: Callable[[Any], float] | None = None  # for jobs that time a part of the process themselves

    def picked(self, names: Sequence[str]) -> list[Contender]:
        """The named contenders, or else the usual ones, with those that they are compared with."""
        wanted = {each.name for each in self.contenders if (each.name in names if names else not each.by_name)}
        for each in reversed(self.contenders):
            if each.name in wanted:
                wanted.add(each.against)
        return [each for each in self.contenders if each.name in wanted]


class Usage(NamedTuple):
    seconds: float
    user_seconds: float
    mebibytes: float


class _Timing(NamedTuple):
    seconds: float
    gibibytes: float
    result: Any


def hardware() -> str:
    import torch

    from czest.models.precision import has_bf16
    from czest.models.workers import current_workers
    from czest.options.shared import RuntimeOptions

    workers = current_workers(RuntimeOptions())
    units = "with" if has_bf16(workers.device) else "no"
    return f"{workers.hardware().device}, {torch.get_num_threads()} threads, {units} bf16 units"


def compare(job: Job, contenders: Sequence[Contender], rounds: int) -> Iterator[list[str]]:
    """One table row for each contender, as soon as its last round ends."""
    best: dict[str, _Timing] = {}
    for left in reversed(range(rounds)):
        for contender in contenders:
            timing = _run(job, contender)
            timing = best[contender.name] = min(timing, best.get(contender.name, timing), key=lambda each: each.seconds)
            if not left:
                yield _row(job, contender, timing, best[contender.against])


def _row(job: Job, contender: Contender, timing: _Timing, ours: _Timing) -> list[str]:
    try:
        agreement = "" if timing is ours else (contender.agreement or job.agreement)(ours.result, timing.result)
    except SystemExit as error:
        agreement = f"{FAILED}: {error}"
    ratio = f"{timing.seconds / ours.seconds:.2f}x" + contender.against.removeprefix("czest").replace("-", " in ")
    return [contender.name, f"{timing.seconds:.2f}", ratio, f"{timing.gibibytes:.1f}", agreement]


def _run(job: Job, contender: Contender) -> _Timing:
    folder = job.folder / "work"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    contender.prepare()
    # A fresh cache, or a peer's second run would reuse the features of its first.
    settings = {"HF_DATASETS_CACHE": str(folder / "cache"), "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
    usage = measure(contender.command, folder, folder, settings)
    result = contender.read(folder)
    return _Timing(job.own_seconds(result) if job.own_seconds else usage.seconds, usage.mebibytes / 1024, result)


def measure(command: Sequence[object], folder: Path, logs: Path, settings: dict[str, str]) -> Usage:
    """Run a command in `folder`, with `settings` in its environment, and its `stdout` and `stderr` in `logs`."""
    words = list(map(str, command))
    with (logs / "stdout").open("w") as out, (logs / "stderr").open("w") as err:
        measured = [sys.executable, "-c", _MEASURE, str(logs / "usage"), *words]
        process = subprocess.run(measured, cwd=folder, env=os.environ | settings, stdout=out, stderr=err)
    if process.returncode:
        raise SystemExit(f"{shlex.join(words)} failed:\n{(logs / 'stderr').read_text()[-2000:]}")
    return Usage(*map(float, (logs / "usage").read_text().split()))

"""Each speed trick for CPUs, on against off, as the best time of a few rounds. It needs a quiet machine.

Usage: python benchmark/tools/time_tricks.py [--smoke] [TRICK ...]

The models have random weights, the width of BERT-base and GPT-2, and few layers. With XLM-R's 12 layers and 250,000
tokens, the embeddings' share of the weights would be about the same as here. --smoke only checks that all jobs run.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import torch
import transformers

from czest.cli.process import tune_process
from czest.models import likelihood
from czest.models.backend import Tokens
from czest.models.backends import open_backend
from czest.models.checkpoint import find_checkpoint, quietly
from czest.models.precision import mixed_precision
from czest.models.workers import Workers
from czest.options.shared import ModelOptions, Precision
from czest.tasks.copa.sweep import ChoiceObjective
from czest.training.loop import Trainer
from czest.training.schedule import Schedule

Job = Callable[[], object]

CPU = Workers(torch.device("cpu"))
WORTH_KEEPING = 1.05
IMPORTING = "from transformers import AutoTokenizer, BertForQuestionAnswering"


class Jobs:
    """Each method prepares a job, which is then timed."""

    def __init__(self, folder: Path, smoke: bool) -> None:
        self.folder, self._smoke = folder, smoke

    def _model(self, name: str) -> Path:
        if not (path := self.folder / name).exists():
            width, tokens = (48, 1_000) if self._smoke else (768, 8_000 if name == "gpt2" else 42_000)
            config = transformers.AutoConfig.for_model(name, hidden_size=width, num_hidden_layers=2, vocab_size=tokens)
            head = transformers.AutoModelForCausalLM if name == "gpt2" else transformers.AutoModelForQuestionAnswering
            head.from_config(config).save_pretrained(path)
        return path

    def _inputs(self, count: int, shortest: int, longest: int) -> list[Tokens]:
        draw = np.random.default_rng(0)
        lengths = draw.integers(shortest, longest, count // 4 if self._smoke else count)
        return [Tokens(draw.integers(4, 1_000, length, np.int32)) for length in lengths]

    def read(self, precision: Precision = "auto") -> Job:
        backend = open_backend(ModelOptions(self._model("bert"), precision=precision, device="cpu"))
        return partial(backend.span_logits, self._inputs(48, 100, 300))

    def score(self) -> Job:
        model = find_checkpoint(self._model("gpt2")).load("causal", CPU)
        requests = [likelihood.Request(tuple(each.ids.tolist()), 12) for each in self._inputs(300, 16, 28)]
        return partial(likelihood.log_likelihoods, model, requests, CPU)

    def train(self, shortest: int = 12, longest: int = 28, steps: int = 8) -> Job:
        """By default, with inputs as long as COPA's."""
        inputs = self._inputs(16 * steps, shortest, longest)
        items = [inputs[start : start + 2] for start in range(0, len(inputs), 2)]
        model = find_checkpoint(self._model("bert")).load_for_training("choice", CPU, 1)
        precision = mixed_precision("auto", CPU)
        schedule = Schedule(1e-5, batch_size=8, epochs=100, warmup=0, weight_decay=0.1, precision=precision)
        objective = ChoiceObjective(items, [0] * len(items))
        # Each call trains for one more epoch.
        return partial(next, Trainer(model, objective, schedule, self.folder, CPU).epochs())

    def train_long(self) -> Job:
        return self.train(100, 300, steps=1)

    def read_float32(self) -> Job:
        return self.read("float32")


def _constant(value: object) -> Callable[..., object]:
    return lambda *_: value


# The name to replace and what turns the trick off there, and the jobs that it is meant for.
TRICKS: dict[str, tuple[str, object, list[Callable[[Jobs], Job]]]] = {
    "two-batches": ("models.fast.threads._AT_ONCE", 10**9, [Jobs.read, Jobs.score]),
    "avoid-mkl": ("models.precision.mkl_is_slow", _constant(False), [Jobs.read_float32, Jobs.read, Jobs.score]),
    "transposed-conv1d": ("models.checkpoint.transpose_conv1d", _constant(None), [Jobs.score]),
    "cheap-dropout": ("training.loop.CheapDropout", nullcontext, [Jobs.train, Jobs.train_long]),
    "touched-rows": ("training.loop.has_plain_embeddings", _constant(False), [Jobs.train]),
    "packing": ("models.fast.packing.TYPES", (), [Jobs.read, Jobs.train, Jobs.train_long]),
}


def seconds(job: Job, rounds: int) -> float:
    """The best of the rounds after one to warm up."""
    times = []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times[1:])


def python(*arguments: str) -> str:
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True).stdout


def timings(trick: str, jobs: Jobs, smoke: bool) -> Iterator[tuple[str, float, float]]:
    """Each job's name, and its seconds with the trick and without."""
    rounds = 1 if smoke else 3
    if trick == "mallopt":  # it cannot be undone, so each side has a process of its own
        command = [__file__, *["--smoke"] * smoke, "--train-only"]
        yield "train", float(python(*command, "tuned")), float(python(*command, "plain"))
    elif trick == "paused-gc":
        timed = "import time, czest.base.gc as g, contextlib as c\nt = time.perf_counter()\nwith {}(): {}\n"
        timed += "print(time.perf_counter() - t)"
        on, off = (
            min(float(python("-c", timed.format(block, IMPORTING))) for _ in range(rounds))
            for block in ("g.gc_paused", "c.nullcontext")
        )
        yield "import", on, off
    else:
        name, replacement, meant_for = TRICKS[trick]
        for prepare in meant_for:
            on = seconds(prepare(jobs), rounds)
            with mock.patch(f"czest.{name}", replacement):
                yield prepare.__name__, on, seconds(prepare(jobs), rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    known = [*TRICKS, "mallopt", "paused-gc"]
    parser.add_argument("tricks", nargs="*", metavar="TRICK", help=", ".join(known))
    parser.add_argument("--smoke", action="store_true")
    parser.add_argument("--train-only", choices=["tuned", "plain"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.tricks) - set(known):
        parser.error(f"there is no trick {min(unknown)}")
    if options.train_only != "plain":
        tune_process()
    with tempfile.TemporaryDirectory() as folder, quietly(), mock.patch.dict("os.environ", RANK="1"):  # no bars
        jobs = Jobs(Path(folder), options.smoke)
        if options.train_only:
            print(seconds(jobs.train(), 1 if options.smoke else 3))
            return
        print(f"{CPU.hardware().device}, {torch.get_num_threads()} threads\n")
        print("| Trick | Job | On | Off | Gain |\n|---|---|--:|--:|--:|")
        for trick in options.tricks or known:
            for job, on, off in timings(trick, jobs, options.smoke):
                verdict = "" if off / on >= WORTH_KEEPING else " (under 5%)"
                print(f"| {trick} | {job} | {on:.2f} s | {off:.2f} s | {off / on:.2f}x{verdict} |", flush=True)


if __name__ == "__main__":
    main()

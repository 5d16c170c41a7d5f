"""What check_gpu.py compares and times. A check returns its table cells, or raises."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import mkdtemp
from typing import Any, Literal
from unittest.mock import patch

import numpy as np
import torch
from safetensors.torch import load_file
from torch.optim.optimizer import register_optimizer_step_pre_hook

import czest
import training_steps
from czest.options.shared import RuntimeOptions
from gpu_inputs import Inputs
from jobs.steps import job as step_job
from plain_transformers import Plain

Task = Literal["qa", "copa"]
Check = Callable[[], list[str]]


def agreement(ours: Sequence[Any], theirs: Sequence[Any], half: bool = False) -> str:
    """Random weights give many near ties, and scores that differ little. So scores are judged by their spread."""
    if len(set(theirs)) < len(theirs) / 4:
        raise ValueError("Most results are the same, so their agreement would show nothing.")
    if isinstance(theirs[0], str):
        # In half precision some token of a long text flips, and all that follow differ.
        same = fmean(a.split()[:1] == b.split()[:1] if half else a == b for a, b in zip(ours, theirs, strict=True))
        least = 0.5 if half else 0.97
        return _require(same >= least, f"{same:.1%} of {'first words' if half else 'texts'} equal (least {least:.0%})")
    gaps = np.array([abs(a - b) for a, b in zip(ours, theirs, strict=True)]) / np.std(theirs)
    kind, gap, most = ("mean", gaps.mean(), 0.25) if half else ("largest", gaps.max(), 0.01)
    return _require(gap <= most, f"{kind} gap {gap:.1e} of the scores' SD (most {most})")


def _require(holds: bool, finding: str) -> str:
    if not holds:
        raise ValueError(finding)
    return finding


def _lines(path: Path) -> list[Any]:
    return list(map(json.loads, path.read_bytes().splitlines()))


class Checks:
    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self.device = inputs, "cpu" if inputs.small else "cuda"
        self.has_bf16 = inputs.small or torch.cuda.is_bf16_supported(including_emulation=False)
        self.questions, self.items, self.prompts, self.tokens = (
            (10, 8, 8, 4) if inputs.small else (4_000, 1_000, 500, 24)
        )

    def all(self) -> Iterator[tuple[str, Check]]:
        """Agreement comes first, in case the time runs out."""
        against_stock: dict[str, Callable[..., list[Any]]] = {
            "Extractive QA, scores": partial(self.spans, precision="float32"),
            "Extractive QA, answers at the default precision": partial(self.spans, key="text"),
            "COPA by encoder": partial(self.choices, "choice"),
            "COPA by likelihood": partial(self.choices, "causal", precision="float32"),
            "Generation": partial(self.replies, precision="float32"),
            "Translation, greedy": partial(self.translations, beams=1),
            "Translation, four beams": partial(self.translations, beams=4),
        }
        for name, job in against_stock.items():
            yield f"{name}; `--no-fast`", partial(self.beside_stock, job)
        tasks: dict[Task, str] = {"qa": "QA", "copa": "COPA"}
        for task, name in tasks.items():
            yield f"{name} training; `--no-fast`", partial(self.training, task)
            yield f"{name} training, stopped and resumed; in one go", partial(self.resuming, task)
        for precision in ("auto", "bf16" if self.has_bf16 else "fp16"):
            for name, head in (("Extractive QA", "qa"), ("Zero-shot COPA", "causal"), ("Generation", "causal")):
                yield f"{name}, `{precision}`; Transformers", partial(self.beside_plain, name, head, precision)
        for task, name in tasks.items():
            yield f"{name} training, a step; `Trainer`", partial(self.beside_trainer, task)

    def beside_stock(self, job: Callable[..., list[Any]]) -> list[str]:
        return [agreement(job(), job(fast=False))]

    def beside_plain(self, name: str, head: str, precision: str) -> list[str]:
        dtype, rows = torch.bfloat16 if self.has_bf16 else torch.float16, self.inputs.rows
        ours: Callable[..., list[Any]]
        theirs: Callable[[Plain], list[Any]]
        if name == "Extractive QA":
            ours, theirs = self.spans, partial(Plain.span_scores, rows=rows("qa", self.questions))
        elif name == "Zero-shot COPA":
            ours, theirs = partial(self.choices, head), partial(Plain.likelihoods, rows=rows("copa", self.items))
        else:
            ours, theirs = self.replies, partial(Plain.replies, rows=rows("qa", self.prompts), tokens=self.tokens)
        found, seconds = self._timed(lambda: ours(precision=precision))
        expected, peer = self._timed(lambda: theirs(Plain(self.inputs.model(head), head, self.device, dtype)))
        return [agreement(found, expected, half=True), *_times(seconds, peer)]

    def beside_trainer(self, task: Task) -> list[str]:
        size, steps = training_steps.BATCH_AND_STEPS[task][0], 3 if self.inputs.small else 40
        model = self.inputs.model("qa" if task == "qa" else "choice", dropout=0.1)
        job = step_job(task, str(model), self.inputs.data(task, size * steps), self._folder())
        own, _untuned, *tuned = job.picked([])
        results = []
        changes = {
            "BATCH_AND_STEPS": {task: (size, steps)},
            "RuntimeOptions": lambda: RuntimeOptions(device=self.device),
        }
        with chdir(job.folder), patch.dict(vars(training_steps), changes):
            for contender in (own, *tuned):
                training_steps.main(*map(str, contender.command[2:]))  # reading each step's loss synchronises
                results.append(contender.read(job.folder))
        best = min(results[1:], key=lambda result: result["seconds"])
        return [job.agreement(results[0], best), *_times(results[0]["seconds"], best["seconds"])]

    def training(self, task: Task) -> list[str]:
        """Without dropout, whose masks depend on the batch's layout."""
        model = self.inputs.model("qa" if task == "qa" else "choice")
        return _same_weights(model, *(self._train(task, model, self._folder(), fast=fast) for fast in (True, False)))

    def resuming(self, task: Task) -> list[str]:
        model, out, steps = self.inputs.model("qa" if task == "qa" else "choice", dropout=0.1), self._folder(), 0

        def count(*_: object) -> None:
            nonlocal steps
            if (steps := steps + 1) == 3:
                raise InterruptedError

        with register_optimizer_step_pre_hook(count):
            with suppress(InterruptedError):
                self._train(task, model, out, save_every=0)
            self._train(task, model, out)
        _require(steps == 5, f"{steps} steps began, where only the third of four should be repeated")
        return _same_weights(model, out, self._train(task, model, self._folder()))

    def spans(self, key: str = "score", **options: Any) -> list[Any]:
        out = self._evaluate(czest.evaluate_qa, "qa", self.inputs.data("qa", self.questions), match="squad", **options)
        return [spans[0][key] for spans in json.loads((out / "nbest.json").read_bytes()).values()]

    def choices(self, head: str, **options: Any) -> list[float]:
        data = self.inputs.data("copa", self.items)
        out = self._evaluate(czest.evaluate_copa, head, data, prompt="harness", **options)
        return [score for row in _lines(out / "predictions.jsonl") for score in row["scores"]]

    def replies(self, **options: Any) -> list[str]:
        (prompt := self._folder() / "prompt.txt").write_text("{context} {question}")
        options |= {"prompt": prompt, "max_new_tokens": self.tokens, "match": "squad"}
        out = self._evaluate(czest.evaluate_qa, "causal", self.inputs.data("qa", self.prompts), **options)
        return [row["output"] for row in _lines(out / "outputs.jsonl")]

    def translations(self, **options: Any) -> list[str]:
        out, data = self._folder() / "translated.jsonl", self.inputs.data("copa", self.prompts // 2)
        with patch.dict("os.environ", CZEST_CACHE=str(out.parent)):
            czest.translate(data, out, self.inputs.model("seq2seq"), device=self.device, **options)
        return [row[key] for row in _lines(out) for key in ("premise", "choice1", "choice2")]

    def _evaluate(self, evaluate: Callable[..., Any], head: str, data: str, **options: Any) -> Path:
        return Path(evaluate(self.inputs.model(head), data, out=self._folder(), device=self.device, **options)["run"])

    def _train(self, task: Task, model: Path, out: Path, **options: Any) -> Path:
        options |= {"max_steps": 4, "batch_size": 8, "warmup": 0, "learning_rate": 2e-5, "precision": "float32"}
        train = czest.train_qa if task == "qa" else czest.train_copa
        train(model, self.inputs.data(task, 32), out=out, device=self.device, **options)
        return out

    def _timed(self, job: Callable[[], list[Any]]) -> tuple[list[Any], float]:
        """The second of two runs, so that kernels are chosen and files are cached."""
        synchronize = torch.get_device_module(self.device).synchronize
        job()
        synchronize()
        start, results = time.perf_counter(), job()
        synchronize()
        return results, time.perf_counter() - start

    def _folder(self) -> Path:
        return Path(mkdtemp(dir=self.inputs.folder))


def _times(ours: float, theirs: float) -> list[str]:
    return [f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.2f}x"]


def _same_weights(start: Path, ours: Path, theirs: Path) -> list[str]:
    """AdamW makes whole steps of the rounding in a tiny gradient, so the weights are judged together."""
    files = [folder / "model.safetensors" for folder in (start, ours, theirs)]
    before, found, expected = map(load_file, files)
    for file in files[1:]:
        file.unlink()  # a gigabyte each
    gap, moved = (
        sum(float((each[key] - expected[key]).square().sum()) for key in expected) for each in (found, before)
    )
    share = (gap / moved) ** 0.5
    return [_require(share <= 0.05, f"weights differ by {share:.1e} of their movement (most 0.05)")]

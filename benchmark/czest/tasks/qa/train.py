"""`czest train qa`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
import torch
from transformers import PretrainedConfig, PreTrainedModel

from czech_squad.squad_format import check_offsets
from czest.base.notes import note
from czest.base.types import Result, Row
from czest.data.loading import load_roles
from czest.data.qa import QA
from czest.models.backend import Ids
from czest.models.encoder import span_logits
from czest.models.workers import current_workers
from czest.runs.folder import RESULT, SETTINGS
from czest.runs.run import seed_folder
from czest.training.run import find_encoder, open_training, scored_sets
from czest.training.schedule import Schedule
from morph_squad import InputError
from morph_squad.errors import some_of

from .options import QaEvalOptions, QaTrainOptions, WindowOptions
from .scoring import check_scorer
from .task import Qa
from .windows import Windower, check_readable, label

_XLM_R_LARGE_WIDTH = 1_024


def train(options: QaTrainOptions) -> Result:
    """Each of several seeds is a training of its own, which the same command resumes or finds finished."""
    if options.seeds == 1:
        return _train_one(options)
    out = Path(options.out)
    if (out / SETTINGS).exists() or (out / RESULT).exists():
        raise InputError(f"{out} holds a single run, and each of several seeds gets a folder in it. Use another --out.")
    seeds = range(options.seed, options.seed + options.seeds)
    runs = [_train_one(replace(options, seeds=1, seed=seed, out=out / seed_folder(seed))) for seed in seeds]
    spread = {}
    for name, first in runs[0]["evaluations"].items():
        if scores := {key: [run["evaluations"][name][key] for run in runs] for key in Qa.measures if key in first}:
            spread[name] = {
                "mean": {key: fmean(values) for key, values in scores.items()},
                "sd": {key: stdev(values) for key, values in scores.items()},
            }
    notes = list(dict.fromkeys(text for run in runs for text in run["notes"]))
    return {"runs": runs, "spread": spread, "notes": notes, "run": str(out)}


def _train_one(options: QaTrainOptions) -> Result:
    data = load_roles(QA, options.train, options.validation, options.test, options.lang, options.limit, options.abstain)
    rows, scored = [row for each in data["train"] for row in each.rows], scored_sets(data)
    check_readable(rows)
    for each in data["train"]:
        check_offsets(each.rows, each.name)
    for each in scored.values():
        check_readable(each.rows)
        check_scorer(each, options)
    base, workers = find_encoder(options), current_workers(options)
    schedule = paper_schedule(base.config).overridden(options, workers, base.config.model_type)
    tokenizer = base.tokenizer()
    windower = Windower(tokenizer, base.max_tokens(tokenizer), options)
    settings = options.settings(WindowOptions, "match", "tagger")

    with open_training(options, QA.task, base, data, workers, schedule, settings) as training:
        if not training.is_trained:
            objective = SpanObjective(rows, windower)
            training.fit(base.load_for_training("qa", workers, schedule.seed), tokenizer, objective, schedule)
            training.finish(steps=schedule.steps(len(objective)), windows=len(objective))
        command = partial(
            QaEvalOptions,
            precision="float32" if schedule.precision == "float32" else "auto",
            match=options.match,
            tagger=options.tagger,
            max_length=options.max_length,
            stride=options.stride,
        )
        training.evaluate(scored, command)
        return training.result()


def paper_schedule(config: PretrainedConfig) -> Schedule:
    """The Czech paper's settings for this kind of model."""
    schedule = Schedule(learning_rate=2e-5, batch_size=16, epochs=2, warmup=256, weight_decay=0.0, seed=1)
    if config.model_type != "xlm-roberta":
        return schedule
    if config.hidden_size < _XLM_R_LARGE_WIDTH:
        return replace(schedule, batch_size=32)
    return replace(schedule, batch_size=32, learning_rate=1.5e-5, warmup=500)


class SpanObjective:
    """One example for each window. A window without the whole answer is labelled as having none."""

    def __init__(self, rows: Sequence[Row], windower: Windower) -> None:
        self._windows = windower.windows(rows)
        self._labels = [label(window, rows[window.example]) for window in self._windows]
        found = {
            window.example
            for window, (first, _) in zip(self._windows, self._labels, strict=True)
            if first != window.null
        }
        lost = [row["id"] for position, row in enumerate(rows) if row["answers"]["text"] and position not in found]
        if lost:
            note(f"No window holds the whole answer of question {some_of(lost)}; a larger --stride would.")

    def __len__(self) -> int:
        return len(self._windows)

    def length(self, example: int) -> int:
        return len(self._windows[example].tokens.ids)

    def token_ids(self) -> Ids:
        return np.concatenate([window.tokens.ids for window in self._windows])

    def loss(self, model: PreTrainedModel, examples: Sequence[int], fast: bool) -> torch.Tensor:
        logits = span_logits(model, [self._windows[example].tokens for example in examples], fast)
        labels = torch.tensor([self._labels[example] for example in examples], device=logits.device)
        return torch.nn.functional.cross_entropy(logits, labels, reduction="sum") / 2

"""A few training steps on the same batches: TASK MODEL DATA CONTENDER. Writes steps.json."""

import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median
from typing import Any

import transformers

from czest import load_data
from czest.base.storage import write_json
from czest.base.types import Row
from czest.cli.process import tune_process
from czest.models.checkpoint import find_checkpoint
from czest.models.choices import encode_items
from czest.models.precision import has_bf16
from czest.models.workers import current_workers
from czest.options.shared import RuntimeOptions
from czest.tasks.copa.prompts import sentences
from czest.tasks.copa.sweep import ChoiceObjective
from czest.tasks.qa.options import WindowOptions
from czest.tasks.qa.train import SpanObjective
from czest.tasks.qa.windows import Windower, label
from czest.training.loop import Trainer
from czest.training.schedule import Schedule

MAX_LENGTH, STRIDE = 384, 128
BATCH_AND_STEPS = {"qa": (16, 5), "copa": (8, 20)}


def main(task: str, name: str, spec: str, way: str) -> None:
    if way == "czest":
        tune_process()  # as the command does; `Trainer`'s users would not get it
    checkpoint, workers = find_checkpoint(name), current_workers(RuntimeOptions())
    tokenizer, data = checkpoint.tokenizer(), load_data(spec, "qa" if task == "qa" else "copa")
    objective: SpanObjective | ChoiceObjective
    if task == "qa":
        windower = Windower(tokenizer, MAX_LENGTH, WindowOptions(max_length=MAX_LENGTH, stride=STRIDE))
        objective, features = SpanObjective(data.rows, windower), list[Row]()
        for window in windower.windows(data.rows):
            first, last = label(window, data.rows[window.example])
            features.append({"input_ids": window.tokens.ids.tolist(), "start_positions": first, "end_positions": last})
        padding = "max_length" if way == "trainer-defaults" else True  # as run_qa.py does by default
        collator = transformers.DataCollatorWithPadding(
            tokenizer, padding, MAX_LENGTH if way == "trainer-defaults" else None
        )
    else:
        items = encode_items(
            checkpoint, tokenizer, [[each.text for each in sentences(row, data.lang)] for row in data.rows]
        )
        objective = ChoiceObjective(items, [item["label"] for item in data.rows])
        features = [
            {"input_ids": [choice.ids.tolist() for choice in item], "label": right}
            for item, right in zip(items, objective.labels, strict=True)
        ]
        collator = transformers.DataCollatorForMultipleChoice(tokenizer)

    size, steps = BATCH_AND_STEPS[task]
    schedule = Schedule(1e-5, size, epochs=1, warmup=0, weight_decay=0.1, seed=1, max_steps=steps)
    model = checkpoint.load_for_training("qa" if task == "qa" else "choice", workers, seed=1)
    watched = model.base_model.encoder.layer[1].output.dense.weight
    before = watched.detach().clone()
    ends: list[tuple[float, float]] = []

    def record(values: dict[str, float], *_: object) -> None:
        if "loss" in values:
            ends.append((time.perf_counter(), values["loss"]))

    if way == "czest":
        list(Trainer(model, objective, schedule, Path(), workers, log=record).epochs())
    else:
        ordered = [features[example] for batch in schedule.batches(len(features)) for example in batch]
        _train_with_trainer(model, ordered, collator, schedule, way, record)
    # The time before the first step's end, with its set-up, is left out.
    seconds = median(later[0] - earlier[0] for earlier, later in pairwise(ends))
    moved = float((watched.detach() - before).norm())
    write_json(Path("steps.json"), {"seconds": seconds, "loss": fmean(loss for _, loss in ends), "moved": moved})


def _train_with_trainer(
    model: transformers.PreTrainedModel,
    features: list[Row],
    collator: object,
    schedule: Schedule,
    way: str,
    record: Callable[[dict[str, float]], None],
) -> None:
    parts = 4 if way == "trainer-rebalanced" else 1

    class Recorder(transformers.TrainerCallback):
        def on_log(self, *_: object, logs: dict[str, float], **__: object) -> None:
            record(logs)

    arguments = transformers.TrainingArguments(
        "trainer",
        learning_rate=schedule.learning_rate,
        weight_decay=schedule.weight_decay,
        per_device_train_batch_size=schedule.batch_size // parts,
        gradient_accumulation_steps=parts,
        max_steps=schedule.max_steps,
        train_sampling_strategy="batch_rebalance" if parts > 1 else "sequential",
        bf16=way != "trainer-defaults" and has_bf16(model.device),
        use_cpu=model.device.type == "cpu",
        torch_compile=way == "trainer-compile",
        logging_steps=1,
        save_strategy="no",
    )

    class InOrder(transformers.Trainer):
        def _get_train_sampler(self, *given: Any) -> Any:
            sampler: Any = super()._get_train_sampler(*given)
            sampler.shuffle = False  # the rebalancing one would form other batches than czest's
            return sampler

    InOrder(model, arguments, collator, features, callbacks=[Recorder()]).train()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The COPA protocol after its grid, whole, beside `Trainer` in a loop."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import torch
from transformers import AutoModel

from czest import load_data
from czest.base.storage import write_json, write_jsonl
from czest.base.types import Result
from czest.data.files import read_json
from czest.models.precision import has_bf16
from czest.tasks.copa import selection
from czest.tasks.copa.prompts import sentences
from czest.tasks.copa.train import DEFAULT_SCHEDULE
from timing import Contender, Job

from .common import CZEST, DEVICE, script


def job(
    model: str, specs: Sequence[str], items: Sequence[int], seeds: int, epochs: int, ensemble: int, folder: Path
) -> Job:
    """`specs` and `items` are for training, validation and test."""
    schedule, sets = replace(DEFAULT_SCHEDULE, epochs=epochs), {}
    ours: list[object] = [*CZEST, "train", "copa", model, "--out", "run", "--json"]
    ours += ["--seeds", seeds, "--epochs", epochs, "--ensemble", ensemble]
    for role, spec, limit in zip(("train", "validation", "test"), specs, items, strict=True):
        data = load_data(spec, "copa", split=role).head(limit)
        write_jsonl(folder / f"{role}.jsonl", data.rows)
        ours += [f"--{role}", f"{folder}/{role}.jsonl@{data.lang}"]
        sets[role] = [
            {"texts": [each.text for each in sentences(row, data.lang)], "label": row["label"]} for row in data.rows
        ]
    arguments = {
        "learning_rate": schedule.learning_rate,
        "warmup_steps": schedule.warmup,
        "weight_decay": schedule.weight_decay,
        "num_train_epochs": epochs,
        "per_device_train_batch_size": schedule.batch_size,
        "per_device_eval_batch_size": 32 if DEVICE.type == "cpu" else 256,
        "bf16": has_bf16(DEVICE),
        "use_cpu": DEVICE.type == "cpu",
    }
    plan = {"model": model, "sets": sets, "seeds": list(range(1, seeds + 1)), "ensemble": ensemble}
    write_json(folder / "plan.json", {**plan, "arguments": arguments})
    examples = len(sets["train"])

    def with_moved(result: Result, run: Path) -> Result:
        """Adds how far a saved member's weights moved, for each unit of learning rate up to its epoch."""
        members = [run / f"members/seed-{seed}" for seed in result["members"]]
        before, *after = (
            AutoModel.from_pretrained(each).encoder.layer[1].output.dense.weight for each in (model, *members)
        )
        rates = (schedule.rate(step, examples) for step in range(result["epoch"] * schedule.steps_per_epoch(examples)))
        return {**result, "moved": fmean(torch.dist(before, each).item() for each in after) / sum(rates)}

    def our_result(work: Path) -> Result:
        record = read_json(work / "run/result.json")
        [(name, scores)] = (each for each in record["evaluations"].items() if each[0] != "validation")
        chosen, losses = record["selection"], [read_json(path) for path in work.glob("run/*/*/losses.jsonl")]
        chosen |= {"steps": losses[0][-1]["step"], "loss": fmean(row["loss"] for rows in losses for row in rows)}
        chosen |= {"test": scores["accuracy"], "test_by_seed": chosen["spread"][name]["by_seed"]}
        return with_moved(chosen, work / "run")

    def their_result(work: Path) -> Result:
        return with_moved(read_json(work / "result.json"), work)

    def agreement(ours: Result, theirs: Result) -> str:
        """Batches and dropout are drawn differently, so this shows equal work and rules, not equal weights."""
        curves = {int(seed): curve for seed, curve in theirs["validation_by_seed"].items()}
        epoch, chance = selection.best_epoch(curves), 200 / len(sets["test"]) ** 0.5  # four standard errors
        means = [fmean(each["test_by_seed"].values()) for each in (ours, theirs)]
        holds = {
            "seeds": list(ours["test_by_seed"]) == list(theirs["test_by_seed"]),
            "steps": ours["steps"] == theirs["steps"],
            "choice": (theirs["epoch"], theirs["members"]) == (epoch, selection.best_seeds(curves, epoch, ensemble)),
            "loss": abs(theirs["loss"] / ours["loss"] - 1) < 0.1,
            "distance moved": 0.5 < theirs["moved"] / ours["moved"] < 2,
            "test accuracy": max(abs(theirs["test"] - ours["test"]), abs(means[1] - means[0])) < chance,
        }
        found = "; ".join(
            f"{key} {theirs[key]:.3g}, czest {ours[key]:.3g}" for key in ("epoch", "loss", "moved", "test")
        )
        if failed := [name for name, value in holds.items() if not value]:
            raise SystemExit(f"They differ in {', '.join(failed)}: {found}.")
        return found

    peer = [*script("trainer_protocol.py"), folder / "plan.json"]
    contenders = [
        Contender("czest", ours, our_result),
        Contender("trainer", peer, their_result),
        Contender("trainer-compile", [*peer, "compile"], their_result, by_name=True),
    ]
    return Job(folder, contenders, agreement)

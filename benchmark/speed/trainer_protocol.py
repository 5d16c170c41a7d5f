"""The COPA protocol with `Trainer` in a loop: PLAN [compile]. Writes result.json, and the ensemble under members/.

Each epoch's weights are kept, so no run is repeated, and each seed reads the test set once.
"""

import json
import shutil
import sys
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from transformers import (
    AutoModelForMultipleChoice,
    AutoTokenizer,
    DataCollatorForMultipleChoice,
    Trainer,
    TrainingArguments,
)


def accuracy(scores: Any, labels: Any) -> float:
    return 100 * float(np.mean(scores.argmax(-1) == labels))


def main(plan: dict[str, Any], compiles: bool) -> None:
    tokenizer = AutoTokenizer.from_pretrained(plan["model"])
    sets = {
        role: [{"input_ids": tokenizer(item["texts"])["input_ids"], "label": item["label"]} for item in items]
        for role, items in plan["sets"].items()
    }
    for role in ("validation", "test"):
        sets[role].sort(key=lambda item: max(map(len, item["input_ids"])))
    arguments = partial(
        TrainingArguments,
        **plan["arguments"],
        optim="adamw_torch_fused",
        eval_strategy="epoch",
        save_strategy="epoch",
        save_only_model=True,
        dataloader_pin_memory=not plan["arguments"]["use_cpu"],
        disable_tqdm=True,
    )
    new_trainer = partial(
        Trainer,
        data_collator=DataCollatorForMultipleChoice(tokenizer),
        train_dataset=sets["train"],
        eval_dataset=sets["validation"],
        compute_metrics=lambda found: {"accuracy": accuracy(found.predictions, found.label_ids)},
    )
    load = partial(AutoModelForMultipleChoice.from_pretrained, dtype=torch.float32)

    curves, losses, checkpoints = {}, [], {}
    for seed in plan["seeds"]:
        torch.manual_seed(seed)
        trainer = new_trainer(load(plan["model"]), arguments(f"runs/{seed}", seed=seed, torch_compile=compiles))
        losses.append((done := trainer.train()).training_loss)
        logs = [log for log in trainer.state.log_history if "eval_accuracy" in log]
        curves[seed] = [log["eval_accuracy"] for log in logs]
        checkpoints[seed] = [Path(f"runs/{seed}/checkpoint-{log['step']}") for log in logs]
        del trainer

    best = int(np.sum(list(curves.values()), axis=0).round(6).argmax())
    members = sorted(curves, key=lambda seed: -curves[seed][best])[: plan["ensemble"]]
    labels, probabilities = [item["label"] for item in sets["test"]], {}
    for seed in curves:
        logits = new_trainer(load(checkpoints[seed][best]), arguments("runs")).predict(sets["test"]).predictions
        probabilities[seed] = torch.tensor(logits).softmax(-1).numpy()
    tokenizer.save_pretrained("members")
    for seed in members:
        checkpoints[seed][best].rename(f"members/seed-{seed}")
    shutil.rmtree("runs")
    result = {
        "steps": done.global_step,
        "loss": fmean(losses),
        "validation_by_seed": curves,
        "epoch": best + 1,
        "members": members,
        "test_by_seed": {seed: accuracy(each, labels) for seed, each in probabilities.items()},
        "test": accuracy(sum(probabilities[seed] for seed in members), labels),
    }
    Path("result.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_bytes()), "compile" in sys.argv[2:])

"""A training's median step, beside `Trainer`'s."""

from operator import itemgetter
from pathlib import Path

from czest import load_data
from czest.base.storage import write_jsonl
from czest.base.types import Result
from czest.data.files import read_json
from timing import Contender, Job

from .common import script


def job(task: str, model: str, spec: str, folder: Path) -> Job:
    data = load_data(spec, "qa" if task == "qa" else "copa", split="train")
    write_jsonl(folder / "rows.jsonl", data.rows)

    def agreement(ours: Result, theirs: Result) -> str:
        # Dropout differs, so this only shows that both did the same job. A test compares the weights.
        for key in ("loss", "moved"):
            if abs(ours[key] / theirs[key] - 1) > 0.2:
                raise SystemExit(f"`{key}` differs: {ours[key]} against {theirs[key]}.")
        return (
            f"loss {theirs['loss']:.2f}, czest {ours['loss']:.2f}; moved {theirs['moved'] / ours['moved']:.0%} as far"
        )

    command = [*script("training_steps.py"), task, model, f"{folder}/rows.jsonl@{data.lang}"]
    ways = ["czest", "trainer-defaults", "trainer", *["trainer-rebalanced"] * (task == "qa"), "trainer-compile"]
    contenders = [
        Contender(way, [*command, way], lambda work: read_json(work / "steps.json"), by_name=way == "trainer-compile")
        for way in ways
    ]
    return Job(folder, contenders, agreement, itemgetter("seconds"))

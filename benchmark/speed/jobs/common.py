"""What several jobs use."""

import sys
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from czest.base.storage import write_json, write_jsonl
from czest.base.types import Row
from czest.data.files import read_json
from czest.models.workers import current_workers
from czest.options.shared import RuntimeOptions

CZEST = (sys.executable, "-m", "czest")
DEVICE = current_workers(RuntimeOptions()).device


def script(name: str) -> list[object]:
    return [sys.executable, Path(__file__).resolve().parents[1] / name]


def printed(work: Path) -> Any:
    return read_json(work / "stdout")


def same_share(ours: Sequence[object], theirs: Sequence[object], least: float, what: str) -> str:
    same = sum(a == b for a, b in zip(ours, theirs, strict=True))
    if same < least * len(ours):
        raise SystemExit(f"Only {same} of {len(ours)} {what} agree.")
    return f"{same} of {len(ours)} {what}"


def lm_eval(model: str, documents: list[Row], folder: Path, **task: object) -> list[object]:
    """The command for a task whose documents hold finished prompts, under `context`."""
    write_jsonl(folder / "documents.jsonl", documents)
    data = {"dataset_path": "json", "dataset_kwargs": {"data_files": {"test": str(folder / "documents.jsonl")}}}
    task |= {"task": "timed", **data, "test_split": "test", "doc_to_text": "context"}
    write_json(folder / "tasks/timed.yaml", task)
    command: list[object] = [sys.executable, "-m", "lm_eval", "--model_args", f"pretrained={model},dtype=float32"]
    command += ["--tasks", folder / "tasks/timed.yaml", "--device", DEVICE.type]
    return [*command, "--output_path", "run", "--log_samples"]


def logged_responses(work: Path) -> list[Any]:
    samples = sorted(read_json(next(work.rglob("samples_*.jsonl"))), key=itemgetter("doc_id"))
    return [sample["filtered_resps"] for sample in samples]

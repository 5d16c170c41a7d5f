"""A run's folder: the one record that evaluation and training write, and that everything after them reads."""

import platform
import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from czest.base.storage import locked, new_folder, remove, user_path, visible_files, write_json, write_jsonl, writing
from czest.data.files import read_json
from morph_squad import InputError

FORMAT = 1
RESULT = "result.json"  # written last: a folder that has it is finished
EXAMPLES = "examples.jsonl"
SETTINGS = "czest_training.json"
TRAINED_ON = "trained_on.json"
MEMBERS = "members"

RUN_FILES = (
    RESULT,
    EXAMPLES,
    "predictions.json",
    "predictions.jsonl",
    "nbest.json",
    "null_odds.json",
    "outputs.jsonl",
)
_READY = ".czest.ready"  # a whole new run, on its way into the folder
_LIBRARIES = ("czest", "torch", "transformers", "tokenizers", "accelerate", "datasets", "simplemma")


class Stopwatch:
    """Seconds by stage."""

    def __init__(self) -> None:
        self._start = self._last = time.perf_counter()
        self._stages: dict[str, float] = {}

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self._stages[stage], self._last = round(now - self._last, 3), now

    def timings(self) -> dict[str, float]:
        return {**self._stages, "total": round(time.perf_counter() - self._start, 3)}


def slug(name: str) -> str:
    """A model's or dataset's name as a folder name."""
    return re.sub(r"[^\w.]+", "-", Path(name).name).strip("-.")[:60]


def check_free(out: str | PathLike[str] | None, overwrite: bool) -> None:
    """Refuse a folder where an evaluation would replace something. Call it before the work, to fail early."""
    if out is None:
        return
    present = visible_files(user_path(out)) + visible_files(user_path(out) / _READY)
    if SETTINGS in present:
        raise InputError(f"{out} is a training run; choose another folder.")
    if not overwrite and (taken := [name for name in RUN_FILES if name in present]):
        what = "a finished run" if RESULT in taken else f"a file {taken[0]}"
        raise InputError(f"{out} already holds {what}. Choose another folder, or pass --overwrite.")


def new_result(task: str, kind: str, **fields: Any) -> dict[str, Any]:
    """The content of `result.json`."""
    libraries = {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
    finished = datetime.now(UTC).isoformat(timespec="seconds")
    return {"format": FORMAT, "task": task, "kind": kind, **fields, "versions": libraries, "finished": finished}


def write_run(
    out: str | PathLike[str] | None, overwrite: bool, result: dict[str, Any], files: Mapping[str, Any]
) -> Path:
    """Write an evaluation to `out` or to a new folder under `runs/`. An earlier run stays until this one is whole."""
    folder = _dated_folder(result) if out is None else user_path(out)
    with locked(folder):
        _move_in(folder)
        check_free(folder, overwrite)
        try:
            with new_folder(folder / _READY) as draft:
                for name, content in files.items():
                    if name.endswith(".jsonl"):
                        write_jsonl(draft / name, content)
                    else:
                        write_json(draft / name, content, indent=None)
                write_json(draft / RESULT, result)
        finally:
            _move_in(folder)
    return folder


def is_finished(folder: Path) -> bool:
    """Whether the folder holds a whole run. One that a kill caught on its way in is moved in first."""
    if (folder / _READY).is_dir():
        with locked(folder):
            _move_in(folder)
    return (folder / RESULT).is_file()


def _move_in(folder: Path) -> None:
    """The old result goes first and the new one comes last. Cut off at any point, this can be repeated."""
    ready = folder / _READY
    if not ready.is_symlink():  # a folder from someone else must not draw in files from outside
        if (ready / EXAMPLES).exists():  # nothing has moved yet
            remove(folder / name for name in RUN_FILES)
        for name in (*RUN_FILES[1:], RESULT):
            if (ready / name).exists():
                (ready / name).replace(folder / name)
    remove([ready])


def _dated_folder(result: dict[str, Any]) -> Path:
    stem = f"{datetime.now():%Y%m%d-%H%M%S}-{slug(result['model']['name'])}-{slug(result['data']['name'])}"
    folder, number = Path("runs", stem), 1
    while True:
        try:
            with writing(folder):
                folder.mkdir(parents=True)
        except FileExistsError:
            number += 1
            folder = Path("runs", f"{stem}-{number}")
        else:
            return folder


def read_result(folder: str | PathLike[str]) -> dict[str, Any]:
    """A finished run's `result.json`."""
    path = Path(folder) / RESULT
    if not is_finished(Path(folder)):
        raise InputError(f"{folder} is not a finished run: it has no {RESULT}.")
    result = read_json(path)
    if not isinstance(result, dict) or result.get("format") != FORMAT:
        raise InputError(f"{path} is not a czest result, or is from a newer czest.")
    return result


def summary(result: dict[str, Any], folder: Path) -> dict[str, Any]:
    """What an evaluation returns and prints: its scores, with what they are of and where the rest is."""
    return {
        **result["scores"],
        "model": result["model"]["name"],
        "data": result["data"]["name"],
        "lang": result["data"]["lang"],
        "notes": result["notes"],
        "run": str(folder),
    }

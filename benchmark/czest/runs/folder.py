"""A run's folder: the one record that evaluation and training write, and that everything after them reads."""

import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, fields
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from czest.base.storage import (
    check_not_input,
    locked,
    new_folder,
    remove,
    visible_files,
    write_json,
    write_jsonl,
    writing,
)
from czest.base.types import File, Result
from czest.data.dataset import Data
from czest.data.files import read_json
from czest.data.language import with_language
from morph_squad import InputError

from .record import EvalRecord, Identity, TrainingRecord
from .upgrade import upgraded

Stored = TypeVar("Stored")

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
_adapter = cache(TypeAdapter)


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


def check_free(out: File, overwrite: bool, inputs: Sequence[Path] = ()) -> None:
    """Refuse a folder where an evaluation would replace something. Call it before the work, to fail early."""
    for name in RUN_FILES:
        check_not_input(Path(out, name), inputs)
    present = visible_files(Path(out)) + visible_files(Path(out, _READY))
    if SETTINGS in present:
        raise InputError(f"{out} is a training run; choose another folder.")
    if not overwrite and (taken := [name for name in RUN_FILES if name in present]):
        what = "a finished run" if RESULT in taken else f"a file {taken[0]}"
        raise InputError(f"{out} already holds {what}. Choose another folder, or pass --overwrite.")


def save_evaluation(
    out: File | Literal[False] | None, overwrite: bool, record: EvalRecord, data: Data, files: Mapping[str, object]
) -> Result:
    """Write the run with its examples, unless `out` is False, and return its summary."""
    if out is False:
        return summary(record, None)
    files = {EXAMPLES: with_language(data.table(), data.lang), **files}
    return summary(record, write_run(out, overwrite, record, files))


def write_run(out: File | None, overwrite: bool, record: EvalRecord, files: Mapping[str, object]) -> Path:
    """Write an evaluation to `out` or to a new folder under `runs/`. An earlier run stays until this one is whole."""
    folder = _dated_folder(record) if out is None else Path(out)
    with locked(folder):
        _move_in(folder)
        check_free(folder, overwrite)
        try:
            with new_folder(folder / _READY) as draft:
                for name, content in files.items():
                    if name.endswith(".jsonl"):
                        write_jsonl(draft / name, cast(Iterable[object], content))
                    else:
                        write_json(draft / name, content, indent=None)
                write_record(draft, record)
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


def _dated_folder(record: EvalRecord) -> Path:
    stem = f"{datetime.now():%Y%m%d-%H%M%S}-{slug(record.model.name)}-{slug(record.data.name)}"
    folder, number = Path("runs", stem), 1
    while True:
        with suppress(FileExistsError), writing(folder):
            folder.mkdir(parents=True)
            return folder
        number += 1
        folder = Path("runs", f"{stem}-{number}")


def as_json(stored: EvalRecord | TrainingRecord | Identity) -> Result:
    """The content of its file."""
    content = asdict(stored)
    details = content.pop("details", {})
    return {"format": FORMAT, **content, **details}


def write_record(folder: Path, record: EvalRecord | TrainingRecord) -> None:
    write_json(folder / RESULT, as_json(record))


def read_record(folder: File) -> EvalRecord | TrainingRecord:
    """A finished run's `result.json`."""
    if not is_finished(Path(folder)):
        raise InputError(f"{folder} is not a finished run: it has no {RESULT}.")
    return _read(Path(folder) / RESULT, _record)


def read_pushed_trainings(folder: Path) -> list[TrainingRecord]:
    """The records of its model's trainings, which `push` puts inside an evaluation's."""
    records = _read(folder / RESULT, lambda content: [_record(upgraded(each)) for each in content.get("trainings", ())])
    return [record for record in records if isinstance(record, TrainingRecord)]


def _record(content: Result) -> EvalRecord | TrainingRecord:
    content = {"finished": content["finished"], "versions": {}, **content}  # neither may default to today's
    if content["kind"] != "train":
        return cast(EvalRecord, _adapter(EvalRecord).validate_python(content))
    common = {"format", *(field.name for field in fields(TrainingRecord))}
    details = {name: value for name, value in content.items() if name not in common}
    content |= {"details": details, "evaluations": content["evaluations"]}
    return cast(TrainingRecord, _adapter(TrainingRecord).validate_python(content))


def write_identity(folder: Path, identity: Identity) -> None:
    write_json(folder / SETTINGS, as_json(identity))


def read_identity(folder: Path) -> Identity:
    """What a training began as."""
    return _read(folder / SETTINGS, TypeAdapter(Identity).validate_python)


def _read(path: Path, parse: Callable[[Result], Stored]) -> Stored:
    content = read_json(path)
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{path} is not a czest result: it is damaged, or from a newer czest.")
    try:
        return parse(upgraded(content))
    except KeyError as error:
        cause = f"it has no `{error.args[0]}`"
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        cause = f"it has no `{key}`" if first["type"] == "missing" else f"`{key}` cannot be {first['input']!r:.60}"
    except (AttributeError, TypeError):
        cause = "a value has the wrong type"
    raise InputError(f"{path} is damaged: {cause}.")


def summary(record: EvalRecord, folder: Path | None) -> Result:
    """What an evaluation returns and prints: its scores, with what they are of and where the rest is."""
    about = {"model": record.model.name, "data": record.data.name, "lang": record.data.lang}
    return {**record.scores, **about, "notes": list(record.notes), "run": folder and str(folder)}

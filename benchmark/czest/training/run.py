"""A training run's folder: claimed by one command, resumed by the same one, and finished with scores."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from czest.base.hashing import hashing_once
from czest.base.storage import PARTIAL, locked, new_folder, remove, user_path, visible_files, write_json
from czest.data.dataset import Data
from czest.data.files import read_json
from czest.data.overlap import Seen
from czest.models.checkpoint import Model, find_model, quietly
from czest.models.precision import device_name
from czest.models.workers import Workers
from czest.runs.folder import (
    FORMAT,
    MEMBERS,
    RESULT,
    SETTINGS,
    TRAINED_ON,
    Stopwatch,
    is_finished,
    new_result,
    read_result,
    slug,
    summary,
)
from morph_squad import InputError

from .loop import CHECKPOINT, Log
from .tracking import tracking

BEST_WEIGHTS = "best.pt"
SCRATCH = "scratch"
SWEEP = "sweep"


@dataclass
class TrainingRun:
    """`result.json` is written once the model is saved, and again as each evaluation of that model ends."""

    folder: Path
    task: str
    base: Model
    data: Mapping[str, Sequence[Any]]  # by role: `Data`, or a language model's `Corpus`
    identity: dict[str, Any]
    workers: Workers
    seen: Seen  # in this training and the earlier ones
    log: Log | None = None
    notes: list[str] = field(default_factory=list)
    clock: Stopwatch = field(default_factory=Stopwatch)

    @property
    def is_trained(self) -> bool:
        return self.workers.on_main((self.folder / RESULT).exists)

    def finish_training(self, **details: Any) -> None:
        """Record that the saved model is whole."""

        def write() -> None:
            write_json(self.folder / TRAINED_ON, self.seen.to_json(), indent=None)
            hardware = {"device": device_name(self.workers.device), "processes": self.workers.size}
            fields = {**self.identity, **details, "notes": self.notes, "evaluations": {}, "hardware": hardware}
            write_json(self.folder / RESULT, new_result(self.task, "train", **fields, timings=self.clock.timings()))

        self.workers.gather(None)  # every process has saved its models
        self.workers.on_main(write)

    def evaluate(self, run: Callable[..., object]) -> dict[str, Any]:
        """Call `run(folder, data, out=…)` for each set without a finished evaluation, and return the run's summary."""
        self.workers.on_main(lambda: _drop_scaffolding(self.folder))  # the model is whole, and the room may be needed
        names = self.scored_sets()
        with hashing_once():  # each evaluation records the same weights, which may be gigabytes
            for name, data in names.items():
                if not self.workers.on_main(partial(self._has_scored, self.folder / name, data)):
                    run(self.folder, data, out=self.folder / name, overwrite=True)

        def write() -> dict[str, Any]:
            result = read_result(self.folder)
            result["evaluations"] = {
                name: summary(read_result(self.folder / name), self.folder / name) for name in names
            }
            write_json(self.folder / RESULT, result)
            return {**result, "run": str(self.folder)}

        return self.workers.on_main(write)

    def _has_scored(self, folder: Path, data: Data) -> bool:
        if not is_finished(folder):
            return False
        result, own = read_result(folder), find_model(self.folder).describe()
        if (result["model"]["revision"], result["data"]["hash"]) != (own["revision"], data.describe()["hash"]):
            raise InputError(f"{folder} holds an evaluation of another model or other data; move it away.")
        return True

    def scored_sets(self) -> dict[str, Data]:
        """Each scored set by the name of its folder."""
        named = {f"test-{number}-{slug(data.name)}": data for number, data in enumerate(self.data["test"], 1)}
        return {"validation": self.data["validation"][0], **named} if self.data["validation"] else named


@contextmanager
def training_run(
    out: str | PathLike[str],
    task: str,
    base: Model,
    data: Mapping[str, Sequence[Any]],
    settings: dict[str, Any],
    workers: Workers,
    report_to: Sequence[str] = (),
) -> Iterator[TrainingRun]:
    """Claim `out` for this model, data (by role) and settings, or resume it if they are the ones it began with."""
    if len(base.members) > 1:
        raise InputError(f"{base.name} is an ensemble. To train further, pass one of {', '.join(base.members)}.")
    folder, seen = user_path(out), base.trained_on()
    for each in data["train"]:
        if isinstance(each, Data):
            seen.add(each.rows)
    described = {role: [each.describe_for_training() for each in sets] for role, sets in data.items()}
    with ExitStack() as held:

        def claim() -> dict[str, Any]:
            identity = {"model": base.describe(), "data": described, "settings": settings}
            is_finished(folder)  # brings to light an evaluation that a kill left hidden here
            held.enter_context(locked(folder))
            _check_same(folder, identity)
            remove(path for part in (SWEEP, SCRATCH, MEMBERS) for path in (folder / part).rglob(f".*{PARTIAL}"))
            write_json(folder / SETTINGS, {"format": FORMAT, **identity})
            return identity

        run = TrainingRun(folder, task, base, data, workers.on_main(claim), workers, seen)
        if report_to and workers.is_main:
            run.log = held.enter_context(tracking(report_to, folder, settings))
        run.notes += dict.fromkeys(note for each in data["train"] for note in each.notes)
        yield run
        workers.on_main(lambda: _drop_scaffolding(folder))


def _drop_scaffolding(folder: Path) -> None:
    """Delete what only served to resume. Other subfolders may hold the user's own trainings."""
    kept_by_sweep = [path for name in (CHECKPOINT, BEST_WEIGHTS) for path in (folder / SWEEP).rglob(name)]
    remove([folder / CHECKPOINT, folder / SCRATCH, *kept_by_sweep])


def _check_same(folder: Path, identity: dict[str, Any]) -> None:
    present = visible_files(folder)
    if SETTINGS not in present:
        if present:
            raise InputError(f"{folder} is not empty and is not a training run; choose another folder.")
        return
    began = read_json(folder / SETTINGS)
    if not isinstance(began, dict) or began.get("format") != FORMAT:
        raise InputError(f"{folder / SETTINGS} is damaged, or from a newer czest.")
    before, now = _comparable(began), _comparable(identity)
    changes = [
        f"{name} was {before.get(name)}, now {value}" for name, value in now.items() if before.get(name) != value
    ]
    if changes:
        raise InputError(
            f"{folder} began with other settings: {'; '.join(changes)}. Restore them, or use another --out."
        )


def _comparable(identity: dict[str, Any]) -> dict[str, Any]:
    """Models and data count by content, so that moving a file does not end a run."""
    data = {
        f"the {role} data": [f"{each['content']} in {each['lang']}" for each in sets]
        for role, sets in identity["data"].items()
    }
    return {"the model's revision": identity["model"]["revision"], **data, **identity["settings"]}


def save_model(network: Any, tokenizer: Any, folder: Path) -> None:
    """Save for plain Transformers. Each file appears whole, and `config.json` last."""
    saved = folder / ".saving"
    remove([saved])
    # Transformers writes only in the first process, but in a sweep each one saves its own runs.
    network.should_save_on_this_rank = lambda is_main_process: True
    with new_folder(saved) as draft, quietly():
        network.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
    for path in sorted(saved.iterdir(), key=lambda path: path.name == "config.json"):
        if path.is_dir():  # such as further chat templates, which a killed save may have left
            remove([folder / path.name])
        path.replace(folder / path.name)
    saved.rmdir()

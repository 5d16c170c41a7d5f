"""A training in progress: its folder is claimed by one command, resumed by the same one, and finished with scores."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from transformers import PreTrainedModel, PreTrainedTokenizerBase

from czest.base.hashing import hashing_once
from czest.base.notes import collecting_notes, note
from czest.base.storage import PARTIAL, locked, new_folder, remove, visible_files, write_json
from czest.base.types import Result
from czest.data.dataset import Data, DataRecord
from czest.data.loading import Roles
from czest.data.overlap import Seen
from czest.models.checkpoint import Checkpoint, find_checkpoint, quietly
from czest.models.workers import Workers
from czest.options.shared import EvalOptions, TrainOptions
from czest.runs.folder import (
    MEMBERS,
    RESULT,
    SETTINGS,
    TRAINED_ON,
    Stopwatch,
    as_json,
    is_finished,
    read_identity,
    read_record,
    slug,
    summary,
    write_identity,
    write_record,
)
from czest.runs.record import EvalRecord, Identity, TrainingRecord
from czest.runs.run import name_system
from morph_squad import InputError

from .loop import CHECKPOINT, Log, Objective, Trainer
from .schedule import Schedule
from .tracking import tracking

BEST_WEIGHTS = "best.pt"
EPOCH_WEIGHTS = "epoch-{}.pt"
SCRATCH = "scratch"
SWEEP = "sweep"
# A training's identity has these by the content of its model and data.
_INPUTS = ("model", "train", "validation", "test", "lang", "limit", "abstain")


class TrainingData(Protocol):
    """`Data`, or a corpus."""

    @property
    def notes(self) -> tuple[str, ...]: ...

    def describe(self, *, for_training: bool) -> DataRecord: ...


@dataclass
class Training:
    """`result.json` is written once the model is saved, and again when the evaluations of that model have ended."""

    options: TrainOptions
    task: str
    base: Checkpoint
    identity: Identity
    workers: Workers
    seen: Seen  # in this training and the earlier ones
    notes: list[str]
    log: Log | None = None
    clock: Stopwatch = field(default_factory=Stopwatch)

    @property
    def folder(self) -> Path:
        return Path(self.options.out)

    @property
    def is_trained(self) -> bool:
        return self.workers.on_main((self.folder / RESULT).exists)

    def fit(
        self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, objective: Objective, schedule: Schedule
    ) -> None:
        """Train one model to the end, in place, and save it."""
        schedule.note_long_warmup(len(objective))
        save_every = self.options.save_every
        trainer = Trainer(model, objective, schedule, self.folder, self.workers, save_every=save_every, log=self.log)
        for _ in trainer.epochs():
            pass
        self.clock.lap("train")
        trained = trainer.finished_model()
        self.workers.on_main(lambda: save_model(trained, tokenizer, self.folder))

    def finish(self, **details: object) -> None:
        """Record that the saved model is whole."""

        def write() -> None:
            write_json(self.folder / TRAINED_ON, self.seen.to_json(), indent=None)
            record = TrainingRecord(
                task=self.task,
                name=self.options.name,
                model=self.identity.model,
                data=self.identity.data,
                settings=self.identity.settings,
                details=details,
                notes=self.notes,
                hardware=self.workers.hardware(),
                timings=self.clock.timings(),
            )
            write_record(self.folder, record)

        self.workers.gather(None)  # every process has saved its models
        self.workers.on_main(write)

    def evaluate(self, sets: Mapping[str, Data], command: Callable[..., EvalOptions]) -> None:
        """Score the saved model on each of the `scored_sets` that has no finished evaluation."""
        self.workers.on_main(lambda: _remove_checkpoints(self.folder))  # the room may be needed
        options = self.options
        command = partial(command, overwrite=True, name=options.name, device=options.device, fast=options.fast)
        with hashing_once():  # each evaluation records the same weights, which may be gigabytes
            for name, data in sets.items():
                if not self.workers.on_main(partial(self._has_scored, name, data)):
                    command(self.folder, data, out=self.folder / name).run()

        def write() -> None:
            record = read_record(self.folder)
            assert isinstance(record, TrainingRecord)
            evaluations = {name: summary(self._evaluation(name), self.folder / name) for name in sets}
            write_record(self.folder, replace(record, evaluations=evaluations))
            name_system(self.folder, options.name)  # a repeated command may bring a new name

        self.workers.on_main(write)

    def result(self) -> Result:
        return self.workers.on_main(lambda: {**as_json(read_record(self.folder)), "run": str(self.folder)})

    def _evaluation(self, name: str) -> EvalRecord:
        if not isinstance(record := read_record(self.folder / name), EvalRecord):
            raise InputError(f"{self.folder / name} holds another training; move it away.")
        return record

    def _has_scored(self, name: str, data: Data) -> bool:
        if not is_finished(self.folder / name):
            return False
        record, own = self._evaluation(name), find_checkpoint(self.folder).describe()
        if (record.model.revision, record.data.hash) != (own.revision, data.describe().hash):
            raise InputError(f"{self.folder / name} holds an evaluation of another model or other data; move it away.")
        return True


def find_encoder(options: TrainOptions) -> Checkpoint:
    base = find_checkpoint(options.model)
    if base.is_generator:
        raise InputError(f"{options.model} is a generative model; this command fine-tunes encoders.")
    return base


def scored_sets(data: Roles) -> dict[str, Data]:
    """Each validation and test set by the name of its evaluation's folder."""
    tests = {f"test-{number}-{slug(each.name)}": each for number, each in enumerate(data["test"], 1)}
    return {"validation": data["validation"][0], **tests} if data["validation"] else tests


@contextmanager
def open_training(
    options: TrainOptions,
    task: str,
    base: Checkpoint,
    data: Mapping[str, Sequence[TrainingData]],
    workers: Workers,
    schedule: Schedule,
    settings: Mapping[str, object],
) -> Iterator[Training]:
    """Claim the folder for this model, data (by role) and settings, or resume it if they are the ones it began with.

    Other options are recorded only if they were changed, so that a new one does not keep older runs from resuming.
    """
    if len(base.members) > 1:
        raise InputError(f"{base.name} is an ensemble. To train further, pass one of {', '.join(base.members)}.")
    if base.base or base.quantisation:
        raise InputError(f"{base.name} is an adapter or quantised, and czest trains whole models. Pass a plain one.")
    folder, seen = Path(options.out), base.trained_on()
    for each in data["train"]:
        if isinstance(each, Data):
            seen.add(each)
    described = {role: [each.describe(for_training=True) for each in sets] for role, sets in data.items()}
    changed = set(options.changed()).difference(_INPUTS)
    others = {name: value for name, value in options.settings().items() if name in changed}
    settings = {**others, **asdict(schedule), **settings}
    with ExitStack() as held, collecting_notes() as notes:

        def claim() -> Identity:
            identity = Identity(base.describe(), described, settings)
            is_finished(folder)  # completes an evaluation that a kill left half moved in here
            held.enter_context(locked(folder))
            _check_same(folder, identity)
            remove(path for part in (SWEEP, SCRATCH, MEMBERS) for path in (folder / part).rglob(f".*{PARTIAL}"))
            write_identity(folder, identity)
            return identity

        training = Training(options, task, base, workers.on_main(claim), workers, seen, notes)
        if options.report_to and workers.is_main:
            training.log = held.enter_context(tracking(options.report_to, folder, settings))
        note(*(text for each in data["train"] for text in each.notes))
        yield training
        workers.on_main(lambda: _remove_checkpoints(folder))


def _remove_checkpoints(folder: Path) -> None:
    """Delete what only served to resume. Other subfolders may hold the user's own trainings."""
    names = (CHECKPOINT, BEST_WEIGHTS, EPOCH_WEIGHTS.format("*"))
    kept_by_sweep = [path for name in names for path in (folder / SWEEP).rglob(name)]
    remove([folder / CHECKPOINT, folder / SCRATCH, *kept_by_sweep])


def _check_same(folder: Path, identity: Identity) -> None:
    present = visible_files(folder)
    if SETTINGS not in present:
        if present:
            raise InputError(f"{folder} is not empty and is not a training run; choose another folder.")
    elif changes := read_identity(folder).differences(identity):
        raise InputError(
            f"{folder} began with other settings: {'; '.join(changes)}. Restore them, or use another --out."
        )


def save_model(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, folder: Path) -> None:
    """Save for plain Transformers. Each file appears whole, and `config.json` last."""
    saved = folder / ".saving"
    remove([saved])
    # Transformers writes only in the first process, but in a sweep each one saves its own runs.
    model.should_save_on_this_rank = lambda is_main_process: True
    with new_folder(saved) as draft, quietly():
        model.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
    for path in sorted(saved.iterdir(), key=lambda path: path.name == "config.json"):
        if path.is_dir():  # such as further chat templates, which a killed save may have left
            remove([folder / path.name])
        path.replace(folder / path.name)
    saved.rmdir()

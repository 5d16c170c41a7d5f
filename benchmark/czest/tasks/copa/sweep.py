"""The runs of a COPA sweep. The epoch is chosen after all of them, so each keeps something of every epoch."""

import math
import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from transformers import PreTrainedModel

from czest.base.notes import note
from czest.base.storage import DiskFull, remove, write_json
from czest.base.types import Result
from czest.data.dataset import Data
from czest.data.files import read_json, read_records
from czest.models.backend import Ids
from czest.models.choices import Choices, encode_items, item_length, log_probabilities, probabilities
from czest.models.workers import Workers
from czest.runs.folder import MEMBERS
from czest.training.loop import CHECKPOINT, LOSSES, Trainer, load_tensors, save_tensors
from czest.training.run import BEST_WEIGHTS, EPOCH_WEIGHTS, SWEEP, Training, save_model
from czest.training.schedule import Schedule

from .accuracy import accuracy_scores, best_choice
from .prompts import sentences
from .selection import best_epoch
from .wording import Wording

_DONE = "done.json"
_DISK_SHARE = 0.25  # of the free space, the most that all epochs' weights may take


@dataclass(frozen=True)
class ChoiceObjective:
    items: list[Choices]
    labels: list[int]

    def __len__(self) -> int:
        return len(self.items)

    def length(self, example: int) -> int:
        return item_length(self.items[example])

    def token_ids(self) -> Ids:
        return np.concatenate([choice.ids for item in self.items for choice in item])

    def loss(self, model: PreTrainedModel, examples: Sequence[int], fast: bool) -> torch.Tensor:
        scores = log_probabilities(model, [self.items[example] for example in examples], fast)
        labels = torch.tensor([self.labels[example] for example in examples], device=scores.device)
        return torch.nn.functional.nll_loss(scores, labels, reduction="sum")


class Sweep:
    """Tokenizes once, and trains each schedule at most once however often it is asked for."""

    def __init__(
        self, run: Training, train: Sequence[Data], watched: dict[str, Data], wording: Wording, *, is_single_run: bool
    ) -> None:
        self._run, self._watched, self._is_single_run = run, watched, is_single_run
        self._tokenizer, self._wording = run.base.tokenizer(), wording
        self._inputs = {name: self._encode(data) for name, data in watched.items()}
        self.objective = ChoiceObjective(
            [item for data in train for item in self._encode(data)],
            [item["label"] for data in train for item in data.rows],
        )

    def _encode(self, data: Data) -> list[Choices]:
        texts = [
            [sentence.text for sentence in sentences(item, data.lang, wording=self._wording)] for item in data.rows
        ]
        return encode_items(self._run.base, self._tokenizer, texts)

    def folder(self, schedule: Schedule) -> Path:
        return self._run.folder / SWEEP / f"lr{schedule.learning_rate:g}-batch{schedule.batch_size}-seed{schedule.seed}"

    def epochs(self, schedule: Schedule) -> int:
        examples = len(self.objective)
        return math.ceil(schedule.steps(examples) / schedule.steps_per_epoch(examples))

    def scores(self, schedule: Schedule, epoch: int, name: str) -> Result:
        """The scores on a watched set after an epoch."""
        by_item = read_json(self._predictions(schedule, epoch))[name]
        return accuracy_scores(list(map(best_choice, by_item)), self._watched[name].rows)

    def curve(self, schedule: Schedule, epochs: int | None = None) -> list[float]:
        """Validation accuracy by epoch."""
        last = epochs or self.epochs(schedule)
        return [self.scores(schedule, epoch, "validation")["accuracy"] for epoch in range(1, last + 1)]

    def train(self, schedules: Sequence[Schedule], *, as_seeds: bool) -> None:
        """Several runs are dealt out among the processes; a single one is shared by all of them."""
        workers = self._run.workers
        if len(schedules) == 1:
            self._train(schedules[0], workers)
        else:
            seeds = len(schedules) if as_seeds and workers.is_fast_cpu else 0
            for schedule in schedules[workers.rank :: workers.size]:
                if seeds:
                    with suppress(DiskFull):
                        self._train(schedule, workers.alone(), seeds)
                        continue
                    seeds = 0  # the free space does not show a quota. Runs can still be repeated.
                    self._drop_epochs()
                self._train(schedule, workers.alone())
        workers.gather(None)

    def save(self, schedules: Sequence[Schedule], members: Sequence[Schedule], epoch: int) -> None:
        """Complete the runs' predictions after `epoch`, and save the members' models, alone or as an ensemble."""
        # Only a sweep of several seeds repeats a run, and those were trained by one process each.
        workers, inexact = self._run.workers, []
        workers.on_main(lambda: self._drop_epochs(keeping=epoch))  # the room may be needed
        for schedule in [*dict.fromkeys([*members, *schedules])][workers.rank :: workers.size]:
            by_set = read_json(self._predictions(schedule, epoch))
            lacking = [name for name in self._inputs if name not in by_set]
            if not (lacking or schedule in members):
                continue
            model = self._model_at(schedule, epoch, workers.alone())
            if "validation" in by_set:  # even kept weights may be from before a kill, and their epoch from after it
                now = self._predict(model, ["validation"], workers.alone())["validation"]
                if not np.allclose(np.concatenate(now), np.concatenate(by_set["validation"]), atol=1e-3):
                    inexact.append(schedule.seed)
            if lacking:
                by_set |= self._predict(model, lacking, workers.alone())
                write_json(self._predictions(schedule, epoch), by_set, indent=None)
            if schedule in members:
                member = f"{MEMBERS}/seed-{schedule.seed}" if len(members) > 1 else ""
                save_model(model, self._tokenizer, self._run.folder / member)
        for seed in chain.from_iterable(workers.gather(inexact)):
            note(
                f"Seed {seed} did not repeat exactly on this hardware. The scores are the saved model's, and the "
                "selection and spread those of the first run."
            )

    def report_losses(self, schedules: Sequence[Schedule]) -> None:
        """Send several runs' curves side by side, since trackers take steps only in order and from one process."""
        if self._run.log and not self._is_single_run:
            folders = dict.fromkeys(map(self.folder, schedules))
            by_step: dict[int, dict[str, float]] = defaultdict(dict)
            for folder in folders:
                for record in read_records(folder / LOSSES, [("step",), ("loss",)]):
                    by_step[record.values["step"]][f"{folder.name}/loss"] = record.values["loss"]
            for step, values in sorted(by_step.items()):
                self._run.log(values, step)

    def _trainer(self, schedule: Schedule, folder: Path, workers: Workers) -> Trainer:
        model = self._run.base.load_for_training("choice", workers, schedule.seed)
        log, save_every = self._run.log if self._is_single_run else None, self._run.options.save_every
        return Trainer(model, self.objective, schedule, folder, workers, save_every=save_every, log=log)

    def _predictions(self, schedule: Schedule, epoch: int) -> Path:
        return self.folder(schedule) / f"epoch-{epoch}.json"

    def _predict(self, model: PreTrainedModel, names: Iterable[str], workers: Workers) -> dict[str, list[list[float]]]:
        return {name: probabilities(model, self._inputs[name], workers, None) for name in names}

    def _train(self, schedule: Schedule, workers: Workers, seeds: int = 0) -> None:
        """Keeps the best epoch's weights and every epoch's predictions, or else every epoch's weights."""
        folder = self.folder(schedule)
        if workers.on_main((folder / _DONE).exists):
            return
        trainer = self._trainer(schedule, folder, workers)
        # On a CPU, predicting the test sets in each epoch and repeating runs take nearly as long as the training.
        size = sum(each.nbytes for each in trainer.model.state_dict().values()) * self.epochs(schedule) * seeds
        has_room = 0 < size < _DISK_SHARE * shutil.disk_usage(self._run.folder).free
        keeps_all = has_room and "validation" in self._inputs
        for epoch in trainer.epochs(folder.name):
            by_set = self._predict(trainer.model, ["validation"] if keeps_all else self._inputs, workers)
            if workers.is_main:
                write_json(self._predictions(schedule, epoch), by_set, indent=None)
                state = {"epoch": epoch, "weights": trainer.model.state_dict()}
                if keeps_all:
                    save_tensors(state, folder / EPOCH_WEIGHTS.format(epoch))
                elif epoch == self._best_so_far(schedule, epoch):
                    save_tensors(state, folder / BEST_WEIGHTS)
        if workers.is_main:
            write_json(folder / _DONE, {"epochs": self.epochs(schedule)})
            (folder / CHECKPOINT).unlink(missing_ok=True)

    def _best_so_far(self, schedule: Schedule, epoch: int) -> int:
        """The run's best epoch up to this one. Without a validation set it is the run's last."""
        return best_epoch({0: self.curve(schedule, epoch)}) if "validation" in self._inputs else self.epochs(schedule)

    def _drop_epochs(self, keeping: int = 0) -> None:
        found = (self._run.folder / SWEEP).glob(f"*/{EPOCH_WEIGHTS.format('*')}")
        remove([path for path in found if path.name != EPOCH_WEIGHTS.format(keeping)])

    def _model_at(self, schedule: Schedule, epoch: int, workers: Workers) -> PreTrainedModel:
        """The kept weights of that epoch, or else the run is repeated up to it."""
        folder = self.folder(schedule)
        trainer, repeated = self._trainer(schedule, folder / "repeat", workers), folder / "repeat" / BEST_WEIGHTS
        for path in filter(Path.exists, (folder / EPOCH_WEIGHTS.format(epoch), folder / BEST_WEIGHTS, repeated)):
            kept = load_tensors(path, f"Without {folder}, that run is trained anew.", mmap=True)
            if kept["epoch"] == epoch:
                trainer.model.load_state_dict(kept["weights"])
                return trainer.finished_model()
        for reached in trainer.epochs(f"{folder.name}, again to epoch {epoch}"):
            if reached == epoch:
                save_tensors({"epoch": epoch, "weights": trainer.model.state_dict()}, repeated)
                break
        return trainer.finished_model()

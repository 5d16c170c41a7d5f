"""Finished runs, read back from their folders."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

from czest.base.hashing import file_digest
from czest.base.notes import note
from czest.base.storage import user_path
from czest.base.types import File, Result, Row
from czest.data.dataset import Data, DataRecord, DataSource, Schema, listed_sources
from czest.data.files import read_json
from czest.data.loading import load
from czest_io.reading import check_file
from morph_squad import DownloadError, InputError

from .folder import (
    EXAMPLES,
    MEMBERS,
    RESULT,
    SETTINGS,
    as_json,
    is_finished,
    read_pushed_trainings,
    read_record,
    write_record,
)
from .record import EvalRecord, ModelRecord, TrainingRecord, base_name

Folders = File | Iterable[File]

# Settings in which a slash is no path. Any other text is published as its base name, so a new option cannot leak one.
_PUBLISHED_WHOLE = ("prefix", "no_answer_text", "translator", "back_translator")


@dataclass(frozen=True, eq=False)
class Run:
    """An evaluation or a training."""

    folder: Path
    record: EvalRecord | TrainingRecord

    @property
    def name(self) -> str:
        return _name(self.folder.resolve())

    @cached_property
    def trainings(self) -> list["TrainingRun"]:
        """The trainings that made this run's model, earliest first, as far as their folders can be found."""
        if isinstance(self, EvalRun) and self.is_pushed and (records := read_pushed_trainings(self.folder)):
            return [TrainingRun(self.folder / f"training-{number}", each) for number, each in enumerate(records, 1)]
        source = self._source_of_model() if self.record.model.origin == "folder" else None
        return [*(source.trainings if source else []), *([self] if isinstance(self, TrainingRun) else [])]

    @property
    def base_model(self) -> ModelRecord:
        """The model before those trainings."""
        return (self.trainings[0] if self.trainings else self).record.model

    def public(self) -> Result:
        """The content of `result.json` without local paths, for anything that leaves the machine."""
        record = self.record
        settings = {
            name: base_name(value) if isinstance(value, str) and name not in _PUBLISHED_WHOLE else value
            for name, value in record.settings.items()
        }
        server = record.model.server and replace(record.model.server, address="")  # it may name an inner host
        record = replace(record, model=replace(record.model, name=record.model.label, server=server), settings=settings)
        if isinstance(record, EvalRecord):
            other_data = {role: _labelled(each) for role, each in record.other_data.items()}
            return as_json(replace(record, data=_labelled(record.data), other_data=other_data))
        labels = {each.name: each.label for sets in record.data.values() for each in sets}
        evaluations = {
            name: each | {"model": self.name, "data": labels.get(each.get("data", "")) or name, "run": name}
            for name, each in record.evaluations.items()
        }
        data = {role: list(map(_labelled, sets)) for role, sets in record.data.items()}
        return as_json(replace(record, data=data, evaluations=evaluations))

    def rows(self, name: str) -> list[Row]:
        """The rows of one of the run's JSON Lines files."""
        rows = read_json(self.folder / name)
        return rows if isinstance(rows, list) else [rows]

    def _source_of_model(self) -> "TrainingRun | None":
        folder, recorded = self.folder.resolve(), user_path(self.record.model.name)
        parent = _training_at(folder.parent) if isinstance(self, EvalRun) else None
        if parent and folder.name in parent.record.evaluations:
            return parent
        if is_member := recorded.parent.name == MEMBERS:
            recorded = recorded.parent.parent
        if recorded.is_dir() and not _training_at(recorded):
            return None
        # The recorded path may be relative to another place, or the folders may have been moved together.
        for place in (recorded, folder.parent / recorded.name, folder.parent):
            found = _training_at(place) if place.name == recorded.name and place.resolve() != folder else None
            # A later training in the same place, or one with other weights, made another model.
            if found and (is_member or found.saved_revision in (None, self.record.model.revision)):
                return found if found.record.finished <= self.record.finished else None
        return None


@dataclass(frozen=True, eq=False)
class EvalRun(Run):
    record: EvalRecord
    data_at_hand: Sequence[DataSource] = ()  # where a pushed run's examples may be
    # Runs that are found together share this, so that the same examples are parsed, checked and held once.
    parsed: dict[tuple[str, DataRecord], Data] = field(default_factory=dict)

    @property
    def is_pushed(self) -> bool:
        """Whether it came from the Hub, to which the examples do not go."""
        return not (self.folder / EXAMPLES).exists()

    @property
    def name(self) -> str:
        """The folder's name; inside its training, both names."""
        folder = self.folder.resolve()
        return f"{_name(folder.parent)}/{folder.name}" if (folder.parent / SETTINGS).exists() else _name(folder)

    def examples(self, schema: Schema) -> Data:
        """The examples that it scored."""
        key = "" if self.is_pushed else file_digest(check_file(self.folder / EXAMPLES)), self.record.data
        if key not in self.parsed:
            self.parsed[key] = self._examples_at_hand(schema) if self.is_pushed else self._own_examples(schema)
        return self.parsed[key]

    def predictions(self, schema: Schema) -> Row:
        """By id, as they were saved."""
        if (self.folder / "predictions.jsonl").exists():
            return {row.get(schema.key, ""): row.get("prediction") for row in self.rows("predictions.jsonl")}
        return self.rows("predictions.json")[0]

    def _own_examples(self, schema: Schema) -> Data:
        recorded = self.record.data
        try:
            rows = [{name: value for name, value in row.items() if name != "lang"} for row in self.rows(EXAMPLES)]
            data = Data(recorded.name, schema, rows, recorded.lang, recorded.version, label=recorded.label)
            data = replace(data, builtin=recorded.builtin, altered=recorded.altered)
            intact = data.describe().hash == recorded.hash
        except (AttributeError, KeyError, TypeError):
            intact = False
        if not intact:
            raise InputError(f"{self.folder / EXAMPLES} no longer holds the examples that the run scored.")
        return data

    def _examples_at_hand(self, schema: Schema) -> Data:
        recorded, ids, faults = self.record.data, self.predictions(schema), []
        for source in (*self.data_at_hand, *([str(recorded.builtin)] if recorded.builtin else ())):
            try:
                data = load(source, schema, recorded.lang, abstain=True)
            except (InputError, DownloadError) as error:  # it may be meant for another run
                faults.append(str(error))
                continue
            by_id = {row[schema.key]: row for row in data.rows}
            for rows in ([by_id[each] for each in ids if each in by_id], data.rows):  # the run may be on a part
                if (found := replace(data, rows=rows, lang=recorded.lang)).describe().hash == recorded.hash:
                    return replace(found, version=recorded.version)
        lacking = f"{self.folder} has no {EXAMPLES}, and no data at hand has its {recorded.total} examples."
        raise InputError(" ".join([lacking, f"Pass {recorded.label} with --data.", *faults[:1]]))


@dataclass(frozen=True, eq=False)
class TrainingRun(Run):
    record: TrainingRecord

    @property
    def lacks_evaluations(self) -> bool:
        """Whether it stopped before it had scored all its sets. A corpus has no examples to score."""
        sets = [each for role in ("validation", "test") for each in self.record.data.get(role, ()) if each.total]
        return len(self.record.evaluations) < len(sets)

    @property
    def saved_revision(self) -> str | None:
        """The hash of its weights, which only its evaluations record."""
        own = (self.folder / name for name in self.record.evaluations)
        return next((read_record(each).model.revision for each in own if (each / RESULT).is_file()), None)


def read_run(folder: Path) -> EvalRun | TrainingRun:
    record = read_record(folder)
    return EvalRun(folder, record) if isinstance(record, EvalRecord) else TrainingRun(folder, record)


def name_system(folder: Path, name: str | None) -> None:
    """Give a finished run, and a training's own evaluations, to this system. A name changes no result."""
    record = read_record(folder)
    for evaluation in record.evaluations if isinstance(record, TrainingRecord) else ():
        if is_finished(folder / evaluation):
            name_system(folder / evaluation, name)
    if name and record.name != name:
        write_record(folder, replace(record, name=name))


def find_runs(folders: Folders, data: DataSource | Sequence[DataSource] = ()) -> list[EvalRun | TrainingRun]:
    """Every finished run in or under the folders, once each, with a note on each unfinished training.

    A pushed run takes its examples from `data`, from another of the runs, or from its built-in dataset.
    """
    found: dict[Path, EvalRun | TrainingRun] = {}
    for folder in listed(folders):
        if not folder.is_dir():
            raise InputError(f"{folder} is not a run's folder{'' if folder.exists() else ': it does not exist'}.")
        if not (runs := list(_under(folder))):
            raise InputError(f"{folder} holds no finished run: there is no {RESULT} in it or under it.")
        for run in runs:
            found.setdefault(run.folder.resolve(), run)
    if not found:
        raise InputError("No runs were given.")
    evaluations = {place: run for place, run in found.items() if isinstance(run, EvalRun)}
    kept = {run.record.data.hash: run.folder / EXAMPLES for run in evaluations.values() if not run.is_pushed}
    at_hand = (*listed_sources(data), *kept.values())
    parsed: dict[tuple[str, DataRecord], Data] = {}
    for place, run in evaluations.items():
        same = kept.get(run.record.data.hash)
        found[place] = replace(run, data_at_hand=[same] if same else at_hand, parsed=parsed)
    return list(found.values())


def listed(folders: Folders) -> list[Path]:
    return [user_path(each) for each in ([folders] if isinstance(folders, str | PathLike) else folders)]


def seed_folder(seed: int) -> str:
    """Where one of several seeds is trained, inside their common folder."""
    return f"seed-{seed}"


def _name(folder: Path) -> str:
    return f"{folder.parent.name}/{folder.name}" if folder.match("seed-[0-9]*") else folder.name


def _labelled(data: DataRecord) -> DataRecord:
    return replace(data, name=data.label or base_name(data.name))


def _training_at(folder: Path) -> TrainingRun | None:
    run = read_run(folder) if (folder / SETTINGS).is_file() and (folder / RESULT).is_file() else None
    return run if isinstance(run, TrainingRun) else None


def _under(folder: Path) -> Iterator[EvalRun | TrainingRun]:
    if is_finished(folder):
        run = read_run(folder)
        if isinstance(run, TrainingRun) and run.lacks_evaluations:
            note(f"The training {run.name} has not finished its evaluations. Repeat its command.")
        yield run
    elif (folder / SETTINGS).is_file():
        note(f"The training {_name(folder.resolve())} is unfinished, and was left out.")
        return
    for child in sorted(folder.glob("[!.]*/")):
        if not (child.is_symlink() and folder.resolve().is_relative_to(child.resolve())):
            yield from _under(child)

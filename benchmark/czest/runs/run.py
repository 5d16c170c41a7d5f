"""Finished runs, read back from their folders."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote
from weakref import WeakValueDictionary

from czest.base.hashing import digest, file_digest
from czest.base.storage import user_path
from czest.data.catalogue import BUILTINS
from czest.data.dataset import Data
from czest.data.files import read_json
from czest_io.reading import check_file
from morph_squad import InputError
from morph_squad.errors import some_of

from .folder import EXAMPLES, MEMBERS, RESULT, SETTINGS, is_finished, read_result
from .public import hub_id, last_part, without_paths

Folders = str | PathLike[str] | Iterable[str | PathLike[str]]

MEASURES = {"exact": "Exact match", "f1": "F1", "accuracy": "Accuracy"}
PICKED_ON_TEST = "picked on the test set"
_NEEDED = {"eval": ("task", "model", "data", "scores", "signature"), "train": ("task", "model", "data", "evaluations")}
# Runs that are read together are mostly on the same examples, which are then parsed, checked and held once.
_IN_USE = WeakValueDictionary[tuple[str, str], Data]()


@dataclass(frozen=True, eq=False)
class Run:
    """An evaluation or a training."""

    folder: Path
    result: dict[str, Any]

    @property
    def is_training(self) -> bool:
        return bool(self.result["kind"] == "train")

    @cached_property
    def public(self) -> dict[str, Any]:
        """The result without local paths."""
        return without_paths(self.result)

    @cached_property
    def trainings(self) -> list["Run"]:
        """The trainings that made this run's model, earliest first, as far as their folders can be found."""
        source = self._source_of_model()
        return [*(source.trainings if source else []), *([self] if self.is_training else [])]

    @property
    def base_model(self) -> dict[str, Any]:
        """The record of the model before those trainings."""
        return dict((self.trainings[0] if self.trainings else self).public["model"])

    @property
    def name(self) -> str:
        """The folder's name; for an evaluation inside its training, both names."""
        folder = self.folder.resolve()
        inside = not self.is_training and (folder.parent / SETTINGS).exists()
        return f"{folder.parent.name}/{folder.name}" if inside else folder.name

    @property
    def is_made_to_answer(self) -> bool:
        """Whether an evaluation on SQuAD 2.0 data did not let its model abstain."""
        settings = self.result["settings"]
        prompt = settings.get("prompt")
        way_out = prompt["no_answer"] if isinstance(prompt, dict) else settings.get("null_threshold", 0)
        return way_out is None and self.result["data"].get("version") == "2.0"

    @property
    def lacks_evaluations(self) -> bool:
        """Whether this is a training that stopped before it had scored all its sets."""
        if not self.is_training or self.result["task"] == "lm":
            return False
        data = self.result["data"]
        return len(self.result["evaluations"]) < len(data.get("validation", ())) + len(data.get("test", ()))

    @cached_property
    def data(self) -> Data:
        """The examples that an evaluation scored."""
        recorded = self.result["data"]
        key = file_digest(check_file(self.folder / EXAMPLES)), digest([self.result["task"], recorded])
        if known := _IN_USE.get(key):
            return known
        try:
            rows = [{name: value for name, value in row.items() if name != "lang"} for row in self.rows(EXAMPLES)]
            data = Data(recorded["name"], self.result["task"], rows, recorded["lang"], recorded["version"])
            intact = data.describe()["hash"] == recorded["hash"]
        except (AttributeError, KeyError, TypeError):
            intact = False
        if not intact:
            raise InputError(f"{self.folder / EXAMPLES} no longer holds the examples that the run scored.")
        _IN_USE[key] = data
        return data

    def rows(self, name: str) -> list[Any]:
        """The rows of one of the run's JSON Lines files."""
        rows = read_json(self.folder / name)
        return rows if isinstance(rows, list) else [rows]

    def _source_of_model(self) -> "Run | None":
        if not re.fullmatch("[0-9a-f]{16}", self.result["model"]["revision"] or ""):
            return None  # only a folder's weights have such a hash
        folder, recorded = self.folder.resolve(), user_path(self.result["model"]["name"])
        if (
            not self.is_training
            and (parent := _training_at(folder.parent))
            and folder.name in parent.result["evaluations"]
        ):
            return parent
        if is_member := recorded.parent.name == MEMBERS:
            recorded = recorded.parent.parent
        if recorded.is_dir() and not _training_at(recorded):
            return None
        # The recorded path may be relative to another place, or the folders may have been moved together.
        for place in (recorded, folder.parent / recorded.name, folder.parent):
            if place.name == recorded.name and place.resolve() != folder and (found := _training_at(place)):
                # A later training in the same place, or one with other weights, made another model.
                is_earlier = found.result["finished"] <= self.result["finished"]
                if is_member or found._saved_revision() in (None, self.result["model"]["revision"]):
                    return found if is_earlier else None
        return None

    def _saved_revision(self) -> str | None:
        """The hash of a training's weights, which only its evaluations record."""
        own = (self.folder / name for name in self.result["evaluations"])
        return next((read_run(each).result["model"]["revision"] for each in own if (each / RESULT).is_file()), None)


def read_run(folder: Path) -> Run:
    result = read_result(folder)
    for key in (*_NEEDED.get(result.get("kind", ""), ("kind",)), "kind", "settings", "notes", "finished"):
        if key not in result:
            raise InputError(f"{folder / RESULT} is damaged: it has no `{key}`.")
    return Run(folder, result)


def find_runs(folders: Folders, notes: list[str]) -> list[Run]:
    """Every finished run in or under the folders, once each. Unfinished trainings among them are told in `notes`."""
    found: dict[Path, Run] = {}
    for folder in listed(folders):
        if not folder.is_dir():
            raise InputError(f"{folder} is not a run's folder{'' if folder.exists() else ': it does not exist'}.")
        runs = list(_under(folder, notes))
        if not runs:
            raise InputError(f"{folder} holds no finished run: there is no {RESULT} in it or under it.")
        for run in runs:
            found.setdefault(run.folder.resolve(), run)
    if not found:
        raise InputError("No runs were given.")
    return list(found.values())


def listed(folders: Folders) -> list[Path]:
    return [user_path(each) for each in ([folders] if isinstance(folders, str | PathLike) else folders)]


def is_release(data: dict[str, Any]) -> bool:
    """Whether recorded data is a built-in split at its published size, and not known to differ in content."""
    name, *parts = data["name"].split(":")
    if name not in BUILTINS or len(parts) != 2 or data["altered"]:
        return False
    return bool(BUILTINS[name].sizes.get(parts[0], {}).get(parts[1]) == data["total"])


def make_signature(fields: Mapping[str, Any]) -> str:
    """One line. Bars and line breaks in a value, as in the prefix `<|endoftext|>`, are escaped as in a URL."""
    escaped = (re.sub(r"[|%\x00-\x1f]", lambda found: quote(found[0]), str(value)) for value in fields.values())
    return "|".join(f"{name}:{value}" for name, value in zip(fields, escaped, strict=True))


def signature_fields(signature: str) -> dict[str, str]:
    return {name: unquote(value) for name, _, value in (field.partition(":") for field in signature.split("|"))}


def model_label(run: Run) -> str:
    return last_part(run.base_model["name"])


def mixed_revisions(runs: Iterable[Run]) -> dict[str, list[str]]:
    """The `model_label`s that stand for more than one Hub commit among the runs, with those commits."""
    commits = defaultdict(set)
    for run in runs:
        if hub_id(run.base_model):
            commits[model_label(run)].add(run.base_model["revision"])
    return {label: sorted(found) for label, found in commits.items() if len(found) > 1}


def revision_notes(runs: list[Run]) -> list[str]:
    notes = []
    for label, commits in mixed_revisions(runs).items():
        named = [run for run in runs if model_label(run) == label]
        uses = (
            f"{commit} in {some_of([run.name for run in named if run.base_model['revision'] == commit])}"
            for commit in commits
        )
        notes.append(f"The name {label} stands for {len(commits)} revisions on the Hub: {'; '.join(uses)}.")
    return notes


def setting_label(run: Run) -> str:
    """How the model was trained and asked, in a few words."""
    stages = [
        " + ".join(each["name"].removesuffix(":train") for each in training.public["data"]["train"])
        for training in run.trainings
    ]
    parts = [f"trained on {', then '.join(stages)}"] if stages else []
    if not run.is_training:
        settings = run.public["settings"]
        if settings.get("scorer") == "causal" or "shots" in settings:
            parts.append(f"{settings.get('shots') or 'zero'}-shot")
        if translator := settings.get("translator"):
            parts.append(f"translated by {translator}")
        if isinstance(think := settings.get("think"), bool):
            parts.append("thinking" if think else "no thinking")
        parts += [
            f"{name.replace('_', ' ')} {settings[name]}"
            for name, default in (("prompt", "paper"), ("norm", "token"), ("prefix", ""), ("null_threshold", 0))
            if settings.get(name) not in (None, default) and not isinstance(settings[name], dict)
        ]
        if run.is_made_to_answer:
            parts.append("made to answer")
        if settings.get("picked_on") == "test":
            parts.append(PICKED_ON_TEST)
    if (members := run.result["model"].get("members", 1)) > 1:
        parts.append(f"ensemble of {members}")
    return ", ".join(parts)


def _training_at(folder: Path) -> Run | None:
    return read_run(folder) if (folder / SETTINGS).is_file() and (folder / RESULT).is_file() else None


def _under(folder: Path, notes: list[str]) -> Iterator[Run]:
    if is_finished(folder):
        run = read_run(folder)
        if run.lacks_evaluations:
            notes.append(f"The training {run.name} has not finished its evaluations. Repeat its command.")
        yield run
    elif (folder / SETTINGS).is_file():
        notes.append(f"The training {folder.resolve().name} is unfinished, and was left out.")
        return
    for child in sorted(folder.glob("[!.]*/")):
        if not (child.is_symlink() and folder.resolve().is_relative_to(child.resolve())):
            yield from _under(child, notes)

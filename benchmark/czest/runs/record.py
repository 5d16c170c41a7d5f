"""What a run's `result.json` holds."""

import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import PureWindowsPath
from typing import Literal

from czest.base.types import Result
from czest.data.dataset import DataRecord

_LIBRARIES = ("czest", "torch", "transformers", "tokenizers", "accelerate", "datasets", "simplemma")


def base_name(path: str) -> str:
    """A path's last part, whichever system wrote it."""
    return path and (PureWindowsPath(path).name or "unnamed")


def served_label(name: str) -> str:
    """A server may call its model by a path."""
    return base_name(name) if PureWindowsPath(name).root else name


@dataclass(frozen=True)
class ServerRecord:
    """What a server said that it ran, and the tokens that it counted for the run's replies."""

    address: str  # without secrets
    model: str | None
    fingerprints: tuple[str, ...]
    prompt_tokens: int | None
    completion_tokens: int | None


@dataclass(frozen=True)
class ModelRecord:
    name: str  # as the user gave it
    revision: str | None  # a Hub commit, a hash of the weights, or a hash of what a server says of its model
    origin: Literal["hub", "folder", "preset", "memory", "outside", "server"]
    members: int = 1
    server: ServerRecord | None = field(default=None, compare=False)

    @property
    def label(self) -> str:
        """The name without a local path, for notes and for publishing."""
        if self.origin == "server":
            return served_label(self.name)
        return base_name(self.name) if self.origin == "folder" else self.name

    @property
    def hub_id(self) -> str | None:
        return self.name.partition("@")[0] if self.origin == "hub" else None


@dataclass(frozen=True)
class Identity:
    """All that decides a run's result. Models and data count by content, so a moved file is the same."""

    model: ModelRecord
    data: Mapping[str, Sequence[DataRecord]]  # by the option that names it
    settings: Mapping[str, object]

    def differences(self, now: "Identity") -> list[str]:
        """What has changed, as in "seed was 1, now 2". An absent setting counts as None."""
        old, new = self.facts(), now.facts()
        return [
            f"{name} was {old.get(name)}, now {new.get(name)}" for name in old | new if old.get(name) != new.get(name)
        ]

    def facts(self, *without: str) -> dict[str, object]:
        data = {
            "the data" if role == "data" else f"the {role} data": [
                f"{each.content or each.hash} in {each.lang}" for each in sets
            ]
            for role, sets in self.data.items()
            if sets
        }
        as_stored = json.loads(json.dumps(dict(self.settings)))  # a tuple comes back as a list
        facts = {"the model's revision": self.model.revision, **data, **as_stored}
        return {name: value for name, value in facts.items() if name not in without}


@dataclass(frozen=True)
class Hardware:
    device: str
    processes: int


def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}


@dataclass(frozen=True, kw_only=True)
class Record:
    task: str
    model: ModelRecord
    settings: Mapping[str, object]  # the options that applied, with what `auto` and the like came to
    notes: Sequence[str]
    hardware: Hardware
    timings: Mapping[str, float]
    name: str | None = None  # of its system
    versions: Mapping[str, str] = field(default_factory=_versions)
    finished: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


@dataclass(frozen=True, kw_only=True)
class EvalRecord(Record):
    kind: Literal["eval"] = "eval"
    data: DataRecord
    other_data: Mapping[str, DataRecord] = field(default_factory=dict)  # such as the few-shot examples
    scores: Result
    signature: str

    @property
    def identity(self) -> Identity:
        data = {"data": self.data, **self.other_data}
        return Identity(self.model, {role: [each] for role, each in data.items()}, self.settings)


@dataclass(frozen=True, kw_only=True)
class TrainingRecord(Record):
    kind: Literal["train"] = "train"
    data: Mapping[str, Sequence[DataRecord]]
    evaluations: Mapping[str, Result] = field(default_factory=dict)  # each one's summary, by its folder's name
    details: Result = field(default_factory=dict)  # the task's own keys, which stand at the top of the file

    @property
    def identity(self) -> Identity:
        return Identity(self.model, self.data, self.settings)

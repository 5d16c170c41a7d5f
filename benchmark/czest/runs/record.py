"""What a run's `result.json` holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from czest.base.types import Result
from czest.data.dataset import DataRecord


@dataclass(frozen=True)
class ModelRecord:
    name: str  # as the user gave it
    revision: str | None  # a Hub commit, or a hash of the weights
    origin: Literal["hub", "folder", "preset"]
    members: int = 1


@dataclass(frozen=True)
class Identity:
    """All that decides a run's result. Models and data count by content, so a moved file is the same."""

    model: ModelRecord
    data: Mapping[str, Sequence[DataRecord]]  # by the option that names it
    settings: Mapping[str, object]

    def differences(self, now: "Identity") -> list[str]:
        raise NotImplementedError


@dataclass(frozen=True)
class Hardware:
    device: str
    processes: int


@dataclass(frozen=True, kw_only=True)
class Record:
    task: str
    model: ModelRecord
    settings: Mapping[str, object]  # the options that applied, with what `auto` and the like came to
    notes: Sequence[str]
    hardware: Hardware
    timings: Mapping[str, float]
    versions: Mapping[str, str] = field(default_factory=dict)
    finished: str = ""


@dataclass(frozen=True, kw_only=True)
class EvalRecord(Record):
    kind: Literal["eval"] = "eval"
    data: DataRecord
    other_data: Mapping[str, DataRecord] = field(default_factory=dict)  # such as the few-shot examples
    scores: Result
    signature: str


@dataclass(frozen=True, kw_only=True)
class TrainingRecord(Record):
    kind: Literal["train"] = "train"
    data: Mapping[str, Sequence[DataRecord]]
    evaluations: Mapping[str, Result] = field(default_factory=dict)  # each one's summary, by its folder's name
    details: Result = field(default_factory=dict)  # the task's own keys, which stand at the top of the file

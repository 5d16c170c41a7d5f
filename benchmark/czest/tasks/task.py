"""What a task gives the commands that serve all tasks: comparing, reporting, pushing and recipes."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from czest.base.types import File, Result, Row
from czest.data.dataset import Schema
from czest.options.record import Command
from czest.options.shared import Match

if TYPE_CHECKING:
    from czest.runs.record import EvalRecord
    from czest.runs.run import EvalRun

Id = str | int


@dataclass(frozen=True)
class Grades:
    """An evaluation's scores, worked out again from its saved predictions. `by_example[id][measure]` is 0 to 100."""

    run: "EvalRun"
    examples: Mapping[Id, Row]
    predictions: Mapping[Id, Id]
    by_example: Mapping[Id, Mapping[str, float]]
    scores: Result
    scorer: Mapping[str, object]  # the settings under which scores are comparable; empty if there are none
    notes: list[str]


class Method(NamedTuple):
    """How a model was asked."""

    labels: list[str]  # a few words for each thing that sets the run apart, for tables
    shots: int = 0
    is_translated: bool = False
    has_prefix: bool = False
    is_papers: bool = True  # apart from those three, as the task's paper asked
    is_baseline: bool = False  # the model saw only a part of each example


class PairedTest(NamedTuple):
    name: str
    p_value: float
    ci: list[float] | None
    least_p_value: float  # that any two systems could reach on these examples


class Task:
    """Importing a task loads no model library."""

    name: ClassVar[str]
    title: ClassVar[str]
    commands: ClassVar[Mapping[str, type[Command]]]  # by verb: eval, train
    pipeline_tag: ClassVar[str]  # on the Hub
    auto_class: ClassVar[str]  # of Transformers, which loads a trained model


class ScoredTask(Task, ABC):
    """A task with datasets of scored examples."""

    schema: ClassVar[Schema]
    measures: ClassVar[Mapping[str, str]]  # titles by key

    @abstractmethod
    def grade(self, run: "EvalRun", match: Match | None, tagger: File | None) -> Grades:
        """Under `match`. Without one, as the run did, refusing a run whose files no longer give its scores."""

    @abstractmethod
    def scorer(self, record: "EvalRecord") -> Mapping[str, object]:
        """`Grades.scorer` of the recorded scores."""

    @abstractmethod
    def method(self, record: "EvalRecord") -> Method: ...

    @abstractmethod
    def baseline(self, scores: Result) -> tuple[str, float] | None:
        """What a system that reads nothing would score."""

    @abstractmethod
    def units(self, rows: Sequence[Row]) -> tuple[str, list[Hashable]]:
        """What is sampled independently, such as an article: its name, and each row's."""

    @abstractmethod
    def paired_test(self, differences: Sequence[float], rows: Sequence[Row]) -> PairedTest: ...

    @abstractmethod
    def browser_examples(self, graded: Sequence[Grades]) -> Result:
        """The error browser's data for systems on the same examples."""

    @abstractmethod
    def smoke(self, options: Command) -> tuple[str, str, dict[str, object]]:
        """For a smoke run: a tiny model's type and head, and the changes to the options that keep it quick."""

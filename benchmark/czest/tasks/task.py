"""What a task gives the commands that serve all tasks: comparing, reporting, pushing and recipes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from czest.base.types import File, Result, Row
from czest.data.dataset import Data, Schema
from czest.options.record import Command
from czest.options.shared import Match
from morph_squad import InputError

if TYPE_CHECKING:
    from czest.runs.record import EvalRecord
    from czest.runs.run import EvalRun

    from .options import ScoreOptions

Id = str | int
OUTSIDE = "run elsewhere"
PICKED_ON_TEST = "picked on the test set"


@dataclass(frozen=True)
class Grades:
    """An evaluation's scores, worked out again from its saved predictions. `by_example[id][measure]` is 0 to 100."""

    run: "EvalRun"
    examples: Mapping[Id, Row]
    predictions: Mapping[Id, Id | None]
    by_example: Mapping[Id, Mapping[str, float]]
    scores: Result
    scorer: Mapping[str, str]  # the settings under which scores are comparable; empty if there are none
    notes: list[str]
    signature: str  # of `by_example`
    tagger: File | None = None


class Scored(NamedTuple):
    """Predictions from elsewhere, scored: the parts of a run, and `details` that are only returned."""

    scores: Result
    settings: Mapping[str, object]
    files: Mapping[str, object]
    details: Result


class Method(NamedTuple):
    """How a model was asked."""

    labels: list[str]  # a few words for each thing that sets the run apart, for tables
    shots: int = 0
    is_translated: bool = False
    has_prefix: bool = False
    is_papers: bool = True  # apart from those three, as the task's paper asked
    is_baseline: bool = False  # the model saw only a part of each example
    is_picked_on_test: bool = False


def method_of(settings: Mapping[str, object], generates: bool, unusual: Sequence[str] = ()) -> Method:
    """What the options that all tasks share tell. `unusual` are labels for departures from the task's paper."""
    shots, translator, think = int(str(settings.get("shots") or 0)), settings.get("translator"), settings.get("think")
    labels = [f"{shots or 'zero'}-shot"] if generates else []
    labels += [f"translated by {translator}", *unusual] if translator else unusual
    labels += [] if think is None else ["thinking" if think else "no thinking"]
    return Method(labels, shots, bool(translator), is_papers=not unusual)


class PairedTest(NamedTuple):
    name: str
    p_value: float
    ci: list[float] | None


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
    extra_measures: ClassVar[Mapping[str, str]] = {}  # that only some runs have
    published_digits: ClassVar[int]  # the decimals of its paper's figures
    gold_kind_name: ClassVar[str]

    def measures_of(self, scores: Result) -> dict[str, str]:
        """The titles of the measures that a result has."""
        return {key: title for key, title in {**self.measures, **self.extra_measures}.items() if key in scores}

    def score(self, options: "ScoreOptions", data: Data) -> Scored:
        raise InputError(f"Predictions for {self.title} cannot be scored on their own.")

    @abstractmethod
    def gold_kind(self, row: Row) -> Hashable:
        """The part of an example's gold answer that a translation keeps."""

    @abstractmethod
    def grade(self, run: "EvalRun", match: Match | None, tagger: File | None) -> Grades:
        """Under `match`. Without one, as the run did, refusing a run whose files no longer give its scores."""

    def scorer(self, record: "EvalRecord") -> Mapping[str, str]:
        """`Grades.scorer` of the recorded scores."""
        return {}

    @abstractmethod
    def check_comparable(self, a: "EvalRun", b: "EvalRun", *, rescored: bool) -> None:
        """Refuse two runs whose scores mean different things, and note lesser differences."""

    def papers_match(self, lang: str) -> Match | None:
        """The match by which the task's paper scored this language."""
        return None

    @abstractmethod
    def method(self, record: "EvalRecord") -> Method: ...

    @abstractmethod
    def baseline(self, scores: Result) -> tuple[str, float] | None:
        """What a system that reads nothing would score."""

    def units(self, rows: Sequence[Row]) -> tuple[str, list[Hashable]]:
        """What is sampled independently, such as an article: its name, and each row's."""
        return "item", list(range(len(rows)))

    @abstractmethod
    def paired_test(self, differences: Sequence[float], rows: Sequence[Row]) -> PairedTest: ...

    @abstractmethod
    def browser_examples(self, graded: Sequence[Grades]) -> Result:
        """The error browser's data for systems on the same examples."""

    @abstractmethod
    def smoke(self, options: Command) -> tuple[str, str, dict[str, object]]:
        """For a smoke run: a tiny model's type and head, and the changes to the options that keep it quick."""

    def as_recorded(self, grades: Grades, advice: str = "") -> Grades:
        """Refuse grades that are not the run's own scores.

        A run by another version of the scorer keeps its recorded `scores`, but its `by_example` is this version's.
        """
        run, record = grades.run, grades.run.record
        then, now = self.scorer(record), grades.scorer
        is_other_version = then.get("morph_squad") != now.get("morph_squad")
        if not is_other_version and then != now:
            raise InputError(
                f"{run.folder} was scored as {record.signature}, but the scorer here is {grades.signature}.{advice}"
            )
        for measure in self.measures_of(grades.scores):
            saved, found = record.scores.get(measure, math.nan), grades.scores[measure]
            if math.isclose(saved, found, abs_tol=1e-9):
                continue
            differs = f"records {measure} {saved:.4f}, but its predictions give {found:.4f}"
            if not is_other_version:
                raise InputError(f"{run.folder} {differs}.{advice}")
            grades.notes.append(f"{run.name} {differs} under morph_squad {now['morph_squad']}.{advice}")
        return replace(grades, scores=record.scores, scorer=then) if is_other_version else grades

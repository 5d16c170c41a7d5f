"""Stored runs as a pandas frame. `import czest` imports this, so pandas and the runs' readers wait for the call."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from czest.base.types import File, Result, Row
from czest.data.dataset import DataSource
from czest.tasks.table import SCORED_TASKS
from morph_squad import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

    from czest.runs.run import EvalRun


def frame(*runs: File | Result | Iterable[File], data: DataSource | Sequence[DataSource] = ()) -> "DataFrame":
    """One row for each evaluation and example: its prediction, its scores, and the data's own columns.

    Each of `runs` is a run's folder, a folder of runs, or what an evaluation or a training returned. `data` has the
    examples of pushed runs. A column of the data that is named like one of the run's gets the prefix `data_`.
    """
    from pandas import DataFrame

    from czest.runs.run import EvalRun, find_runs, listed

    from .labels import grouped
    from .systems import find_systems

    if any(isinstance(each, Mapping) and not each.get("run") for each in runs):
        raise InputError("That result has no folder. Use pandas.DataFrame(result['per_question']), or pass out=DIR.")
    folders = [folder for each in runs for folder in listed(each["run"] if isinstance(each, Mapping) else each)]
    evaluations = [run for run in find_runs(folders, data) if isinstance(run, EvalRun)]
    tables = grouped(evaluations, lambda run: (run.record.data.hash, run.record.settings.get("match")))
    systems = {run: system.name for own in find_systems(tables) for system in own for run in system.runs}
    return DataFrame([row for run in evaluations for row in _rows(run, systems.get(run))])


def _rows(run: "EvalRun", system: str | None) -> Iterator[Row]:
    record, task = run.record, SCORED_TASKS[run.record.task]
    data = run.examples(task.schema)
    grades = task.grade(run, None, None) if data.has_gold else None
    predictions, scores = (grades.predictions, grades.by_example) if grades else (run.predictions(task.schema), {})
    about = {"run": run.name, "system": system, "model": record.model.label, "data": record.data.label}
    for example in data.table():
        key = example[task.schema.key]
        row = {**about, "id": key, "prediction": predictions.get(key), **scores.get(key, {})}
        taken = row.keys() - {task.schema.key}
        yield row | {f"data_{name}" if name in taken else name: value for name, value in example.items()}

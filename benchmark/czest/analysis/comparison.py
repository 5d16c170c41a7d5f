"""`czest compare`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean, stdev

from czest.base.gc import gc_paused
from czest.base.notes import collecting_notes, note
from czest.base.types import Result, Row
from czest.runs.run import EvalRun, find_runs, listed
from czest.tasks.table import SCORED_TASKS
from czest.tasks.task import Grades, Id, ScoredTask
from morph_squad import InputError
from morph_squad.errors import some_of

from .breakdown import group_examples
from .labels import distinct_names, grouped
from .options import CompareOptions
from .sections import check_applied, has_scores
from .significance import Points, adjust, system_test
from .systems import System, find_systems

Graded = Mapping[System, Sequence[Grades]]


@gc_paused()
def compare(options: CompareOptions) -> Result:
    """A training, or any folder of runs, stands for the evaluations in it, which are compared dataset by dataset."""
    systems: list[Result] = []
    comparisons: list[Result] = []
    breakdown: list[Result] = []
    with collecting_notes() as notes:
        groups = _groups(options, notes)
        tasks = [_common_task(group, rescored=bool(options.match)) for group in groups]
        parts = group_examples(groups, options.by) if options.by else [{} for _ in groups]
        found = find_systems([runs for group in groups for runs in _by_hash(group)])
        members = [[each for own in found for each in own if each.runs[0] in group] for group in groups]
        is_one_system = all(len(own) == 1 for own in members)
        grades: dict[EvalRun, Grades] = {}
        for group, task, own, ids_by_value in zip(groups, tasks, members, parts, strict=True):
            grades |= {run: task.grade(run, options.match, options.tagger) for run in group}
            examples = _shared_examples(task, [grades[run] for run in group])
            singles = [System(name, [run]) for name, run in zip(distinct_names(group), group, strict=True)]
            graded, tested = (
                {system: [grades[run] for run in system.runs] for system in each}
                for each in (own, singles if is_one_system else own)
            )
            systems += _summaries(task, graded, examples)
            comparisons += _differences(task, tested, examples, options.all_pairs)
            for value, ids in ids_by_value.items():
                if part := {key: examples[key] for key in ids if key in examples}:
                    about = {"data": group[0].record.data.name, "by": options.by, "value": value, "total": len(part)}
                    tests = list(_differences(task, tested, part, options.all_pairs))
                    breakdown.append(about | {"systems": list(_summaries(task, graded, part)), "comparisons": tests})
            note(*(text for run in group for text in grades[run].notes))
            for text in dict.fromkeys(text for run in group for text in run.record.notes):
                note(f"{some_of([str(run.folder) for run in group if text in run.record.notes])}: {text}")
        check_applied(list(grades.values()), options.match, options.tagger)
        if is_one_system:
            note("All the runs on a dataset belong to one system, so they were tested one by one.")
    adjust(comparisons)
    adjust([each for part in breakdown for each in part["comparisons"]])
    return {
        "systems": systems,
        "comparisons": comparisons,
        "breakdown": breakdown,
        "correction": "holm",
        "notes": notes,
    }


def _groups(options: CompareOptions, notes: Sequence[str]) -> list[list[EvalRun]]:
    """The evaluations to compare with each other. One that cannot take part is an error only if it was named."""
    named = {folder.resolve() for folder in listed(options.runs)}
    evaluations = []
    for run in (run for run in find_runs(options.runs, options.data) if isinstance(run, EvalRun)):
        if has_scores(run) or run.folder.resolve() in named:
            evaluations.append(run)
        else:
            note(f"{run.folder} was left out: its data has no labels.")
    if len(evaluations) < 2:
        raise InputError(" ".join([f"Comparing needs two different evaluations; found {len(evaluations)}.", *notes]))
    if options.shared:
        return [evaluations]
    groups = _by_hash(evaluations)
    paired = [group for group in groups if len(group) > 1]
    for (run,) in (group for group in groups if len(group) == 1):
        if not paired or run.folder.resolve() in named:
            other = next(each for each in evaluations if each is not run)
            raise InputError(
                f"The runs are on different data: {_on(run)}, but {_on(other)}. "
                "Pass --shared to compare them on the ids that they share."
            )
        note(f"{run.folder} was left out: no other run is on its data.")
    return paired


def _by_hash(evaluations: list[EvalRun]) -> list[list[EvalRun]]:
    return grouped(evaluations, lambda run: run.record.data.hash)


def _on(run: EvalRun) -> str:
    data = run.record.data
    return f"{run.folder} is on {data.name} ({data.total:,} examples, hash {data.hash})"


def _common_task(group: list[EvalRun], *, rescored: bool) -> ScoredTask:
    task = SCORED_TASKS[group[0].record.task]
    for a, b in combinations(group, 2):
        if a.record.task != b.record.task:
            raise InputError(f"{a.folder} and {b.folder} are runs of different tasks.")
        task.check_comparable(a, b, rescored=rescored)
    return task


def _shared_examples(task: ScoredTask, graded: list[Grades]) -> dict[Id, Row]:
    """The first run's examples whose ids every run has."""
    first, *others = graded
    examples = {key: row for key, row in first.examples.items() if all(key in other.examples for other in others)}
    if not examples:
        raise InputError(f"The runs share no ids: {', '.join(str(each.run.folder) for each in graded)}.")
    for other in others:
        if clashes := [
            key for key, row in examples.items() if task.gold_kind(row) != task.gold_kind(other.examples[key])
        ]:
            raise InputError(
                f"{first.run.folder} and {other.run.folder} use the same ids for different examples: the gold "
                f"{task.gold_kind_name} differs for {len(clashes):,}, such as {clashes[0]!r}."
            )
    if len({each.run.record.data.hash for each in graded}) > 1:
        sizes = ", ".join(f"{len(each.examples):,}" for each in graded)
        note(
            f"Scores are on the {len(examples):,} shared ids (the runs have {sizes}). "
            "Examples are paired by id alone, and each run is scored against its own gold answers."
        )
    return examples


def _measures(task: ScoredTask, graded: Sequence[Grades]) -> list[str]:
    """Those that all the runs have."""
    return [key for key in task.measures_of(graded[0].scores) if all(key in each.scores for each in graded)]


def _summaries(task: ScoredTask, graded: Graded, examples: Mapping[Id, Row]) -> Iterator[Result]:
    for system, own in graded.items():
        scores = {measure: Points.of(own, examples, measure).by_run for measure in _measures(task, own)}
        yield {
            "name": system.name,
            "data": system.runs[0].record.data.name,
            "total": len(examples),
            "runs": [str(run.folder) for run in system.runs],
            "mean": {measure: fmean(values) for measure, values in scores.items()},
            "sd": {measure: stdev(values) if len(values) > 1 else None for measure, values in scores.items()},
        }


def _differences(task: ScoredTask, graded: Graded, examples: Mapping[Id, Row], all_pairs: bool) -> Iterator[Result]:
    first, *others = graded
    for a, b in combinations(graded, 2) if all_pairs else [(first, each) for each in others]:
        if len(a.runs) == len(b.runs) == 1:
            note("A test between two single runs covers the choice of examples, but not of seeds.")
        for single, other in ((a, b), (b, a)):
            if len(single.runs) == 1 < len(other.runs):
                note(f"{single.name} has one run, and is taken to vary over seeds as much as the other system.")
        for measure in _measures(task, [*graded[a], *graded[b]]):
            before, after = (Points.of(graded[each], examples, measure) for each in (a, b))
            test = system_test(task, before, after, list(examples.values()))
            yield {
                "a": _side(a, graded[a], before),
                "b": _side(b, graded[b], after),
                "measure": measure,
                "total": len(examples),
                "difference": fmean(y - x for x, y in zip(before.by_example, after.by_example, strict=True)),
                "ci": test.ci,
                "p_value": test.p_value,
                "test": test.name,
            }


def _side(system: System, graded: Sequence[Grades], points: Points) -> Result:
    folders = [str(run.folder) for run in system.runs]
    about = {"system": system.name, "run": folders[0], "runs": folders, "data": system.runs[0].record.data.name}
    return about | {"score": fmean(points.by_run), "signature": graded[0].signature}

"""`czest compare`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean

from czest.base.gc import gc_paused
from czest.base.notes import collecting_notes, note
from czest.base.types import Result, Row
from czest.runs.run import EvalRun, find_runs, listed
from czest.tasks.table import SCORED_TASKS
from czest.tasks.task import Grades, Id, ScoredTask
from morph_squad import InputError

from .labels import note_mixed_revisions
from .options import CompareOptions
from .sections import check_applied, has_scores

LEVEL = 0.05


@gc_paused()
def compare(options: CompareOptions) -> Result:
    """A training, or any folder of runs, stands for the evaluations in it, which are compared dataset by dataset."""
    comparisons: list[Result] = []
    all_grades, unit_counts = [], []
    with collecting_notes() as notes:
        for group in _groups(options, notes):
            task = _common_task(group, rescored=bool(options.match))
            graded = [task.grade(run, options.match, options.tagger) for run in group]
            all_grades += graded
            examples = _shared_examples(task, graded)
            unit_name, units = task.units(list(examples.values()))
            if len(set(units)) < len(units):
                unit_counts.append((group[0].record.data.name, len(set(units)), unit_name))
            for a, b in combinations(graded, 2) if options.all_pairs else [(graded[0], each) for each in graded[1:]]:
                comparisons += _differences(task, a, b, examples)
            note(*(text for each in graded for text in each.notes))
            note(*(f"{run.folder}: {text}" for run in group for text in run.record.notes))
        check_applied(all_grades, options.match, options.tagger)
        tests = len(comparisons)
        for name, count, unit_name in unit_counts:
            if tests * 2 * 0.5**count >= LEVEL:  # n units give p >= 2 / 2**n
                note(f"{name} has only {count} {unit_name}s, too few for any of {tests:,} tests to be significant.")
    for comparison, adjusted in zip(comparisons, holm([each["p_value"] for each in comparisons]), strict=True):
        comparison |= {"p_adjusted": adjusted, "significant": adjusted < LEVEL}
    return {"comparisons": comparisons, "correction": "holm", "notes": notes}


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, position in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[position] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[position]))
    return adjusted


def _groups(options: CompareOptions, notes: Sequence[str]) -> list[list[EvalRun]]:
    """The evaluations to compare with each other. One that cannot take part is an error only if it was named."""
    named = {folder.resolve() for folder in listed(options.runs)}
    evaluations = []
    for run in (run for run in find_runs(options.runs) if isinstance(run, EvalRun)):
        if has_scores(run) or run.folder.resolve() in named:
            evaluations.append(run)
        else:
            note(f"{run.folder} was left out: its data has no labels.")
    if len(evaluations) < 2:
        raise InputError(" ".join([f"Comparing needs two different evaluations; found {len(evaluations)}.", *notes]))
    note_mixed_revisions(evaluations)
    return [evaluations] if options.shared else _by_data(evaluations, named)


def _by_data(evaluations: list[EvalRun], named: set[Path]) -> list[list[EvalRun]]:
    groups = defaultdict(list)
    for run in evaluations:
        groups[run.record.data.hash].append(run)
    paired = [group for group in groups.values() if len(group) > 1]
    for (run,) in (group for group in groups.values() if len(group) == 1):
        if not paired or run.folder.resolve() in named:
            other = next(each for each in evaluations if each is not run)
            raise InputError(
                f"The runs are on different data: {_on(run)}, but {_on(other)}. "
                "Pass --shared to compare them on the ids that they share."
            )
        note(f"{run.folder} was left out: no other run is on its data.")
    return paired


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


def _differences(task: ScoredTask, a: Grades, b: Grades, examples: Mapping[Id, Row]) -> Iterator[Result]:
    for measure in task.measures:
        first, second = ([each.by_example[key][measure] for key in examples] for each in (a, b))
        differences = [after - before for before, after in zip(first, second, strict=True)]
        test = task.paired_test(differences, list(examples.values()))
        yield {
            "a": _side(a, first),
            "b": _side(b, second),
            "measure": measure,
            "total": len(examples),
            "difference": fmean(differences),
            "ci": test.ci,
            "p_value": test.p_value,
            "test": test.name,
        }


def _side(grades: Grades, points: list[float]) -> Result:
    run = grades.run
    return {"run": str(run.folder), "data": run.record.data.name, "score": fmean(points), "signature": grades.signature}

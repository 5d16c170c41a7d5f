"""`czest compare`."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

from czest.base.gc import gc_paused
from czest.base.storage import File
from czest.data.dataset import Row
from czest.runs.run import MEASURES, Folders, Run, find_runs, listed, revision_notes, signature_fields
from czest.tasks.qa.grading import Grades, check_applied, grade
from morph_squad import InputError
from morph_squad.intervals import choose_units

from .significance import holm, mcnemar_test, permutation_test

LEVEL = 0.05
# The parts of a QA signature that the user chose. The rest describe a scorer's version or how replies were read.
_SCORER_SETTINGS = {"match", "lang", "analyzer", "script", "threshold"}


@gc_paused()
def compare(
    runs: Folders,
    *,
    match: str | None = None,
    tagger: File | None = None,
    shared: bool = False,
    all_pairs: bool = False,
) -> dict[str, Any]:
    """Test each run against the first, or with `all_pairs` against every other.

    A training, or any folder of runs, stands for the evaluations in it, which are compared dataset by dataset.
    `match` and `tagger` score the saved predictions anew. `shared` compares runs on different data, such as English
    and Czech, on the ids that they all have. Returns `comparisons`, one for each pair and measure, and `notes`.
    """
    notes: list[str] = []
    runs = listed(runs)
    named = {folder.resolve() for folder in runs}
    evaluations = []
    for run in (run for run in find_runs(runs, notes) if not run.is_training):
        if MEASURES.keys() & run.result["scores"].keys() or run.folder.resolve() in named:
            evaluations.append(run)
        else:
            notes.append(f"{run.folder} was left out: its data has no labels.")
    if len(evaluations) < 2:
        raise InputError(" ".join([f"Comparing needs two different evaluations; found {len(evaluations)}.", *notes]))
    notes += revision_notes(evaluations)
    comparisons, every, unit_counts = [], [], []
    for group in [evaluations] if shared else _by_data(evaluations, named, notes):
        _check_comparable(group, rescored=bool(match), notes=notes)
        graded = [grade(run, match, tagger) for run in group]
        every += graded
        examples = _shared_examples(group, notes)
        unit_name, units = choose_units(*([row.get(key) for row in examples.values()] for key in ("title", "context")))
        if unit_name != "question":
            unit_counts.append((group[0].data.name, len(set(units)), unit_name))
        for a, b in combinations(graded, 2) if all_pairs else [(graded[0], other) for other in graded[1:]]:
            comparisons += _differences(a, b, examples, unit_name, units)
        notes += [note for each in graded for note in each.notes]
        notes += [f"{run.folder}: {note}" for run in group for note in run.result["notes"]]
    check_applied(every, match, tagger)
    notes += [
        f"{name} has only {count} {unit_name}s, too few for any of {len(comparisons):,} tests to be significant."
        for name, count, unit_name in unit_counts
        if len(comparisons) * 2 * 0.5**count >= LEVEL  # n units give p >= 2 / 2**n
    ]
    for comparison, adjusted in zip(comparisons, holm([each["p_value"] for each in comparisons]), strict=True):
        comparison |= {"p_adjusted": adjusted, "significant": adjusted < LEVEL}
    return {"comparisons": comparisons, "correction": "holm", "notes": list(dict.fromkeys(notes))}


def _by_data(evaluations: list[Run], named: set[Path], notes: list[str]) -> list[list[Run]]:
    groups = defaultdict(list)
    for run in evaluations:
        groups[run.result["data"]["hash"]].append(run)
    paired = [group for group in groups.values() if len(group) > 1]
    for (run,) in (group for group in groups.values() if len(group) == 1):
        if not paired or run.folder.resolve() in named:
            other = next(each for each in evaluations if each is not run)
            raise InputError(
                f"The runs are on different data: {_on(run)}, but {_on(other)}. "
                "Pass --shared to compare them on the ids that they share."
            )
        notes.append(f"{run.folder} was left out: no other run is on its data.")
    return paired


def _on(run: Run) -> str:
    data = run.result["data"]
    return f"{run.folder} is on {data['name']} ({data['total']:,} examples, hash {data['hash']})"


def _check_comparable(group: list[Run], *, rescored: bool, notes: list[str]) -> None:
    for a, b in combinations(group, 2):
        if a.result["task"] != b.result["task"]:
            raise InputError(f"{a.folder} and {b.folder} are runs of different tasks.")
        first, second = (signature_fields(run.result["signature"]) for run in (a, b))
        differing = {name for name in first | second if first.get(name) != second.get(name)}
        if a.result["task"] == "copa":
            # A COPA signature tells how the choice was made. Accuracy means the same under all of them.
            if differing:
                notes.append(f"The runs also differ in {', '.join(sorted(differing))}; their choices were compared.")
            continue
        differing &= _SCORER_SETTINGS
        if not any(run.result["settings"].get("tagger") for run in (a, b)):
            differing -= {"analyzer"}  # both are graded here by the match's own
        if a.result["data"]["hash"] != b.result["data"]["hash"]:
            differing -= {"script"}
            if "lang" in differing:
                official = {first["match"], second["match"]} == {"squad", "paper"}
                differing -= {"lang", "analyzer", *(["match"] if official else [])}
        elif "lang" in differing:
            raise InputError(f"{a.folder} and {b.folder} took the same data to be in different languages.")
        if differing and not rescored:
            raise InputError(
                f"The runs have different signatures: {a.folder} has {a.result['signature']}, but {b.folder} has "
                f"{b.result['signature']}. Pass --match to score their saved predictions alike."
            )


def _shared_examples(group: list[Run], notes: list[str]) -> dict[Any, Row]:
    """The first run's examples whose ids every run has."""
    is_qa = group[0].result["task"] == "qa"
    first, *others = tables = [{row["id" if is_qa else "idx"]: row for row in run.data.rows} for run in group]
    examples = {key: row for key, row in first.items() if all(key in other for other in others)}
    if not examples:
        raise InputError(f"The runs share no ids: {', '.join(str(run.folder) for run in group)}.")

    def kind(row: Row) -> Any:
        return bool(row["answers"]["text"]) if is_qa else row["label"]

    for run, other in zip(group[1:], others, strict=True):
        if clashes := [key for key, row in examples.items() if kind(row) != kind(other[key])]:
            raise InputError(
                f"{group[0].folder} and {run.folder} use the same ids for different examples: the gold "
                f"{'answerability' if is_qa else 'label'} differs for {len(clashes):,}, such as {clashes[0]!r}."
            )
    if len({run.result["data"]["hash"] for run in group}) > 1:
        sizes = ", ".join(f"{len(table):,}" for table in tables)
        notes.append(
            f"Scores are on the {len(examples):,} shared ids (the runs have {sizes}). "
            "Examples are paired by id alone, and each run is scored against its own gold answers."
        )
    return examples


def _differences(
    a: Grades, b: Grades, examples: dict[Any, Row], unit_name: str, units: list[Hashable]
) -> list[dict[str, Any]]:
    found = []
    for measure in next(iter(a.by_example.values())):
        first, second = ([each.by_example[key][measure] for key in examples] for each in (a, b))
        differences = [after - before for before, after in zip(first, second, strict=True)]
        if measure == "accuracy":
            test = mcnemar_test(differences.count(100), differences.count(-100), len(differences))
        else:
            test = permutation_test(differences, unit_name, units)
        sides = {
            side: {
                "run": str(each.run.folder),
                "data": each.run.data.name,
                "score": fmean(values),
                "signature": each.signature,
            }
            for side, each, values in (("a", a, first), ("b", b, second))
        }
        found.append({**sides, "measure": measure, "total": len(examples), "difference": fmean(differences), **test})
    return found

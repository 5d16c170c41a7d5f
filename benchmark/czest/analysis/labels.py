"""What tables and figures call a run: its model and its setting."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from czest.base.notes import note
from czest.runs.record import base_name
from czest.runs.run import EvalRun, Run
from czest.tasks.table import SCORED_TASKS
from morph_squad.errors import some_of

Item = TypeVar("Item")


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def model_label(run: Run) -> str:
    return base_name(run.base_model.label)


def setting_label(run: Run) -> str:
    """How the model was trained and asked, in a few words."""
    stages = [
        " + ".join(data.label.removesuffix(":train") for data in training.record.data["train"])
        for training in run.trainings
    ]
    parts = [f"trained on {', then '.join(stages)}"] if stages else []
    if isinstance(run, EvalRun):
        parts += SCORED_TASKS[run.record.task].method(run.record).labels
    if run.record.model.members > 1:
        parts.append(f"ensemble of {run.record.model.members}")
    return ", ".join(parts)


def model_labels(runs: Sequence[EvalRun]) -> dict[EvalRun, str]:
    """With the commit, where one name stands for several."""
    mixed, labels = note_mixed_revisions(runs), {run: model_label(run) for run in runs}
    return {run: f"{label}@{run.base_model.revision:.7}" if label in mixed else label for run, label in labels.items()}


def note_mixed_revisions(runs: Sequence[EvalRun]) -> set[str]:
    """Note and return the `model_label`s that stand for more than one Hub commit among the runs."""
    users: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for run in runs:
        if run.base_model.hub_id and (commit := run.base_model.revision):
            users[model_label(run)].setdefault(commit, []).append(run.name)
    mixed = {label: commits for label, commits in users.items() if len(commits) > 1}
    for label, commits in mixed.items():
        uses = "; ".join(f"{commit} in {some_of(names)}" for commit, names in sorted(commits.items()))
        note(f"The name {label} stands for {len(commits)} revisions on the Hub: {uses}.")
    return set(mixed)


def distinct_names(runs: Sequence[EvalRun]) -> list[str]:
    """The runs' names, or as many of their folders' last parts as tell them apart."""
    return distinct_endings([run.name for run in runs], [run.folder.resolve().parts for run in runs])


def distinct_endings(names: list[str], paths: Sequence[tuple[str, ...]]) -> list[str]:
    """The names, or as many of their paths' last parts as tell the paths apart."""
    depth = 1
    while len(set(names)) < len(set(paths)):
        depth += 1
        names = ["/".join(parts[-depth:]) for parts in paths]
    return names

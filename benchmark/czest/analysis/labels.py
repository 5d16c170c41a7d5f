"""What tables and figures call a run: its model and its setting."""

from collections import defaultdict
from collections.abc import Sequence

from czest.base.notes import note
from czest.runs.record import base_name
from czest.runs.run import EvalRun, Run
from czest.tasks.table import SCORED_TASKS
from morph_squad.errors import some_of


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
    names, depth = [run.name for run in runs], 1
    while len(set(names)) < len(names):
        depth += 1
        names = ["/".join(run.folder.resolve().parts[-depth:]) for run in runs]
    return names

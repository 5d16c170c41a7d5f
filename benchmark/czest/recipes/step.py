"""One run of a recipe, and its command's options."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields, replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Self, cast

from czest.data.dataset import Data
from czest.options.record import AnyField, alternatives
from czest.options.shared import EvalOptions, FineTuneOptions
from czest.runs.run import seed_folder
from czest.tasks.qa.options import QaTrainOptions
from czest.tasks.table import SCORED_TASKS, TASK_COMMANDS
from czest.tasks.task import ScoredTask
from morph_squad import InputError

_TASKS = {f"{verb} {name}": task for name, task in SCORED_TASKS.items() for verb in task.commands}
_NOT_IN_RECIPES = ("model", "out", "overwrite", "tokenizer", "per_question")
_SYSTEM = "system"  # --name, since a recipe's `name` is the run's folder


@cache
def option_fields(command: str) -> dict[str, AnyField]:
    """The options that a recipe may set."""
    if command not in _TASKS:
        raise InputError(f"`command` is {command!r:.80}; choose from {', '.join(_TASKS)}.")
    known = {each.name: each for each in fields(TASK_COMMANDS[command]) if each.name not in _NOT_IN_RECIPES}
    return {_SYSTEM if name == "name" else name: field for name, field in known.items()}


@dataclass(frozen=True)
class Step:
    """Its model is `model`, or else the one that the run named `start` trains."""

    name: str
    command: str
    model: str | None
    start: str | None
    given: Mapping[str, object]  # the options as written

    @property
    def task(self) -> ScoredTask:
        return _TASKS[self.command]

    def options(self, out: Path) -> EvalOptions | FineTuneOptions:
        """The command's record, which checks the values. `out` is the recipe's folder."""
        known = option_fields(self.command)
        for name in self.given.keys() - known.keys():
            close = get_close_matches(name, known, 1)
            advice = f"did you mean `{close[0]}`?" if close else f"it has {', '.join(known)}."
            raise InputError(f"`{self.command}` has no option `{name}`; {advice}")
        for name, field in known.items():
            if field.default is MISSING and not self.given.get(name):
                raise InputError(f"`{self.command}` needs `{name}`.")
        build = cast(Callable[..., EvalOptions | FineTuneOptions], TASK_COMMANDS[self.command])
        given = {known[name].name: value for name, value in self.given.items()}
        options = build(model=self.model or out / str(self.start), out=out / self.name, **given)
        # An evaluation whose result was deleted still has its other files.
        return replace(options, overwrite=True) if isinstance(options, EvalOptions) else options

    @property
    def specs(self) -> dict[str, list[str]]:
        """Its data, by the option that names it."""
        known = option_fields(self.command)
        return {
            name: list(map(str, value if isinstance(value, list | tuple) else [value]))
            for name, value in self.given.items()
            if value and Data in alternatives(known[name].type)
        }

    def with_data(self, change: Callable[[str], object]) -> Self:
        """With `change` applied to each of its `specs`."""
        changed = {
            name: list(map(change, specs)) if isinstance(self.given[name], list | tuple) else change(specs[0])
            for name, specs in self.specs.items()
        }
        return replace(self, given={**self.given, **changed})


def by_seed(steps: Sequence[Step], out: Path) -> Iterator[Step]:
    """A run for each of a QA training's `seeds`, and for each of those one of every run that starts from it."""
    folders: dict[str | None, list[str]] = {}
    for step in steps:
        options, starts = step.options(out), folders.get(step.start, [])
        own = options.seeds if isinstance(options, QaTrainOptions) else 1
        if starts and own not in (1, len(starts)):
            raise InputError(f"The run {step.name} has {own} seeds, but starts from the {len(starts)} of {step.start}.")
        if (count := len(starts) or own) == 1:
            yield step
            continue
        trains = isinstance(options, FineTuneOptions)
        for number in range(count):
            seed, start = options.seed + number, starts[number] if starts else step.start
            name = f"{step.name}/{seed_folder(seed) if trains else Path(str(start)).name}"
            changes = ({"seed": seed} if trains else {}) | ({"seeds": 1} if own > 1 else {})
            folders.setdefault(step.name, []).append(name)
            yield replace(step, name=name, start=start, given={**step.given, **changes})

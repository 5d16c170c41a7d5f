"""A recipe's file, and the user's changes to it, as a list of runs."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from czest.base.storage import user_path
from czest.base.types import Row
from czest.data.files import read_toml
from morph_squad import InputError

from .step import Step

SHIPPED = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_MOST_RUNS = 10_000
_MOST_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Recipe:
    path: Path
    title: str
    steps: list[Step]
    value_names: list[str]


def read_recipe(name: str, models: Mapping[str, str], values: Mapping[str, object]) -> Recipe:
    """Read a file or a shipped recipe. `models` and `values` replace entries of its tables of those names."""
    path = Path(name)
    if not path.is_file() and (path := SHIPPED.get(name.removesuffix(".toml"), path)) not in SHIPPED.values():
        raise InputError(f"{name} is not a file or a shipped recipe ({', '.join(SHIPPED)}).")
    document = read_toml(path, _MOST_CHARACTERS)
    kinds = {"title": str, "models": dict, "values": dict, "runs": list}
    for key, value in document.items():
        if not isinstance(value, kinds.get(key, ())):
            raise InputError(f"{path}: `{key}` is out of place; a recipe has a title, [models], [values] and [[runs]].")
    own_models, own_values = document.get("models", {}), document.get("values", {})
    if unknown := models.keys() - own_models.keys():
        raise InputError(f"{path} has no model {min(unknown)!r}; it has {', '.join(own_models) or 'no [models]'}.")
    known_models, filling = own_models | dict(models), {key: values.get(key, own) for key, own in own_values.items()}

    steps: dict[str, Step] = {}
    taken = set()  # in lower case, since some file systems ignore it
    for number, table in enumerate(document.get("runs", []), 1):
        place = f"{path}, [[runs]] {number}"
        for fields in _expanded(table, filling, place):
            step = _step(fields, known_models, place)
            if step.name.lower() in taken:
                raise InputError(f"{place}: two runs are called {step.name}.")
            if step.start and not (step.start in steps and steps[step.start].command.startswith("train")):
                raise InputError(f"{place}: `from` is {step.start!r}, which is not an earlier training.")
            steps[step.name] = step
            taken.add(step.name.lower())
        if len(steps) > _MOST_RUNS:
            raise InputError(f"{path} makes more than {_MOST_RUNS:,} runs.")
    if not steps:
        raise InputError(f"{path} has no [[runs]].")
    return Recipe(path, document.get("title", path.stem), list(steps.values()), list(own_values))


def select_steps(steps: list[Step], patterns: Sequence[str]) -> list[Step]:
    """The runs whose names fit a pattern, with the trainings that they start from; all, if there is no pattern."""
    wanted: set[str | None] = set()
    for pattern in patterns or ["*"]:
        if not (found := {step.name for step in steps if fnmatchcase(step.name, pattern)}):
            raise InputError(f"No run is called {pattern!r}; --dry-run lists their names.")
        wanted |= found
    for step in reversed(steps):
        if step.name in wanted:
            wanted.add(step.start)
    return [step for step in steps if step.name in wanted]


def _expanded(table: Row, values: Row, place: str) -> list[Row]:
    """The table once for each combination of its `each`, with the placeholders filled."""
    each = table.get("each", {}) if isinstance(table, dict) else None
    if not isinstance(each, dict) or not all(isinstance(options, list) and options for options in each.values()):
        raise InputError(f'{place}: a run is a table, and its `each` holds lists, as in each.model = ["a", "b"].')
    combinations = list(itertools.islice(itertools.product(*each.values()), _MOST_RUNS + 1))
    if len(combinations) > _MOST_RUNS:
        raise InputError(f"{place}: `each` makes more than {_MOST_RUNS:,} runs.")

    def filled(value: object, known: Row) -> object:
        if not isinstance(value, str):
            return [filled(item, known) for item in value] if isinstance(value, list) else value
        if unknown := set(_PLACEHOLDER.findall(value)) - known.keys():
            raise InputError(f"{place}: {{{min(unknown)}}} is neither in `each` nor in [values].")
        # A placeholder on its own keeps its value's type.
        whole = _PLACEHOLDER.fullmatch(value)
        return known[whole[1]] if whole else _PLACEHOLDER.sub(lambda found: str(known[found[1]]), value)

    fillings = [values | dict(zip(each, row, strict=True)) for row in combinations]
    return [{key: filled(value, known) for key, value in table.items() if key != "each"} for known in fillings]


def _step(fields: Row, models: Row, place: str) -> Step:
    name, command, model, start = (fields.pop(key, None) for key in ("name", "command", "model", "from"))
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.+-]{0,99}", name) or name.startswith("report."):
        raise InputError(f"{place}: `name` must suit a folder (letters, digits, `.`, `+`, `-`), and is {name!r}.")
    if not isinstance(command, str):
        raise InputError(f'{place}: `command` is needed, such as "train qa".')
    if isinstance(model, str):
        if models and model not in models and "/" not in model and not user_path(model).is_dir():
            raise InputError(
                f"{place}: the model {model!r} is not in [models] ({', '.join(models)}), and is not a folder. "
                "Write a Hub id with its owner."
            )
        model = models.get(model, model)
    if (model is None) == (start is None) or not isinstance(model or start, str):
        raise InputError(f"{place}: give either `model`, or the name of a training as `from`.")
    return Step(name, command, model, start, fields)

"""The commands that a recipe may run, and the checks of their options that need no model."""

import inspect
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import czest
from czest.base.storage import user_path
from czest.models.precision import PRECISIONS
from czest.tasks.copa.prompts import PROMPTS
from czest.tasks.copa.train import DEFAULT_SCHEDULE
from czest.tasks.copa.zero_shot import NORMS
from czest.training.schedule import Schedule
from morph_squad import MATCHES, TAGGERS, InputError

from .recipe import Step

COMMANDS = {"train qa": "train_qa", "train copa": "train_copa", "eval qa": "evaluate_qa", "eval copa": "evaluate_copa"}
_SET_BY_THE_RUNNER = ("model", "out", "overwrite", "return")
_CHOICES = {
    "match": MATCHES,
    "prompt": PROMPTS,
    "norm": NORMS,
    "precision": PRECISIONS,
    "pick_on": ("validation", "test"),
}


def function_of(command: str) -> Callable[..., dict[str, Any]]:
    if command not in COMMANDS:
        raise InputError(f"`command` is {command!r}; choose from {', '.join(COMMANDS)}.")
    function: Callable[..., dict[str, Any]] = getattr(czest, COMMANDS[command])
    return function


@cache
def option_types(command: str) -> dict[str, Any]:
    """A command's options are the keywords of its function."""
    hints = get_type_hints(function_of(command))
    if hints.pop("schedule", None):
        hints |= get_type_hints(Schedule)
    return {name: hint for name, hint in hints.items() if name not in _SET_BY_THE_RUNNER}


def typed(value: Any) -> Any:
    """A value from the command line, read as TOML where it is a number, a boolean or a list."""
    try:
        return tomllib.loads(f"value = {value}")["value"] if isinstance(value, str) else value
    except tomllib.TOMLDecodeError:
        return value


def with_options(steps: list[Step], options: Mapping[str, Any]) -> list[Step]:
    """Give each option to every run whose command has it."""
    if unused := [name for name in options if all(name not in option_types(step.command) for step in steps)]:
        raise InputError(f"--set {unused[0]} is neither in the recipe's [values] nor an option of any of these runs.")
    return [
        replace(step, options=step.options | {k: v for k, v in options.items() if k in option_types(step.command)})
        for step in steps
    ]


def check_options(step: Step) -> None:
    types = option_types(step.command)
    for name, value in step.options.items():
        if name not in types:
            close = get_close_matches(name, types, 1)
            advice = f"did you mean `{close[0]}`?" if close else f"it has {', '.join(types)}."
            raise InputError(f"`{step.command}` has no option `{name}`; {advice}")
        if not _fits(value, types[name]):
            raise InputError(f"`{name}` cannot be {value!r}.")
        is_template = (step.command, name) == ("eval qa", "prompt")
        is_int8 = (step.command, name, value) == ("eval qa", "precision", "int8")
        if name in _CHOICES and not (is_template or is_int8) and value not in _CHOICES[name]:
            raise InputError(f"`{name}` is {value!r}; choose from {', '.join(_CHOICES[name])}.")
        if name in ("limit", "seeds", "ensemble") and value < 1:
            raise InputError(f"`{name}` must be at least 1, not {value}.")
    for name, parameter in inspect.signature(function_of(step.command)).parameters.items():
        if name in types and parameter.default is parameter.empty and not step.options.get(name):
            raise InputError(f"`{step.command}` needs `{name}`.")
    if step.command.startswith("train"):
        given = {name: value for name, value in step.options.items() if name in vars(DEFAULT_SCHEDULE)}
        replace(DEFAULT_SCHEDULE, **{name: value for name, value in given.items() if value is not None})  # checks them


def check_files(step: Step) -> None:
    """Refuse a local model or tagger that is not there. Whether the Hub has a model shows when its run starts."""
    tagger = step.options.get("tagger")
    if tagger and tagger not in (*TAGGERS, *TAGGERS.values()) and not user_path(tagger).is_file():
        raise InputError(f"the tagger {tagger} is not a file.")
    if step.model and step.model.startswith((".", "/", "~")) and not user_path(step.model).is_dir():
        raise InputError(f"the model {step.model} is not a folder.")


def _fits(value: Any, hint: Any) -> bool:
    origin = get_origin(hint)
    if origin in (Union, UnionType):
        return any(_fits(value, each) for each in get_args(hint))
    if origin in (Sequence, list):
        return isinstance(value, list) and all(_fits(each, get_args(hint)[0]) for each in value)
    if isinstance(value, bool):
        return hint is bool
    return hint is Any or isinstance(value, (int, float) if hint is float else origin or hint)

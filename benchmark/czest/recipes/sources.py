"""The data that a recipe's runs name."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from czest.base.hashing import digest, file_digest
from czest.base.storage import user_path
from czest.data.catalogue import BUILTINS
from czest.data.dataset import Task
from czest.data.files import SUFFIXES
from czest.data.language import UNDETERMINED
from czest.data.loading import load_data, load_helping, parse_spec
from czest.data.shots import SHOT_SPLITS
from czest.models.checkpoint import find_model
from czest.runs.run import is_release
from morph_squad import InputError

from .recipe import Step

# Each option that names data, and the split that it takes by default.
ROLES = {"data": None, "train": "train", "validation": "validation", "test": None, "shots_from": "train"}
RELEASE = "release:"


def task_of(step: Step) -> Task:
    return cast(Task, step.command.split()[1])


def specs(step: Step, role: str) -> list[str]:
    value = step.options.get(role, [])
    return value if isinstance(value, list) else [value]


def with_data(step: Step, change: Callable[[str], Any]) -> Step:
    """The run with `change` applied to every data spec."""
    changed = {
        role: list(map(change, value)) if isinstance(value, list) else change(value)
        for role, value in step.options.items()
        if role in ROLES
    }
    return replace(step, options=step.options | changed)


def without_copy(spec: str) -> str:
    return spec.partition("=")[0] if parse_spec(spec).source else spec


def with_copies(steps: list[Step], copies: Mapping[str, str]) -> list[Step]:
    """Point datasets at local copies, given by `NAME`, `NAME:CONFIG` or `NAME:CONFIG:SPLIT`. The longest name wins."""
    used = set()

    def pointed(spec: str) -> str:
        head = without_copy(spec)
        fitting = [name for name in copies if f"{head}:".startswith(f"{name}:") and name.split(":")[0] in BUILTINS]
        used.update(fitting)
        return f"{head}={copies[max(fitting, key=len)]}" if fitting else spec

    steps = [with_data(step, pointed) for step in steps]
    if unused := copies.keys() - used:
        raise InputError(f"--data {min(unused)} is not a built-in dataset that this recipe uses.")
    return steps


def local_hashes(step: Step, cache: dict[Any, str | None]) -> set[str]:
    """Check the run's data without downloading any. Returns the hashes of the local sets that its result records."""
    hashes = set()
    for role, split in ROLES.items():
        for spec in specs(step, role):
            is_recorded = role == "data" or step.command.startswith("train")
            lang = step.options.get("lang") if is_recorded else UNDETERMINED
            key = (spec, task_of(step), split, step.options.get("limit"), lang, step.options.get("abstain"))
            if key not in cache:
                cache[key] = _local_hash(*key)
            if (found := cache[key]) and is_recorded:
                hashes.add(found)
    return hashes


def input_digests(step: Step, cache: dict[Any, str | None], *, download: bool = False) -> dict[str, str]:
    """By option, a hash of what shapes the result in ways that `local_hashes` does not show.

    Data that is not on this machine is left out, unless the run is about to `download` it anyway.
    """
    task, options, abstain = task_of(step), step.options, step.options.get("abstain")

    def content(source: str | None, splits: tuple[str, ...], role: str) -> str | None:
        """Of the rows in their order: `source`'s, or else those of a split beside the scored one."""
        spec = source or options["data"]
        key, is_local = (source, spec, task, splits, abstain), _is_local(spec, task)
        if key not in cache and (is_local or download):
            if source:
                data = load_data(source, task, UNDETERMINED, split=splits[0], abstain=abstain)
            else:
                scored = load_data(spec, task, UNDETERMINED, abstain=abstain)
                data = load_helping(None, spec, scored, splits, f"`{role}`", abstain)
            cache[key] = (RELEASE if not is_local or is_release(data.describe()) else "") + digest(data.rows)
        return cache.get(key)

    found = {
        f"train[{number}]" if number else "train": content(spec, ("train",), "train")
        for number, spec in enumerate(specs(step, "train"))
    }
    if options.get("shots"):
        found["shots_from"] = content(options.get("shots_from"), SHOT_SPLITS, "shots_from")
    if options.get("sweep_tags") and options.get("pick_on") != "test":
        found["validation"] = content(options.get("validation"), ("validation",), "validation")
    for name in ("prompt", "tagger") if task == "qa" else ():
        if name in options and (path := user_path(options[name])).is_file():
            found[name] = file_digest(path)
    for name in ("model", "translator", "back_translator"):
        if (model := step.model if name == "model" else options.get(name)) and user_path(model).is_dir():
            with suppress(InputError):  # a broken folder fails its own run, not the recipe
                found[name] = find_model(model).describe()["revision"]
    return {name: value for name, value in found.items() if value}


def is_same_input(before: str | None, now: str | None) -> bool:
    """Of two `input_digests`, of which `now` is None for a download. That may stand in for a copy of the release."""
    return before == now or (now is None and str(before).startswith(RELEASE))


def _local_hash(
    spec: str, task: Task, split: str | None, limit: int | None, lang: str | None, abstain: bool | None
) -> str | None:
    if not _is_local(spec, task):
        return None
    return str(load_data(spec, task, lang, split=split, abstain=abstain).head(limit).describe()["hash"])


def _is_local(spec: str, task: Task) -> bool:
    """Whether the spec is read without a download. A built-in name is checked on the way."""
    name, *parts, source = parse_spec(spec)
    if name in BUILTINS and not source and not name.startswith("sample_"):
        dataset = BUILTINS[name]
        whole = [(config, each) for config, splits in dataset.sizes.items() for each in splits]
        named = tuple("validation" if part == "dev" else part for part in parts if part)
        if dataset.task != task or not any(named in ((), each[:1], each[1:], each) for each in whole):
            listed = ", ".join(":".join(each) for each in whole)
            raise InputError(
                f"{spec} is not {task} data that czest knows; {name} is {dataset.task} data with {listed}."
            )
        return False
    return (
        not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) or Path(name).exists() or Path(name).suffix.lower() in SUFFIXES
    )

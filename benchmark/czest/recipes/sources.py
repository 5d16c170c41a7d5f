"""The data, models and files that a recipe's runs read on this machine."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from czest.base.hashing import digest, file_digest
from czest.base.storage import user_path
from czest.base.types import File
from czest.data.catalogue import DATASETS, is_release
from czest.data.dataset import Data, DataRecord
from czest.data.language import UNDETERMINED
from czest.data.loading import SHOT_SPLITS, load, load_auxiliary
from czest.data.spec import Spec
from czest.models.checkpoint import find_checkpoint
from czest.options.record import Command, alternatives
from czest.options.shared import EvalOptions
from czest.tasks.copa.options import LikelihoodOptions
from czest.tasks.qa.options import ScorerOptions
from czest.tasks.task import ScoredTask
from morph_squad import TAGGERS, InputError

from .step import Step

RELEASE = "release:"  # marks the hash of data that a download can stand in for


class Local(NamedTuple):
    data: dict[str, list[DataRecord | None]]  # the sets that it scores or trains on, by option; None for a download
    inputs: dict[str, str]  # a hash of each other thing that it reads, by option


def without_copy(spec: str) -> str:
    """A built-in dataset knows its language, so that goes with its copy."""
    parsed = Spec.parse(spec)
    return str(replace(parsed, source=None, lang=None)) if parsed.source else spec


def with_copies(steps: list[Step], copies: Mapping[str, File]) -> list[Step]:
    """Point datasets at local copies, given by `NAME`, `NAME:CONFIG` or `NAME:CONFIG:SPLIT`. The longest name wins."""
    used = set()

    def pointed(spec: str) -> str:
        head = without_copy(spec)
        fitting = [name for name in copies if f"{head}:".startswith(f"{name}:") and Spec.parse(spec).name in DATASETS]
        used.update(fitting)
        return f"{head}={copies[max(fitting, key=len)]}" if fitting else spec

    steps = [step.with_data(pointed) for step in steps]
    if unused := copies.keys() - used:
        raise InputError(f"--data {min(unused)} is not a built-in dataset that this recipe uses.")
    return steps


class LocalReader:
    """Checks and hashes what runs read, each dataset once. It fetches only auxiliary data, and that if `download`."""

    def __init__(self, out: Path, *, download: bool = False) -> None:
        self._out, self._download = out, download
        self._described, self._auxiliary = cache(_described), cache(_auxiliary_hash)

    def read(self, step: Step) -> Local:
        options, specs, task = step.options(self._out), step.specs, step.task
        abstain = options.abstain if isinstance(options, ScorerOptions) else None
        inputs = _file_hashes(step, options)
        if isinstance(options, EvalOptions):
            (scored,) = specs["data"]
            for name, splits in _auxiliary_splits(options).items():
                source = specs[name][0] if name in specs else None
                if found := self._auxiliary(task, source, scored, splits, name, abstain, self._download):
                    inputs[name] = found
            specs = {"data": [scored]}
        sample = (options.sample, options.seed) if isinstance(options, EvalOptions) else None
        reading = options.lang, options.limit, abstain, sample
        data = {role: [self._described(task, spec, role, *reading) for spec in own] for role, own in specs.items()}
        return Local(data, inputs)


def _auxiliary_splits(options: EvalOptions) -> dict[str, tuple[str, ...]]:
    """The options for data that is used beside the scored, with the splits that they default to."""
    picks = isinstance(options, LikelihoodOptions) and options.sweep_tags and options.pick_on != "test"
    return ({"shots_from": SHOT_SPLITS} if options.shots else {}) | ({"validation": ("validation",)} if picks else {})


def _is_local(written: str, task: ScoredTask, split: str | None) -> bool:
    spec = Spec.parse(written)
    spec.builtin_split(task.schema, split)  # refuses a wrong task, config or split
    return spec.is_local


def _described(
    task: ScoredTask,
    spec: str,
    role: str,
    lang: str | None,
    limit: int | None,
    abstain: bool | None,
    sample: tuple[int | None, int] | None,  # an evaluation's size and seed
) -> DataRecord | None:
    split = role if role in ("train", "validation") else None
    if not _is_local(spec, task, split):
        return None
    data = load(spec, task.schema, lang, split=split, abstain=abstain).head(limit)
    return data.sample(*sample).describe() if sample else data.describe(for_training=True)


def _auxiliary_hash(
    task: ScoredTask,
    source: str | None,
    scored: str,
    splits: tuple[str, ...],
    name: str,
    abstain: bool | None,
    download: bool,
) -> str | None:
    """Of the rows in their order, which decides the examples that a seed draws."""
    split = splits[0] if source else None
    if not (is_local := _is_local(source or scored, task, split)) and not download:
        return None
    data = load(source or scored, task.schema, UNDETERMINED, split=split, abstain=abstain)
    if not source:
        data = load_auxiliary(None, scored, data, splits, f"`{name}`", abstain)
    return (RELEASE if not is_local or is_release(data.describe()) else "") + digest(data.rows)


def _file_hashes(step: Step, options: Command) -> dict[str, str]:
    """Of each option that names a local file or model. Whether the Hub has a model shows when its run starts."""
    model = None if step.given.get("server") else step.model  # a server's model is only a name
    if model and model.startswith((".", "/", "~")) and not user_path(model).is_dir():
        raise InputError(f"the model {model} is not a folder.")
    hashes = {}
    for field in fields(options):
        kinds, value = alternatives(field.type), model if field.name == "model" else getattr(options, field.name)
        if not (value and field.compare and PathLike[str] in kinds) or Data in kinds:
            continue
        if (path := user_path(value)).is_file():
            hashes[field.name] = file_digest(path)
        elif field.name == "tagger" and value not in (*TAGGERS, *TAGGERS.values()):
            raise InputError(f"the tagger {value} is not a file.")
        elif path.is_dir():
            with suppress(InputError):  # a broken folder fails its own run, not the recipe
                hashes[field.name] = str(find_checkpoint(path).describe().revision)
    return hashes

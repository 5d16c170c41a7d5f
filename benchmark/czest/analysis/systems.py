"""Systems: the runs of one name or, without a name, those that differ only in their seed."""

import json
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from czest.base.notes import note
from czest.runs.folder import MEMBERS
from czest.runs.run import EvalRun
from czest.tasks.table import SCORED_TASKS

from .labels import distinct_names, grouped, model_labels, setting_label

Facts = dict[str, object]
# These choose the examples and how they are scored, and so belong to a table and not to a system in it.
_OF_THE_TABLE = ("the data", "the test data", "limit", "sample", "match", "tagger")
# `--precision auto` comes to different things on different machines.
_ARITHMETIC = {f"evaluation {name}" for name in ("precision", "bf16", "settled_in_float32", "fast")}
_PRECISION = "evaluation precision"
_REVISION = "the model's revision"


@dataclass(eq=False)
class System:
    """Its runs on one dataset. The name is the same on every dataset, and no other system has it."""

    name: str
    runs: list[EvalRun]


def find_systems(datasets: Sequence[Sequence[EvalRun]]) -> list[list[System]]:
    """The systems among each dataset's runs."""
    models = model_labels([run for runs in datasets for run in runs])
    found = [[System(_label(own[0], models), own) for own in _grouped(runs)] for runs in datasets]
    for name in dict.fromkeys(system.name for systems in found for system in systems):
        _tell_apart([[system for system in systems if system.name == name] for systems in found])
    for system in (system for systems in found for system in systems):
        if differing := ", ".join(_differing(map(_facts, system.runs))):
            note(f"The runs of {system.name} were averaged, but differ in more than their seed: {differing}.")
    return found


def _grouped(runs: Sequence[EvalRun]) -> list[list[EvalRun]]:
    setups = {run: (_given_name(run), _key(_facts(run), _ARITHMETIC)) for run in runs}
    # A later evaluation of a named training joins its system only if it asked the model in the same way.
    named = {setups[run] for run in runs if run.record.name}
    systems = []
    for own in grouped(runs, lambda run: _given_name(run) if setups[run] in named else setups[run]):
        if setups[own[0]] in named:
            systems.append(_once_each(own, _result))
            continue
        has_repeats = len(set(map(_seeds, own))) < len(own)  # then the arithmetic may be what is being compared
        for part in grouped(own, lambda run: _key(_facts(run))) if has_repeats else [own]:
            systems += [_once_each(part, _seeds)] if len(set(map(_seeds, part))) > 1 else [[run] for run in part]
    return sorted(systems, key=lambda own: runs.index(own[0]))


def _once_each(runs: list[EvalRun], key: Callable[[EvalRun], Hashable]) -> list[EvalRun]:
    """A copy that counted as a seed would make the seeds seem to agree."""
    groups = grouped(runs, key)
    for first, *repeats in groups:
        for run in repeats:
            note("{} repeats {}, and does not count as another seed.".format(*distinct_names([run, first])))
    return [first for first, *_ in groups]


def _given_name(run: EvalRun) -> str | None:
    return run.record.name or next((each.record.name for each in run.trainings[-1:]), None)


def _label(run: EvalRun, models: Mapping[EvalRun, str]) -> str:
    if name := _given_name(run):
        asked = [] if run.record.name else SCORED_TASKS[run.record.task].method(run.record).labels
        return ", ".join([name, *asked])
    return ", ".join(filter(None, (models[run], setting_label(run))))


def _facts(run: EvalRun) -> Facts:
    return _made(run) | _asked(run)


def _made(run: EvalRun) -> Facts:
    """What made the model, but for the seeds."""
    base = run.base_model  # outside predictions have no model, only a hash of their own
    facts: Facts = {_REVISION: None if base.origin == "outside" else base.revision, "members": run.record.model.members}
    for back, training in enumerate(reversed(run.trainings)):
        own = training.record.identity.facts(_REVISION, "seed", *_OF_THE_TABLE)
        facts |= {"earlier " * back + name: value for name, value in own.items()}
    return facts


def _asked(run: EvalRun) -> Facts:
    """How the model was asked. Few-shot examples count by the set that they were drawn from."""
    record = run.record
    facts = record.identity.facts(_REVISION, "seed", *_OF_THE_TABLE)
    if shots := record.other_data.get("shots_from"):
        facts |= {"the shots_from data": shots.name, "examples": None}
        if isinstance(prompt := facts.get("prompt"), dict):
            facts["prompt"] = prompt | {"shots": None}
    return {f"evaluation {name}": value for name, value in facts.items()}


def _seeds(run: EvalRun) -> Hashable:
    models = [PurePath(each.record.model.name) for each in (*run.trainings, run)]
    members = [model.name for model in models if model.parent.name == MEMBERS]
    shots = run.record.other_data.get("shots_from")
    return *(each.record.settings.get("seed") for each in run.trainings), *members, shots and shots.hash


def _result(run: EvalRun) -> Hashable:
    """What a run shares only with its copy or repeat, in any precision. A server may answer otherwise each time."""
    model, scores = run.record.model, run.record.scores if run.record.model.server else {}
    return model.revision, _seeds(run), _key(_asked(run) | scores, _ARITHMETIC)


def _key(facts: Facts, without: Container[str] = ()) -> str:
    kept = {name: value for name, value in facts.items() if value is not None and name not in without}
    return json.dumps(kept, sort_keys=True)


def _differing(all_facts: Iterable[Facts]) -> list[str]:
    first, *others = [*all_facts] or [{}]
    return sorted({name for other in others for name in first | other if first.get(name) != other.get(name)})


def _tell_apart(datasets: list[list[System]]) -> None:
    """Add to a name that several systems share the settings in which they differ, or else a run's folder."""
    every = [system for systems in datasets for system in systems]
    facts = {system: _facts(system.runs[0]) for system in every}
    # Settings such as the prompt follow the data, so they tell systems apart only where they differ on one dataset.
    differing = {name for systems in datasets for name in _differing(facts[system] for system in systems)}
    differing.update(_differing(_made(system.runs[0]) for system in every if not _given_name(system.runs[0])))
    rows = defaultdict(list)
    for systems in datasets:
        keys = [_key({name: facts[system].get(name) for name in differing}) for system in systems]
        for system, key in zip(systems, keys, strict=True):
            rows[key if keys.count(key) == 1 else system].append(system)
    if len(rows) < 2:
        return
    firsts = [own[0] for own in rows.values()]
    endings = [", ".join(_numbers(facts[system], differing)) for system in firsts]
    if len(set(filter(None, endings))) < len(endings):
        endings = distinct_names([system.runs[0] for system in firsts])
    for own, ending in zip(rows.values(), endings, strict=True):
        for system in own:
            if not any(run.record.name for run in system.runs):
                system.name += f" ({ending})"


def _numbers(facts: Facts, names: set[str]) -> Iterable[str]:
    """And the precision. Other text may be a hash or a local path."""
    if _PRECISION in names and facts.get(_PRECISION):
        yield str(facts[_PRECISION])
        names = names - _ARITHMETIC
    for name in sorted(names):
        value = facts.get(name)
        value = value[0] if isinstance(value, list) and len(value) == 1 else value  # a grid of one point
        if isinstance(value, int | float):
            yield f"{name.removeprefix('evaluation ').replace('_', ' ')} {value}"

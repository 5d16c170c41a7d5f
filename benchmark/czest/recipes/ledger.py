"""What each run in a recipe's folder was asked to be, so that a finished one is never taken for another."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import MISSING, replace
from functools import cache
from os import PathLike
from pathlib import Path

from czest.base.addresses import without_secrets
from czest.base.storage import locked, user_path, write_json
from czest.data.catalogue import is_release
from czest.data.dataset import DataRecord
from czest.data.files import read_json
from czest.models.checkpoint import find_checkpoint
from czest.options.record import alternatives
from czest.runs.folder import RESULT, is_finished, read_record
from czest.runs.record import Identity
from czest.runs.run import TrainingRun, read_run
from morph_squad import InputError

from .sources import RELEASE, Local, without_copy
from .step import Step, option_fields

FORMAT = 1
_LOCAL, _INPUTS = "local data", "local inputs"


class Ledger:
    """One file for each run, so that several processes can each take some of a recipe's runs."""

    def __init__(self, out: Path, smoke: bool) -> None:
        self._out, self._smoke = out, smoke
        self._model_of = cache(lambda folder: read_record(folder).model)

    def claim(self, step: Step) -> AbstractContextManager[None]:
        """Keep other processes from the run, and from changing its entry."""
        return locked(self._out / ".recipe" / "locks" / step.name, stands_for=self._out / step.name)

    def check_revision(self, step: Step) -> None:
        """Refuse to start a run whose Hub model is no longer the one that finished runs know by that name."""
        if self._smoke or not step.model or step.given.get("server") or user_path(step.model).exists():
            return
        earlier = {}
        for path in sorted([*self._out.glob(f"*/{RESULT}"), *self._out.glob(f"*/seed-*/{RESULT}")]):
            with suppress(InputError):  # a damaged run is refused if it is one of the recipe's
                if (model := self._model_of(path.parent)).hub_id and model.name == step.model:
                    earlier[model.revision] = path.parent, model.hub_id
        try:
            earlier.pop(find_checkpoint(step.model).describe().revision if earlier else None, None)
        except (InputError, OSError):
            return  # that fails the run, not the recipe
        for revision, (folder, hub_id) in earlier.items():
            raise InputError(
                f"{step.model} has a new revision on the Hub since {folder} was run. "
                f"Name it {hub_id}@{revision} to go on as before, or use another --out."
            )

    def record(self, step: Step, local: Local) -> None:
        hashes = sorted({str(each.hash) for sets in local.data.values() for each in sets if each})
        write_json(self._path(step), {"format": FORMAT, **self._asked(step), _LOCAL: hashes, _INPUTS: local.inputs})

    def is_finished(self, step: Step, local: Local) -> bool:
        """Whether nothing is left to do. A result that this step would not have made is an error."""
        folder = self._out / step.name
        if not is_finished(folder):
            return False
        run = read_run(folder)
        changes = self._changes(step, run.record.identity, local)
        source = self._out / str(step.start)
        if step.start and (not is_finished(source) or read_record(source).finished > run.record.finished):
            changes.append(f"its model, {step.start}, is gone or was trained again")
        if changes:
            raise InputError(f"{folder} holds a different run: {'; '.join(changes)}. Delete it, or use another --out.")
        return not (isinstance(run, TrainingRun) and run.lacks_evaluations)

    def _changes(self, step: Step, recorded: Identity, local: Local) -> list[str]:
        """How the step differs from a finished run, as far as that shows without a download."""
        if not (path := self._path(step)).exists():
            raise InputError(f"{self._out / step.name} holds a run that no recipe made. Use another --out.")
        entry, asked = read_json(path), self._asked(step)
        if not isinstance(entry, dict) or entry.pop("format", FORMAT) != FORMAT:  # 0.1.0 wrote no format or inputs
            raise InputError(f"{path} is damaged, or from a newer czest.")
        inputs, was_local = entry.pop(_INPUTS, local.inputs), entry.pop(_LOCAL, ())
        if step.model == f"{recorded.model.hub_id}@{recorded.model.revision}":
            entry["model"] = step.model  # the same model, now pinned
        before = replace(recorded, settings=_settings(step, entry))
        if changes := before.differences(replace(before, settings=asked)):
            return changes

        def stand_in(then: DataRecord) -> DataRecord:
            is_same = then.hash not in was_local or is_release(then)
            return then if is_same else replace(then, hash="the release, not a local copy,", content=None)

        data = {
            role: [now or stand_in(then) for now, then in zip(sets, recorded.data.get(role, ()), strict=False)]
            for role, sets in local.data.items()
        }
        changes = before.differences(replace(before, data={**recorded.data, **data}))
        for name in inputs | local.inputs:
            then, now = inputs.get(name, ""), local.inputs.get(name)
            is_data = name.partition("[")[0] in local.data  # 0.2.0 also listed the training sets here
            if not is_data and then != now and not (now is None and then.startswith(RELEASE)):
                changes.append(f"what it reads as `{name}` has changed")
        return changes

    def _path(self, step: Step) -> Path:
        return self._out / ".recipe" / f"{step.name}.json"

    def _asked(self, step: Step) -> dict[str, object]:
        run = {"command": step.command, "model": step.model, "from": step.start, "smoke": self._smoke}
        return _settings(step, {**run, **step.with_data(without_copy).given})


def _settings(step: Step, given: Mapping[str, object]) -> dict[str, object]:
    """With the defaults, and without passwords or the options that cannot change a result."""
    known = option_fields(step.command)
    defaults = {name: field.default for name, field in known.items() if field.default is not MISSING}
    files = {name for name, field in known.items() if PathLike[str] in alternatives(field.type)}  # or addresses
    files.add("server")  # no part of a run's settings, but another server is another run
    return {
        name: without_secrets(str(value)) if name in files and isinstance(value, str | Path) else value
        for name, value in (defaults | {name: value for name, value in given.items() if value is not None}).items()
        if name not in known or known[name].compare or name == "server"
    }

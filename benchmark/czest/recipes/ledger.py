"""What each run in a recipe's folder was asked to be, so that a finished one is never taken for another."""

from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from czest.base.storage import locked, user_path, write_json
from czest.data.files import read_json
from czest.models.checkpoint import find_model
from czest.runs.folder import RESULT, is_finished
from czest.runs.public import hub_id
from czest.runs.run import is_release, read_run
from czest.translation.addresses import without_secrets
from morph_squad import InputError

from .recipe import Step
from .sources import is_same_input, with_data, without_copy

FORMAT = 1
_WITHOUT_EFFECT = ("save_every", "report_to")
_TRANSLATORS = ("translator", "back_translator")
_LOCAL = "local data"
_INPUTS = "local inputs"


class Local(NamedTuple):
    """What a run reads on this machine: its `local_hashes` and its `input_digests`."""

    data: set[str]
    inputs: dict[str, str]


class Ledger:
    """One file for each run, so that several processes can each take some of a recipe's runs."""

    def __init__(self, out: Path, smoke: bool) -> None:
        self._out, self._smoke = out, smoke
        self._hub_models: dict[str, dict[str, Any]] = {}  # by run

    def claim(self, step: Step) -> AbstractContextManager[None]:
        """Keep other processes from the run, and from changing its entry."""
        return locked(self._out / ".recipe" / "locks" / step.name, stands_for=self._out / step.name)

    def check_revision(self, step: Step) -> None:
        """Refuse to start a run whose Hub model is no longer the one that finished runs know by that name."""
        if self._smoke or not step.model or user_path(step.model).exists():
            return
        for path in sorted(self._out.glob(f"*/{RESULT}")):
            if path.parent.name not in self._hub_models:
                with suppress(InputError):  # a damaged run is refused if it is one of the recipe's
                    self._hub_models[path.parent.name] = read_run(path.parent).result["model"]
        earlier = {
            model["revision"]: run
            for run, model in self._hub_models.items()
            if model["name"] == step.model and hub_id(model)
        }
        try:
            earlier.pop(find_model(step.model).revision if earlier else None, None)
        except (InputError, OSError):
            return  # that fails the run, not the recipe
        if earlier:
            revision, run = earlier.popitem()
            raise InputError(
                f"{step.model} has a new revision on the Hub since {self._out / run} was run. "
                f"Name it {step.model.partition('@')[0]}@{revision} to go on as before, or use another --out."
            )

    def record(self, step: Step, local: Local) -> None:
        entry = {"format": FORMAT, **self._definition(step), _LOCAL: sorted(local.data), _INPUTS: local.inputs}
        write_json(self._path(step), entry)

    def is_finished(self, step: Step, local: Local) -> bool:
        """Whether nothing is left to do. A result that this step would not have made is an error."""
        folder = self._out / step.name
        if not is_finished(folder):
            return False
        if not self._path(step).exists():
            raise InputError(f"{folder} holds a run that no recipe made. Use another --out.")
        before, now, run = read_json(self._path(step)), self._definition(step), read_run(folder)
        # The first release wrote neither a format nor the inputs.
        if not isinstance(before, dict) or before.pop("format", FORMAT) != FORMAT:
            raise InputError(f"{self._path(step)} is damaged, or from a newer czest.")
        if (repo := hub_id(run.result["model"])) and step.model == f"{repo}@{run.result['model']['revision']}":
            before["model"] = step.model  # the same model, now pinned
        before = _without_secrets(before)  # 0.2.0 stored them
        inputs = before.pop(_INPUTS, local.inputs)
        no_longer_local = set(before.pop(_LOCAL, ())) - local.data
        changes = [
            f"{key} was {before.get(key)}, now {now.get(key)}"
            for key in before | now
            if before.get(key) != now.get(key)
        ]
        data = run.result["data"]
        recorded = [each for sets in data.values() for each in sets] if run.is_training else [data]
        if not changes and not local.data <= {each["hash"] for each in recorded}:
            changes.append("its data has changed")
        if not changes and any(each["hash"] in no_longer_local and not is_release(each) for each in recorded):
            changes.append("it used a local copy that is not known to be the release")
        if not changes:
            changed = [
                name for name in inputs | local.inputs if not is_same_input(inputs.get(name), local.inputs.get(name))
            ]
            changes = [f"what it reads as `{name}` has changed" for name in changed]
        if step.start:
            source = self._out / step.start
            if not is_finished(source) or read_run(source).result["finished"] > run.result["finished"]:
                changes.append(f"its model, {step.start}, is gone or was trained again")
        if changes:
            raise InputError(f"{folder} was finished otherwise: {'; '.join(changes)}. Delete it, or use another --out.")
        return not run.lacks_evaluations

    def _path(self, step: Step) -> Path:
        return self._out / ".recipe" / f"{step.name}.json"

    def _definition(self, step: Step) -> dict[str, Any]:
        options = _without_secrets(with_data(step, without_copy).options)
        kept = {name: value for name, value in options.items() if name not in _WITHOUT_EFFECT}
        return {"command": step.command, "model": step.model, "from": step.start, "smoke": self._smoke, **kept}


def _without_secrets(options: dict[str, Any]) -> dict[str, Any]:
    return options | {name: without_secrets(options[name]) for name in _TRANSLATORS if options.get(name)}

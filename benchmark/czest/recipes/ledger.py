"""What each run in a recipe's folder was asked to be, so that a finished one is never taken for another."""

from pathlib import Path
from typing import Any

from czest.data.files import read_json
from czest.results.record import RESULT
from czest.results.runs import is_release, read_run
from czest.storage import write_json
from morph_squad import InputError

from .recipe import Step
from .sources import specs, with_data, without_copy

_WITHOUT_EFFECT = ("save_every", "report_to")
_LOCAL = "local data"


class Ledger:
    """One file for each run, so that several processes can each take some of a recipe's runs."""

    def __init__(self, out: Path, smoke: bool) -> None:
        self._out, self._smoke = out, smoke

    def record(self, step: Step, data_hashes: set[str]) -> None:
        write_json(self._path(step), {**self._definition(step), _LOCAL: sorted(data_hashes)})

    def is_finished(self, step: Step, data_hashes: set[str]) -> bool:
        """Whether nothing is left to do. A result that this step would not have made is an error."""
        folder = self._out / step.name
        if not (folder / RESULT).exists():
            return False
        if not self._path(step).exists():
            raise InputError(f"{folder} holds a run that no recipe made. Use another --out.")
        before, now, run = read_json(self._path(step)), self._definition(step), read_run(folder)
        no_longer_local = set(before.pop(_LOCAL, ())) - data_hashes
        changes = [
            f"{key} was {before.get(key)}, now {now.get(key)}"
            for key in before | now
            if before.get(key) != now.get(key)
        ]
        data = run.result["data"]
        recorded = [each for sets in data.values() for each in sets] if run.is_training else [data]
        if not changes and not data_hashes <= {each["hash"] for each in recorded}:
            changes.append("its data has changed")
        if not changes and any(each["hash"] in no_longer_local and not is_release(each) for each in recorded):
            changes.append("it used a local copy that is not known to be the release")
        if step.start:
            source = self._out / step.start
            if not (source / RESULT).exists() or read_run(source).result["finished"] > run.result["finished"]:
                changes.append(f"its model, {step.start}, is gone or was trained again")
        if changes:
            raise InputError(f"{folder} was finished otherwise: {'; '.join(changes)}. Delete it, or use another --out.")
        return not run.is_training or len(run.result["evaluations"]) == len(
            specs(step, "validation") + specs(step, "test")
        )

    def _path(self, step: Step) -> Path:
        return self._out / ".recipe" / f"{step.name}.json"

    def _definition(self, step: Step) -> dict[str, Any]:
        options = with_data(step, without_copy).options
        kept = {name: value for name, value in options.items() if name not in _WITHOUT_EFFECT}
        return {"command": step.command, "model": step.model, "from": step.start, "smoke": self._smoke, **kept}

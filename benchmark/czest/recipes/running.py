"""`czest run`."""

import gc
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from czest.analysis.report import report
from czest.base.hashing import hashing_once
from czest.base.storage import File, lack_of_room, raise_if_interrupted, user_path
from czest.translation.addresses import without_secrets
from morph_squad import InputError

from .commands import check_files, check_options, function_of, typed, with_options
from .ledger import Ledger, Local
from .recipe import Recipe, Step, chosen, read_recipe
from .sources import input_digests, local_hashes, specs, with_copies, with_data, without_copy

_REPORTS = ("report.md", "report.tex", "report.csv", "report.html")
_log = logging.getLogger(__name__)


def run_recipe(
    recipe: File,
    out: File | None = None,
    *,
    only: Sequence[str] = (),
    models: Mapping[str, str] | None = None,
    data: Mapping[str, str] | None = None,
    values: Mapping[str, Any] | None = None,
    dry_run: bool = False,
    smoke: bool = False,
) -> dict[str, Any]:
    """Do a recipe's unfinished runs, each in its own folder under `out`, and write their reports there.

    `only` picks runs by name patterns. `models` swaps entries of [models], `data` points built-in datasets at local
    copies, and `values` changes entries of [values] or sets an option in every run that has it. A run that fails
    does not stop the others. Returns `runs` with the `status` of each, the names that `failed`, and the `reports`.
    """
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise InputError(
            "A recipe runs in one process. For several GPUs, start one for each, "
            "with its own --only and its own CUDA_VISIBLE_DEVICES."
        )
    changes = {name: typed(value) for name, value in (values or {}).items()}
    plan = read_recipe(str(recipe), {name: str(model) for name, model in (models or {}).items()}, changes)
    folder = user_path(out) if out else Path("runs", plan.path.stem + ("-smoke" if smoke else ""))
    steps = _checked_steps(plan, [only] if isinstance(only, str) else only, data or {}, changes)
    ledger, rows = Ledger(folder, smoke), {}
    hashes: dict[Any, str | None] = {}
    local: dict[str, Local] = {}
    with hashing_once():
        for step in steps:
            with _about(plan, step):
                check_files(step)
                found = local_hashes(step, hashes)
                local[step.name] = Local(set(), {}) if smoke else Local(found, input_digests(step, hashes))
    for step in steps:
        status = "finished earlier" if ledger.is_finished(step, local[step.name]) else "to do"
        rows[step.name] = {"name": step.name, "command": step.command, "summary": _summary(step), "status": status}

    waiting = [] if dry_run else [step for step in steps if rows[step.name]["status"] == "to do"]
    for number, step in enumerate(waiting, 1):
        ledger.check_revision(step)
        _log.info("[%d/%d] %s", number, len(waiting), step.name)
        if step.start and "error" in rows[step.start]:
            rows[step.name] |= {"status": "not started", "error": f"It needs {step.start}, which did not finish."}
        else:
            rows[step.name] |= _attempt(step, folder, smoke, ledger, local[step.name])
    failed = [name for name, row in rows.items() if "error" in row]
    notes: list[str] = []
    finished = [] if dry_run else [folder / name for name in rows if name not in failed]
    part = f" ({len(steps)} of {len(plan.steps)} runs)" if len(steps) < len(plan.steps) else ""
    title = plan.title + part + (" (smoke run)" if smoke else "") + (" (incomplete)" if failed else "")
    reports = _write_reports(finished, folder, title, notes) if finished else []
    return {"out": str(folder), "runs": list(rows.values()), "failed": failed, "reports": reports, "notes": notes}


def _checked_steps(plan: Recipe, only: Sequence[str], copies: Mapping[str, str], changes: dict[str, Any]) -> list[Step]:
    def checked(steps: list[Step]) -> list[Step]:
        for step in steps:
            with _about(plan, step):
                check_options(step)
        return steps

    options = {name: value for name, value in changes.items() if name not in plan.value_names}
    return chosen(with_copies(checked(with_options(checked(plan.steps), options)), copies), only)


@contextmanager
def _about(plan: Recipe, step: Step) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{plan.path}, run {step.name}: {error}") from None


def _summary(step: Step) -> str:
    short = with_data(step, without_copy)
    used = " + ".join(specs(short, "train") + specs(short, "data"))
    translator = step.options.get("translator")
    translated = f", translated by {without_secrets(translator)}" if translator else ""
    return f"{step.model or step.start} on {used}{translated}"


def _attempt(step: Step, out: Path, smoke: bool, ledger: Ledger, local: Local) -> dict[str, str]:
    try:
        with ledger.claim(step):
            if ledger.is_finished(step, local):  # by another process, since this one began
                return {"status": "finished earlier"}
            # Read again, since an earlier run may have made this one's model.
            ledger.record(step, local if smoke else local._replace(inputs=input_digests(step, {}, download=True)))
            if smoke:
                from .smoke import shrunk

                step = shrunk(step, out)
            # An evaluation whose result was deleted still has its other files.
            again = {"overwrite": True} if step.command.startswith("eval") else {}
            model = step.model or out / str(step.start)
            function_of(step.command)(model, out=out / step.name, **step.options, **again)
    except Exception as error:
        raise_if_interrupted(error)
        if lack_of_room(error):
            raise  # each later run would do its work only to lose it
        expected = isinstance(error, InputError | OSError)
        message = str(error) if expected else f"{type(error).__name__}: {error}"
        _log.info("%s failed: %s", step.name, message, exc_info=not expected)
        return {"status": "failed", "error": message}
    finally:
        if torch.cuda.is_available():
            gc.collect()
            torch.cuda.empty_cache()
    return {"status": "finished"}


def _write_reports(runs: list[Path], out: Path, title: str, notes: list[str]) -> list[str]:
    written = []
    for name in _REPORTS:
        try:
            result = report(runs, out / name, title=title)
        except InputError as error:
            (out / name).unlink(missing_ok=True)  # an earlier one would pass for this run's
            notes.append(f"{name} was not written: {error}")
        else:
            written.append(result["out"])
            notes += [note for note in result["notes"] if note not in notes]
    return written

"""`czest run`."""

import gc
import logging
import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch

from czest.analysis.options import ReportOptions
from czest.base.addresses import without_secrets
from czest.base.hashing import hashing_once
from czest.base.notes import collecting_notes, note
from czest.base.storage import lack_of_room, raise_if_interrupted
from czest.base.types import Result
from czest.runs.run import name_system
from czest.translation.pivot import check_servers
from morph_squad import InputError

from .ledger import Ledger
from .options import RecipeOptions
from .recipe import Recipe, read_recipe, select_steps
from .sources import Local, LocalReader, with_copies, without_copy
from .step import Step, by_seed, option_fields

_REPORTS = ("report.md", "report.tex", "report.csv", "report.html")
_log = logging.getLogger(__name__)


def run_recipe(options: RecipeOptions) -> Result:
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise InputError(
            "A recipe runs in one process. For several GPUs, start one for each, "
            "with its own --only and its own CUDA_VISIBLE_DEVICES."
        )
    values, smoke = {name: _typed(value) for name, value in (options.values or {}).items()}, options.smoke
    plan = read_recipe(str(options.recipe), {name: str(each) for name, each in (options.models or {}).items()}, values)
    folder = Path(options.out) if options.out else Path("runs", plan.path.stem + ("-smoke" if smoke else ""))
    steps = with_copies(_checked_steps(plan, values, folder), options.data or {})
    steps = select_steps(steps, [options.only] if isinstance(options.only, str) else options.only)
    part = f" ({len(steps)} of {len(plan.steps)} runs)" if len(steps) < len(plan.steps) else ""
    steps = list(by_seed(steps, folder))
    check_servers([step.options(folder) for step in steps], "Run each server's part by itself, with --only.")
    ledger, reader, local, rows = Ledger(folder, smoke), LocalReader(folder), {}, {}
    with hashing_once():
        for step in steps:
            with _about(plan, step):
                found = reader.read(step)  # which also checks them
                local[step.name] = Local({}, {}) if smoke else found
    for step in steps:
        status = "finished earlier" if ledger.is_finished(step, local[step.name]) else "to do"
        rows[step.name] = {"name": step.name, "command": step.command, "summary": _summary(step), "status": status}

    waiting = [] if options.dry_run else [step for step in steps if rows[step.name]["status"] == "to do"]
    for number, step in enumerate(waiting, 1):
        ledger.check_revision(step)
        _log.info("[%d/%d] %s", number, len(waiting), step.name)
        if step.start and "error" in rows[step.start]:
            rows[step.name] |= {"status": "not started", "error": f"It needs {step.start}, which did not finish."}
        else:
            rows[step.name] |= _attempt(step, folder, smoke, ledger, local[step.name])
    failed = [name for name, row in rows.items() if "error" in row]
    finished = [] if options.dry_run else [folder / name for name in rows if name not in failed]
    for step in steps:
        if folder / step.name in finished:
            name_system(folder / step.name, step.options(folder).name)
    title = plan.title + part + (" (smoke run)" if smoke else "") + (" (incomplete)" if failed else "")
    with collecting_notes() as notes:
        reports = list(_write_reports(finished, folder, title)) if finished else []
    return {"out": str(folder), "runs": list(rows.values()), "failed": failed, "reports": reports, "notes": notes}


def _typed(value: object) -> object:
    """A value from the command line, read as TOML where it is a number, a boolean or a list."""
    try:
        return tomllib.loads(f"value = {value}")["value"] if isinstance(value, str) else value
    except tomllib.TOMLDecodeError:
        return value


def _checked_steps(plan: Recipe, values: Mapping[str, object], out: Path) -> list[Step]:
    """Each of the `values` that is not in the recipe's own table goes to every run whose command has that option."""
    changes, steps = {name: value for name, value in values.items() if name not in plan.value_names}, []
    for step in plan.steps:
        with _about(plan, step):
            own = {name: value for name, value in changes.items() if name in option_fields(step.command)}
            steps.append(replace(step, given={**step.given, **own}))
            steps[-1].options(out)
    if unused := changes.keys() - {name for step in steps for name in step.given}:
        raise InputError(f"--set {min(unused)} is neither in the recipe's [values] nor an option of any of these runs.")
    return steps


@contextmanager
def _about(plan: Recipe, step: Step) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{plan.path}, run {step.name}: {error}") from None


def _summary(step: Step) -> str:
    used = " + ".join(map(without_copy, step.specs.get("train") or step.specs["data"]))
    translator = step.given.get("translator")
    translated = f", translated by {without_secrets(str(translator))}" if translator else ""
    return f"{step.model or step.start} on {used}{translated}"


def _attempt(step: Step, out: Path, smoke: bool, ledger: Ledger, local: Local) -> dict[str, str]:
    try:
        with ledger.claim(step):
            if ledger.is_finished(step, local):  # by another process, since this one began
                return {"status": "finished earlier"}
            if smoke:
                from .smoke import as_smoke_run

                ledger.record(step, local)
                step = as_smoke_run(step, out)
            else:  # read again, since an earlier run may have made this one's model
                ledger.record(step, LocalReader(out, download=True).read(step))
            step.options(out).run()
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


def _write_reports(runs: list[Path], out: Path, title: str) -> Iterator[str]:
    for name in _REPORTS:
        try:
            result = ReportOptions(runs, out / name, title=title).run()
        except InputError as error:
            (out / name).unlink(missing_ok=True)  # an earlier one would pass for this run's
            note(f"{name} was not written: {error}")
        else:
            note(*result["notes"])
            yield result["out"]

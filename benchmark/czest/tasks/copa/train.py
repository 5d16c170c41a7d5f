"""`czest train copa`."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from os import PathLike
from statistics import fmean, stdev
from typing import Any

from czest.data.copa_rows import is_labelled
from czest.data.loading import Roles, Spec, load_roles
from czest.models.checkpoint import find_model
from czest.models.workers import current_workers
from czest.training.loop import SAVE_EVERY_MINUTES
from czest.training.run import BEST_WEIGHTS, TrainingRun, training_run
from czest.training.schedule import Schedule
from morph_squad import InputError

from . import selection
from .accuracy import is_at_chance
from .evaluate import evaluate_copa
from .prompts import sentences
from .sweep import Sweep

# The paper does not say which point of its grid won; this is the middle rate with the smaller batch.
DEFAULT_SCHEDULE = Schedule(learning_rate=1e-5, batch_size=8, epochs=10, warmup=0.15, weight_decay=0.1, seed=1)


def train_copa(
    model: str | PathLike[str],
    train: Spec | Sequence[Spec],
    *,
    out: str | PathLike[str],
    validation: Spec | None = None,
    test: Spec | Sequence[Spec] = (),
    lang: str | None = None,
    protocol: bool = False,
    seeds: int | None = None,
    ensemble: int = selection.ENSEMBLE,
    limit: int | None = None,
    save_every: float = SAVE_EVERY_MINUTES,
    report_to: Sequence[str] = (),
    **schedule: Any,
) -> dict[str, Any]:
    """Fine-tune a multiple-choice encoder on the mixed `train` sets, save it in `out`, and score it on the others.

    `protocol` runs the paper's grid and then ten seeds; a `learning_rate` or `batch_size` fixes that side of the grid.
    Validation picks the epoch and, of several `seeds`, the `ensemble`. `schedule` is as in `train_qa`. The same call
    resumes a killed run. Returns the run's result, with the scores under `evaluations`.
    """
    data = load_roles("copa", train, validation, test, lang, limit)
    seeds = (selection.SEEDS if protocol else 1) if seeds is None else seeds
    _check(data, protocol, seeds, ensemble)
    base, workers = find_model(model), current_workers()
    if base.is_generator:
        raise InputError(f"{model} is a generative model; `train copa` fine-tunes encoders.")
    plan = DEFAULT_SCHEDULE.overridden(schedule, workers.device, base.config.model_type)
    rates = selection.LEARNING_RATES if protocol and schedule.get("learning_rate") is None else [plan.learning_rate]
    sizes = selection.BATCH_SIZES if protocol and schedule.get("batch_size") is None else [plan.batch_size]
    grid = [replace(plan, learning_rate=rate, batch_size=size) for rate in rates for size in sizes]
    settings = {
        **asdict(plan),
        "learning_rate": list(rates),
        "batch_size": list(sizes),
        "seeds": seeds,
        "ensemble": ensemble,
    }

    with training_run(out, "copa", base, data, settings, workers, report_to) as run:
        if not run.is_trained:
            run.finish_training(selection=_sweep(run, grid, seeds, ensemble, save_every))
        return run.evaluate(evaluate_copa)


def _check(data: Roles, protocol: bool, seeds: int, ensemble: int) -> None:
    if min(seeds, ensemble) < 1:
        raise InputError("seeds and ensemble must be at least 1.")
    if not data["validation"] and (protocol or seeds > ensemble):
        raise InputError("Choosing among settings or seeds needs --validation; test sets are never used for that.")
    for each in (*data["train"], *data["validation"]):
        if not is_labelled(each.rows):
            raise InputError(f"{each.name} has no labels, so it cannot be trained or validated on.")
    for sets in data.values():
        for each in sets:
            sentences(each.rows[0], each.lang)


def _sweep(run: TrainingRun, grid: list[Schedule], seeds: int, ensemble: int, save_every: float) -> dict[str, Any]:
    """Train, choose and save. Returns the record of what was chosen, and how the seeds spread."""
    # Test sets are predicted each epoch only to report the spread over seeds.
    watched = {
        name: data
        for name, data in run.scored_sets().items()
        if name == "validation" or (seeds > 1 and is_labelled(data.rows))
    }
    sweep = Sweep(run, watched, save_every, is_single_run=len(grid) == seeds == 1)
    record: dict[str, Any] = {}
    chosen = grid[0]
    if len(grid) > 1:
        sweep.train(grid)
        by_setting = {point: sweep.curve(point) for point in grid}
        chosen = selection.best_setting(by_setting)
        record["grid"] = [
            {"learning_rate": point.learning_rate, "batch_size": point.batch_size, "validation": curve}
            for point, curve in by_setting.items()
        ]
        for point in grid:
            if point != chosen:
                (sweep.folder(point) / BEST_WEIGHTS).unlink(missing_ok=True)

    runs = [replace(chosen, seed=chosen.seed + offset) for offset in range(seeds)]
    sweep.train(runs)
    epoch, members = sweep.epochs(chosen), runs
    if "validation" in watched:
        curves = {each: sweep.curve(each) for each in runs}
        epoch = selection.best_epoch(curves)
        members = selection.best_seeds(curves, epoch, ensemble)
        record["validation_by_seed"] = {str(each.seed): curve for each, curve in curves.items()}
        record["at_chance"] = [each.seed for each in runs if is_at_chance(sweep.scores(each, epoch, "validation"))]
        run.notes += _selection_notes(run, record["at_chance"])
    run.notes += chosen.notes(len(sweep.objective))
    run.notes += sweep.save(members, epoch)
    sweep.report_losses([*grid, *runs])
    if seeds > 1:
        record["spread"] = {
            name: _spread({str(each.seed): sweep.scores(each, epoch, name)["accuracy"] for each in runs})
            for name in watched
        }
    return {
        "learning_rate": chosen.learning_rate,
        "batch_size": chosen.batch_size,
        "epoch": epoch,
        "members": [each.seed for each in members],
        "combined_by": "mean probability",
        **record,
    }


def _selection_notes(run: TrainingRun, at_chance: list[int]) -> list[str]:
    notes = ["The validation score chose the epoch, so it is optimistic."]
    if at_chance:
        notes.append(
            f"Validation accuracy is not above chance (95% interval) for seed {', '.join(map(str, at_chance))}."
        )
    chose_on = run.data["validation"][0]
    notes += [
        f"{each.name} shares items with the validation set, so it is not held out."
        for each in run.data["test"]
        if len(each.without(chose_on).rows) < len(each.rows)
    ]
    return notes


def _spread(by_seed: dict[str, float]) -> dict[str, Any]:
    values = list(by_seed.values())
    return {"mean": fmean(values), "sd": stdev(values), "min": min(values), "max": max(values), "by_seed": by_seed}

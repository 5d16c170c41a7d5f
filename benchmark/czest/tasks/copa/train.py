"""`czest train copa`."""

from dataclasses import replace
from statistics import fmean, stdev
from typing import Any

from czest.base.notes import note
from czest.base.types import File, Result
from czest.data.copa import COPA
from czest.data.dataset import Data
from czest.data.loading import Roles, load_roles
from czest.models.workers import current_workers
from czest.training.run import BEST_WEIGHTS, Training, find_encoder, open_training, scored_sets
from czest.training.schedule import Schedule
from morph_squad import InputError

from . import selection
from .accuracy import is_at_chance
from .options import CopaEvalOptions, CopaTrainOptions
from .prompts import sentences
from .sweep import Sweep
from .wording import Wording, read_wording

# The paper does not say which point of its grid won; this is the middle rate with the smaller batch.
DEFAULT_SCHEDULE = Schedule(learning_rate=1e-5, batch_size=8, epochs=10, warmup=0.15, weight_decay=0.1, seed=1)


def train(options: CopaTrainOptions) -> Result:
    """The protocol runs the paper's grid, whose side is fixed by a given learning rate or batch size, and ten seeds."""
    data = load_roles(COPA, options.train, options.validation, options.test, options.lang, options.limit)
    protocol, ensemble = options.protocol, options.ensemble
    seeds = options.seeds or (selection.SEEDS if protocol else 1)
    if not data["validation"] and (protocol or seeds > ensemble):
        raise InputError("Choosing among settings or seeds needs --validation; test sets are never used for that.")
    for each in data["validation"]:
        each.require_gold()
    sets = [each for role in data.values() for each in role]
    wording = read_wording(options.wording, (each.lang for each in sets))
    for each in sets:
        sentences(each.rows[0], each.lang, wording=wording)  # refuses a language without a connective
    base, workers = find_encoder(options), current_workers(options)
    schedule = DEFAULT_SCHEDULE.overridden(options, workers, base.config.model_type)
    rates = selection.LEARNING_RATES if protocol and options.learning_rate is None else [schedule.learning_rate]
    sizes = selection.BATCH_SIZES if protocol and options.batch_size is None else [schedule.batch_size]
    grid = [replace(schedule, learning_rate=rate, batch_size=size) for rate in rates for size in sizes]
    settings: Result = {"learning_rate": list(rates), "batch_size": list(sizes), "seeds": seeds, "ensemble": ensemble}
    if wording:
        settings["wording"] = wording  # by its content, in place of its file

    # The grid and the seeds stand for --protocol in the run's identity.
    with open_training(
        replace(options, protocol=False), COPA.task, base, data, workers, schedule, settings
    ) as training:
        if not training.is_trained:
            training.finish(selection=_sweep(training, data, wording, grid, seeds, ensemble))

        def evaluation(model: File, scored: Data, **others: Any) -> CopaEvalOptions:
            return CopaEvalOptions(model, scored, wording=options.wording if scored.lang in wording else None, **others)

        training.evaluate(scored_sets(data), evaluation)
        return training.result()


def _sweep(
    training: Training, data: Roles, wording: Wording, grid: list[Schedule], seeds: int, ensemble: int
) -> Result:
    """Train, choose and save. Returns the record of what was chosen, and how the seeds spread."""
    # Test sets are predicted only to report the spread over seeds.
    watched = {
        name: each for name, each in scored_sets(data).items() if name == "validation" or (seeds > 1 and each.has_gold)
    }
    sweep = Sweep(training, data["train"], watched, wording, is_single_run=len(grid) == seeds == 1)
    record: Result = {}
    chosen = grid[0]
    if len(grid) > 1:
        sweep.train(grid, as_seeds=False)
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
    sweep.train(runs, as_seeds=True)
    epoch, members = sweep.epochs(chosen), runs
    if "validation" in watched:
        curves = {each: sweep.curve(each) for each in runs}
        epoch = selection.best_epoch(curves)
        members = selection.best_seeds(curves, epoch, ensemble)
        record["validation_by_seed"] = {str(each.seed): curve for each, curve in curves.items()}
        record["at_chance"] = [each.seed for each in runs if is_at_chance(sweep.scores(each, epoch, "validation"))]
        _note_selection(data, record["at_chance"])
    chosen.note_long_warmup(len(sweep.objective))
    sweep.save(runs, members, epoch)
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


def _note_selection(data: Roles, at_chance: list[int]) -> None:
    note("The validation score chose the epoch, so it is optimistic.")
    if at_chance:
        note(f"Validation accuracy is not above chance (95% interval) for seed {', '.join(map(str, at_chance))}.")
    for each in data["test"]:
        if len(each.without(data["validation"][0]).rows) < len(each.rows):
            note(f"{each.label} shares items with the validation set, so it is not held out.")


def _spread(by_seed: dict[str, float]) -> Result:
    values = list(by_seed.values())
    return {"mean": fmean(values), "sd": stdev(values), "min": min(values), "max": max(values), "by_seed": by_seed}

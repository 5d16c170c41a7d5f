"""`czest train qa`."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import torch

from czech_squad.squad_format import check_offsets
from czest.base.storage import File
from czest.data.loading import Spec, load_roles
from czest.models.checkpoint import find_model
from czest.models.workers import current_workers
from czest.training.loop import SAVE_EVERY_MINUTES, Trainer
from czest.training.run import save_model, training_run
from czest.training.schedule import Schedule
from morph_squad import InputError

from .evaluate import evaluate_qa
from .extractive import Reading
from .objective import SpanObjective
from .scoring import check_scorer, scorer_options
from .windows import Windower, check_readable

_XLM_R_LARGE_WIDTH = 1_024


def paper_schedule(config: Any) -> Schedule:
    """The Czech paper's settings for this kind of model."""
    schedule = Schedule(learning_rate=2e-5, batch_size=16, epochs=2, warmup=256, weight_decay=0.0, seed=1)
    if config.model_type != "xlm-roberta":
        return schedule
    if config.hidden_size < _XLM_R_LARGE_WIDTH:
        return replace(schedule, batch_size=32)
    return replace(schedule, batch_size=32, learning_rate=1.5e-5, warmup=500)


def train_qa(
    model: File,
    train: Spec | Sequence[Spec],
    *,
    out: File,
    validation: Spec | None = None,
    test: Spec | Sequence[Spec] = (),
    lang: str | None = None,
    abstain: bool | None = None,
    match: str = "lemma",
    tagger: File | None = None,
    max_length: int = Reading.max_length,
    stride: int = Reading.stride,
    limit: int | None = None,
    save_every: float = SAVE_EVERY_MINUTES,
    report_to: Sequence[str] = (),
    **schedule: Any,
) -> dict[str, Any]:
    """Fine-tune an extractive model on the mixed `train` sets, save it in `out`, and score it on the others.

    `schedule` overrides the paper's `learning_rate`, `batch_size`, `epochs`, `max_steps`, `warmup`, `weight_decay`,
    `seed`, `max_grad_norm` and `precision`. `limit` keeps the first rows of every set. `abstain` says whether a few
    blank answers are unanswerable questions, or rows to leave out. The same call resumes a killed run. Returns
    the run's result, with the scores under `evaluations`.
    """
    data = load_roles("qa", train, validation, test, lang, limit, abstain)
    for each in data["train"]:
        check_offsets(each.rows, each.name)
    for each in (*data["validation"], *data["test"]):
        check_readable(each.rows)
        check_scorer(each, scorer_options(each, match, tagger))
    base, workers = find_model(model), current_workers()
    if base.is_generator:
        raise InputError(f"{model} is a generative model; `train qa` fine-tunes encoders.")
    plan = paper_schedule(base.config).overridden(schedule, workers.device, base.config.model_type)
    tokenizer = base.tokenizer()
    windower = Windower(tokenizer, max_length, stride, base.max_tokens(tokenizer))
    settings = {
        **asdict(plan),
        "max_length": max_length,
        "stride": stride,
        "match": match,
        "tagger": tagger and str(tagger),
    }

    with training_run(out, "qa", base, data, settings, workers, report_to) as run:
        if not run.is_trained:
            objective = SpanObjective([row for each in data["train"] for row in each.rows], windower)
            run.notes += [*objective.notes, *plan.notes(len(objective))]
            torch.manual_seed(plan.seed)  # for the new head
            network = base.load("qa", workers.device, to_train=True)
            trainer = Trainer(network, objective, plan, run.folder, workers, save_every=save_every, log=run.log)
            for _ in trainer.epochs():
                pass
            workers.on_main(lambda: save_model(trainer.finished_network(), tokenizer, run.folder))
            run.finish_training(steps=plan.steps(len(objective)), windows=len(objective))
            del trainer, network  # the evaluations load the saved model
        precision = "float32" if plan.precision == "float32" else "auto"
        reading: dict[str, Any] = {"max_length": max_length, "stride": stride, "precision": precision}
        return run.evaluate(partial(evaluate_qa, match=match, tagger=tagger, **reading))

"""`czest eval qa`."""

import math
from dataclasses import asdict
from typing import Any

import morph_squad
from czest.data.dataset import Data
from czest.data.spec import Spec, load_data
from czest.results.evaluation import Evaluation
from czest.results.record import warnings_as_notes
from morph_squad import InputError

from .decode import Answer
from .extractive import Reading, answer_questions
from .scoring import File, scorer_options


def evaluate_qa(
    model: File,
    data: Spec,
    *,
    match: str = "lemma",
    lang: str | None = None,
    tagger: File | None = None,
    limit: int | None = None,
    out: File | None = None,
    overwrite: bool = False,
    max_length: int = Reading.max_length,
    stride: int = Reading.stride,
    max_answer_length: int = Reading.max_answer_length,
    n_best: int = Reading.n_best,
    abstain: bool | None = None,
    null_threshold: float = 0.0,
    precision: str = "auto",
) -> dict[str, Any]:
    """Run an extractive model on QA data, score its answers, and write a run folder.

    The model may `abstain` by default on SQuAD 2.0 data. It does so when its null score exceeds its best span's by
    more than `null_threshold`. Returns the scores, with `model`, `data`, `lang`, `notes` and the folder as `run`.
    """
    loaded = load_data(data, "qa", lang).head(limit)
    abstain = loaded.version == "2.0" if abstain is None else abstain
    if null_threshold and not abstain:
        raise InputError("A null threshold has no effect while the model always answers; add --abstain.")
    reading = Reading(max_length, stride, max_answer_length, n_best, null_threshold if abstain else None, precision)
    options = scorer_options(loaded, match, tagger)
    check_scorer(loaded, options)
    run = Evaluation(model, loaded, out, overwrite)
    if run.model.is_generator:
        raise InputError(f"{model} is a generative model; `eval qa` needs an extractive one.")

    found = answer_questions(run.model, loaded.rows, reading, run.workers, run.notes)
    answers = {row["id"]: answer for row, answer in zip(loaded.rows, found, strict=True)}
    predictions = {key: answer.text(reading.null_threshold) for key, answer in answers.items()}
    run.clock.lap("predict")

    with warnings_as_notes(run.notes):
        scores = morph_squad.score(predictions, loaded.rows, **options)
    files: dict[str, Any] = {
        "predictions.json": predictions,
        "nbest.json": {key: [span._asdict() for span in answer.spans[:n_best]] for key, answer in answers.items()},
    }
    if abstain:
        files["null_odds.json"] = {key: answer.null_odds for key, answer in answers.items() if answer.spans}
        scores["tuned_on_this_set"] = _best_thresholds(answers, loaded, options)
    run.clock.lap("score")
    return run.finish(
        scores, {"match": match, "tagger": tagger and str(tagger), "limit": limit, **asdict(reading)}, files
    )


def check_scorer(data: Data, options: dict[str, Any]) -> None:
    """Score one row, so that a wrong match, language or tagger shows before a long run rather than after it."""
    with warnings_as_notes([]):
        morph_squad.score({data.rows[0]["id"]: "a"}, data.rows[:1], **options)


def _best_thresholds(answers: dict[str, Answer], data: Data, options: dict[str, Any]) -> dict[str, float]:
    """The scores at the best null thresholds for this very data, which flatter the model, and those thresholds."""
    odds = sorted({answer.null_odds for answer in answers.values()})
    # Ranks keep the order of the odds, where a sigmoid would round large ones together.
    rank = {value: position / len(odds) for position, value in enumerate(odds)}
    rows = [
        {"id": key, "prediction_text": answer.text(None), "no_answer_probability": rank[answer.null_odds]}
        for key, answer in answers.items()
    ]
    with warnings_as_notes([]):
        scores = morph_squad.score(rows, data.rows, **options)
    finite = [value for value in odds if math.isfinite(value)] or [0.0]
    best = {}
    for measure in ("best_exact", "best_f1"):
        answered = [value for value in finite if rank.get(value, 1) <= scores[f"{measure}_thresh"]]
        best |= {measure: scores[measure], f"{measure}_null_threshold": max(answered, default=finite[0] - 1)}
    return best

"""Scoring a file of predictions. Nothing here imports a model library, so the command starts at once."""

import warnings
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypedDict

import morph_squad
from czest.base.gc import gc_paused
from czest.base.notes import collecting_notes, note, warnings_as_notes
from czest.base.types import File, Result, Row
from czest.data.dataset import Data
from czest.data.loading import load
from czest.data.qa import ORDER, QA, read_predictions, with_no_answer_probabilities
from czest.data.spec import Spec
from czest.runs.folder import is_finished
from morph_squad import InputError
from morph_squad.resampling import DEFAULT_SEED

from .options import ScoreOptions, ScorerOptions


class Scorer(TypedDict):
    """Arguments of `morph_squad`'s functions."""

    match: str
    lang: str
    tagger: File | None
    derinet: File | None
    version: str | None


def scorer_options(
    data: Data, match: str, tagger: File | None = None, derinet: File | None = None, version: str | None = None
) -> Scorer:
    declared = "2.0" if data.version == "2.0" and match in ("squad", "paper") else None
    return Scorer(match=match, lang=data.lang, tagger=tagger, derinet=derinet, version=version or declared)


def without_warnings() -> AbstractContextManager[object]:
    """For scoring on the side, whose warnings the main score gives too."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)


def check_scorer(data: Data, options: ScorerOptions) -> None:
    """Score one row, so that a wrong match, language or tagger shows before a long run rather than after it."""
    first = data.rows[0]
    with without_warnings():
        morph_squad.score({first["id"]: "a"}, [first], **scorer_options(data, options.match, options.tagger))


@gc_paused()
def score(options: ScoreOptions) -> Result:
    spec = Spec.parse(options.predictions)
    if spec.builtin and not spec.path.exists():
        raise InputError(f"{options.predictions} names gold data, not predictions. {ORDER}")
    rows = _predictions(options.predictions)
    if options.no_answer_probabilities is not None:
        if options.against is not None:
            raise InputError("For a paired test, give each file its probabilities in a no_answer_probability column.")
        rows = with_no_answer_probabilities(rows, Path(options.no_answer_probabilities))
    data = load(options.gold, QA, options.lang, abstain=options.abstain).require_gold()
    scorer = scorer_options(data, options.match, options.tagger, options.derinet, options.version)
    threshold, seed = options.no_answer_threshold, DEFAULT_SEED if options.seed is None else options.seed
    with collecting_notes() as notes, warnings_as_notes():
        note(*data.notes)
        result = morph_squad.score(
            rows, data.rows, per_question=options.per_question, no_answer_threshold=threshold, seed=seed, **scorer
        )
        if options.explain:
            result["explanations"] = morph_squad.explain(rows, data.rows, no_answer_threshold=threshold, **scorer)
        if options.against is not None:
            result["paired_test"] = morph_squad.paired_test(
                _predictions(options.against), rows, data.rows, no_answer_threshold=threshold, seed=seed, **scorer
            )
    return {**result, "data": data.name, "lang": data.lang, "notes": notes}


def _predictions(path: File) -> list[Row]:
    is_finished(Path(path))  # completes a run that a kill caught while it replaced another
    return read_predictions(Path(path))

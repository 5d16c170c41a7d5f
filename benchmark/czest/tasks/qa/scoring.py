"""Scoring a file of predictions. Nothing here imports a model library, so the command starts at once."""

from typing import Any

import morph_squad
from czest.base.gc import gc_paused
from czest.base.notes import warnings_as_notes
from czest.base.storage import File, user_path
from czest.data.dataset import Data, Row
from czest.data.loading import Spec, builtin_named, load_data
from czest.data.qa_rows import ORDER, read_predictions, require_gold, with_no_answer_probabilities
from czest.runs.folder import is_finished
from morph_squad import InputError


def scorer_options(
    data: Data, match: str, tagger: File | None = None, derinet: File | None = None, version: str | None = None
) -> dict[str, Any]:
    """The arguments of `morph_squad` for this data."""
    declared = "2.0" if data.version == "2.0" and match in ("squad", "paper") else None
    return {
        "match": match,
        "lang": data.lang,
        "tagger": tagger,
        "derinet": derinet,
        "version": version or declared,
    }


def check_scorer(data: Data, options: dict[str, Any]) -> None:
    """Score one row, so that a wrong match, language or tagger shows before a long run rather than after it."""
    with warnings_as_notes([]):
        morph_squad.score({data.rows[0]["id"]: "a"}, data.rows[:1], **options)


@gc_paused()
def score(
    predictions: File,
    gold: Spec,
    *,
    match: str = "lemma",
    lang: str | None = None,
    abstain: bool | None = None,
    tagger: File | None = None,
    derinet: File | None = None,
    version: str | None = None,
    no_answer_probabilities: File | None = None,
    no_answer_threshold: float = 1.0,
    per_question: bool = False,
    explain: bool = False,
    against: File | None = None,
    seed: int | None = None,
) -> dict[str, Any]:
    """Score a predictions file, or a run's folder, against gold data.

    Returns the keys of `morph_squad.score`, with `data`, `lang` and `notes`. `explain` adds each answer's word-by-word
    `explanations`. `against` names a baseline's predictions, and adds a `paired_test` of these against them.
    `abstain` says whether a few blank gold answers are unanswerable questions, or rows to leave out.
    """
    if builtin_named(predictions):
        raise InputError(f"{predictions} names gold data, not predictions. {ORDER}")
    rows = _predictions(predictions)
    if no_answer_probabilities is not None:
        if against is not None:
            raise InputError("For a paired test, give each file its probabilities in a no_answer_probability column.")
        rows = with_no_answer_probabilities(rows, user_path(no_answer_probabilities))
    data = require_gold(load_data(gold, "qa", lang, abstain=abstain))
    options = {**scorer_options(data, match, tagger, derinet, version), "no_answer_threshold": no_answer_threshold}
    seeded = options if seed is None else {**options, "seed": seed}
    notes = list(data.notes)
    with warnings_as_notes(notes):
        result = morph_squad.score(rows, data.rows, per_question=per_question, **seeded)
        if explain:
            result["explanations"] = morph_squad.explain(rows, data.rows, **options)
        if against is not None:
            result["paired_test"] = morph_squad.paired_test(_predictions(against), rows, data.rows, **seeded)
    return {**result, "data": data.name, "lang": data.lang, "notes": notes}


def _predictions(path: File) -> list[Row]:
    is_finished(user_path(path))  # completes a run that a kill caught while it replaced another
    return read_predictions(user_path(path))

"""An evaluation's scores example by example, worked out again from its saved predictions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import morph_squad
from czest.base.notes import warnings_as_notes
from czest.base.storage import File
from czest.data.copa_rows import is_labelled
from czest.data.qa_rows import has_gold, read_predictions
from czest.runs.run import MEASURES, Run, signature_fields
from czest.tasks.copa.accuracy import accuracy_scores
from morph_squad import InputError

from .scoring import scorer_options

_SCORER_FIELDS = ("match", "lang", "analyzer", "script")


@dataclass(frozen=True)
class Grades:
    """`by_example[id][measure]` runs from 0 to 100. `options` are the QA scorer's."""

    run: Run
    predictions: dict[Any, Any]
    by_example: dict[Any, dict[str, float]]
    scores: dict[str, Any]
    options: dict[str, Any]
    notes: list[str]
    signature: str  # of `by_example`


def scoring_signature(signature: str) -> str:
    """A signature without its last part, which tells how a generator was asked and its replies were read."""
    return signature.partition("|reader:")[0]


def grade(run: Run, match: str | None = None, tagger: File | None = None) -> Grades:
    """Grade under `match`. Without one, grade as the run did, and refuse if that no longer gives its scores.

    A run by another version of the scorer keeps its recorded `scores`, but its `by_example` is this version's.
    """
    is_qa = run.result["task"] == "qa"
    grades = _grade_qa(run, match, tagger) if is_qa else _grade_copa(run)
    if match and is_qa:
        return grades
    advice = " Pass --match to score its predictions anew." if is_qa else ""
    then, here = (signature_fields(each["signature"]) for each in (run.result, grades.scores))
    is_other_version = then.get("morph_squad") != here.get("morph_squad")
    if not is_other_version and any(then.get(name) != here.get(name) for name in _SCORER_FIELDS):
        raise InputError(
            f"{run.folder} was scored as {run.result['signature']}, "
            f"but the scorer here is {grades.scores['signature']}.{advice}"
        )
    for measure in filter(grades.scores.__contains__, MEASURES):
        saved, now = run.result["scores"].get(measure, math.nan), grades.scores[measure]
        if math.isclose(saved, now, abs_tol=1e-9):
            continue
        differs = f"records {measure} {saved:.4f}, but its predictions give {now:.4f}"
        if not is_other_version:
            raise InputError(f"{run.folder} {differs}.{advice}")
        grades.notes.append(f"{run.name} {differs} under morph_squad {here['morph_squad']}.{advice}")
    return replace(grades, scores=run.result["scores"]) if is_other_version else grades


def check_applied(graded: Iterable[Grades | None], match: str | None, tagger: File | None) -> None:
    """Refuse a match or tagger that no run was scored with."""
    options = [each.options for each in graded if each and each.options]
    if match and not options:
        raise InputError("--match is for reading comprehension runs.")
    if tagger and not any(each["tagger"] for each in options):
        raise InputError("--tagger would change nothing here: it needs Czech runs, and --match.")


def _grade_qa(run: Run, match: str | None, tagger: File | None) -> Grades:
    if not has_gold(run.data):
        raise InputError(f"{run.folder} has no score, because its data has no gold answers.")
    notes = []
    if match is None:
        match = signature_fields(run.result["signature"])["match"]
        own = run.result["settings"].get("tagger")
        tagger = (tagger or own) if own or match in ("root", "paper") else None
    elif run.data.lang != "cs":
        tagger = None
        if match == "paper":
            match = "squad"
            notes.append("The match `paper` is for Czech; other languages were scored with `squad`, as in the paper.")
    options = scorer_options(run.data, match, tagger)
    options["allow_empty"] = True
    all_missing = run.result["scores"].get("missing") == len(run.data.rows)
    predictions = {} if all_missing else {row["id"]: row["prediction_text"] for row in read_predictions(run.folder)}
    with warnings_as_notes(notes):
        scores = morph_squad.score(predictions, run.data.rows, per_question=True, **options)
    scores["signature"] += run.result["signature"].removeprefix(scoring_signature(run.result["signature"]))
    by_example = {row.pop("id"): row for row in scores.pop("per_question")}
    return Grades(run, predictions, by_example, scores, options, notes, scores["signature"])


def _grade_copa(run: Run) -> Grades:
    items = run.data.rows
    if not is_labelled(items):
        raise InputError(f"{run.folder} has no accuracy, because its data has no labels.")
    try:
        predictions = {row["idx"]: row["prediction"] for row in run.rows("predictions.jsonl")}
        chosen = [predictions[item["idx"]] for item in items]
    except (KeyError, TypeError):
        raise InputError(f"{run.folder / 'predictions.jsonl'} lacks a prediction for some item.") from None
    by_example = {item["idx"]: {"accuracy": 100.0 * (predictions[item["idx"]] == item["label"])} for item in items}
    scores = {**accuracy_scores(chosen, items), "signature": run.result["signature"]}
    return Grades(run, predictions, by_example, scores, {}, [], scores["signature"])

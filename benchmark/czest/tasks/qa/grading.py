"""An evaluation's scores question by question, worked out again from its saved predictions."""

from typing import cast

from czest.base.notes import collecting_notes, note, warnings_as_notes
from czest.base.types import File
from czest.data.qa import QA, read_predictions
from czest.options.shared import Match
from czest.runs.run import EvalRun
from czest.runs.signature import signature_fields
from czest.tasks.replies import OUTPUTS
from czest.tasks.task import Grades
from morph_squad import InputError

from .scoring import replies_in, score_answers, scorer_options

_OWN = ("tagger", "derinet", "version")
_READER = "|reader:"  # from here on, a signature tells how a generator was asked and its replies were read


def scorer_fields(signature: str) -> dict[str, str]:
    """The settings of exact match and F1."""
    fields = signature_fields(signature.partition(_READER)[0])
    return {name: value for name, value in fields.items() if name != "contains"}


def _replies(run: EvalRun) -> dict[str, str] | None:
    """What `contains` was judged on, if the run has it. Without replies, that was its predictions."""
    if "contains" not in run.record.scores:
        return None
    if _READER not in run.record.signature or run.record.scores.get("missing") == run.record.data.total:
        return {}
    try:
        return replies_in(run.rows(OUTPUTS))
    except (AttributeError, KeyError):
        raise InputError(f"{run.folder / OUTPUTS} no longer holds the run's replies.") from None


def grade(run: EvalRun, match: Match | None, tagger: File | None) -> Grades:
    """Under `match`, or else under the run's own."""
    data, record = run.examples(QA), run.record
    if not data.has_gold:
        raise InputError(f"{run.folder} has no score, because its data has no gold answers.")
    all_missing = record.scores.get("missing") == len(data.rows)
    predictions = {} if all_missing else {row["id"]: row["prediction_text"] for row in read_predictions(run.folder)}
    replies, derinet, version = _replies(run), None, None
    with collecting_notes() as notes, warnings_as_notes():
        if match is None:
            match = cast(Match, scorer_fields(record.signature)["match"])
            own, derinet, version = (cast(str | None, record.settings.get(name)) for name in _OWN)
            tagger = (tagger or own) if own or match in ("root", "paper") else None
        elif data.lang != "cs":
            tagger = None
            if match == "paper":
                match = "squad"
                note("The match `paper` is for Czech; other languages were scored with `squad`, as in the paper.")
        scores = score_answers(predictions, data, scorer_options(data, match, tagger, derinet, version), replies)
    signature = scores["signature"] = scores["signature"] + "".join(record.signature.partition(_READER)[1:])
    by_example = {
        row["id"]: {name: value for name, value in row.items() if name in scores} for row in scores.pop("per_question")
    }
    examples = {row["id"]: row for row in data.rows}
    return Grades(run, examples, predictions, by_example, scores, scorer_fields(signature), notes, signature, tagger)

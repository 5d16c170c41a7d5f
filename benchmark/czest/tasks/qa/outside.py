"""`czest score` for reading comprehension."""

from functools import partial
from pathlib import Path

import morph_squad
from czest.base.types import File, Result, Row
from czest.data.answers import ANSWERS
from czest.data.dataset import Data
from czest.data.objects import Table
from czest.data.predictions import PREDICTION, REPLY, check_log, read_outputs
from czest.data.qa import prediction_rows, with_no_answer_probabilities
from czest.runs.folder import is_finished, read_record
from czest.runs.signature import make_signature
from czest.tasks.options import ScoreOptions
from czest.tasks.replies import OUTPUTS, in_run, raw_replies, reader_fields
from czest.tasks.task import Scored
from czest_io.reading import check_unique
from morph_squad import InputError
from morph_squad.resampling import DEFAULT_SEED

from .scoring import judged_texts, replies_in, score_answers, scorer_options, yes_no_scores

_PROBABILITY = "no_answer_probability"


def score(options: ScoreOptions, data: Data) -> Scored:
    rows, outputs = _read(options.predictions, options, data.require_gold())
    if outputs is None:
        options.refuse("there is no --replies", "no_answer_text")
    else:
        options.refuse("replies have no probabilities", "no_answer_probabilities", "no_answer_threshold")
    if options.no_answer_probabilities is not None:
        if options.against is not None:
            raise InputError("For a paired test, give each file its probabilities in a no_answer_probability column.")
        rows = with_no_answer_probabilities(rows, Path(options.no_answer_probabilities))
    scorer = scorer_options(data, options.match, options.tagger, options.derinet, options.version)
    threshold = options.no_answer_threshold
    answers = _answers(rows, threshold)
    replies = replies_in(outputs) if outputs else {} if options.contains else None
    has_probabilities = threshold != 1.0 or any(_PROBABILITY in row for row in rows)
    if has_probabilities:  # before saving, this only checks them
        contains = options.contains and not options.saves
        scores = morph_squad.score(
            rows, data.rows, no_answer_threshold=threshold, contains=contains, per_question=True, **scorer
        )
        scores |= yes_no_scores(scores["per_question"], data)
    if options.saves or not has_probabilities:  # a run keeps only the answers
        scores = score_answers(answers, data, scorer, replies)
    questions = scores["per_question"] = [
        row | {"prediction": answers.get(row["id"])} for row in scores["per_question"]
    ]
    details: Result = {}

    # With replies, `contains` reads other texts than the two other measures.
    texts = judged_texts(questions, data, replies) if replies else None
    if options.explain:
        explain = partial(morph_squad.explain, references=data.rows, allow_empty=True, **scorer)
        details["explanations"] = found = explain(rows, no_answer_threshold=threshold, contains=options.contains)
        for each, verdict in zip(found, explain(texts, contains=True) if texts is not None else (), strict=False):
            each |= {key: verdict[key] for key in ("contains", "contains_reason")}
    if options.against is not None:
        baseline, said = _read(options.against, options, data)
        seed = DEFAULT_SEED if options.seed is None else options.seed
        test = partial(morph_squad.paired_test, references=data.rows, seed=seed, **scorer)
        details["paired_test"] = test(baseline, rows, no_answer_threshold=threshold, contains=options.contains)
        if texts is not None or said:
            scored = score_answers(_answers(baseline, threshold), data, scorer, None)["per_question"]
            theirs = judged_texts(scored, data, replies_in(said or ()))
            details["paired_test"]["contains"] = test(theirs, texts or answers, contains=True)["contains"]

    files: dict[str, object] = {"predictions.json": answers}
    if outputs:
        files[OUTPUTS] = outputs
        scores["signature"] += "|" + make_signature(reader_fields())
    settings = options.settings("match", "tagger", "derinet", "version", "abstain", "no_answer_text", "limit")
    return Scored(scores, {**settings, **({"null_threshold": threshold} if has_probabilities else {})}, files, details)


def _read(source: File | Table, options: ScoreOptions, data: Data) -> tuple[list[Row], list[Row] | None]:
    """The predictions, and the raw replies if they were read from such."""
    file = in_run(source, OUTPUTS if options.replies else "predictions.json")
    given = read_outputs(file, REPLY if options.replies else PREDICTION + ANSWERS)
    if not (options.replies or given.is_log):
        return prediction_rows(given), None
    from .prompts import BUILT_IN, QaPrompt, load_prompt, read_replies  # compiling the reader takes a moment

    if given.is_log:
        check_log(given, data)
    # A run's replies are read by the labels and the phrase for abstaining that its model was given.
    is_run = file is not source and is_finished(folder := Path(str(source)))
    settings: Row = dict(read_record(folder).settings) if is_run else {}
    if settings.get("translator"):
        raise InputError(f"The replies in {folder} are in English. Drop --replies to score its translated answers.")
    if (asked := settings.get("prompt")) and not options.changed("abstain", "no_answer_text"):
        prompt = QaPrompt("", asked["template"], asked["no_answer"])
    else:
        may_abstain = data.version == "2.0" if options.abstain is None else options.abstain
        phrase = options.no_answer_text or (settings.get("no_answer_text") if may_abstain else None)
        prompt = load_prompt(data.lang if data.lang in BUILT_IN else "en", may_abstain, phrase)
    outputs = raw_replies(given)
    check_unique((row["id"] for row in outputs), given.origin)
    answers = read_replies(outputs, data.rows, prompt)
    return [{"id": key, "prediction_text": text} for key, text in answers.items()], outputs


def _answers(rows: list[Row], threshold: float) -> dict[str, str]:
    return {row["id"]: "" if row.get(_PROBABILITY, threshold) > threshold else row["prediction_text"] for row in rows}

"""Scoring answers, and the replies that they were read from."""

import re
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from statistics import fmean
from typing import TypedDict

import morph_squad
from czest.base.types import File, Result, Row
from czest.data.dataset import Data
from czest.runs.signature import signature_fields
from czest.tasks.languages import LANGUAGES, Language

from .options import ScorerOptions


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


def replies_in(outputs: Sequence[Row]) -> dict[str, str]:
    return {row["id"]: row["reply" if "reply" in row else "output"] for row in outputs}


def judged_texts(questions: Sequence[Row], data: Data, replies: Mapping[str, str]) -> dict[str, str]:
    """What `contains` reads: the whole reply, unless exact match settles the question, given its scored row."""
    return {
        row["id"]: scored["prediction"]
        if scored["exact"] or not row["answers"]["text"]
        else replies.get(row["id"], scored["prediction"])
        for row, scored in zip(data.rows, questions, strict=True)
        if scored["prediction"] is not None
    }


def score_answers(answers: Mapping[str, str], data: Data, scorer: Scorer, replies: Mapping[str, str] | None) -> Result:
    """The scores, with `per_question`. Given `replies`, also `contains` and their mean length."""
    scores = morph_squad.score(answers, data.rows, per_question=True, allow_empty=True, **scorer)
    questions = scores["per_question"]
    for row in questions:
        row["prediction"] = answers.get(row["id"])
    if replies is not None:
        texts = judged_texts(questions, data, replies)
        judged = morph_squad.score(texts, data.rows, contains=True, per_question=True, allow_empty=True, **scorer)
        for row, verdict in zip(questions, judged["per_question"], strict=True):
            row["contains"] = verdict["contains"]
        scores |= {key: value for key, value in judged.items() if key.endswith("contains")}
        scores["signature"] += f"|contains:{signature_fields(judged['signature'])['contains']}"
        scores["ci"] |= {key: bounds for key, bounds in judged["ci"].items() if key == "contains"}
        scores["reply_words"] = fmean([len(replies.get(key, answers[key]).split()) for key in texts] or [0])
    return scores | yes_no_scores(questions, data)


def yes_no_scores(questions: Sequence[Row], data: Data) -> Result:
    """The scored rows' means over yes/no questions and over the others, if the data has such questions.

    It has, if some "yes" or "no" is no word of its context. The rest are then there by chance, and are no spans either.
    """
    words, parts, lacks_span = set(LANGUAGES.get(data.lang, Language()).yes_no), defaultdict(list), False
    for row, scored in zip(data.rows, questions, strict=True):
        golds = {text.lower().strip().rstrip(".!") for text in row["answers"]["text"]}
        if (is_yes_no := golds and golds <= words) and row["context"]:
            lacks_span |= golds.isdisjoint(re.findall(r"\w+", row["context"].lower()))
        parts["YesNo" if is_yes_no else "Other"].append(scored)
    scores: Result = {}
    for name, rows in parts.items() if lacks_span else ():
        measures = [key for key in ("exact", "f1", "contains") if key in rows[0]]
        scores |= {f"{name}_{key}": fmean(row[key] for row in rows) for key in measures} | {f"{name}_total": len(rows)}
    return scores

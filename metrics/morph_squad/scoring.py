"""The public functions: `score`, `explain` and `paired_test`."""

import math
import warnings
from collections.abc import Hashable, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from .errors import InputError
from .grading import Grade, best_threshold, choose_version, grade, join, with_contains
from .intervals import choose_units, difference_interval, score_interval
from .language_check import check_default_language
from .loading import DEFAULT_LANGUAGE, OFFICIAL_MATCHES, Source, load_judge
from .matchers import Matcher, load_matcher
from .resampling import DEFAULT_SEED, paired_p_value
from .rows import Predictions, Question, Rows, read_number, read_predictions, read_references
from .version import __version__

MEASURES = ("exact", "f1")


class _Graded(NamedTuple):
    systems: list[list[Grade]]
    matcher: Matcher
    has_probabilities: bool
    settings: dict[str, object]
    measures: tuple[str, ...]


def score(
    predictions: Predictions,
    references: Rows,
    match: str = "lemma",
    lang: str | None = None,
    tagger: Source = None,
    *,
    derinet: Source = None,
    version: str | None = None,
    no_answer_threshold: float = 1.0,
    contains: bool = False,
    per_question: bool = False,
    allow_empty: bool = False,
    seed: int = DEFAULT_SEED,
) -> dict[str, Any]:
    """Score answers from 0 to 100.

    Args:
        predictions: `{id: text}`, or rows with `id`, `prediction_text` and optionally `no_answer_probability`.
        references: Rows with `id`, `answers` and optionally `title`, `context` and `question`. No answers means
            unanswerable.
        match: One of `MATCHES`.
        lang: The answers' language, as an ISO code. None means Czech, unless the references are clearly not.
        tagger: A MorphoDiTa tagger's file, or a name in `TAGGERS`.
        derinet: A DeriNet 2.x TSV file to use in place of the tagger's own derivations.
        version: The official script that `squad` and `paper` follow, "1.1" or "2.0"; None infers it.
        no_answer_threshold: A prediction abstains when its no-answer probability is above this.
        contains: Add `contains`: whether a prediction, which may be whole sentences, gives a gold answer.
        per_question: Add every question's scores under `per_question`.
        allow_empty: Score no predictions at all as all missing, rather than refuse them.
        seed: As in `paired_test`. No score or interval is random.

    Returns:
        Plain JSON values: the keys of `squad` and `squad_v2`, `missing`, `always_abstain`, `signature`, the 95%
        intervals `ci`, and `ci_unit`, what they take to be independent: article, paragraph or question.

    Raises:
        InputError: A row or a setting is wrong, or no id is on both sides.
        DownloadError: A tagger had to be downloaded and could not be.
    """
    _read_seed(seed)
    graded = _grade(
        [predictions], references, match, lang, tagger, derinet, version, no_answer_threshold, contains, allow_empty
    )
    grades = [each.with_threshold(no_answer_threshold) for each in graded.systems[0]]
    unanswerable = [each for each in grades if not each.answerable]

    result = _summary(grades, graded.measures)
    result["exact_match"] = result["exact"]
    for prefix, part in (("HasAns_", [each for each in grades if each.answerable]), ("NoAns_", unanswerable)):
        if part:
            result |= _summary(part, graded.measures, prefix)
    if graded.has_probabilities:
        for measure in MEASURES:
            best = best_threshold(graded.systems[0], measure, official=match in OFFICIAL_MATCHES)
            result[f"best_{measure}"], result[f"best_{measure}_thresh"] = best
    result["missing"] = _missing(grades)
    result["always_abstain"] = 100 * len(unanswerable) / len(grades)

    unit_name, units = _units(grades)
    bounds = {measure: score_interval(_column(grades, measure), units) for measure in graded.measures}
    result["ci"] = {measure: pair for measure, pair in bounds.items() if pair}
    result["ci_unit"] = unit_name
    result["signature"] = _signature(graded.settings, ci=unit_name)
    if per_question:
        result["per_question"] = [
            {"id": each.question.id} | {measure: getattr(each, measure) for measure in graded.measures}
            for each in grades
        ]
    return result


def explain(
    predictions: Predictions,
    references: Rows,
    match: str = "lemma",
    lang: str | None = None,
    tagger: Source = None,
    *,
    derinet: Source = None,
    version: str | None = None,
    no_answer_threshold: float = 1.0,
    contains: bool = False,
    allow_empty: bool = False,
) -> list[dict[str, Any]]:
    """Say why each answer matched or not. The arguments are those of `score`.

    Returns:
        For each reference: `id`, `prediction` (None if missing), the best `gold`, `exact`, `f1`, a one-line
        `verdict`, and `words`, each with `prediction`, `gold`, `matched` and `reason`. With
        `contains`, also that score and its `contains_reason`.
    """
    graded = _grade(
        [predictions], references, match, lang, tagger, derinet, version, no_answer_threshold, contains, allow_empty
    )
    explanations = []
    for answered in graded.systems[0]:
        final = answered.with_threshold(no_answer_threshold)
        text = final.prediction.text if final.prediction else None
        explanations.append(
            {
                "id": final.question.id,
                "prediction": text,
                "gold": final.gold,
                "exact": final.exact,
                "f1": final.f1,
                "verdict": _verdict(final) if final is answered else "abstained: above the no-answer threshold",
                "words": graded.matcher.reasons(text or "", final.gold),
            }
            | ({"contains": final.contains, "contains_reason": final.contains_reason} if contains else {})
        )
    return explanations


def paired_test(
    predictions_a: Predictions,
    predictions_b: Predictions,
    references: Rows,
    match: str = "lemma",
    lang: str | None = None,
    tagger: Source = None,
    *,
    derinet: Source = None,
    version: str | None = None,
    no_answer_threshold: float = 1.0,
    contains: bool = False,
    seed: int = DEFAULT_SEED,
) -> dict[str, Any]:
    """Test whether two systems differ on the same questions. The arguments are those of `score`.

    Returns:
        Under `exact`, `f1` and, on request, `contains`: the scores `a` and `b`, their `difference` (b minus a), its
        95% `ci` and a two-sided `p_value`. Beside them `total`, `missing` (for `a` and `b`), `ci_unit` and `signature`.
    """
    seed = _read_seed(seed)
    systems = [predictions_a, predictions_b]
    graded = _grade(systems, references, match, lang, tagger, derinet, version, no_answer_threshold, contains)
    a, b = ([each.with_threshold(no_answer_threshold) for each in grades] for grades in graded.systems)
    unit_name, units = _units(a)
    result: dict[str, Any] = {}
    for measure in graded.measures:
        first, second = _column(a, measure), _column(b, measure)
        differences = [y - x for x, y in zip(first, second, strict=True)]
        result[measure] = {
            "a": _mean(first),
            "b": _mean(second),
            "difference": _mean(differences),
            "ci": difference_interval(differences, units),
            "p_value": paired_p_value(differences, units, seed),
        }
    return result | {
        "total": len(a),
        "missing": {"a": _missing(a), "b": _missing(b)},
        "ci_unit": unit_name,
        "signature": _signature(graded.settings, ci=unit_name, seed=seed),
    }


def _grade(
    systems: Sequence[Predictions],
    references: Rows,
    match: str,
    lang: str | None,
    tagger: Source,
    derinet: Source,
    version: str | None,
    threshold: float,
    contains: bool,
    allow_empty: bool = False,
) -> _Graded:
    threshold = read_number(threshold, "no_answer_threshold")
    questions = read_references(references)
    joined = []
    for predictions in systems:  # not a comprehension, whose frame would shift the warnings' stack level
        joined.append(join(read_predictions(predictions), questions, allow_empty))
    has_probabilities = any(each and each.no_answer_probability is not None for system in joined for each in system)
    if threshold != 1.0 and not has_probabilities:
        raise InputError("no_answer_threshold needs predictions that have a no_answer_probability")
    odds = sum((each.no_answer_probability or 0) > 1 for system in joined for each in system if each)
    if odds and threshold == 1.0:
        message = f"{odds} no-answer probabilities are above 1, so those predictions abstain; set no_answer_threshold"
        warnings.warn(message, stacklevel=3)
    version = choose_version(version, match, questions, has_probabilities)
    matcher = load_matcher(match, DEFAULT_LANGUAGE if lang is None else lang, tagger, derinet, version)
    if lang is None:
        lang = "any" if match == "squad" and not contains else _default_language(questions)

    settings: dict[str, object] = {"match": match, "lang": lang, "analyzer": matcher.analyzer_name}
    if match in OFFICIAL_MATCHES:
        settings["script"] = version
    if has_probabilities:
        settings["threshold"] = threshold
    grades = [[grade(*pair, matcher) for pair in zip(questions, system, strict=True)] for system in joined]
    if not contains:
        return _Graded(grades, matcher, has_probabilities, settings, MEASURES)
    judge = load_judge(lang)
    settings["contains"] = judge.name
    if not judge.has_wording:
        warnings.warn(
            f"contains knows no words for negating or declining in {lang!r}, so any mention counts", stacklevel=3
        )
    grades = [[with_contains(each, judge) for each in system] for system in grades]
    return _Graded(grades, matcher, has_probabilities, settings, (*MEASURES, "contains"))


def _default_language(questions: Sequence[Question]) -> str:
    texts = (text for each in questions for text in (each.question, each.context) if text)
    answers = (text for each in questions for text in each.answers[:1])
    check_default_language(texts, answers, DEFAULT_LANGUAGE, "the references", 'Pass lang="{lang}", or the right code.')
    return DEFAULT_LANGUAGE


def _read_seed(seed: Any) -> int:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}")
    return int(seed)


def _column(grades: Sequence[Grade], measure: str) -> list[float]:
    return [getattr(each, measure) for each in grades]


def _mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)  # fsum is exact, so row order cannot change the last digit


def _missing(grades: Sequence[Grade]) -> int:
    return sum(each.prediction is None for each in grades)


def _summary(grades: Sequence[Grade], measures: Sequence[str], prefix: str = "") -> dict[str, Any]:
    return {prefix + measure: _mean(_column(grades, measure)) for measure in measures} | {f"{prefix}total": len(grades)}


def _units(grades: Sequence[Grade]) -> tuple[str, Sequence[Hashable]]:
    return choose_units([each.question.title for each in grades], [each.question.context for each in grades])


def _signature(settings: dict[str, object], **statistics: object) -> str:
    fields = settings | statistics | {"morph_squad": __version__}
    return "|".join(f"{name}:{value}" for name, value in fields.items())


def _verdict(graded: Grade) -> str:
    if graded.prediction is None:
        return "no prediction"
    if not graded.answerable:
        return "rightly abstained" if graded.exact else "answered an unanswerable question"
    if graded.exact:
        return "every word matches"
    if not graded.prediction.text.strip():
        return "abstained on an answerable question"
    if graded.f1 == 100:
        return "the same words in another arrangement"
    return "some words match" if graded.f1 else "no word matches"

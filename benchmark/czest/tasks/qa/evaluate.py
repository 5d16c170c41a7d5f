"""`czest eval qa`."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field

from czest.base.notes import collecting_notes, note, warnings_as_notes
from czest.base.types import File, Result, Row
from czest.data.loading import load
from czest.data.qa import QA
from czest.options.shared import FewShotOptions
from czest.runs.signature import make_signature
from czest.tasks.evaluation import Evaluation
from czest.tasks.replies import OUTPUTS, output_row, reader_fields
from czest.translation import pivot
from morph_squad import InputError

from .extractive import answer_questions, best_thresholds
from .options import ExtractiveOptions, GenerativeOptions, QaEvalOptions
from .prompts import load_prompt, read_replies
from .scoring import check_scorer, replies_in, score_answers, scorer_options
from .windows import check_readable


@dataclass
class _Answers:
    """A model's answers by id, with what its kind of model adds to the run."""

    predictions: dict[str, str]
    settings: dict[str, object]
    files: dict[str, object]
    scores: Result = field(default_factory=dict)
    signature: str = ""
    outputs: list[Row] = field(default_factory=list)  # raw replies, or the answers before translation


def evaluate(options: QaEvalOptions) -> Result:
    with collecting_notes() as notes:
        whole = load(options.data, QA, options.lang, abstain=options.abstain)
        may_abstain = whole.version == "2.0" if options.abstain is None else options.abstain
        if whole.has_gold:
            check_scorer(whole, options)
        run = Evaluation(options, whole)
        _refuse_unused(options, run.backend.is_generator, may_abstain)
        check_readable(run.data.rows)
        back_translator = _back_translator(options, whole.lang)
        answers = (_generate if run.backend.is_generator else _extract)(run, options, may_abstain)
        if options.translator and back_translator:
            _translate_back(run, answers, options.translator, back_translator)
        run.clock.lap("predict")

        if whole.has_gold:
            scores = _score(run, options, answers)
        else:
            total = len(run.data.rows)
            scores = {"total": total, "missing": total - len(answers.predictions), "signature": f"lang:{whole.lang}"}
            ids = [row["id"] for row in run.data.rows]
            scores["per_question"] = [{"id": key, "prediction": answers.predictions.get(key)} for key in ids]
            note("There is no score because the data has no gold answers. Predictions were saved.")
        scores["signature"] += answers.signature
        run.clock.lap("score")
        files = {"predictions.json": answers.predictions, **answers.files}
        files |= {OUTPUTS: answers.outputs} if answers.outputs else {}
        return run.finish(scores, answers.settings, files, notes)


def _refuse_unused(options: QaEvalOptions, is_generator: bool, may_abstain: bool) -> None:
    if is_generator:
        options.refuse("the model is a generative model", ExtractiveOptions)
    else:
        options.refuse_decoding("the model is extractive", GenerativeOptions, FewShotOptions)
    if not may_abstain:
        options.refuse("the model always answers; add --abstain", "null_threshold")
    if not options.translator:
        options.refuse("there is no --translator", "back_translator")


def _extract(run: Evaluation, options: QaEvalOptions, may_abstain: bool) -> _Answers:
    threshold = options.null_threshold if may_abstain else None
    found = answer_questions(run.backend, run.as_shown(run.data).rows, options, threshold)
    settings = run.settings(GenerativeOptions, FewShotOptions, "seed", "back_translator")
    nbest = {key: [span._asdict() for span in answer.spans[: options.n_best]] for key, answer in found.items()}
    answers = _Answers(
        {key: answer.text(threshold) for key, answer in found.items()},
        {**settings, "null_threshold": threshold, **run.backend.settings()},
        {"nbest.json": nbest},
    )
    if may_abstain:
        answers.files["null_odds.json"] = {key: answer.null_odds for key, answer in found.items() if answer.spans}
        if run.data.has_gold and not options.translator:
            answers.scores["tuned_on_this_set"] = best_thresholds(found, run.data, options)
    return answers


def _generate(run: Evaluation, options: QaEvalOptions, may_abstain: bool) -> _Answers:
    examples = run.shots(options.abstain)
    if examples and options.translator and examples.lang != "en":
        raise InputError("A model that reads English needs English examples; add --shots-from squad.")
    name = options.prompt or ("en" if options.translator else run.data.lang)
    prompt = load_prompt(name, may_abstain, options.no_answer_text, examples.rows if examples else None)
    rows = run.as_shown(run.data).rows
    replies = run.backend.generate(list(map(prompt.request, rows)), options)
    settings = {
        **run.settings(ExtractiveOptions, "no_answer_text", "back_translator"),
        "prompt": {**asdict(prompt), "shots": [shot["id"] for shot in prompt.shots]},
        **run.backend.settings(),
    }
    outputs = [output_row(key, *reply) for key, reply in replies.items()]
    signature = "|" + make_signature(reader_fields(bool(settings["chat"]), options.think))
    return _Answers(read_replies(outputs, rows, prompt, options), settings, {}, signature=signature, outputs=outputs)


def _back_translator(options: QaEvalOptions, lang: str) -> File | None:
    """The translator for the answers, checked before the questions are translated."""
    if not options.translator:
        return None
    translator = options.back_translator or pivot.reverse_of(options.translator)
    pivot.from_english([], translator, lang, options)
    return translator


def _translate_back(run: Evaluation, answers: _Answers, translator: File, back_translator: File) -> None:
    """Spans of the English text mean nothing in the original, so only the English answers are kept beside it."""
    english = answers.predictions
    replies = [reply.strip() for reply in replies_in(answers.outputs).values()]
    sources = list(dict.fromkeys([*english.values(), *replies]))
    texts = run.backend.workers.on_main(
        lambda: pivot.from_english(sources, back_translator, run.data.lang, run.options)
    )
    translated = dict(zip(sources, texts, strict=True))
    answers.predictions = {key: translated[text] for key, text in english.items()}
    for output, reply in zip(answers.outputs, replies, strict=True):
        output["reply"] = translated[reply]
    answers.settings |= {"translator": pivot.describe(translator), "back_translator": pivot.describe(back_translator)}
    answers.files.pop("nbest.json", None)
    answers.outputs = answers.outputs or [output_row(key, text) for key, text in english.items()]


def _score(run: Evaluation, options: QaEvalOptions, answers: _Answers) -> Result:
    def score(match: str, tagger: File | None, replies: dict[str, str] | None = None) -> Result:
        return score_answers(answers.predictions, run.data, scorer_options(run.data, match, tagger), replies)

    with warnings_as_notes():
        replies = replies_in(answers.outputs) if run.backend.is_generator else None
        scores = score(options.match, options.tagger, replies) | answers.scores
        if run.backend.is_generator:
            scores["by_match"] = {}
            for match, tagger in (("surface", None), ("lemma", options.tagger)):
                with suppress(InputError):  # a language without a dictionary has no figure by lemma
                    found = score(match, tagger)
                    scores["by_match"][match] = {key: found[key] for key in ("exact", "f1", "ci", "signature")}
    return scores

"""`czest eval qa`."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import morph_squad
from czest.base.notes import warnings_as_notes
from czest.base.storage import File
from czest.data.dataset import Data
from czest.data.loading import Spec, load_data
from czest.data.qa_rows import has_gold
from czest.data.shots import pick_shots
from czest.tasks.evaluation import Evaluation, check_translator, refuse_options
from czest.translation import pivot
from morph_squad import InputError

from .extractive import Reading, answer_questions, reads_in_bf16
from .generative import Decoding, generate_replies, settle_chat
from .prompts import Prompt, load_prompt
from .scoring import check_scorer, scorer_options
from .threshold import best_thresholds


@dataclass
class _Answers:
    """A model's answers by id, with what its kind of model adds to the run."""

    predictions: dict[str, str]
    settings: dict[str, Any]
    files: dict[str, Any]
    scores: dict[str, Any] = field(default_factory=dict)
    signature: str = ""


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
    abstain: bool | None = None,
    precision: str = "auto",
    translator: str | None = None,
    back_translator: str | None = None,
    max_length: int | None = None,
    stride: int | None = None,
    max_answer_length: int | None = None,
    n_best: int | None = None,
    null_threshold: float | None = None,
    prompt: File | None = None,
    chat: bool | None = None,
    shots: int = 0,
    shots_from: Spec | None = None,
    seed: int = 1,
    max_new_tokens: int | None = None,
    no_answer_text: str | None = None,
    think: bool | None = None,
    max_thinking_tokens: int | None = None,
    allow_long_prompts: bool = False,
) -> dict[str, Any]:
    """Run an extractive or generative model on QA data, score its answers, and write a run folder.

    The model may `abstain` by default on SQuAD 2.0 data. With a `translator` it reads English, and its answers are
    translated back. `max_length` to `null_threshold` are for extractive models (see `Reading`), and `prompt` to
    `allow_long_prompts` for generative ones (see `Decoding`). Returns the scores, with `model`, `data`, `lang`, `notes`
    and the folder as `run`. Data without gold answers gets predictions and no scores.
    """
    whole = load_data(data, "qa", lang, abstain=abstain)
    may_abstain = whole.version == "2.0" if abstain is None else abstain
    options = scorer_options(whole, match, tagger)
    if has_gold(whole):
        check_scorer(whole, options)
    run = Evaluation(model, whole.head(limit), out, overwrite)
    windows = {"max_length": max_length, "stride": stride, "max_answer_length": max_answer_length, "n_best": n_best}
    windows_given: dict[str, Any] = {name: value for name, value in windows.items() if value is not None}
    lengths = {"max_new_tokens": max_new_tokens, "max_thinking_tokens": max_thinking_tokens}
    decoding_given: dict[str, Any] = {name: value for name, value in lengths.items() if value is not None}
    decoding = Decoding(chat, think, allow_long_prompts=allow_long_prompts, precision=precision, **decoding_given)
    if run.model.is_generator:
        given = {**dict.fromkeys(windows_given, True), "null_threshold": null_threshold is not None}
        refuse_options(f"{model} is a generative model", **given)
    else:
        asked = {"prompt": prompt, "chat": chat, "shots": shots, "shots_from": shots_from, "think": think, **lengths}
        refuse_options(
            f"{model} is extractive", **asked, no_answer_text=no_answer_text, allow_long_prompts=allow_long_prompts
        )
        if not may_abstain:
            refuse_options("the model always answers; add --abstain", null_threshold=null_threshold)

    settings: dict[str, Any] = {"match": match, "tagger": tagger and str(tagger), "limit": limit}
    way_back = _way_back(whole, translator, back_translator)
    shown = run.in_english(run.data, translator) if translator else run.data
    if run.model.is_generator:
        examples = pick_shots(shots, shots_from, data, whole, seed, abstain)
        run.spare(examples)
        if examples and translator and examples.lang != "en":
            raise InputError("A model that reads English needs English examples; add --shots-from squad.")
        asking = load_prompt(
            str(prompt or shown.lang), may_abstain, no_answer_text, examples.rows if examples else None
        )
        answers = _generate(run, shown, asking, decoding)
    else:
        reading = Reading(
            **windows_given, null_threshold=(null_threshold or 0.0) if may_abstain else None, precision=precision
        )
        answers = _extract(run, shown, reading, options if has_gold(whole) and not translator else None)
    if translator and way_back:
        settings |= {"translator": pivot.describe(translator), "back_translator": pivot.describe(way_back)}
        _translate_back(run, answers, way_back)
    run.clock.lap("predict")

    if has_gold(whole):
        scores = _score(run, answers, options)
    else:
        total = len(run.data.rows)
        scores = {"total": total, "missing": total - len(answers.predictions), "signature": f"lang:{whole.lang}"}
        run.notes.append("There is no score because the data has no gold answers. Predictions were saved.")
    scores["signature"] += answers.signature
    run.clock.lap("score")
    return run.finish(scores, settings | answers.settings, {"predictions.json": answers.predictions, **answers.files})


def _extract(run: Evaluation, shown: Data, reading: Reading, scorer: dict[str, Any] | None) -> _Answers:
    found = answer_questions(run.model, shown.rows, reading, run.workers, run.notes)
    if reading.precision == "int8":
        run.notes.append("The model ran in int8, which changes some answers. Publish scores of auto or float32.")
    by_id = {row["id"]: answer for row, answer in zip(shown.rows, found, strict=True)}
    nbest = {key: [span._asdict() for span in answer.spans[: reading.n_best]] for key, answer in by_id.items()}
    predictions = {key: answer.text(reading.null_threshold) for key, answer in by_id.items()}
    answers = _Answers(
        predictions,
        {**asdict(reading), "bf16": reads_in_bf16(reading.precision, run.model.config, run.workers.device)},
        {"nbest.json": nbest},
    )
    if reading.null_threshold is not None:
        answers.files["null_odds.json"] = {key: answer.null_odds for key, answer in by_id.items() if answer.spans}
        if scorer:
            answers.scores["tuned_on_this_set"] = best_thresholds(by_id, shown, scorer)
    return answers


def _generate(run: Evaluation, shown: Data, prompt: Prompt, decoding: Decoding) -> _Answers:
    tokenizer = run.model.tokenizer()
    decoding = settle_chat(run.model, tokenizer, decoding, run.notes)
    replies = generate_replies(run.model, tokenizer, shown.rows, prompt, decoding, run.workers, run.notes)
    asked = {**asdict(prompt), "shots": [shot["id"] for shot in prompt.shots]}
    outputs = [
        {"id": key, "output": reply.text, **({"opening": reply.opening} if reply.opening else {})}
        for key, reply in replies.items()
    ]
    return _Answers(
        {key: reply.answer for key, reply in replies.items() if reply.answer is not None},
        {"prompt": asked, "shots": len(prompt.shots), **asdict(decoding)},
        {"outputs.jsonl": outputs},
        signature=f"|{decoding.signature}",
    )


def _way_back(data: Data, translator: str | None, back_translator: str | None) -> str | None:
    """The translator for the answers, checked before the long way there."""
    check_translator(data, translator)
    if not translator:
        refuse_options("there is no --translator", back_translator=back_translator)
        return None
    way_back = back_translator or pivot.reverse_of(translator)
    pivot.from_english([], way_back, data.lang, notes=[])
    return way_back


def _translate_back(run: Evaluation, answers: _Answers, translator: str) -> None:
    """Spans of the English text mean nothing in the original, so only the English answers are kept beside it."""
    english = answers.predictions
    texts = run.workers.on_main(
        lambda: pivot.from_english(list(english.values()), translator, run.data.lang, run.notes)
    )
    answers.predictions = dict(zip(english, texts, strict=True))
    answers.files.pop("nbest.json", None)
    answers.files.setdefault("outputs.jsonl", [{"id": key, "output": text} for key, text in english.items()])


def _score(run: Evaluation, answers: _Answers, options: dict[str, Any]) -> dict[str, Any]:
    def score(**given: Any) -> dict[str, Any]:
        return morph_squad.score(answers.predictions, run.data.rows, allow_empty=True, **given)

    with warnings_as_notes(run.notes):
        scores = score(**options) | answers.scores
        if run.model.is_generator:
            scores["by_match"] = {}
            for match, tagger in (("surface", None), ("lemma", options["tagger"])):
                with suppress(InputError):  # a language without a dictionary has no figure by lemma
                    found = score(**scorer_options(run.data, match, tagger))
                    scores["by_match"][match] = {key: found[key] for key in ("exact", "f1", "ci", "signature")}
    return scores

"""`czest eval copa`."""

from collections.abc import Mapping
from importlib.metadata import version

from czest.base.hashing import digest
from czest.base.notes import collecting_notes, note
from czest.base.types import Result
from czest.data.copa import COPA
from czest.data.dataset import Data
from czest.data.loading import load, load_auxiliary
from czest.options.shared import DecodingOptions, FewShotOptions
from czest.runs.signature import make_signature
from czest.tasks.evaluation import Evaluation
from czest.tasks.replies import OUTPUTS, reader_fields
from czest.translation import pivot
from morph_squad import InputError

from .accuracy import PREDICTIONS, Picks, accuracy_scores, best_choice, prediction_row, score_picks
from .generative import ask, read_replies
from .options import CopaEvalOptions, LikelihoodOptions
from .prompts import Sentence, choices_alone, preamble, sentences
from .wording import Wording, read_wording, word
from .zero_shot import likelihood_scores

# No tag, and the five with which GPT4Est was trained.
DOMAIN_TAGS = ("", ">general<", ">web<", ">news<", ">doaj<", ">wiki<")
_NOT_FOR_REPLIES = (LikelihoodOptions, "prompt", "premise_free")

Scores = list[list[float]]
Outcome = tuple[Result, Mapping[str, object], dict[str, object]]  # the scores, files and settings


def evaluate(options: CopaEvalOptions) -> Result:
    _refuse_unused(options)
    with collecting_notes() as notes:
        whole = load(options.data, COPA, options.lang)
        wording = read_wording(options.wording, ["en" if options.translator else whole.lang])
        run = Evaluation(options, whole)
        # The signature's fields, in its order.
        method: Result = {"prompt": "premise-free" if options.premise_free else options.prompt, "lang": whole.lang}
        if options.translator:
            method["translator"] = pivot.describe(options.translator)
        if wording:
            method["wording"] = f"{digest(wording):.8}"
        backend = run.backend
        asks = options.mode == "generate" if options.mode else backend.is_generator and not backend.has_likelihoods
        scores, files, settings = (_by_replies if asks else _by_scores)(run, options, whole, wording, method)
        run.clock.lap("predict")
        if (precision := backend.settings().get("precision")) in ("bf16", "fp16"):
            method["precision"] = precision
        scores["signature"] = make_signature({**method, "czest": version("czest")})
        if "accuracy" not in scores:
            note("There is no accuracy because the labels are hidden (-1) or absent. Predictions were saved.")
        known = {"mode": "generate" if asks else "likelihood", "think": options.think, "wording": wording or None}
        return run.finish(scores, settings | method | backend.settings() | known, files, notes)


def _by_replies(run: Evaluation, options: CopaEvalOptions, whole: Data, wording: Wording, method: Result) -> Outcome:
    """Adds to `method` how the model was asked, as `_by_scores` does."""
    options.refuse("the model is asked for replies; pass --mode likelihood", *_NOT_FOR_REPLIES)
    del method["prompt"]
    method["scorer"] = "generate"
    examples, details = _examples(run, method)
    shown = run.as_shown(run.data)
    outputs = ask(run.backend, shown, examples and run.as_shown(examples), wording, options)
    items = {item["idx"]: item for item in shown.rows}
    picks, unreadable = read_replies(outputs, items, word("prompt", shown.lang, wording), options)
    method |= reader_fields(bool(run.backend.settings().get("chat")), options.think)
    scores = score_picks(picks, run.data.rows) | details | {"unreadable": unreadable}
    files = {PREDICTIONS: list(map(prediction_row, run.data.rows, picks)), OUTPUTS: outputs}
    return scores, files, run.settings(*_NOT_FOR_REPLIES)


def _by_scores(run: Evaluation, options: CopaEvalOptions, whole: Data, wording: Wording, method: Result) -> Outcome:
    options.refuse_decoding("the model writes no replies; pass --mode generate")
    if run.backend.is_generator:
        by_item, details = _by_likelihood(run, options, whole, wording, method)
        settings = run.settings(DecodingOptions, "validation", "pick_on")
    else:
        unused = ["precision"] if options.precision in ("bf16", "fp16") else []
        options.refuse("the model is an encoder", LikelihoodOptions, FewShotOptions, *unused)
        method["scorer"] = "encoder"
        texts = [[sentence.text for sentence in item] for item in _items(run, options, run.data, wording)]
        by_item, details = run.backend.choice_scores(texts), {}
        settings = run.settings(DecodingOptions, LikelihoodOptions, FewShotOptions, "seed")
    if ties := sum(values.count(max(values)) > 1 for values in by_item):
        note(f"The best choices of {ties:,} items have equal scores; the first was taken.")
    picks: list[Picks] = [[best_choice(values)] for values in by_item]
    rows = [
        prediction_row(item, each) | {"scores": values}
        for item, each, values in zip(run.data.rows, picks, by_item, strict=True)
    ]
    return score_picks(picks, run.data.rows) | details, {PREDICTIONS: rows}, settings


def _refuse_unused(options: CopaEvalOptions) -> None:
    if not options.sweep_tags:
        options.refuse("there is no --sweep-tags", "pick_on", "validation")
    else:
        options.refuse("the sweep picks the prefix", "prefix")
        if options.pick_on == "test":
            options.refuse("the tag is picked on the scored data", "validation")
    if options.premise_free:
        unused = ["norm"] if options.norm == "pmi" else []
        options.refuse("a premise-free run has no prompt", "shots", "wording", "prompt", *unused)


def _items(run: Evaluation, options: CopaEvalOptions, data: Data, wording: Wording) -> list[list[Sentence]]:
    shown = run.as_shown(data)
    if options.premise_free:
        return list(map(choices_alone, shown.rows))
    return [sentences(item, shown.lang, options.prompt, wording) for item in shown.rows]


def _examples(run: Evaluation, method: Result) -> tuple[Data | None, Result]:
    """The few-shot examples, and what the result says of them."""
    if not (examples := run.shots()):
        return None, {}
    method |= {"shots": run.options.shots, "examples": f"{examples.describe().hash:.8}"}
    shown = {"data": examples.label, "idx": [item["idx"] for item in examples.rows], "seed": run.options.seed}
    return examples, {"shots": shown}


def _by_likelihood(
    run: Evaluation, options: CopaEvalOptions, whole: Data, wording: Wording, method: Result
) -> tuple[Scores, Result]:
    """The choices' scores, and further keys for the result."""
    method |= {"scorer": "causal", "norm": options.norm}
    examples, details = _examples(run, method)
    picking = run.data
    if options.sweep_tags and options.pick_on == "validation":
        picking = run.add_input("validation", _validation_set(options, whole, examples))
    if options.sweep_tags and not picking.has_gold:
        raise InputError(f"{picking.name} has no labels, so no tag can be picked on it.")
    scored, shots = _items(run, options, run.data, wording), examples and run.as_shown(examples)

    def score(prefix: str, items: list[list[Sentence]]) -> Scores:
        return likelihood_scores(run.backend, items, options.norm, preamble(prefix, shots, options.prompt, wording))

    prefix, by_item = options.prefix, None
    if options.sweep_tags:
        on_test = picking is run.data
        items = scored if on_test else _items(run, options, picking, wording)
        by_tag = {tag: score(tag, items) for tag in DOMAIN_TAGS}
        details["tags"] = {
            tag: accuracy_scores(list(map(best_choice, scores)), picking.rows)["accuracy"]
            for tag, scores in by_tag.items()
        }
        prefix = max(DOMAIN_TAGS, key=details["tags"].get)  # the first of equals
        by_item, method["picked_on"] = by_tag[prefix] if on_test else None, options.pick_on
        where = "the scored data itself, so the accuracy is optimistic" if on_test else picking.label
        note(f"Of {len(DOMAIN_TAGS)} prefixes, {prefix or 'none'} was picked on {where}.")
    if prefix:
        method["prefix"] = prefix
    return by_item or score(prefix, scored), details


def _validation_set(options: CopaEvalOptions, scored: Data, examples: Data | None) -> Data:
    found = load_auxiliary(options.validation, options.data, scored, ("validation",), "--validation")
    held_out = found.without(scored).without(examples)
    if not held_out.rows:
        raise InputError(f"Every item of {found.name} is also scored or shown. To pick on those, use --pick-on test.")
    return held_out

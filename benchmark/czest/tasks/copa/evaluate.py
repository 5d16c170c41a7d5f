"""`czest eval copa`."""

from importlib.metadata import version

from czest.base.notes import collecting_notes, note
from czest.base.types import Result
from czest.data.copa import COPA
from czest.data.dataset import Data
from czest.data.loading import load, load_helping
from czest.options.shared import FewShotOptions
from czest.runs.signature import make_signature
from czest.tasks.evaluation import Evaluation
from czest.translation import pivot
from morph_squad import InputError

from .accuracy import accuracy_scores, best_choice
from .options import CopaEvalOptions, LikelihoodOptions
from .prompts import Sentence, choices_alone, preamble, sentences
from .zero_shot import likelihood_scores

# No tag, and the five with which GPT4Est was trained.
DOMAIN_TAGS = ("", ">general<", ">web<", ">news<", ">doaj<", ">wiki<")

Scores = list[list[float]]


def evaluate(options: CopaEvalOptions) -> Result:
    _refuse_unused(options)
    with collecting_notes() as notes:
        whole = load(options.data, COPA, options.lang)
        run = Evaluation(options, whole)
        # The signature's fields, in its order.
        method: Result = {"prompt": "premise-free" if options.premise_free else options.prompt, "lang": whole.lang}
        if options.translator:
            method["translator"] = pivot.describe(options.translator)
        if run.backend.is_generator:
            by_item, details = _by_likelihood(run, options, whole, method)
            settings = run.settings("validation", "pick_on")
        else:
            unused = ["precision"] if options.precision == "bf16" else []
            options.refuse(f"{options.model} is an encoder", LikelihoodOptions, FewShotOptions, *unused)
            method["scorer"] = "encoder"
            texts = [[sentence.text for sentence in item] for item in _items(run, options, run.data)]
            by_item, details = run.backend.choice_scores(texts), {}
            settings = run.settings(LikelihoodOptions, FewShotOptions, "seed")
        run.clock.lap("predict")
        if options.precision == "bf16":
            method["precision"] = options.precision

        predictions = [
            {"idx": item["idx"], "prediction": best_choice(scores), "label": item["label"], "scores": scores}
            for item, scores in zip(run.data.rows, by_item, strict=True)
        ]
        scores = accuracy_scores(list(map(best_choice, by_item)), run.data.rows) | details
        scores["signature"] = make_signature({**method, "czest": version("czest")})
        if "accuracy" not in scores:
            note("There is no accuracy because the labels are hidden (-1) or absent. Predictions were saved.")
        if ties := sum(values.count(max(values)) > 1 for values in by_item):
            note(f"The best choices of {ties:,} items have equal scores; the first was taken.")
        return run.finish(scores, settings | method, {"predictions.jsonl": predictions}, notes)


def _refuse_unused(options: CopaEvalOptions) -> None:
    if not options.sweep_tags:
        options.refuse("there is no --sweep-tags", "pick_on", "validation")
    else:
        options.refuse("the sweep picks the prefix", "prefix")
        if options.pick_on == "test":
            options.refuse("the tag is picked on the scored data", "validation")
    if options.premise_free:
        options.refuse("a premise-free run has no prompt", "shots", "prompt", *["norm"] * (options.norm == "pmi"))


def _items(run: Evaluation, options: CopaEvalOptions, data: Data) -> list[list[Sentence]]:
    shown = run.as_shown(data)
    if options.premise_free:
        return list(map(choices_alone, shown.rows))
    return [sentences(item, shown.lang, options.prompt) for item in shown.rows]


def _by_likelihood(run: Evaluation, options: CopaEvalOptions, whole: Data, method: Result) -> tuple[Scores, Result]:
    """The choices' scores, and further keys for the result. Adds to `method` how the model was asked."""
    method |= {"scorer": "causal", "norm": options.norm}
    details: Result = {}
    if examples := run.shots():
        method |= {"shots": options.shots, "examples": f"{examples.describe().hash:.8}"}
        details["shots"] = {
            "data": examples.label,
            "idx": [item["idx"] for item in examples.rows],
            "seed": options.seed,
        }
    picking = run.data
    if options.sweep_tags and options.pick_on == "validation":
        picking = run.add_input("validation", _validation_set(options, whole, examples))
    if options.sweep_tags and not picking.has_gold:
        raise InputError(f"{picking.name} has no labels, so no tag can be picked on it.")
    scored, shots = _items(run, options, run.data), examples and run.as_shown(examples)

    def score(prefix: str, items: list[list[Sentence]]) -> Scores:
        return likelihood_scores(run.backend, items, options.norm, preamble(prefix, shots, options.prompt))

    prefix, by_item = options.prefix, None
    if options.sweep_tags:
        on_test = picking is run.data
        items = scored if on_test else _items(run, options, picking)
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
    found = load_helping(options.validation, options.data, scored, ("validation",), "--validation")
    held_out = found.without(scored).without(examples)
    if not held_out.rows:
        raise InputError(f"Every item of {found.name} is also scored or shown. To pick on those, use --pick-on test.")
    return held_out

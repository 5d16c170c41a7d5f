"""`czest eval copa`."""

from importlib.metadata import version
from os import PathLike
from typing import Any

from czest.data.copa_rows import is_labelled
from czest.data.dataset import Data
from czest.data.loading import Spec, load_data, load_helping
from czest.data.shots import pick_shots
from czest.runs.run import make_signature
from czest.tasks.evaluation import Evaluation, check_translator, refuse_options
from czest.translation import pivot
from morph_squad import InputError

from .accuracy import accuracy_scores, best_choice
from .multiple_choice import ensemble_probabilities
from .prompts import Sentence, choices_alone, preamble, sentences
from .zero_shot import CausalScorer

# No tag, and the five with which GPT4Est was trained.
DOMAIN_TAGS = ("", ">general<", ">web<", ">news<", ">doaj<", ">wiki<")

Scores = list[list[float]]


def evaluate_copa(
    model: str | PathLike[str],
    data: Spec,
    *,
    prompt: str = "paper",
    norm: str | None = None,
    lang: str | None = None,
    limit: int | None = None,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    precision: str = "auto",
    shots: int = 0,
    shots_from: Spec | None = None,
    seed: int = 1,
    prefix: str = "",
    sweep_tags: bool = False,
    pick_on: str = "validation",
    validation: Spec | None = None,
    premise_free: bool = False,
    translator: str | None = None,
) -> dict[str, Any]:
    """Run a causal language model or a fine-tuned encoder on COPA data, and write a run folder.

    For causal models: `norm` is `token` (the default), `sum`, `char` or `pmi`. `shots` solved examples, drawn by `seed`
    from `shots_from` or the dataset's training split, follow the `prefix`. `sweep_tags` tries GPT4Est's domain tags as
    the prefix, and picks one on `validation` or, as the paper did, with `pick_on="test"` on the scored data itself.

    For any model: `premise_free` shows only the choices, and `translator` puts the items into English first.

    Returns `accuracy`, `ci`, `total`, `chance` and `signature`, with `model`, `data`, `lang`, `notes` and the folder as
    `run`.
    """
    whole = load_data(data, "copa", lang)
    _check(whole, sweep_tags, prefix, pick_on, validation, translator)
    if premise_free:
        refuse_options("a premise-free run has no prompt", shots=shots, prompt=prompt != "paper", norm=norm == "pmi")
    run = Evaluation(model, whole.head(limit), out, overwrite)

    def read(original: Data) -> Data:
        return run.in_english(original, translator) if translator else original

    def items(original: Data) -> list[list[Sentence]]:
        shown = read(original)
        return [choices_alone(item) if premise_free else sentences(item, shown.lang, prompt) for item in shown.rows]

    method: dict[str, Any] = {"prompt": "premise-free" if premise_free else prompt, "lang": whole.lang}
    if translator:
        method["translator"] = pivot.describe(translator)
    scored, details = items(run.data), dict[str, Any]()
    if run.model.is_generator:
        method |= {"scorer": "causal", "norm": norm or "token"}
        examples = pick_shots(shots, shots_from, data, whole, seed)
        if examples:
            method |= {"shots": shots, "examples": examples.describe()["hash"][:8]}
            details["shots"] = {"data": examples.name, "idx": [item["idx"] for item in examples.rows], "seed": seed}
        shown_examples = examples and read(examples)
        picking = (
            _picking_set(data, whole, validation, examples) if sweep_tags and pick_on == "validation" else run.data
        )
        run.spare(examples, picking)
        if sweep_tags and not is_labelled(picking.rows):
            raise InputError(f"{picking.name} has no labels, so no tag can be picked on it.")
        scorer = CausalScorer(run.model, method["norm"], precision, run.workers)

        def score(tag: str, inputs: list[list[Sentence]]) -> Scores:
            return scorer.scores(inputs, preamble(tag, shown_examples, prompt))

        if sweep_tags:
            inputs = scored if picking is run.data else items(picking)
            by_tag = {tag: score(tag, inputs) for tag in DOMAIN_TAGS}
            prefix, details["tags"] = _best_tag(by_tag, picking)
            method["picked_on"] = pick_on
            run.notes.append(_tag_note(prefix, picking, run.data))
        if prefix:
            method["prefix"] = prefix
        by_item = by_tag[prefix] if sweep_tags and picking is run.data else score(prefix, scored)
    else:
        given = {"norm": norm, "shots": shots, "shots_from": shots_from, "prefix": prefix, "sweep_tags": sweep_tags}
        refuse_options(f"{model} is an encoder", precision=precision not in ("auto", "float32"), **given)
        method["scorer"] = "encoder"
        by_item = ensemble_probabilities(run.model, scored, run.workers)
    run.clock.lap("predict")
    if precision == "bf16":
        method["precision"] = precision
    return _finish(run, by_item, method, details, {"limit": limit, "precision": precision})


def _check(
    data: Data, sweep_tags: bool, prefix: str, pick_on: str, validation: Spec | None, translator: str | None
) -> None:
    if pick_on not in ("validation", "test"):
        raise InputError(f"Unknown pick_on {pick_on!r}; choose validation or test.")
    if sweep_tags:
        refuse_options("the sweep picks the prefix", prefix=prefix, validation=validation and pick_on == "test")
    else:
        refuse_options("there is no --sweep-tags", pick_on=pick_on != "validation", validation=validation)
    check_translator(data, translator)


def _picking_set(spec: Spec, scored: Data, validation: Spec | None, examples: Data | None) -> Data:
    found = load_helping(validation, spec, scored, ("validation",), "--validation")
    held_out = found.without(scored).without(examples)
    if not held_out.rows:
        raise InputError(f"Every item of {found.name} is also scored or shown. To pick on those, use --pick-on test.")
    return held_out


def _best_tag(by_tag: dict[str, Scores], picking: Data) -> tuple[str, dict[str, float]]:
    """The most accurate tag, or the first of several, and every tag's accuracy."""
    accuracies = {
        tag: accuracy_scores(list(map(best_choice, scores)), picking.rows)["accuracy"] for tag, scores in by_tag.items()
    }
    return max(accuracies, key=accuracies.__getitem__), accuracies


def _tag_note(tag: str, picking: Data, scored: Data) -> str:
    where = "the scored data itself, so the accuracy is optimistic" if picking is scored else picking.name
    return f"Of {len(DOMAIN_TAGS)} prefixes, {tag or 'none'} was picked on {where}."


def _finish(
    run: Evaluation, by_item: Scores, method: dict[str, Any], details: dict[str, Any], settings: dict[str, Any]
) -> dict[str, Any]:
    predictions = [
        {"idx": item["idx"], "prediction": best_choice(scores), "label": item["label"], "scores": scores}
        for item, scores in zip(run.data.rows, by_item, strict=True)
    ]
    scores = accuracy_scores([row["prediction"] for row in predictions], run.data.rows) | details
    scores["signature"] = make_signature({**method, "czest": version("czest")})
    if "accuracy" not in scores:
        run.notes.append("There is no accuracy because the labels are hidden (-1) or absent. Predictions were saved.")
    if ties := sum(values.count(max(values)) > 1 for values in by_item):
        run.notes.append(f"The best choices of {ties:,} items have equal scores; the first was taken.")
    return run.finish(scores, {**method, **settings}, {"predictions.jsonl": predictions})

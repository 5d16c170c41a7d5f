"""`czest eval copa`."""

from importlib.metadata import version
from os import PathLike
from typing import Any

from czest.data.spec import Spec, load_data
from czest.results.evaluation import Evaluation
from morph_squad import InputError

from .accuracy import accuracy_scores, best_choice
from .multiple_choice import ensemble_probabilities
from .prompts import sentences
from .zero_shot import CausalScorer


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
) -> dict[str, Any]:
    """Run a causal language model or a fine-tuned encoder on COPA data, and write a run folder.

    `norm` is for causal models: `token` (the default), `sum`, `char` or `pmi`. Returns `accuracy`, `ci`, `total`,
    `chance` and `signature`, with `model`, `data`, `lang`, `notes` and the folder as `run`.
    """
    loaded = load_data(data, "copa", lang).head(limit)
    items = [sentences(item, loaded.lang, prompt) for item in loaded.rows]
    run = Evaluation(model, loaded, out, overwrite)
    method: dict[str, Any] = {"prompt": prompt, "lang": loaded.lang}
    if run.model.is_generator:
        method |= {"scorer": "causal", "norm": norm or "token"}
        by_item = CausalScorer(run.model, method["norm"], precision, run.workers).scores(items)
    elif norm or precision not in ("auto", "float32"):
        raise InputError(f"{model} is an encoder; --norm and --precision are for causal language models.")
    else:
        method |= {"scorer": "encoder"}
        by_item = ensemble_probabilities(run.model, items, run.workers)
    run.clock.lap("predict")

    predictions = [
        {"idx": item["idx"], "prediction": best_choice(scores), "label": item["label"], "scores": scores}
        for item, scores in zip(loaded.rows, by_item, strict=True)
    ]
    scores = accuracy_scores([row["prediction"] for row in predictions], loaded.rows)
    scores["signature"] = "|".join(f"{name}:{value}" for name, value in {**method, "czest": version("czest")}.items())
    if "accuracy" not in scores:
        run.notes.append("There is no accuracy because the labels are hidden (-1) or absent. Predictions were saved.")
    if ties := sum(values.count(max(values)) > 1 for values in by_item):
        run.notes.append(f"The best choices of {ties:,} items have equal scores; the first was taken.")
    return run.finish(scores, {**method, "limit": limit, "precision": precision}, {"predictions.jsonl": predictions})

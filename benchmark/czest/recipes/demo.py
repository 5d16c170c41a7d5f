"""`czest demo`: the main job on the embedded sample."""

from os import PathLike
from pathlib import Path
from typing import Any

from czest.data.catalogue import SAMPLE
from czest.tasks.copa.evaluate import evaluate_copa
from czest.tasks.qa.evaluate import evaluate_qa
from czest.tasks.qa.scoring import score

QA_MODEL = "distilbert/distilbert-base-cased-distilled-squad"
CAUSAL_MODEL = "distilbert/distilgpt2"


def demo(out: str | PathLike[str] | None = None, overwrite: bool = False) -> dict[str, Any]:
    """Score the sample's answers under three matches, and run two small English models on the sample.

    Returns the results under `matches`, `qa` and `copa`. The two runs go to `out`, or to new folders under `runs/`.
    """
    answers = SAMPLE / "czech_answers.json"
    return {
        "matches": {
            match: score(answers, "sample_qa", match=match, explain=True) for match in ("squad", "surface", "lemma")
        },
        "qa": evaluate_qa(QA_MODEL, "sample_qa", out=out and Path(out, "qa"), overwrite=overwrite),
        "copa": evaluate_copa(CAUSAL_MODEL, "sample_copa", out=out and Path(out, "copa"), overwrite=overwrite),
    }

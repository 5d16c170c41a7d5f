"""`czest eval`."""

from typing import Annotated

from typer import Option, Typer

import czest

from .options import DataSpec, Json, Lang, Limit, Match, MaxLength, ModelName, Out, Overwrite, Precision, Stride, Tagger
from .output import report, show_scores

app = Typer(help="Run a model on a dataset, and score it.", no_args_is_help=True)


@app.command()
def qa(
    model: ModelName,
    data: DataSpec,
    match: Match = "lemma",
    lang: Lang = None,
    tagger: Tagger = None,
    limit: Limit = None,
    out: Out = None,
    overwrite: Overwrite = False,
    max_length: MaxLength = 384,
    stride: Stride = 128,
    max_answer_length: Annotated[int, Option(help="The most tokens in an answer.")] = 30,
    n_best: Annotated[int, Option(help="Answers to keep for each question, in nbest.json.")] = 20,
    abstain: Annotated[bool | None, Option(help="Whether no answer is allowed. Default: on SQuAD 2.0 data.")] = None,
    null_threshold: Annotated[float, Option(help="Abstain if the null score beats the best span's by more.")] = 0.0,
    precision: Precision = "auto",
    as_json: Json = False,
) -> None:
    """Evaluate a model on reading comprehension.

    Example: czest eval qa deepset/xlm-roberta-large-squad2 czech_squad:v2.0:validation
    """
    report(czest.evaluate_qa, show_scores, **locals())


@app.command()
def copa(
    model: ModelName,
    data: DataSpec,
    prompt: Annotated[str, Option(help="paper, or harness for lm-evaluation-harness's.")] = "paper",
    norm: Annotated[str | None, Option(help="For causal models: token (the default), sum, char or pmi.")] = None,
    lang: Lang = None,
    limit: Limit = None,
    out: Out = None,
    overwrite: Overwrite = False,
    precision: Precision = "auto",
    as_json: Json = False,
) -> None:
    """Evaluate a causal language model or a fine-tuned encoder on COPA.

    Example: czest eval copa facebook/xglm-564M estcopa:human:test
    """
    report(czest.evaluate_copa, show_scores, **locals())

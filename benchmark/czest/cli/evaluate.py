"""`czest eval`."""

from typing import Annotated

from typer import Option, Typer

import czest

from .examples import examples
from .options import DataSpec, Json, Lang, Limit, Match, MaxLength, ModelName, Out, Overwrite, Precision, Stride, Tagger
from .output import report, show_scores

app = Typer(help="Run a model on a dataset, and score it.", epilog=examples("eval"), no_args_is_help=True)

Translator = Annotated[str | None, Option(help="Read the data in English: lindat, tartunlp or a model.", metavar="T")]
Shots = Annotated[int, Option(help="Generative: solved examples to show first.", metavar="K")]
ShotsFrom = Annotated[str | None, Option(help="Where they come from. Default: the training split.", metavar="DATA")]
Seed = Annotated[int, Option(help="Picks the solved examples.")]


@app.command(epilog=examples("eval qa"))
def qa(
    model: ModelName,
    data: DataSpec,
    match: Match = "lemma",
    lang: Lang = None,
    tagger: Tagger = None,
    limit: Limit = None,
    out: Out = None,
    overwrite: Overwrite = False,
    abstain: Annotated[
        bool | None,
        Option(help="Whether no answer is allowed, and a blank gold cell means that. Default: on SQuAD 2.0 data."),
    ] = None,
    precision: Annotated[
        str, Option(help="auto, float32 or bf16; for an extractive model on a CPU also int8.")
    ] = "auto",
    translator: Translator = None,
    back_translator: Annotated[str | None, Option(help="For the answers, if T goes one way only.", metavar="T")] = None,
    max_length: MaxLength = None,
    stride: Stride = None,
    max_answer_length: Annotated[int | None, Option(help="Extractive: the most tokens in a span. Default: 30.")] = None,
    n_best: Annotated[int | None, Option(help="Extractive: spans to keep in nbest.json. Default: 20.")] = None,
    null_threshold: Annotated[
        float | None, Option(help="Extractive: abstain above these null odds. Default: 0.")
    ] = None,
    prompt: Annotated[str | None, Option(help="Generative: cs, en, or a file with {context} and {question}.")] = None,
    chat: Annotated[
        bool | None, Option(help="Generative: use the chat template. Default: unless it is a base model.")
    ] = None,
    shots: Shots = 0,
    shots_from: ShotsFrom = None,
    seed: Seed = 1,
    max_new_tokens: Annotated[
        int | None, Option(help="Generative: the most tokens in a reply, after any thinking. Default: 48.")
    ] = None,
    no_answer_text: Annotated[str | None, Option(help="Generative: the reply that means no answer.")] = None,
    think: Annotated[bool | None, Option(help="Generative: whether it thinks first. Default: only if it must.")] = None,
    max_thinking_tokens: Annotated[
        int | None, Option(help="Generative: the most tokens of thinking. Default: 4096.")
    ] = None,
    allow_long_prompts: Annotated[
        bool, Option("--allow-long-prompts", help="Generative: go on though some prompts do not fit.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Evaluate an extractive or generative model on reading comprehension."""
    report(czest.evaluate_qa, show_scores, **locals())


@app.command(epilog=examples("eval copa"))
def copa(
    model: ModelName,
    data: DataSpec,
    prompt: Annotated[str, Option(help="paper, or harness for lm-evaluation-harness's.")] = "paper",
    norm: Annotated[str | None, Option(help="Generative: token (the default), sum, char or pmi.")] = None,
    lang: Lang = None,
    limit: Limit = None,
    out: Out = None,
    overwrite: Overwrite = False,
    precision: Precision = "auto",
    shots: Shots = 0,
    shots_from: ShotsFrom = None,
    seed: Seed = 1,
    prefix: Annotated[str, Option(help="Generative: text before each prompt, such as '>web<'.")] = "",
    sweep_tags: Annotated[bool, Option("--sweep-tags", help="Generative: pick the best GPT4Est domain tag.")] = False,
    pick_on: Annotated[
        str, Option(help="Where the tag is picked: validation, or test as the paper did.")
    ] = "validation",
    validation: Annotated[str | None, Option(help="The data to pick on. Default: DATA's own.", metavar="DATA")] = None,
    premise_free: Annotated[bool, Option("--premise-free", help="A baseline that sees only the choices.")] = False,
    translator: Translator = None,
    as_json: Json = False,
) -> None:
    """Evaluate a causal language model or a fine-tuned encoder on COPA."""
    report(czest.evaluate_copa, show_scores, **locals())

"""`czest train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import czest

from .examples import examples
from .options import Blanks, Json, Lang, Limit, Match, MaxLength, ModelName, Precision, Stride, Tagger
from .output import Result, report, show_notes, show_scores, show_table

app = Typer(help="Train a model. Repeat a killed command to resume it.", epilog=examples("train"), no_args_is_help=True)

Train = Annotated[
    list[str], Option(help="Training data; several sets are mixed. DATA@en sets a language.", metavar="DATA...")
]
Validation = Annotated[str | None, Option(help="Validation data.", metavar="DATA")]
Test = Annotated[
    list[str],
    Option(help="Data to score the finished model on.", metavar="DATA...", default_factory=list, show_default=False),
]
Folder = Annotated[Path, Option(help="The folder for the model and its results.", metavar="DIR")]
LearningRate = Annotated[float | None, Option(help="The peak learning rate.")]
BatchSize = Annotated[int | None, Option(help="Examples in a step, over all processes.")]
Epochs = Annotated[int | None, Option(help="Passes over the training data. Default: 2 for qa, 10 for copa, 3 for lm.")]
MaxSteps = Annotated[int | None, Option(help="Train for this many steps instead of --epochs.")]
Warmup = Annotated[float | None, Option("--warmup", "--warmup-steps", help="Warm-up steps, or below 1 their share.")]
WeightDecay = Annotated[float | None, Option(help="AdamW's weight decay.")]
Seed = Annotated[int | None, Option(help="The first seed. Default: 1.")]
SaveEvery = Annotated[float, Option(help="Minutes between checkpoints.", min=0)]
ReportTo = Annotated[
    list[str],
    Option(
        help="A tracker, such as tensorboard or wandb.", metavar="TRACKER", default_factory=list, show_default=False
    ),
]


@app.command(epilog=examples("train qa"))
def qa(
    model: ModelName,
    train: Train,
    out: Folder,
    test: Test,
    report_to: ReportTo,
    validation: Validation = None,
    lang: Lang = None,
    abstain: Blanks = None,
    match: Match = "lemma",
    tagger: Tagger = None,
    learning_rate: LearningRate = None,
    batch_size: BatchSize = None,
    epochs: Epochs = None,
    max_steps: MaxSteps = None,
    warmup: Warmup = None,
    weight_decay: WeightDecay = None,
    seed: Seed = None,
    max_length: MaxLength = 384,
    stride: Stride = 128,
    precision: Precision = "auto",
    limit: Limit = None,
    save_every: SaveEvery = 5,
    as_json: Json = False,
) -> None:
    """Fine-tune an encoder for extractive QA, by default with the Czech paper's settings."""
    report(czest.train_qa, show_training, **locals())


@app.command(epilog=examples("train copa"))
def copa(
    model: ModelName,
    train: Train,
    out: Folder,
    test: Test,
    report_to: ReportTo,
    validation: Validation = None,
    lang: Lang = None,
    protocol: Annotated[bool, Option("--protocol", help="The paper's grid, ten seeds and ensemble.")] = False,
    seeds: Annotated[int | None, Option(help="How many seeds to train. Default: 1, or 10 with --protocol.")] = None,
    ensemble: Annotated[int, Option(help="How many of the best seeds form the model.")] = 5,
    learning_rate: LearningRate = None,
    batch_size: BatchSize = None,
    epochs: Epochs = None,
    max_steps: MaxSteps = None,
    warmup: Warmup = None,
    weight_decay: WeightDecay = None,
    seed: Seed = None,
    precision: Precision = "auto",
    limit: Limit = None,
    save_every: SaveEvery = 5,
    as_json: Json = False,
) -> None:
    """Fine-tune an encoder for COPA: one seed, or the EstCOPA paper's whole protocol."""
    report(czest.train_copa, show_training, **locals())


@app.command(epilog=examples("train lm"))
def lm(
    model: Annotated[str, Argument(metavar="MODEL", help="base, large or tiny; or a causal model to train further.")],
    train: Annotated[list[str], Option(help="Text or JSON Lines. FILE@news sets a source.", metavar="FILE...")],
    out: Folder,
    report_to: ReportTo,
    validation: Annotated[str | None, Option(help="Held-out text. Default: 1% of the documents.")] = None,
    lang: Annotated[str, Option(help="The corpus's language, for the record.")] = "et",
    context: Annotated[int | None, Option(help="Tokens in a block. Default: 1,024, or 256 for tiny.")] = None,
    vocab_size: Annotated[int | None, Option(help="Default: 50,257, or 1,000 for tiny.")] = None,
    learning_rate: LearningRate = None,
    batch_size: BatchSize = None,
    epochs: Epochs = None,
    max_steps: MaxSteps = None,
    warmup: Warmup = None,
    weight_decay: WeightDecay = None,
    seed: Seed = None,
    precision: Precision = "auto",
    save_every: SaveEvery = 5,
    as_json: Json = False,
) -> None:
    """Pretrain a GPT-2 with domain tags, as GPT4Est was."""
    report(czest.train_lm, show_training, **locals())


def show_training(result: Result) -> None:
    for scores in result["evaluations"].values():
        show_scores(scores)
        print()
    if scores := result.get("scores"):
        print(
            f"Held-out perplexity {scores['perplexity']:.1f} on {scores['held_out_tokens']:,} tokens "
            f"(unigram baseline {scores['unigram_perplexity']:.1f})"
        )
    if chosen := result.get("selection"):
        print(
            f"Learning rate {chosen['learning_rate']:g}, batch {chosen['batch_size']}, epoch {chosen['epoch']}, "
            f"seed {', '.join(map(str, chosen['members']))}"
        )
        if spreads := chosen.get("spread"):
            columns = ("mean", "sd", "min", "max")
            rows = [[name, *(f"{spread[key]:.2f}" for key in columns)] for name, spread in spreads.items()]
            show_table([["Accuracy over all seeds", *columns], *rows])
    show_notes(result["notes"])
    print(f"The model is in {result['run']}")

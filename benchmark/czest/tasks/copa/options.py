"""The options of `eval copa` and `train copa`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from czest.base.gc import gc_paused
from czest.base.types import File, Result
from czest.data.dataset import DataSource
from czest.options.record import Option, Options
from czest.options.shared import Count, DecodingOptions, EvalOptions, FineTuneOptions

Norm = Literal["token", "sum", "char", "pmi"]
PromptStyle = Literal["paper", "harness"]
WordingOption = Annotated[File | None, Option("TOML with another language's connective and prompt.", "FILE")]


@dataclass(frozen=True, kw_only=True)
class LikelihoodOptions(Options):
    """How a causal model's log-likelihoods choose."""

    norm: Annotated[Norm, Option("Generative: how a choice's log-likelihood is normalised.")] = "token"
    prefix: Annotated[str, Option("Generative: text before each prompt, such as '>web<'.")] = ""
    sweep_tags: Annotated[bool, Option("Generative: pick the best GPT4Est domain tag as the prefix.")] = False
    pick_on: Annotated[Literal["validation", "test"], Option("Where the tag is picked; the paper used test.")] = (
        "validation"
    )
    validation: Annotated[DataSource | None, Option("The data to pick on. Default: DATA's own.", "DATA")] = None


@dataclass(frozen=True, kw_only=True)
class CopaEvalOptions(LikelihoodOptions, DecodingOptions, EvalOptions):
    """Evaluate a language model, a chat model or a fine-tuned encoder on COPA.

    Returns `accuracy`, `ci`, `total`, `chance` and `signature`, with `model`, `data`, `lang`, `notes` and the run's
    folder as `run`. The mode `generate` adds `consistent` and `unreadable`.
    """

    examples = ("facebook/xglm-564M estcopa:human:test", "tartuNLP/gpt-for-est-base xcopa:et:test --sweep-tags")
    mode: Annotated[
        Literal["likelihood", "generate"] | None,
        Option("Compare the choices' likelihoods, or ask for a letter. Default: likelihood where it is sure to work."),
    ] = None
    wording: WordingOption = None
    prompt: Annotated[PromptStyle, Option("The EstCOPA paper's, or lm-evaluation-harness's.")] = "paper"
    premise_free: Annotated[bool, Option("A baseline that sees only the choices.")] = False

    def run(self) -> Result:
        from .evaluate import evaluate

        return evaluate(self)


@dataclass(frozen=True, kw_only=True)
class CopaTrainOptions(FineTuneOptions):
    """Fine-tune an encoder for COPA: one seed, or the EstCOPA paper's whole protocol.

    The same call resumes a killed run. Returns the run's record, with the scores under `evaluations`.
    """

    examples = ("FacebookAI/xlm-roberta-base --train estcopa:mtee copa --validation estcopa:mtee --out runs/copa",)
    wording: WordingOption = None
    protocol: Annotated[bool, Option("The paper's grid, ten seeds and ensemble.")] = False
    seeds: Annotated[Count | None, Option("How many seeds to train. Default: 1, or 10 with --protocol.")] = None
    ensemble: Annotated[Count, Option("How many of the best seeds form the model.")] = 5

    def run(self) -> Result:
        with gc_paused():
            from .train import train

        return train(self)

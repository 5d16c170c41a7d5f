"""The options of `eval qa`, `train qa` and `score`."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Lt

from czest.base.gc import gc_paused
from czest.base.types import File, Result
from czest.data.objects import Table
from czest.options.record import Option, Options
from czest.options.shared import Count, DecodingOptions, EvalOptions, FineTuneOptions, Match, TaggerOption


@dataclass(frozen=True, kw_only=True)
class ScorerOptions(Options):
    match: Annotated[Match, Option("When two answers are the same.")] = "lemma"
    tagger: TaggerOption = None
    abstain: Annotated[
        bool | None, Option("Whether no answer is allowed, and a blank gold cell means that. Default: on 2.0 data.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class WindowOptions(Options):
    """The defaults are those of Transformers' `run_qa.py`."""

    max_length: Annotated[Count, Option("Tokens in a window.", flags=("--max-length", "--max-seq-length"))] = 384
    stride: Annotated[int, Ge(0), Option("Tokens by which windows overlap.", flags=("--stride", "--doc-stride"))] = 128


@dataclass(frozen=True, kw_only=True)
class ExtractiveOptions(WindowOptions):
    max_answer_length: Annotated[Count, Option("Extractive: the most tokens in a span.")] = 30
    n_best: Annotated[Count, Option("Extractive: spans to keep in nbest.json.")] = 20
    null_threshold: Annotated[
        float,
        Gt(-math.inf),
        Lt(math.inf),
        Option("Extractive: abstain if the no-answer score beats the best span's by more than this."),
    ] = 0.0


@dataclass(frozen=True, kw_only=True)
class GenerativeOptions(DecodingOptions):
    prompt: Annotated[
        File | None, Option("Generative: a language's code, or a file with {context} and {question}.")
    ] = None
    no_answer_text: Annotated[
        str | None,
        Option("Generative: the reply that means no answer. Default: the prompt's, such as nelze odpovědět."),
    ] = None


@dataclass(frozen=True, kw_only=True)
class QaEvalOptions(GenerativeOptions, ExtractiveOptions, ScorerOptions, EvalOptions):
    """Evaluate an extractive or generative model on reading comprehension.

    Returns the scores, with `model`, `data`, `lang`, `notes` and the run's folder as `run`.
    """

    examples = (
        "deepset/xlm-roberta-large-squad2 czech_squad:v2.0:validation --limit 100",
        "runs/qa questions.json --lang en --match squad",
    )
    back_translator: Annotated[File | None, Option("For the answers, if --translator goes one way only.", "T")] = None

    def run(self) -> Result:
        from .evaluate import evaluate

        return evaluate(self)


@dataclass(frozen=True, kw_only=True)
class QaTrainOptions(WindowOptions, ScorerOptions, FineTuneOptions):
    """Fine-tune an encoder for extractive QA, by default with the Czech paper's settings.

    The same call resumes a killed run. Returns the run's record, with the scores under `evaluations`. With several
    seeds it returns each one's record under `runs`, and their mean and sd under `spread`.
    """

    examples = (
        "FacebookAI/xlm-roberta-base --train squad:v2.0 --test czech_squad:v2.0 --out runs/qa",
        "FacebookAI/xlm-roberta-base --train sample_qa --max-steps 2 --out runs/trial",
    )
    seeds: Annotated[Count, Option("Train N models, from --seed upwards, in DIR/seed-1 and so on.", "N")] = 1

    def run(self) -> Result:
        with gc_paused():
            from .train import train

        return train(self)


@dataclass(frozen=True, kw_only=True)
class QaScoreOptions(ScorerOptions):
    """The options that `score` has for QA alone."""

    contains: Annotated[bool, Option("Also judge whether a prediction gives the answer, as for replies.")] = False
    no_answer_text: Annotated[str | None, Option("The reply that means no answer.")] = None
    derinet: Annotated[File | None, Option("A DeriNet 2.x TSV to replace the tagger's derivations.", "FILE")] = None
    version: Annotated[
        Literal["1.1", "2.0"] | None, Option("The official script to follow.", flags=("--squad-version",))
    ] = None
    no_answer_probabilities: Annotated[File | None, Option("{id: number} JSON, or rows.", "FILE", ("--na-probs",))] = (
        None
    )
    no_answer_threshold: Annotated[float, Option("Abstain above this no_answer_probability.")] = 1.0
    explain: Annotated[bool, Option("Show why each answer matched or not, word by word.")] = False
    against: Annotated[File | Table | None, Option("A baseline's predictions, for a paired test.", "FILE")] = None
    seed: Annotated[int | None, Option("Seeds the paired test.")] = None

"""Options that several commands have."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Annotated, Literal, Protocol, runtime_checkable

from annotated_types import Ge, Gt, Lt

from czest.base.types import File
from czest.data.catalogue import DATASETS
from czest.data.dataset import Data, DataSource

from .record import Argument, Command, Option, Options, PythonOnly
from .server import ServerOptions


@runtime_checkable
class ModelInMemory(Protocol):
    """A Transformers or PEFT model, known without importing torch."""

    def named_modules(self) -> object: ...


@runtime_checkable
class TokenizerInMemory(Protocol):
    def get_vocab(self) -> object: ...


Precision = Literal["auto", "float32", "bf16", "fp16"]
Match = Literal["squad", "surface", "lemma", "root", "paper"]
Count = Annotated[int, Ge(1)]
Positive = Annotated[float, Gt(0), Lt(math.inf)]
NotNegative = Annotated[float, Ge(0), Lt(math.inf)]

DATA_HELP = (
    f"A file, or NAME[:CONFIG][:SPLIT] of a Hub dataset, an exported folder or a built-in one: {', '.join(DATASETS)}."
)
_MODEL = Argument("A Hub id, a folder, or the --out of a training run.", "MODEL")
ModelArgument = Annotated[File, _MODEL]
DataArgument = Annotated[DataSource, Argument(DATA_HELP, "DATA")]
LangOption = Annotated[
    str | None, Option("The language of data that does not know its own. Default: cs for QA, et for COPA.", "CODE")
]
LimitOption = Annotated[Count | None, Option("Use only the first N examples.", "N")]
TaggerOption = Annotated[File | None, Option("A MorphoDiTa tagger's file or name, for lemma, root and paper.", "FILE")]
NameOption = Annotated[str | None, Option("The system that this run belongs to, in comparisons and reports.", "SYSTEM")]
OverwriteOption = Annotated[bool, Option("Replace earlier output.")]


@dataclass(frozen=True, kw_only=True)
class RuntimeOptions(Options):
    """Where and how a model computes."""

    precision: Annotated[
        Precision,
        Option("The arithmetic. auto chooses by the job and the hardware; see the manual's Models page."),
    ] = "auto"
    device: Annotated[str | None, Option("Such as cpu, cuda:1 or mps. Default: a GPU if there is one.", "D")] = field(
        default=None, compare=False
    )
    fast: Annotated[bool, Option("Use czest's fast paths. --no-fast runs plain Transformers.")] = True


@dataclass(frozen=True, kw_only=True)
class DecodingOptions(Options):
    """How a generative model writes its replies."""

    chat: Annotated[bool | None, Option("Generative: use the chat template. Default: unless it is a base model.")] = (
        None
    )
    think: Annotated[bool | None, Option("Generative: whether it thinks first. Default: only if it must.")] = None
    max_new_tokens: Annotated[
        Count | None, Option("Generative: the most tokens after any thinking. Default: 256 in a chat, else 48.", "N")
    ] = None
    max_thinking_tokens: Annotated[Count, Option("Generative: the most tokens of thinking.", "N")] = 4_096
    allow_long_prompts: Annotated[bool, Option("Generative: go on though some prompts do not fit.")] = False

    def reply_tokens(self, chat: bool) -> int:
        """A chat model answers in sentences, and may take more than a prompt has to leave room for."""
        return self.max_new_tokens or (256 if chat else 48)

    def refuse_decoding(self, reason: str, *others: type[Options]) -> None:
        """For a model that writes nothing, of which --no-chat and --no-think are true."""
        replace(self, chat=self.chat or None, think=self.think or None).refuse(reason, DecodingOptions, *others)


@dataclass(frozen=True, kw_only=True)
class FewShotOptions(Options):
    shots: Annotated[int, Ge(0), Option("Generative: few-shot examples to show first.", "K")] = 0
    shots_from: Annotated[
        DataSource | None, Option("Where they come from. Default: the training split, or else validation.", "DATA")
    ] = None


@dataclass(frozen=True)
class ModelOptions(RuntimeOptions):
    """What chooses and opens a back end."""

    model: Annotated[File | ModelInMemory, _MODEL]
    _: KW_ONLY
    tokenizer: Annotated[TokenizerInMemory | None, PythonOnly("That of a model in memory.")] = field(
        default=None, compare=False
    )


@dataclass(frozen=True)
class EvalOptions(ServerOptions, FewShotOptions, ModelOptions, Command):
    data: DataArgument
    _: KW_ONLY
    lang: LangOption = None
    limit: LimitOption = None
    sample: Annotated[Count | None, Option("Use only N examples, drawn at random across the articles.", "N")] = None
    seed: Annotated[int, Option("Draws the sample and the few-shot examples.")] = 1
    translator: Annotated[File | None, Option("Read the data in English: lindat, tartunlp or a model.", "T")] = None
    out: Annotated[File | Literal[False] | None, Option("The run's folder. Default: a new one under runs/.", "DIR")] = (
        field(default=None, compare=False)
    )
    overwrite: OverwriteOption = field(default=False, compare=False)
    name: NameOption = field(default=None, compare=False)
    per_question: Annotated[bool, Option("Give each example's prediction and scores, with --json.")] = field(
        default=False, compare=False
    )

    def part_of(self, data: Data) -> Data:
        """The examples to score."""
        if self.limit:
            self.refuse("--limit takes the first examples", "sample")
        return data.head(self.limit).sample(self.sample, self.seed)


@dataclass(frozen=True, kw_only=True)
class ScheduleOptions(Options):
    """Changes to a task's own schedule, which is its paper's."""

    learning_rate: Annotated[Positive | None, Option("The peak learning rate.")] = None
    batch_size: Annotated[Count | None, Option("Examples in a step, over all processes.")] = None
    epochs: Annotated[Count | None, Option("Passes over the data. Default: 2 for qa, 10 for copa, 3 for lm.")] = None
    max_steps: Annotated[Count | None, Option("Train for this many steps instead of --epochs.")] = None
    warmup: Annotated[
        NotNegative | None, Option("Warm-up steps, or below 1 their share.", flags=("--warmup", "--warmup-steps"))
    ] = None
    weight_decay: Annotated[NotNegative | None, Option("AdamW's weight decay.")] = None
    max_grad_norm: Annotated[Positive, Option("Gradients are clipped to this norm.")] = 1.0
    seed: Annotated[int, Ge(0), Option("The first seed.")] = 1


@dataclass(frozen=True)
class TrainOptions(ScheduleOptions, RuntimeOptions, Command):
    model: ModelArgument
    _: KW_ONLY
    out: Annotated[File, Option("The folder for the model and its results.", "DIR")] = field(compare=False)
    name: NameOption = field(default=None, compare=False)
    save_every: Annotated[float, Ge(0), Option("Minutes between checkpoints.")] = field(default=5.0, compare=False)
    report_to: Annotated[Sequence[str], Option("A tracker, such as tensorboard or wandb.", "TRACKER")] = field(
        default=(), compare=False
    )


@dataclass(frozen=True)
class FineTuneOptions(TrainOptions):
    train: Annotated[
        DataSource | Sequence[DataSource],
        Option("Training data; several sets are mixed. DATA@en sets a language.", "DATA..."),
    ]
    _: KW_ONLY
    validation: Annotated[DataSource | None, Option("Validation data.", "DATA")] = None
    test: Annotated[DataSource | Sequence[DataSource], Option("Data to score the finished model on.", "DATA...")] = ()
    lang: LangOption = None
    limit: LimitOption = None

"""The options of `train lm`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from annotated_types import Ge

from czest.base.gc import gc_paused
from czest.base.types import File, Result
from czest.options.record import Argument, Option
from czest.options.shared import TrainOptions

SMALLEST_VOCABULARY = 257  # every byte, and EOS


@dataclass(frozen=True)
class PretrainOptions(TrainOptions):
    """Pretrain a GPT-2 with domain tags, as GPT4Est was.

    The same call resumes a killed run. Returns the run's record, with perplexity under `scores`.
    """

    examples = ("base --train wiki.txt@wiki crawl.jsonl --out runs/gpt",)
    model: Annotated[File, Argument("base, large or tiny; or a causal model to train further.", "MODEL")]
    train: Annotated[File | Sequence[File], Option("Text or JSON Lines. FILE@news sets a source.", "FILE...")]
    _: KW_ONLY
    validation: Annotated[File | None, Option("Held-out text. Default: 1% of the documents.", "FILE")] = None
    lang: Annotated[str, Option("The corpus's language, for the record.", "CODE")] = "et"
    context: Annotated[int | None, Ge(2), Option("Tokens in a block. Default: 1,024, or 256 for tiny.")] = None
    vocab_size: Annotated[int | None, Ge(SMALLEST_VOCABULARY), Option("Default: 50,257, or 1,000 for tiny.")] = None

    def run(self) -> Result:
        with gc_paused():
            from .train import train

        return train(self)

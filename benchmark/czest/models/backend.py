"""What tasks ask of a model, wherever it runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, NoReturn

import numpy as np
import numpy.typing as npt

from czest.base.notes import note
from czest.data.overlap import Seen
from czest.options.shared import DecodingOptions
from czest.runs.record import Hardware, ModelRecord
from morph_squad import InputError
from morph_squad.errors import some_of

from .processes import Processes
from .thinking import after_thinking

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

Ids = npt.NDArray[np.int32]
Logits = npt.NDArray[np.float32]  # [tokens, 2]: for a span's start and its end
Message = dict[str, str]


class Tokens(NamedTuple):
    """One input of an encoder, special tokens included."""

    ids: Ids
    types: Ids | None = None


class Likelihood(NamedTuple):
    total: float  # the continuation's natural log-probability
    tokens: int


class Prompt(NamedTuple):
    """One request, as chat turns and as plain text. `is_answered` sees the reply so far, after any thinking."""

    id: str
    messages: list[Message]
    text: str
    is_answered: Callable[[str], bool]


class Reply(NamedTuple):
    text: str  # whole, as the model wrote it
    opening: str = ""  # the mark with which the prompt opened the thinking


def note_cut_replies(unfinished: Iterable[tuple[Prompt, Reply]], limit: int) -> None:
    """Of the replies that the model did not end itself, count those that had not yet given their whole answer."""
    said = ((prompt, after_thinking(reply.opening + reply.text)) for prompt, reply in unfinished)
    if cut := [prompt.id for prompt, text in said if text is not None and not prompt.is_answered(text)]:
        note(f"{len(cut):,} replies reached the limit of {limit} tokens: {some_of(cut)}.")


class Backend(ABC):
    """A model. Each back end has the methods that its models can serve, and spreads the work over its processes."""

    name: str
    is_generator: bool
    has_likelihoods = False  # whether `loglikelihood` is sure to work
    workers = Processes()

    @abstractmethod
    def describe(self) -> ModelRecord: ...

    @abstractmethod
    def hardware(self) -> Hardware: ...

    def settings(self) -> dict[str, object]:
        """What `auto` and the like came to in the work so far, such as `chat` and `precision`."""
        return dict(self._settings)

    @cached_property
    def _settings(self) -> dict[str, object]:
        return {}

    def finish(self) -> None:  # noqa: B027 (optional)
        """The run is stored, so what was kept for it can go."""

    def trained_on(self) -> Seen:
        return Seen()

    def generate(self, prompts: Sequence[Prompt], options: DecodingOptions) -> dict[str, Reply]:
        """Greedy replies by id. A prompt that does not fit is refused or, if the options allow that, has none."""
        self._cannot("write replies")

    def loglikelihood(self, pairs: Sequence[tuple[str, str]]) -> list[Likelihood]:
        """Of each (context, continuation) pair's continuation."""
        self._cannot("give log-likelihoods")

    def choice_scores(self, items: Sequence[Sequence[str]]) -> list[list[float]]:
        """For each item, the probability of each of its texts."""
        self._cannot("score choices")

    def span_tokenizer(self) -> "tuple[PreTrainedTokenizerBase, int]":
        """The tokenizer for `span_logits`, and the most tokens in an input."""
        self._cannot("extract spans")

    def span_logits(self, inputs: Sequence[Tokens], *, exact: bool = False) -> list[Logits]:
        """For this process's own inputs. `exact` computes in float32."""
        self._cannot("extract spans")

    @property
    def rounding_error(self) -> float:
        """How far rounding may move a span's lead (check it with `exact`), or one token's `loglikelihood`."""
        return 0.0

    def _cannot(self, work: str) -> NoReturn:
        raise InputError(f"{self.name} cannot {work}.")

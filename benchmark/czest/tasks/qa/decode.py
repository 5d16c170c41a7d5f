"""Answers out of start and end logits. No model is needed here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from czest.models.backend import Logits

from .windows import Window

_NULL_NOISE = 5  # rounding moves the null odds about so many times as far as a span's lead


class Span(NamedTuple):
    """A slice of the context, with the sum of its start and end logits."""

    text: str
    start: int
    score: float


@dataclass(frozen=True)
class Answer:
    """A question's best distinct spans, best first, and the score of giving none."""

    spans: list[Span]
    null_score: float

    @property
    def null_odds(self) -> float:
        return self.null_score - self.spans[0].score if self.spans else math.inf

    def text(self, null_threshold: float | None) -> str:
        """The best span, or nothing if the null odds pass the threshold. Without a threshold, always the span."""
        abstains = not self.spans or (null_threshold is not None and self.null_odds > null_threshold)
        return "" if abstains else self.spans[0].text

    def margin(self, null_threshold: float | None) -> float:
        """How far the scores are from giving another text, in terms of one span's lead over another."""
        to_null = math.inf if null_threshold is None else abs(self.null_odds - null_threshold) / _NULL_NOISE
        to_second = self.spans[0].score - self.spans[1].score if len(self.spans) > 1 else math.inf
        return min(to_null, to_second) if self.text(null_threshold) else to_null


def decode(context: str, windows: Sequence[tuple[Window, Logits]], n_best: int, max_answer_length: int) -> Answer:
    """One question's answer from all its windows. The smallest null score counts, as any window may hold it."""
    candidates = [
        span for window, logits in windows for span in _spans(context, window, logits, n_best, max_answer_length)
    ]
    distinct: dict[str, Span] = {}
    for span in sorted(candidates, key=lambda span: -span.score):
        distinct.setdefault(span.text, span)
    return Answer(list(distinct.values())[:n_best], min(float(logits[window.null].sum()) for window, logits in windows))


def _spans(context: str, window: Window, logits: Logits, n_best: int, max_length: int) -> list[Span]:
    count = len(window.offsets)
    if not count:
        return []
    max_length = min(max_length, count)
    starts, ends = logits[window.first : window.first + count].T
    beyond = np.full(max_length - 1, -np.inf, np.float32)
    scores = (starts[:, None] + np.lib.stride_tricks.sliding_window_view(np.append(ends, beyond), max_length)).ravel()
    # Twice as many as asked for, since some spans are blank or repeat another's text.
    wanted = min(2 * n_best + 8, len(scores))
    spans = []
    for index in np.sort(np.argpartition(-scores, wanted - 1)[:wanted]).tolist():
        first, extra = divmod(index, max_length)
        if first + extra < count:
            begin, end = window.span(window.first + first, window.first + first + extra)
            if text := context[begin:end].strip():
                spans.append(Span(text, context.index(text, begin), float(scores[index])))
    return spans

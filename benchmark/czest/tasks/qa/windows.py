"""Questions and contexts cut into the model's windows, with their labels. Training and evaluation both use these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from czest.base.notes import note
from czest.base.types import Row
from czest.data.qa import MAX_CONTEXT_CHARACTERS
from czest.models.backend import Ids, Tokens
from morph_squad import InputError
from morph_squad.errors import some_of

from .options import WindowOptions

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_TEXTS_AT_ONCE = 1_000


@dataclass(frozen=True)
class Window:
    """A question with a stretch of its context."""

    example: int  # the row's position
    tokens: Tokens
    null: int  # the token that stands for "no answer here"
    first: int  # the token at which the context starts
    offsets: Ids  # [context tokens, 2]: each one's characters, without the space that some tokenizers include
    covers: tuple[int, int]  # the characters that no token outside the window touches

    def span(self, first_token: int, last_token: int) -> tuple[int, int]:
        """The context's characters under a span of the window's tokens."""
        return int(self.offsets[first_token - self.first, 0]), int(self.offsets[last_token - self.first, 1])


class _Text(NamedTuple):
    ids: Ids
    offsets: Ids


class Windower:
    """Cuts windows itself, since some releases of `tokenizers` drop overflowing ones or panic on long questions."""

    def __init__(self, tokenizer: "PreTrainedTokenizerBase", model_limit: int, options: WindowOptions) -> None:
        max_length, stride = options.max_length, options.stride
        if not tokenizer.is_fast:
            raise InputError("Answers are sliced by character offsets, which this model's tokenizer cannot give.")
        if max_length > model_limit:
            raise InputError(f"max_length is {max_length}, but the model takes at most {model_limit} tokens.")
        self._tokenizer, self._stride = tokenizer, stride
        self._context_part = 0 if tokenizer.padding_side == "left" else 1  # XLNet reads the context first
        self._layout = _pair_layout(tokenizer)
        self._room = max_length - sum(part is None for part, _, _ in self._layout)
        # Half of what the overlap leaves, so that each window also moves well along the context.
        self._max_question = (self._room - stride) // 2
        if self._max_question < 1:
            raise InputError(
                f"max_length {max_length} with stride {stride} leaves no room for a question and new text."
            )
        self._space_markers = list({*tokenizer.convert_tokens_to_ids(["▁", "Ġ"])} - {None, tokenizer.unk_token_id})

    def windows(self, rows: Sequence[Row]) -> list[Window]:
        """Every row's windows, in order. Each context token lies in at least one."""
        contexts = self._tokenize([row["context"] for row in rows])
        questions = self._tokenize([row["question"].lstrip() for row in rows])
        windows, shortened = [], []
        for position, row in enumerate(rows):
            context, question = contexts[row["context"]], questions[row["question"].lstrip()].ids
            if len(question) > self._max_question and len(question) + len(context.ids) > self._room:
                question = question[: self._max_question]
                shortened.append(row["id"])
            size = self._room - len(question)
            starts = range(0, len(context.ids) - self._stride, size - self._stride) if len(context.ids) > size else [0]
            windows += [self._window(position, question, context, slice(start, start + size)) for start in starts]
        if shortened:
            note(f"Long questions were cut to {self._max_question} tokens: {some_of(shortened)}.")
        return windows

    def _window(self, example: int, question: Ids, context: _Text, stretch: slice) -> Window:
        texts = {self._context_part: context.ids[stretch], 1 - self._context_part: question}
        ids, types, first, null, length = [], [], 0, None, 0
        for part, token, token_type in self._layout:
            piece = np.array([token], np.int32) if part is None else texts[part]
            if part == self._context_part:
                first = length
            elif part is None and token == self._tokenizer.cls_token_id and null is None:
                null = length
            ids.append(piece)
            if token_type is not None:
                types.append(np.full(len(piece), token_type, np.int32))
            length += len(piece)
        tokens = Tokens(np.concatenate(ids), np.concatenate(types) if types else None)
        before, after = context.offsets[: stretch.start], context.offsets[stretch.stop :]
        covers = int(before[-1, 1]) if len(before) else 0, int(after[0, 0]) if len(after) else MAX_CONTEXT_CHARACTERS
        if null is None:  # without CLS, the first token that is not the context's
            null = 0 if first else len(texts[self._context_part])
        return Window(example, tokens, null, first, context.offsets[stretch], covers)

    def _tokenize(self, texts: list[str]) -> dict[str, _Text]:
        distinct, found = list(dict.fromkeys(texts)), {}
        for start in range(0, len(distinct), _TEXTS_AT_ONCE):
            chunk = distinct[start : start + _TEXTS_AT_ONCE]
            encoded = self._tokenizer(chunk, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
            for text, ids, offsets in zip(chunk, encoded["input_ids"], encoded["offset_mapping"], strict=True):
                trimmed = [(end - len(text[begin:end].lstrip()), end) for begin, end in offsets]
                tokens, places = np.array(ids, np.int32), np.array(trimmed, np.int32).reshape(-1, 2)
                # A lone space marker is given the next word's first letter, where a span must not end.
                overlapping = np.flatnonzero(places[:-1, 1] > places[1:, 0])
                lone = overlapping[np.isin(tokens[overlapping], self._space_markers)]
                places[lone] = places[lone + 1, :1]
                found[text] = _Text(tokens, places)
        return found


def _pair_layout(tokenizer: "PreTrainedTokenizerBase") -> list[tuple[int | None, int, int | None]]:
    """The tokenizer's frame for two texts: (which text, or None for a special token; the token; its type)."""
    probe = tokenizer("a", "a")
    types = probe.get("token_type_ids") or [None] * len(probe["input_ids"])
    layout: list[tuple[int | None, int, int | None]] = []
    for part, token, token_type in zip(probe.sequence_ids(), probe["input_ids"], types, strict=True):
        if part is None or not layout or layout[-1][0] != part:
            layout.append((part, token, token_type))
    return layout


def check_readable(rows: Sequence[Row]) -> None:
    """Refuse rows that give a model nothing to read, or far too much."""
    for key in ("context", "question"):
        if empty := [row["id"] for row in rows if not row[key].strip()]:
            raise InputError(f"There is no `{key}` in question {some_of(empty)}.")
        if long := [row["id"] for row in rows if len(row[key]) > MAX_CONTEXT_CHARACTERS]:
            raise InputError(f"The `{key}` of question {some_of(long)} is over {MAX_CONTEXT_CHARACTERS:,} characters.")


def label(window: Window, row: Row) -> tuple[int, int]:
    """The first and last token of the row's first answer, or the null token twice if it is not whole in the window."""
    if not row["answers"]["text"]:
        return window.null, window.null
    text, start = row["answers"]["text"][0], row["answers"]["answer_start"][0]
    start, end = start + len(text) - len(text.lstrip()), start + len(text.rstrip())
    begins, ends = window.offsets.T
    inside = np.flatnonzero((ends > start) & (begins < end) & (begins < ends))
    if not len(inside) or start < window.covers[0] or end > window.covers[1]:
        return window.null, window.null
    return window.first + int(inside[0]), window.first + int(inside[-1])

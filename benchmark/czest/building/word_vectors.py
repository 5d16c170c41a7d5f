"""Word vectors from a middle layer of a multilingual encoder, where translations lie closest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import torch
from transformers import PreTrainedModel

from czech_squad.construction.tokens import Span
from czest.base.types import File
from czest.models.batching import TokenBudget, map_batches, padded_inputs
from czest.models.checkpoint import find_checkpoint
from czest.models.encoder import encoder_precision, is_tested, runs_concurrently
from czest.models.precision import inference
from czest.models.workers import current_workers
from czest.options.shared import RuntimeOptions
from morph_squad import InputError

Vectors = npt.NDArray[np.float32]

_DEPTH = 2 / 3  # layer 8 of 12
_LONGEST_WINDOW = 512


class _Window(NamedTuple):
    text: int
    start: int
    ids: list[int]


class WordVectors:
    """A callable from texts and their words' spans to one vector for each word."""

    def __init__(self, encoder: File, runtime: RuntimeOptions) -> None:
        self._workers = current_workers(runtime)
        self.checkpoint = find_checkpoint(encoder)
        self._tokenizer = self.checkpoint.tokenizer()
        frame = self._tokenizer("a", return_special_tokens_mask=True)
        if self.checkpoint.is_generator or not self._tokenizer.is_fast or sum(frame["special_tokens_mask"]) != 2:
            raise InputError(f"{encoder} cannot align words. Use a multilingual encoder such as mBERT or XLM-R.")
        self._first, *_, self._last = frame["input_ids"]
        self._window = min(self.checkpoint.max_tokens(self._tokenizer), _LONGEST_WINDOW) - 2
        self.precision = encoder_precision(runtime.precision, self.checkpoint.config, self._workers)
        can_pad = is_tested(self.checkpoint.config)
        self._budget = TokenBudget.on(self._workers.device, cpu=1_024, gpu=32_768) if can_pad else TokenBudget(1)
        self._model = self._load()

    def __call__(self, texts: Sequence[str], words: Sequence[Sequence[Span]]) -> list[Vectors]:
        pieces = self._tokenizer(list(texts), add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        windows = [
            _Window(number, start, ids[start : start + self._window])
            for number, ids in enumerate(pieces["input_ids"])
            for start in self._starts(len(ids))
        ]
        lengths = [len(window.ids) + 2 for window in windows]
        concurrent = runs_concurrently(self._model, self._workers)
        encoded = map_batches(self._encode, windows, lengths, self._budget, None, concurrent)
        sums = [np.zeros((len(ids), encoded[0].shape[1]), np.float32) for ids in pieces["input_ids"]]
        weights = [np.zeros((len(ids), 1), np.float32) for ids in pieces["input_ids"]]
        for window, vectors in zip(windows, encoded, strict=True):
            # Where windows overlap, the one that sees more on both sides of a piece counts for more.
            rising = np.arange(1, len(vectors) + 1, dtype=np.float32)[:, None]
            weight = np.minimum(rising, rising[::-1])
            sums[window.text][window.start : window.start + len(vectors)] += weight * vectors
            weights[window.text][window.start : window.start + len(vectors)] += weight
        return [
            _pooled(total / weight, offsets, spans)
            for total, weight, offsets, spans in zip(sums, weights, pieces["offset_mapping"], words, strict=True)
        ]

    def _load(self) -> PreTrainedModel:
        """The encoder without its head and upper layers."""
        body = self.checkpoint.load("base", self._workers)
        depth = self.checkpoint.config.num_hidden_layers
        stacks = [part for part in body.modules() if isinstance(part, torch.nn.ModuleList) and len(part) == depth]
        if len(stacks) != 1:
            raise InputError(f"{self.checkpoint.name} has no plain stack of layers. Use mBERT or XLM-R, for example.")
        del stacks[0][max(1, round(depth * _DEPTH)) :]
        return body

    def _starts(self, length: int) -> list[int]:
        last = max(0, length - self._window)
        return [*range(0, last, max(1, self._window * 3 // 4)), last]

    def _encode(self, windows: list[_Window]) -> list[Vectors]:
        rows = [[self._first, *window.ids, self._last] for window in windows]
        with inference(self._workers, self.precision):
            output = self._model(**padded_inputs(rows, self._tokenizer.pad_token_id, self._workers.device))
        hidden = output.last_hidden_state.float().cpu().numpy()
        return [vectors[1 : len(row) - 1] for vectors, row in zip(hidden, rows, strict=True)]


def _pooled(pieces: Vectors, offsets: Sequence[Span], words: Sequence[Span]) -> Vectors:
    """The mean of the pieces that each word overlaps; zeros for a word that the tokenizer dropped."""
    piece_starts, piece_ends = np.array(offsets, dtype=int).reshape(-1, 2).T
    pooled = np.zeros((len(words), pieces.shape[1]), np.float32)
    for number, (start, end) in enumerate(words):
        if (inside := (piece_starts < end) & (piece_ends > start)).any():
            pooled[number] = pieces[inside].mean(axis=0)
    return pooled

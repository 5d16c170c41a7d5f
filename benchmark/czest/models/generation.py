"""Greedy decoding, until the model's turn ends or the caller's rule says that it has enough."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import torch
import transformers
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from .batching import TokenBudget, map_batches, padded_inputs
from .chat import declared_ends, turn_end
from .fast.decoding import decode_in_trees
from .fast.tree import TREE_TYPES, must_read_alone, takes_trees
from .precision import inference, likeliest
from .workers import Workers

# Tested to write the same in a padded batch as alone. All others take one prompt at a time.
BATCHED_TYPES = (
    *TREE_TYPES,
    *("bloom", "mpt", "falcon", "gptj", "phi", "phi3", "olmo2", "granite", "cohere", "mixtral", "qwen3_moe"),
    *("t5", "mt5"),
)
# The tokens of a first round. Each token in a tree attends to all of its replies, so long ones go on in batches.
_FIRST_IN_TREES, _FIRST_IN_BATCHES = 256, 64


class Request(NamedTuple):
    """`stop` sees the reply's text and number of tokens after each token. A reply may be begun more than once."""

    prompt: Sequence[int]
    stop: Callable[[str, int], bool]


class Output(NamedTuple):
    text: str
    ended: bool  # by the model, not by a rule or a limit


_Job = tuple[Request, list[int]]  # with the reply's tokens so far


class Generator:
    """Always takes the likeliest token, whatever sampling or penalties the model's own settings ask for.

    No reply passes the model's `positions`. Special tokens are left out of its text, but for those within `marks`.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        workers: Workers,
        positions: float = math.inf,
        marks: Collection[str] = (),
    ) -> None:
        self._model, self._tokenizer, self._workers, self._positions = model, tokenizer, workers, positions
        own, added = model.generation_config, tokenizer.added_tokens_decoder
        strings = [own.stop_strings] if isinstance(own.stop_strings, str) else own.stop_strings or []
        self._end_texts = list(filter(None, [*strings, turn_end(tokenizer)]))
        self._ends = declared_ends(tokenizer, model.config, own)
        self._ends |= {number for number, token in added.items() if token.content in self._end_texts}
        special = {*tokenizer.all_special_ids, *(number for number, token in added.items() if token.special)}
        self._hidden = self._ends | {
            number for number in special if not any(tokenizer.convert_ids_to_tokens(number) in mark for mark in marks)
        }
        # Padding is masked, so any token with an embedding will do. The tokenizer's own may have none.
        self._pad = 0
        model.generation_config = transformers.GenerationConfig(
            do_sample=False,
            pad_token_id=self._pad,
            bos_token_id=own.bos_token_id,
            decoder_start_token_id=own.decoder_start_token_id,
            forced_bos_token_id=own.forced_bos_token_id,
        )

    def generate(self, requests: Sequence[Request], limit: int, title: str | None = None) -> list[Output]:
        """A reply of at most `limit` tokens to each request."""
        config, written = self._model.config, [list[int]() for _ in requests]
        going = sorted(range(len(requests)), key=lambda at: tuple(requests[at].prompt))
        most, longest = min(limit, _FIRST_IN_TREES), max(len(each.prompt) for each in requests)
        work = self._by_tree
        if not (self._workers.fast and takes_trees(config, longest + most)):
            work, most = self._by_batch, limit if config.is_encoder_decoder else min(limit, _FIRST_IN_BATCHES)
        # A batch runs until its last reply ends, so after each round the unfinished replies get new batches.
        with inference(self._workers):
            while going:
                results = work([(requests[at], written[at]) for at in going], most, title)
                for at, tokens in zip(going, results, strict=True):
                    written[at] = tokens
                going = [at for at in going if not self._stops(requests[at], written[at], limit)]
                work, most = self._by_batch, min(limit, 4 * most)
        return [self._output(tokens) for tokens in written]

    def _output(self, tokens: list[int]) -> Output:
        text = whole = self._tokenizer.decode([token for token in tokens if token not in self._hidden])
        for end in self._end_texts:
            text = text.partition(end)[0]
        return Output(text, tokens[-1] in self._ends or text != whole)

    def _stops(self, request: Request, tokens: list[int], limit: int) -> bool:
        room = self._positions - (1 if self._model.config.is_encoder_decoder else len(request.prompt))
        text, ended = self._output(tokens)
        return request.stop(text, len(tokens)) or ended or len(tokens) >= min(limit, room)

    def _by_tree(self, jobs: Sequence[_Job], limit: int, title: str | None) -> list[list[int]]:
        def stops(at: int, tokens: list[int]) -> bool:
            return self._stops(jobs[at][0], tokens, limit)

        prompts = [request.prompt for request, _ in jobs]
        return decode_in_trees(self._model, prompts, stops, limit, self._positions, self._workers, title)

    def _by_batch(self, jobs: Sequence[_Job], limit: int, title: str | None) -> list[list[int]]:
        """Transformers' own `generate`, for encoder-decoders, long replies and any other architecture."""
        model, config = self._model, self._model.config

        def run(batch: list[_Job]) -> list[list[int]]:
            side = "right" if config.is_encoder_decoder else "left"
            inputs = padded_inputs([[*each.prompt, *begun] for each, begun in batch], self._pad, model.device, side)
            written = [list(begun) for _, begun in batch]
            stopped = [False] * len(batch)

            def check(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
                likeliest(logits[[not each for each in stopped]])
                return logits

            def stop(ids: torch.Tensor, scores: object) -> torch.Tensor:
                for row, token in enumerate(ids[:, -1].tolist()):
                    if not stopped[row]:
                        written[row].append(token)
                        stopped[row] = self._stops(batch[row][0], written[row], limit)
                return torch.tensor(stopped, device=ids.device)

            model.generate(**inputs, max_new_tokens=limit, logits_processor=[check], stopping_criteria=[stop])
            return written

        lengths = [len(request.prompt) for request, _ in jobs]
        # A finished row grows along with its batch, which must not take it past the model's positions.
        longest = limit + (0 if config.is_encoder_decoder else max(lengths))
        is_tested = config.get_text_config().model_type in BATCHED_TYPES
        together = is_tested and longest <= self._positions and not must_read_alone(config, longest)
        budget = TokenBudget.on(model.device, cpu=4_096, gpu=32_768) if together else TokenBudget(1)
        return map_batches(run, jobs, lengths, budget, title)

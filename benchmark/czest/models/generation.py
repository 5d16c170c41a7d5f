"""Greedy decoding, until the model's turn ends or the caller's rule says that it has enough."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import torch
import transformers

from czest.base.progress import progress
from morph_squad import InputError

from .batching import TokenBudget, map_batches, padded_inputs
from .chat import declared_ends, turn_end
from .fast.threads import in_lanes
from .fast.tree import TREE_TYPES, Tree, cache_prefix, must_read_alone, takes_trees
from .precision import inference

# Tested to write the same in a padded batch as alone. All others take one prompt at a time.
BATCHED_TYPES = (
    *TREE_TYPES,
    *("bloom", "mpt", "falcon", "gptj", "phi", "phi3", "olmo2", "granite", "cohere", "mixtral", "qwen3_moe"),
    *("t5", "mt5"),
)
_SHORT_REPLY = 64


class Request(NamedTuple):
    """`stop` sees the reply's text and number of tokens after each token. A reply may be begun more than once."""

    prompt: Sequence[int]
    stop: Callable[[str, int], bool]


class Output(NamedTuple):
    text: str
    ended: bool  # by the model, not by a rule or a limit


class Generator:
    """Always takes the likeliest token, whatever sampling or penalties the model's own settings ask for.

    No reply passes the model's `positions`. Special tokens are left out of its text, but for those within `marks`.
    """

    def __init__(self, network: Any, tokenizer: Any, positions: float = math.inf, marks: Collection[str] = ()) -> None:
        self._network, self._tokenizer, self._positions = network, tokenizer, positions
        own, added = network.generation_config, tokenizer.added_tokens_decoder
        strings = [own.stop_strings] if isinstance(own.stop_strings, str) else own.stop_strings or []
        self._end_texts = list(filter(None, [*strings, turn_end(tokenizer)]))
        self._ends = declared_ends(tokenizer, network.config, own)
        self._ends |= {number for number, token in added.items() if token.content in self._end_texts}
        special = {*tokenizer.all_special_ids, *(number for number, token in added.items() if token.special)}
        self._hidden = self._ends | {
            number for number in special if not any(tokenizer.convert_ids_to_tokens(number) in mark for mark in marks)
        }
        # Padding is masked, so any token with an embedding will do. The tokenizer's own may have none.
        self._pad = 0
        network.generation_config = transformers.GenerationConfig(
            do_sample=False,
            pad_token_id=self._pad,
            bos_token_id=own.bos_token_id,
            decoder_start_token_id=own.decoder_start_token_id,
            forced_bos_token_id=own.forced_bos_token_id,
        )

    def generate(self, requests: Sequence[Request], limit: int, title: str | None = None) -> list[Output]:
        """A reply of at most `limit` tokens to each request."""
        # Most replies are short, and in a tree each token would attend to all the long ones. So those begin anew.
        first = min(limit, _SHORT_REPLY)
        longest = max(len(each.prompt) for each in requests) + first
        work = self._by_tree if takes_trees(self._network.config, longest) else self._by_batch
        with inference(self._network.device):
            written = work(requests, first, title)
            if long := [at for at, tokens in enumerate(written) if not self._stops(requests[at], tokens, limit)]:
                for at, tokens in zip(long, self._by_batch([requests[at] for at in long], limit, title), strict=True):
                    written[at] = tokens
        return [self._output(tokens) for tokens in written]

    def _output(self, tokens: list[int]) -> Output:
        text = whole = self._tokenizer.decode([token for token in tokens if token not in self._hidden])
        for end in self._end_texts:
            text = text.partition(end)[0]
        return Output(text, tokens[-1] in self._ends or text != whole)

    def _stops(self, request: Request, tokens: list[int], limit: int) -> bool:
        room = self._positions - (1 if self._network.config.is_encoder_decoder else len(request.prompt))
        text, ended = self._output(tokens)
        return request.stop(text, len(tokens)) or ended or len(tokens) >= min(limit, room)

    def _by_tree(self, requests: Sequence[Request], limit: int, title: str | None) -> list[list[int]]:
        """Questions on one paragraph share its tokens, and a finished answer costs nothing more."""
        prompts = [each.prompt for each in requests]
        order = sorted(range(len(prompts)), key=lambda position: tuple(prompts[position]))
        budget = TokenBudget.on(self._network.device, cpu=1_024, gpu=4_096)
        done: dict[int, list[int]] = {}

        def trees(start: int) -> Iterator[tuple[Tree, dict[int, int]]]:
            while start < len(prompts):
                tree, tips = Tree(self._network, prefix), dict[int, int]()
                while len(tree) + len(tips) < budget.tokens and start < len(prompts):
                    tips[order[start]] = tree.add(prompts[order[start]])[-1]
                    start += 1
                yield tree, tips

        def grow(job: tuple[Tree, dict[int, int]]) -> dict[int, list[int]]:
            tree, tips = job
            written: dict[int, list[int]] = {position: [] for position in tips}
            while tips:
                with inference(self._network.device):
                    best = _finite_best(tree.logits(list(tips.values())))
                for position, token in zip(tips, best, strict=True):
                    written[position].append(token)
                tips = {
                    position: tree.child(node, written[position][-1])
                    for position, node in tips.items()
                    if not self._stops(requests[position], written[position], limit)
                }
            return written

        def finish() -> None:
            for written in in_lanes(grow, trees(len(done)), budget.lanes(self._network.device)):
                done.update(written)
                bar.update(len(written))

        longest = max(map(len, prompts))
        prefix = TokenBudget(1).fit(lambda: cache_prefix(self._network, prompts), longest)
        with progress(title, len(prompts), "questions") as bar:
            budget.fit(finish, longest)
        return [done[position] for position in range(len(prompts))]

    def _by_batch(self, requests: Sequence[Request], limit: int, title: str | None) -> list[list[int]]:
        """Transformers' own `generate`, for encoder-decoders, long replies and any other architecture."""
        network, config = self._network, self._network.config

        def run(batch: list[Request]) -> list[list[int]]:
            side = "right" if config.is_encoder_decoder else "left"
            inputs = padded_inputs([each.prompt for each in batch], self._pad, network.device, side)
            written: list[list[int]] = [[] for _ in batch]
            stopped = [False] * len(batch)

            def check(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
                _finite_best(logits[[not each for each in stopped]])
                return logits

            def stop(ids: torch.Tensor, scores: object) -> torch.Tensor:
                for row, token in enumerate(ids[:, -1].tolist()):
                    if not stopped[row]:
                        written[row].append(token)
                        stopped[row] = self._stops(batch[row], written[row], limit)
                return torch.tensor(stopped, device=ids.device)

            network.generate(**inputs, max_new_tokens=limit, logits_processor=[check], stopping_criteria=[stop])
            return written

        lengths = [len(each.prompt) for each in requests]
        # A finished row grows along with its batch, which must not take it past the model's positions.
        longest = limit + (0 if config.is_encoder_decoder else max(lengths))
        is_tested = config.get_text_config().model_type in BATCHED_TYPES
        together = is_tested and longest <= self._positions and not must_read_alone(config, longest)
        budget = TokenBudget.on(network.device, cpu=4_096, gpu=32_768) if together else TokenBudget(1)
        return map_batches(run, requests, lengths, budget, title)


def _finite_best(logits: torch.Tensor) -> list[int]:
    best = logits.max(dim=-1)
    if not best.values.isfinite().all():
        raise InputError("The model's logits are not finite numbers; its weights may be damaged.")
    return best.indices.tolist()

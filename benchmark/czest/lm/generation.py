"""Greedy decoding of one line for each prompt."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
import transformers

from czest.runtime.batching import TokenBudget, map_batches, padded_inputs
from czest.runtime.lanes import in_lanes
from czest.runtime.precision import inference
from czest.runtime.progress import progress
from morph_squad import InputError

from .tree import Tree, cache_prefix, must_read_alone, takes_trees

Prompt = Sequence[int]


class Output(NamedTuple):
    text: str
    stopped: bool  # by the end of a line or of the text, not by the token limit


class LineGenerator:
    """Always takes the likeliest token, whatever sampling or penalties the model's own settings ask for."""

    def __init__(self, network: Any, tokenizer: Any, max_new_tokens: int) -> None:
        self._network, self._tokenizer, self._max_new_tokens = network, tokenizer, max_new_tokens
        own = network.generation_config
        ends = own.eos_token_id if isinstance(own.eos_token_id, list) else [own.eos_token_id]
        self._ends = sorted({*ends, tokenizer.eos_token_id} - {None})
        self._pad = tokenizer.pad_token_id if tokenizer.pad_token_id is not None else next(iter(self._ends), 0)
        network.generation_config = transformers.GenerationConfig(
            do_sample=False,
            max_new_tokens=max_new_tokens,
            eos_token_id=self._ends or None,
            pad_token_id=self._pad,
            bos_token_id=own.bos_token_id,
            decoder_start_token_id=own.decoder_start_token_id,
            forced_bos_token_id=own.forced_bos_token_id,
        )

    def lines(self, prompts: Sequence[Prompt], title: str | None = None) -> list[Output]:
        longest = max(map(len, prompts)) + self._max_new_tokens
        with inference(self._network.device):
            work = self.by_tree if takes_trees(self._network.config, longest) else self.by_batch
            return [Output(self._text(tokens), self._stops(tokens)) for tokens in work(prompts, title)]

    def _text(self, tokens: list[int]) -> str:
        return str(
            self._tokenizer.decode([token for token in tokens if token not in self._ends], skip_special_tokens=True)
        )

    def _stops(self, tokens: list[int]) -> bool:
        # A line break before any text ends nothing, or the reply would pass for abstaining.
        return tokens[-1] in self._ends or "\n" in self._text(tokens).lstrip()

    def by_tree(self, prompts: Sequence[Prompt], title: str | None = None) -> list[list[int]]:
        """Questions on one paragraph share its tokens, and a finished answer costs nothing more."""
        order = sorted(range(len(prompts)), key=lambda position: tuple(prompts[position]))
        prefix = cache_prefix(self._network, prompts)
        budget = TokenBudget.on(self._network.device, cpu=1_024, gpu=4_096)
        done: dict[int, list[int]] = {}

        def trees(start: int) -> Iterator[tuple[Tree, dict[int, int]]]:
            while start < len(prompts):
                tree, tips = Tree(self._network, prefix), dict[int, int]()
                while len(tree) + len(tips) < budget.tokens and start < len(prompts):
                    tips[order[start]] = tree.add(prompts[order[start]])[-1]
                    start += 1
                yield tree, tips

        def finish() -> None:
            for written in in_lanes(lambda job: self._grow(*job), trees(len(done)), budget.lanes(self._network.device)):
                done.update(written)
                bar.update(len(written))

        with progress(title, len(prompts), "questions") as bar:
            budget.fit(finish)
        return [done[position] for position in range(len(prompts))]

    def _grow(self, tree: Tree, tips: dict[int, int]) -> dict[int, list[int]]:
        written: dict[int, list[int]] = {position: [] for position in tips}
        while tips:
            with inference(self._network.device):
                best = tree.logits(list(tips.values())).max(dim=-1)
            if not best.values.isfinite().all():
                raise InputError("The model's logits are not finite numbers; its weights may be damaged.")
            for position, token in zip(tips, best.indices.tolist(), strict=True):
                written[position].append(token)
            tips = {
                position: tree.child(node, written[position][-1])
                for position, node in tips.items()
                if len(written[position]) < self._max_new_tokens and not self._stops(written[position])
            }
        return written

    def by_batch(self, prompts: Sequence[Prompt], title: str | None = None) -> list[list[int]]:
        """Transformers' own `generate`, for encoder-decoders and any other architecture."""
        network = self._network
        side = "right" if network.config.is_encoder_decoder else "left"

        def run(batch: list[Prompt]) -> list[list[int]]:
            inputs = padded_inputs(batch, self._pad, network.device, side)
            start = 1 if network.config.is_encoder_decoder else inputs["input_ids"].shape[1]

            def line_ended(ids: torch.Tensor, scores: object) -> torch.Tensor:
                return torch.tensor([self._stops(row) for row in ids[:, start:].tolist()], device=ids.device)

            stopping = transformers.StoppingCriteriaList([line_ended])
            output = network.generate(**inputs, stopping_criteria=stopping)
            return [self._until_stop(row) for row in output[:, start:].tolist()]

        lengths = [len(prompt) for prompt in prompts]
        alone = must_read_alone(network.config, max(lengths) + self._max_new_tokens)
        budget = TokenBudget(1) if alone else TokenBudget.on(network.device, cpu=4_096, gpu=32_768)
        return map_batches(run, prompts, lengths, budget, title)

    def _until_stop(self, tokens: list[int]) -> list[int]:
        return next((tokens[:end] for end in range(1, len(tokens)) if self._stops(tokens[:end])), tokens)

"""The back end for models that Transformers runs in this process."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, groupby
from typing import TYPE_CHECKING

import numpy as np

from czest.data.overlap import Seen
from czest.options.shared import DecodingOptions, ModelOptions
from czest.runs.record import Hardware, ModelRecord
from morph_squad import InputError

from . import choices, likelihood
from .backend import Backend, Likelihood, Logits, Prompt, Reply, Tokens
from .batching import TokenBudget, map_batches
from .chat import uses_chat
from .checkpoint import find_checkpoint
from .encoder import evaluates_in_bf16, runs_concurrently, span_logits
from .generation import Generator, Request
from .precision import for_bf16, generator_dtype, inference
from .prompting import StopRule, encode_prompts, prompt_text, to_replies
from .thinking import THINKING, open_thinking
from .workers import Workers, current_workers

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase


class TransformersBackend(Backend):
    """Loads the tokenizer and the weights when they are first needed, and keeps them."""

    workers: Workers

    def __init__(self, options: ModelOptions) -> None:
        self.workers = current_workers(options)
        self._checkpoint, self._precision = find_checkpoint(options.model), options.precision
        self.name, self.is_generator = self._checkpoint.name, self._checkpoint.is_generator
        self._settings: dict[str, object] = {}

    def describe(self) -> ModelRecord:
        return self._checkpoint.describe()

    def hardware(self) -> Hardware:
        return self.workers.hardware()

    def settings(self) -> dict[str, object]:
        return dict(self._settings)

    def trained_on(self) -> Seen:
        return self._checkpoint.trained_on()

    def generate(self, prompts: Sequence[Prompt], options: DecodingOptions) -> dict[str, Reply]:
        self._settings["chat"] = chat = uses_chat(self._checkpoint, self._tokenizer, options)
        texts = {each.id: prompt_text(each, self._tokenizer, chat, options.think) for each in prompts}
        inputs = encode_prompts(texts, self._checkpoint, self._tokenizer, chat, options)
        rules = [StopRule(each, open_thinking(texts[each.id]), options) for each in prompts if each.id in inputs]
        generator, limit = self._generator, options.max_thinking_tokens + options.max_new_tokens
        requests = [Request(inputs[rule.prompt.id], rule) for rule in rules]
        outputs = self.workers.map(lambda share: generator.generate(share, limit, "Answering"), requests)
        return to_replies(rules, outputs, options)

    def loglikelihood(self, pairs: Sequence[tuple[str, str]]) -> list[Likelihood]:
        if self._checkpoint.config.is_encoder_decoder:
            raise InputError(f"{self.name} is an encoder-decoder; use a causal model or a fine-tuned encoder.")
        requests, limit = likelihood.encode(self._tokenizer, pairs), self._checkpoint.max_tokens(self._tokenizer)
        for request, (_, continuation) in zip(requests, pairs, strict=True):
            if len(request.ids) - 1 > limit:
                raise InputError(
                    f"The prompt that ends in {continuation[-60:]!r} has {len(request.ids):,} tokens, "
                    f"but the model takes at most {limit:,}."
                )

        def score(share: Sequence[list[likelihood.Request]]) -> list[list[Likelihood]]:
            totals = iter(likelihood.log_likelihoods(self._language_model, [*chain(*share)], self.workers, "Scoring"))
            return [[Likelihood(next(totals), request.scored) for request in group] for group in share]

        # One process takes all continuations of a context, so that it is computed once.
        groups = [list(group) for _, group in groupby(requests, lambda each: each.ids[: each.start])]
        return [*chain(*self.workers.map(score, groups))]

    def choice_scores(self, items: Sequence[Sequence[str]]) -> list[list[float]]:
        """An ensemble gives the mean of its members. One of them is in memory at a time."""
        encoded, workers = choices.encode_items(self._checkpoint, self._tokenizer, items), self.workers
        members = [
            choices.probabilities(self._checkpoint.load("choice", workers, member=member), encoded, workers, "Scoring")
            for member in range(len(self._checkpoint.members))
        ]
        return [np.mean(by_member, axis=0).tolist() for by_member in zip(*members, strict=True)]

    def span_tokenizer(self) -> tuple[PreTrainedTokenizerBase, int]:
        self._settings["bf16"] = self._spans_in_bf16
        return self._tokenizer, self._checkpoint.max_tokens(self._tokenizer)

    def span_logits(self, inputs: Sequence[Tokens], *, exact: bool = False) -> list[Logits]:
        bf16, workers = self._spans_in_bf16 and not exact, self.workers
        model = self._bf16_span_model if bf16 else self._span_model

        def run(batch: list[Tokens]) -> list[Logits]:
            with inference(workers, bf16):
                padded = span_logits(model, batch, workers.fast).cpu().numpy()
            logits = [values[: len(tokens.ids)].copy() for tokens, values in zip(batch, padded, strict=True)]
            if not all(np.isfinite(values).all() for values in logits):
                raise InputError("The model's logits are not finite numbers; its weights may be damaged.")
            return logits

        budget, lengths = TokenBudget.on(workers.device, cpu=640, gpu=32_768), [len(each.ids) for each in inputs]
        title = "Settling near ties in float32" if exact else "Reading"
        return map_batches(run, inputs, lengths, budget, title, runs_concurrently(model, workers))

    @property
    def rounding_error(self) -> float:
        """It adds up over the layers. A user who asks for bf16 gets nothing else."""
        if not self._spans_in_bf16 or self._precision == "bf16":
            return 0.0
        return 0.04 * math.sqrt(max(6, getattr(self._checkpoint.config, "num_hidden_layers", 24)))

    @cached_property
    def _tokenizer(self) -> PreTrainedTokenizerBase:
        return self._checkpoint.tokenizer()

    @cached_property
    def _language_model(self) -> PreTrainedModel:
        dtype, is_seq2seq = generator_dtype(self._precision), self._checkpoint.config.is_encoder_decoder
        return self._checkpoint.load("seq2seq" if is_seq2seq else "causal", self.workers, dtype=dtype)

    @cached_property
    def _generator(self) -> Generator:
        positions = self._checkpoint.max_tokens(self._tokenizer) if self._checkpoint.has_position_limit else math.inf
        marks = [*THINKING, *THINKING.values()]
        return Generator(self._language_model, self._tokenizer, self.workers, positions, marks)

    @cached_property
    def _spans_in_bf16(self) -> bool:
        return evaluates_in_bf16(self._precision, self._checkpoint.config, self.workers)

    @cached_property
    def _span_model(self) -> PreTrainedModel:
        return self._checkpoint.load("qa", self.workers)

    @cached_property
    def _bf16_span_model(self) -> PreTrainedModel:
        return for_bf16(self._span_model, self.workers)

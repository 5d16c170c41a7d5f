"""The back end for models that Transformers runs in this process."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import chain, groupby
from os import PathLike

import numpy as np
import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from czest.base.notes import note
from czest.data.overlap import Seen
from czest.options.shared import DecodingOptions, ModelOptions, Precision
from czest.runs.record import Hardware, ModelRecord
from morph_squad import InputError

from . import choices, likelihood
from .backend import Backend, Likelihood, Logits, Prompt, Reply, Tokens, note_cut_replies
from .batching import TokenBudget, map_batches
from .chat import uses_chat
from .checkpoint import find_checkpoint
from .encoder import encoder_precision, runs_concurrently, span_logits
from .fast.tree import TREE_TYPES
from .generation import Generator, Request
from .placement import Placement
from .precision import DTYPES, NOT_FINITE, inference, with_float32_head
from .prompting import StopRule, encode_prompts, prompt_text
from .thinking import THINKING, open_thinking
from .workers import Workers, current_workers

# About the most that half precision moves the log-likelihood of one token. It adds up as the root of their number.
_ROUNDING = {torch.bfloat16: 0.4, torch.float16: 0.04}


class TransformersBackend(Backend):
    """Loads the tokenizer and the weights when they are first needed, and keeps them."""

    workers: Workers

    def __init__(self, options: ModelOptions) -> None:
        if isinstance(options.model, str | PathLike):
            options.refuse(f"{options.model} is loaded with its own", "tokenizer")
            self.workers, self._checkpoint = current_workers(options), find_checkpoint(options.model)
        else:
            from .in_memory import borrow

            self._checkpoint, self.workers = borrow(options)
        self._options, self._precision = options, options.precision
        self.name, self.is_generator = self._checkpoint.name, self._checkpoint.is_generator
        self.has_likelihoods = self.is_generator and not self._checkpoint.config.is_encoder_decoder
        self._settings["fast"] = self.workers.fast
        if self._checkpoint.quantisation:
            self._settings["quantisation"] = self._checkpoint.quantisation

    def describe(self) -> ModelRecord:
        return self._checkpoint.describe()

    def hardware(self) -> Hardware:
        return self.workers.hardware()

    def finish(self) -> None:
        """Frees the weights at once. Importing torch leaves a cycle of frames, which may hold this back end."""
        for name in ("_language_model", "_generator", "_span_model", "_autocast_span_model"):
            vars(self).pop(name, None)

    def trained_on(self) -> Seen:
        return self._checkpoint.trained_on()

    def generate(self, prompts: Sequence[Prompt], options: DecodingOptions) -> dict[str, Reply]:
        self._settings["chat"] = chat = uses_chat(self._checkpoint, self._tokenizer, options)
        self._settings["max_new_tokens"] = tokens = options.reply_tokens(chat)
        texts = {each.id: prompt_text(each, self._tokenizer, chat, options.think) for each in prompts}
        inputs = encode_prompts(texts, self._checkpoint, self._tokenizer, chat, options)
        fitting = [each for each in prompts if each.id in inputs]
        openings = {key: open_thinking(text) for key, text in texts.items()}
        # Sorted, so that one process has all the questions on a paragraph.
        ordered = sorted(fitting, key=lambda each: inputs[each.id])
        requests = [Request(inputs[each.id], StopRule(each, openings[each.id], options, tokens)) for each in ordered]
        limit = options.max_thinking_tokens + tokens
        with self._in_use():
            generator = self._generator
            outputs = self.workers.map(lambda share: generator.generate(share, limit, "Answering"), requests)
        found = {each.id: output for each, output in zip(ordered, outputs, strict=True)}
        replies = {key: Reply(found[key].text, openings[key]) for key in inputs}
        note_cut_replies(((each, replies[each.id]) for each in fitting if not found[each.id].ended), tokens)
        return replies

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

        workers = replace(self.workers, widens=self._widens)
        if workers.widens:
            self._settings["settled_in_float32"] = True

        def score(share: Sequence[list[likelihood.Request]]) -> list[list[Likelihood]]:
            totals = iter(likelihood.log_likelihoods(self._language_model, [*chain(*share)], workers, "Scoring"))
            return [[Likelihood(next(totals), request.scored) for request in group] for group in share]

        # One process takes all continuations of a context, so that it is computed once.
        groups = [list(group) for _, group in groupby(requests, lambda each: each.ids[: each.start])]
        with self._in_use():
            return [*chain(*self.workers.map(score, groups))]

    def choice_scores(self, items: Sequence[Sequence[str]]) -> list[list[float]]:
        """An ensemble gives the mean of its members. One of them is in memory at a time."""
        encoded, workers = choices.encode_items(self._checkpoint, self._tokenizer, items), self.workers
        self._settings["precision"] = "float32"
        with self._in_use():
            members = [
                choices.probabilities(self._checkpoint.load("choice", workers, member=at), encoded, workers, "Scoring")
                for at in range(len(self._checkpoint.members))
            ]
        return [np.mean(by_member, axis=0).tolist() for by_member in zip(*members, strict=True)]

    def span_tokenizer(self) -> tuple[PreTrainedTokenizerBase, int]:
        self._settings |= {"precision": self._span_precision, "bf16": self._span_precision == "bf16"}
        if self.rounding_error:
            self._settings["settled_in_float32"] = True
        return self._tokenizer, self._checkpoint.max_tokens(self._tokenizer)

    def span_logits(self, inputs: Sequence[Tokens], *, exact: bool = False) -> list[Logits]:
        precision: Precision = "float32" if exact else self._span_precision
        workers = self.workers

        def run(batch: list[Tokens]) -> list[Logits]:
            with inference(workers, precision):
                padded = span_logits(model, batch, workers.fast).cpu().numpy()
            logits = [values[: len(tokens.ids)].copy() for tokens, values in zip(batch, padded, strict=True)]
            if not all(np.isfinite(values).all() for values in logits):
                raise InputError(NOT_FINITE.format("logits"))
            return logits

        budget, lengths = TokenBudget.on(workers.device, cpu=640, gpu=32_768), [len(each.ids) for each in inputs]
        title = "Rechecking close answers in float32" if exact else "Reading"
        with self._in_use():
            model = self._span_model if exact else self._autocast_span_model
            return map_batches(run, inputs, lengths, budget, title, runs_concurrently(model, workers))

    @property
    def rounding_error(self) -> float:
        """An encoder's adds up over its layers. A user who asks for half precision gets nothing else."""
        if self.is_generator:
            dtype = self._placement.dtype
            return 0.0 if self._widens and dtype == self._checkpoint.config.dtype else _ROUNDING.get(dtype, 0.0)
        if self._span_precision == "float32" or self._precision != "auto":
            return 0.0
        return 0.04 * math.sqrt(max(6, getattr(self._checkpoint.config, "num_hidden_layers", 24)))

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        """A model in memory is given back after the block, and with it goes all that was made of it."""
        kernels = torch.backends.cuda if self.workers.device.type == "cuda" else torch.backends.mkldnn
        if (rounded := getattr(getattr(kernels, "matmul", None), "fp32_precision", None)) in ("tf32", "bf16"):
            self._settings["float32_products"] = rounded
            note(f"This process has PyTorch round float32 products to {rounded}, which may change close results.")
        with self._checkpoint.lent():
            yield
        if not isinstance(self._options.model, str | PathLike):
            self.finish()

    @cached_property
    def _placement(self) -> Placement:
        placement = self._checkpoint.place(self._precision, self.workers)
        self._settings["precision"] = next((name for name in DTYPES if DTYPES[name] == placement.dtype), "float64")
        return placement

    @property
    def _widens(self) -> bool:
        """Half precision flips close choices. So under `auto` it holds the weights, and likelihoods are in float32."""
        is_tested = self._checkpoint.config.model_type in TREE_TYPES and not self._checkpoint.quantisation
        return self._placement.dtype in _ROUNDING and self._precision == "auto" and is_tested

    @cached_property
    def _tokenizer(self) -> PreTrainedTokenizerBase:
        return self._checkpoint.tokenizer()

    @cached_property
    def _language_model(self) -> PreTrainedModel:
        is_seq2seq = self._checkpoint.config.is_encoder_decoder
        return self._checkpoint.load("seq2seq" if is_seq2seq else "causal", self.workers, placement=self._placement)

    @cached_property
    def _generator(self) -> Generator:
        positions = self._checkpoint.max_tokens(self._tokenizer) if self._checkpoint.has_position_limit else math.inf
        marks = [*THINKING, *THINKING.values()]
        return Generator(self._language_model, self._tokenizer, self.workers, positions, marks)

    @cached_property
    def _span_precision(self) -> Precision:
        return encoder_precision(self._precision, self._checkpoint.config, self.workers)

    @cached_property
    def _span_model(self) -> PreTrainedModel:
        return self._checkpoint.load("qa", self.workers)

    @cached_property
    def _autocast_span_model(self) -> PreTrainedModel:
        is_half = self.workers.fast and self._span_precision != "float32"
        return with_float32_head(self._span_model) if is_half else self._span_model

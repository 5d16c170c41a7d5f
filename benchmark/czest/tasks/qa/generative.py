"""A causal, chat or encoder-decoder model's answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from czest.data.dataset import Row
from czest.models.chat import render, why_base_model
from czest.models.checkpoint import Model
from czest.models.generation import Generator, Request
from czest.models.likelihood import leading_special_tokens
from czest.models.precision import generator_dtype
from czest.models.workers import Workers
from morph_squad import InputError
from morph_squad.errors import some_of

from .prompts import Prompt
from .replies import READER_VERSION, THINKING, after_thinking, open_thinking
from .windows import check_readable

# Where positions set no limit, memory does: attention's grows with the square of the length.
_LONG_PROMPT = 4_096


@dataclass(frozen=True)
class Decoding:
    """How a generator is run. With `think=None` it is asked not to think, but may if it knows no other way."""

    chat: bool | None = None
    think: bool | None = None
    max_new_tokens: int = 48
    max_thinking_tokens: int = 4_096
    allow_long_prompts: bool = False
    precision: str = "auto"

    def __post_init__(self) -> None:
        for name in ("max_new_tokens", "max_thinking_tokens"):
            if getattr(self, name) < 1:
                raise InputError(f"{name} must be at least 1.")

    @property
    def signature(self) -> str:
        think = {None: "auto", True: "yes", False: "no"}[self.think]
        return f"reader:{READER_VERSION}|chat:{'yes' if self.chat else 'no'}|think:{think}"


class Reply(NamedTuple):
    opening: str  # the mark with which the prompt opened the thinking
    text: str
    answer: str | None


@dataclass
class _StopRule:
    """Stops a reply that has its answer, or has used up the tokens for its thinking or for what follows that."""

    row: Row
    opening: str
    prompt: Prompt
    decoding: Decoding
    thought: int = 0

    def __call__(self, text: str, tokens: int) -> bool:
        reply = self.opening + text
        if after_thinking(reply) is None:
            self.thought = tokens + 1  # the next token may close it
            return tokens >= self.decoding.max_thinking_tokens
        return tokens - self.thought >= self.decoding.max_new_tokens or self.prompt.is_answered(reply, self.row)


def settle_chat(model: Model, tokenizer: Any, decoding: Decoding, notes: list[str]) -> Decoding:
    """Unless the user has said, use the chat template of any model but a base model."""
    if decoding.chat and not tokenizer.chat_template:
        raise InputError("--chat needs a tokenizer with a chat template, and this one has none.")
    if decoding.chat is not None or not tokenizer.chat_template:
        return replace(decoding, chat=bool(decoding.chat))
    # Only a reasoning model's template opens its thinking.
    reasons = decoding.think or open_thinking(_chat_text(tokenizer, [{"role": "user", "content": "?"}], None))
    sign = None if reasons else why_base_model(model, tokenizer)
    if sign:
        notes.append(f"The model was run as a base model, without its chat template: {sign}. --chat would use it.")
    return replace(decoding, chat=not sign)


def generate_replies(
    model: Model,
    tokenizer: Any,
    rows: Sequence[Row],
    prompt: Prompt,
    decoding: Decoding,
    workers: Workers,
    notes: list[str],
) -> dict[str, Reply]:
    """The reply by id, for every row whose prompt fits the model. No prompt is ever cut."""
    check_readable(rows)
    chat, seq2seq = decoding.chat, model.config.is_encoder_decoder
    texts = [_chat_text(tokenizer, prompt.messages(row), decoding.think) if chat else prompt.text(row) for row in rows]
    if decoding.think is False:
        texts = [f"{text}\n{THINKING[mark]}\n\n" if (mark := open_thinking(text)) else text for text in texts]
    rules = {
        row["id"]: _StopRule(row, open_thinking(text), prompt, decoding) for row, text in zip(rows, texts, strict=True)
    }
    # A chat template holds its own special tokens, and a causal model's prompt must not end in EOS.
    lead = [] if chat or seq2seq else leading_special_tokens(tokenizer)
    encoded = tokenizer(texts, add_special_tokens=seq2seq and not chat, verbose=False)["input_ids"]
    inputs = {key: lead + ids for key, ids in zip(rules, encoded, strict=True)}
    inputs = _fitting(inputs, model, tokenizer, decoding, notes)
    has_unknown_token = tokenizer.unk_token_id not in (tokenizer.bos_token_id, tokenizer.eos_token_id)
    if unknown := sum(tokenizer.unk_token_id in ids for ids in inputs.values() if has_unknown_token):
        notes.append(
            f"{unknown:,} prompts hold characters that the tokenizer lacks, which the model cannot read or write."
        )

    dtype = generator_dtype(decoding.precision, workers.device)
    network = model.load("seq2seq" if seq2seq else "causal", workers.device, dtype=dtype)
    positions = model.max_tokens(tokenizer) if model.has_position_limit else math.inf
    generator = Generator(network, tokenizer, positions, [*THINKING, *THINKING.values()])
    limit = decoding.max_thinking_tokens + decoding.max_new_tokens
    requests = [Request(ids, rules[key]) for key, ids in inputs.items()]
    outputs = workers.map(lambda share: generator.generate(share, limit, "Answering"), requests)
    replies, cut = {}, []
    for key, (text, ended) in zip(inputs, outputs, strict=True):
        row, whole = rules[key].row, rules[key].opening + text
        replies[key] = Reply(rules[key].opening, text, prompt.answer(whole, row))
        if not (ended or after_thinking(whole) is None or prompt.is_answered(whole, row)):
            cut.append(key)
    if cut:
        notes.append(f"{len(cut):,} replies reached the limit of {decoding.max_new_tokens} tokens: {some_of(cut)}.")
    notes += _reading_notes(replies, decoding)
    return replies


def _chat_text(tokenizer: Any, turns: list[dict[str, str]], think: bool | None) -> str:
    # Templates have two names for this switch.
    return render(tokenizer, turns, add_generation_prompt=True, enable_thinking=bool(think), thinking=bool(think))


def _fitting(
    inputs: dict[str, list[int]], model: Model, tokenizer: Any, decoding: Decoding, notes: list[str]
) -> dict[str, list[int]]:
    """The prompts to run. Those that do not fit are refused, unless the user allows them."""
    room = model.max_tokens(tokenizer) - (0 if model.config.is_encoder_decoder else decoding.max_new_tokens)
    if model.has_position_limit:
        most, fate = room, "get no answer and score 0"
        bound = f"the {max(room, 0):,} that the model has room for beside its reply"
    else:
        most, fate = _LONG_PROMPT, "are read whole all the same"
        bound = f"{most:,}, and may exhaust the memory"
    long = [key for key, ids in inputs.items() if len(ids) > most]
    if model.has_position_limit and len(long) == len(inputs):
        raise InputError(
            f"No prompt fits: each has more tokens than {bound}. Use fewer --shots or --max-new-tokens, shorter "
            "contexts, or a model with more positions."
        )
    if long and not decoding.allow_long_prompts:
        raise InputError(
            f"{len(long):,} prompts are too long, with up to {max(map(len, inputs.values())):,} tokens, which is over "
            f"{bound}: {some_of(long)}. Shorten their contexts, or use fewer --shots. "
            f"With --allow-long-prompts, they {fate}."
        )
    if over := [key for key, ids in inputs.items() if len(ids) > room]:
        notes.append(f"{len(over):,} prompts are longer than the model's {room:,} tokens, and {fate}: {some_of(over)}.")
    return {key: ids for key, ids in inputs.items() if len(ids) <= room or not model.has_position_limit}


def _reading_notes(replies: dict[str, Reply], decoding: Decoding) -> list[str]:
    notes = []
    said = {key: after_thinking(reply.opening + reply.text) for key, reply in replies.items()}
    if stuck := [key for key, text in said.items() if text is None]:
        notes.append(
            f"{len(stuck):,} replies never left their thinking, and count as missing: {some_of(stuck)}. "
            f"--max-thinking-tokens is {decoding.max_thinking_tokens:,}."
        )
    if blank := [key for key, reply in replies.items() if reply.answer is None and said[key] is not None]:
        notes.append(f"{len(blank):,} replies are blank or only a label, and count as missing: {some_of(blank)}.")
    thinking = sum(said[key] != reply.text for key, reply in replies.items())
    if decoding.think is not None and decoding.think != bool(thinking):
        asked = "--think" if decoding.think else "--no-think"
        notes.append(f"The model did not follow {asked}: {thinking:,} of {len(replies):,} replies hold thinking.")
    return notes

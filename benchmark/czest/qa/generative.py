"""A causal, chat or encoder-decoder model's answers."""

from collections.abc import Sequence
from typing import Any

from czest.data.dataset import Row
from czest.lm.generation import LineGenerator
from czest.lm.likelihood import leading_special_tokens
from czest.runtime.models import Model
from czest.runtime.precision import generator_dtype
from czest.runtime.workers import Workers
from morph_squad import InputError
from morph_squad.errors import some_of

from .prompts import Prompt
from .windows import check_readable

MAX_NEW_TOKENS = 48


def generate_replies(
    model: Model,
    tokenizer: Any,
    rows: Sequence[Row],
    prompt: Prompt,
    *,
    chat: bool,
    max_new_tokens: int,
    precision: str,
    workers: Workers,
    notes: list[str],
) -> dict[str, str]:
    """The raw reply by id, for every row whose prompt fits the model. No prompt is ever cut."""
    check_readable(rows)
    if max_new_tokens < 1:
        raise InputError("max_new_tokens must be at least 1.")
    seq2seq = model.config.is_encoder_decoder
    inputs = dict(zip((row["id"] for row in rows), _encode(tokenizer, rows, prompt, chat, seq2seq), strict=True))
    room = model.max_tokens(tokenizer) - (0 if seq2seq else max_new_tokens)
    if long := [key for key, ids in inputs.items() if len(ids) > room]:
        fate = "got no answer and score 0" if model.has_position_limit else "were read whole all the same"
        notes.append(f"{len(long):,} prompts are longer than the model's {room:,} tokens, and {fate}: {some_of(long)}.")
        if model.has_position_limit:
            inputs = {key: ids for key, ids in inputs.items() if len(ids) <= room}
    has_unknown_token = tokenizer.unk_token_id not in (tokenizer.bos_token_id, tokenizer.eos_token_id)
    if unknown := sum(tokenizer.unk_token_id in ids for ids in inputs.values() if has_unknown_token):
        notes.append(
            f"{unknown:,} prompts hold characters that the tokenizer lacks, which the model cannot read or write."
        )
    if not inputs:
        raise InputError(f"No prompt fits the {room:,} tokens that {model.name} has room for.")

    network = model.load(
        "seq2seq" if seq2seq else "causal", workers.device, dtype=generator_dtype(precision, workers.device)
    )
    generator = LineGenerator(network, tokenizer, max_new_tokens)
    outputs = dict(
        zip(inputs, workers.map(lambda share: generator.lines(share, "Answering"), list(inputs.values())), strict=True)
    )
    if unfinished := [key for key, output in outputs.items() if not output.stopped]:
        notes.append(
            f"{len(unfinished):,} replies reached the limit of {max_new_tokens} tokens: {some_of(unfinished)}."
        )
    if blank := [key for key, output in outputs.items() if not output.text.strip()]:
        notes.append(f"{len(blank):,} replies are blank, which counts as giving no answer: {some_of(blank)}.")
    return {key: output.text for key, output in outputs.items()}


def _encode(tokenizer: Any, rows: Sequence[Row], prompt: Prompt, chat: bool, seq2seq: bool) -> list[list[int]]:
    if chat:
        if not tokenizer.chat_template:
            raise InputError("--chat needs a tokenizer with a chat template, and this one has none.")
        texts = tokenizer.apply_chat_template(
            [prompt.messages(row) for row in rows], tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
    else:
        texts = [prompt.text(row) for row in rows]
    # A chat template holds its own special tokens, and a causal model's prompt must not end in EOS.
    lead = [] if chat or seq2seq else leading_special_tokens(tokenizer)
    encoded = tokenizer(texts, add_special_tokens=seq2seq and not chat, verbose=False)["input_ids"]
    return [lead + ids for ids in encoded]

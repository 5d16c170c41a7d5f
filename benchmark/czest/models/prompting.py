"""From prompts to a generator's requests, which fit the model and stop in time."""

from dataclasses import dataclass

from transformers import PreTrainedTokenizerBase

from czest.base.notes import note
from czest.options.shared import DecodingOptions
from morph_squad import InputError
from morph_squad.errors import some_of

from .backend import Prompt
from .chat import chat_text
from .checkpoint import Checkpoint
from .likelihood import leading_special_tokens
from .thinking import THINKING, after_thinking, open_thinking

# Where positions set no limit, memory does: attention's grows with the square of the length.
_LONG_PROMPT = 4_096


@dataclass
class StopRule:
    """Stops a reply that has its answer, or has used up the tokens for its thinking or for what follows that."""

    prompt: Prompt
    opening: str
    options: DecodingOptions
    reply_tokens: int
    thinking_tokens: int = 0

    def __call__(self, text: str, tokens: int) -> bool:
        said = after_thinking(self.opening + text)
        if said is None:
            self.thinking_tokens = tokens + 1  # the next token may close it
            return tokens >= self.options.max_thinking_tokens
        return tokens - self.thinking_tokens >= self.reply_tokens or self.prompt.is_answered(said)


def prompt_text(prompt: Prompt, tokenizer: PreTrainedTokenizerBase, chat: bool, think: bool | None) -> str:
    """With `think` False, thinking that the prompt opens is closed at once."""
    text = chat_text(tokenizer, prompt.messages, bool(think)) if chat else prompt.text
    return f"{text}\n{THINKING[mark]}\n\n" if think is False and (mark := open_thinking(text)) else text


def encode_prompts(
    texts: dict[str, str],
    checkpoint: Checkpoint,
    tokenizer: PreTrainedTokenizerBase,
    chat: bool,
    options: DecodingOptions,
) -> dict[str, list[int]]:
    """The tokens of the prompts to run, by id. No prompt is ever cut."""
    seq2seq = checkpoint.config.is_encoder_decoder
    # A chat template holds its own special tokens, and a causal model's prompt must not end in EOS.
    lead = [] if chat or seq2seq else leading_special_tokens(tokenizer)
    encoded = tokenizer(list(texts.values()), add_special_tokens=seq2seq and not chat, verbose=False)["input_ids"]
    inputs = {key: lead + ids for key, ids in zip(texts, encoded, strict=True)}
    room = checkpoint.max_tokens(tokenizer) - (0 if seq2seq else options.reply_tokens(chat=False))
    inputs = _fitting(inputs, room, checkpoint.has_position_limit, options.allow_long_prompts)
    has_unknown_token = tokenizer.unk_token_id not in (tokenizer.bos_token_id, tokenizer.eos_token_id)
    if unknown := sum(tokenizer.unk_token_id in ids for ids in inputs.values() if has_unknown_token):
        note(f"{unknown:,} prompts hold characters that the tokenizer lacks, which the model cannot read or write.")
    return inputs


def _fitting(inputs: dict[str, list[int]], room: int, is_hard_limit: bool, allow_long: bool) -> dict[str, list[int]]:
    """Prompts that do not fit are refused, unless the user allows them."""
    if is_hard_limit:
        most, fate = room, "get no answer and score 0"
        bound = f"the {max(room, 0):,} that the model has room for beside its reply"
    else:
        most, fate = _LONG_PROMPT, "are read whole all the same"
        bound = f"{most:,}, and may exhaust the memory"
    long = [key for key, ids in inputs.items() if len(ids) > most]
    if is_hard_limit and len(long) == len(inputs):
        raise InputError(
            f"No prompt fits: each has more tokens than {bound}. Use fewer --shots or --max-new-tokens, shorter "
            "contexts, or a model with more positions."
        )
    if long and not allow_long:
        raise InputError(
            f"{len(long):,} prompts are too long, with up to {max(map(len, inputs.values())):,} tokens, which is over "
            f"{bound}: {some_of(long)}. Shorten their contexts, or use fewer --shots. "
            f"With --allow-long-prompts, they {fate}."
        )
    if over := [key for key, ids in inputs.items() if len(ids) > room]:
        note(f"{len(over):,} prompts are longer than the model's {room:,} tokens, and {fate}: {some_of(over)}.")
    return {key: ids for key, ids in inputs.items() if len(ids) <= room or not is_hard_limit}

"""A model's chat template: whether to use it, what it writes, and how it ends a turn."""

import re
from pathlib import Path

from jinja2 import TemplateError
from transformers import GenerationConfig, PretrainedConfig, PreTrainedTokenizerBase

from czest.base.notes import note
from czest.options.shared import DecodingOptions
from morph_squad import InputError

from .backend import Message
from .checkpoint import Checkpoint
from .thinking import open_thinking


def uses_chat(checkpoint: Checkpoint, tokenizer: PreTrainedTokenizerBase, options: DecodingOptions) -> bool:
    """Unless the user has said, use the chat template of any model but a base model."""
    if options.chat and not tokenizer.chat_template:
        raise InputError("--chat needs a tokenizer with a chat template, and this one has none.")
    if options.chat is not None or not tokenizer.chat_template:
        return bool(options.chat)
    # Only a reasoning model's template opens its thinking.
    reasons = options.think or open_thinking(chat_text(tokenizer, [{"role": "user", "content": "?"}], think=False))
    sign = None if reasons else why_base_model(checkpoint, tokenizer)
    if sign:
        note(f"The model was run as a base model, without its chat template: {sign}. --chat would use it.")
    return not sign


def chat_text(tokenizer: PreTrainedTokenizerBase, turns: list[Message], think: bool) -> str:
    """The turns, and the beginning of the model's reply. Templates have two names for the thinking switch."""
    return _render(tokenizer, turns, add_generation_prompt=True, enable_thinking=think, thinking=think)


def _render(tokenizer: PreTrainedTokenizerBase, turns: list[Message], **options: bool) -> str:
    try:
        return str(tokenizer.apply_chat_template(turns, tokenize=False, **options))
    except (TemplateError, TypeError, ValueError) as error:
        raise InputError(f"The model's chat template fails: {error}. Pass --no-chat to do without it.") from error


def turn_end(tokenizer: PreTrainedTokenizerBase) -> str:
    """What the chat template writes after a reply: an added token, a line of text, or nothing."""
    turns = [{"role": role, "content": f"({at})"} for at, role in enumerate(("user", "assistant", "user"))]
    try:
        # Some templates end a turn only by beginning the next.
        tails = [_render(tokenizer, turns[:count]).partition("(1)")[2].partition("(2)")[0].strip() for count in (2, 3)]
    except InputError:
        return ""  # there is no template that takes replies
    tail = tails[0] or tails[1]
    tokens = [token for token in tokenizer.get_added_vocab() if tail.startswith(token)]
    return max(tokens, key=len, default=tail.partition("\n")[0])


def declared_ends(
    tokenizer: PreTrainedTokenizerBase,
    config: PretrainedConfig,
    generation_config: GenerationConfig | None,
) -> set[int]:
    """The tokens that any of a model's files names as the end of its text."""
    sources = (tokenizer, config, config.get_text_config(), generation_config)
    named = [getattr(source, "eos_token_id", None) for source in sources]
    return {token for each in named for token in (each if isinstance(each, list) else [each]) if token is not None}


def why_base_model(checkpoint: Checkpoint, tokenizer: PreTrainedTokenizerBase) -> str | None:
    """The sign, if any, that a model merely ships the template of its family's chat models."""
    parts = set(re.split(r"[\W_]+", Path(checkpoint.name).name.casefold()))
    if parts & {"instruct", "it", "chat", "sft", "dpo", "thinking"}:
        return None
    if parts & {"base", "pt"}:
        return "its name says so"
    end, declared = turn_end(tokenizer), declared_ends(tokenizer, checkpoint.config, checkpoint.generation_config())
    if tokenizer.get_added_vocab().get(end) not in (None, *declared):
        return f"the template ends a turn with {end}, which is not among the model's end tokens"
    return None

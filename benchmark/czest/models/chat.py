"""What a model's files tell about its chat format."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import transformers
from jinja2 import TemplateError

from czest.base.offline import offline_if
from morph_squad import InputError

from .checkpoint import Model, quietly


def render(tokenizer: Any, turns: list[dict[str, str]], **options: bool) -> str:
    try:
        return str(tokenizer.apply_chat_template(turns, tokenize=False, **options))
    except (TemplateError, TypeError, ValueError) as error:
        raise InputError(f"The model's chat template fails: {error}. Pass --no-chat to do without it.") from error


def turn_end(tokenizer: Any) -> str:
    """What the chat template writes after a reply: an added token, a line of text, or nothing."""
    turns = [{"role": role, "content": f"({at})"} for at, role in enumerate(("user", "assistant", "user"))]
    try:
        # Some templates end a turn only by beginning the next.
        tails = [render(tokenizer, turns[:count]).partition("(1)")[2].partition("(2)")[0].strip() for count in (2, 3)]
    except InputError:
        return ""  # there is no template that takes replies
    tail = tails[0] or tails[1]
    tokens = [token for token in tokenizer.get_added_vocab() if tail.startswith(token)]
    return max(tokens, key=len, default=tail.partition("\n")[0])


def declared_ends(tokenizer: Any, config: Any, generation_config: Any) -> set[int]:
    """The tokens that any of a model's files names as the end of its text."""
    sources = (tokenizer, config, config.get_text_config(), generation_config)
    named = [getattr(source, "eos_token_id", None) for source in sources]
    return {token for each in named for token in (each if isinstance(each, list) else [each]) if token is not None}


def why_base_model(model: Model, tokenizer: Any) -> str | None:
    """The sign, if any, that a model merely ships the template of its family's chat models."""
    parts = set(re.split(r"[\W_]+", Path(model.name).name.casefold()))
    if parts & {"instruct", "it", "chat", "sft", "dpo", "thinking"}:
        return None
    if parts & {"base", "pt"}:
        return "its name says so"
    end, generation_config = turn_end(tokenizer), None
    with quietly(), offline_if(model.offline), suppress(OSError, ValueError):  # the file is optional
        generation_config = transformers.GenerationConfig.from_pretrained(model.members[0], revision=model.revision)
    if tokenizer.get_added_vocab().get(end) not in (None, *declared_ends(tokenizer, model.config, generation_config)):
        return f"the template ends a turn with {end}, which is not among the model's end tokens"
    return None

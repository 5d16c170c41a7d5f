"""A generative model's answers."""

from collections.abc import Mapping, Sequence

from czest.base.notes import note
from czest.base.types import Row
from czest.models.backend import Reply
from czest.models.thinking import after_thinking
from czest.options.shared import DecodingOptions
from morph_squad.errors import some_of

from .prompts import QaPrompt
from .replies import READER_VERSION


def read_replies(
    replies: Mapping[str, Reply], rows: Sequence[Row], prompt: QaPrompt, options: DecodingOptions
) -> dict[str, str]:
    """The answers by id. A reply that holds none is left out, with a note."""
    said = {key: after_thinking(reply.opening + reply.text) for key, reply in replies.items()}
    answers = {row["id"]: prompt.answer(text, row) for row in rows if (text := said.get(row["id"])) is not None}
    if stuck := [key for key in said if key not in answers]:
        note(
            f"{len(stuck):,} replies never left their thinking, and count as missing: {some_of(stuck)}. "
            f"--max-thinking-tokens is {options.max_thinking_tokens:,}."
        )
    if blank := [key for key, answer in answers.items() if answer is None]:
        note(f"{len(blank):,} replies are blank or only a label, and count as missing: {some_of(blank)}.")
    thinking = sum(said[key] != reply.text for key, reply in replies.items())
    if options.think is not None and options.think != bool(thinking):
        asked = "--think" if options.think else "--no-think"
        note(f"The model did not follow {asked}: {thinking:,} of {len(replies):,} replies hold thinking.")
    return {key: answer for key, answer in answers.items() if answer is not None}


def reader_signature(chat: bool, think: bool | None) -> str:
    """The end of a generator's signature."""
    words = {None: "auto", True: "yes", False: "no"}
    return f"|reader:{READER_VERSION}|chat:{words[chat]}|think:{words[think]}"

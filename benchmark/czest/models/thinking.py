"""Where a reasoning model's thinking begins and ends. This reads text alone, so it serves replies from anywhere."""

import re

# The marks that open and close thinking.
THINKING = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning", "seed:think")},
    **{f"<{tag}>": f"</{tag}>" for tag in ("THINK", "analysis", "scratchpad")},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|channel|>final<|message|>",
}
# Decoded without its special tokens, the last pair leaves `analysisThe text says…assistantfinalPrague`.
_OPENS = re.compile("|".join([*map(re.escape, THINKING), r"^\s*analysis(?=[^\W\d_])"]))
_CLOSES = re.compile("|".join([*map(re.escape, THINKING.values()), "assistantfinal"]))


def open_thinking(prompt: str) -> str:
    """The mark with which a prompt's end opens the model's thinking for it, or nothing."""
    return next(filter(prompt.rstrip().endswith, THINKING), "")


def after_thinking(reply: str) -> str | None:
    """What a reply says after its thinking, or None if it never leaves it. Put `open_thinking` of its prompt first."""
    parts = _CLOSES.split(reply)
    # A first mark that closes shows that the reply began inside its thinking.
    for part in parts[len(parts) > 1 and not _OPENS.search(parts[0]) :]:
        said, *thought = _OPENS.split(part, maxsplit=1)
        if said.strip() or not thought:
            return said
    return None

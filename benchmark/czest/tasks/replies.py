"""What all tasks do with a model's replies. This reads text alone, so it serves replies from anywhere."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from os import PathLike
from pathlib import Path

from czest.base.notes import note
from czest.base.types import File, Row
from czest.data.objects import Table
from czest.data.predictions import REPLY, RESPONSES, Outputs
from czest.models.thinking import after_thinking, open_thinking
from czest.options.shared import DecodingOptions
from morph_squad.errors import some_of
from morph_squad.rows import MAX_ANSWER_CHARS
from morph_squad.words import normalize

from .languages import LANGUAGES

READER_VERSION = 1
OUTPUTS = "outputs.jsonl"

_MOST_ECHOES = 10
_TAGS = re.compile(r"</?(?:answer|final_answer|response)>|<\|\w+\|>|</s>|<end_of_turn>", re.IGNORECASE)
_BOXED = re.compile(r"\\boxed\{(?:\\\w+\{)?([^{}]+)\}")
_JSON = re.compile(r"\s*(?:```\w*\s*)?(\{.*\})\s*(?:```\s*)?", re.DOTALL)
_MARKDOWN = [
    (re.compile(pattern), kept)
    for pattern, kept in (
        (r"^(?:```\w*|[-*_=#>$ ]+|\\[\[\]])$", ""),  # a fence or a rule
        (r"^(?:(?:#+|[-*•>]|[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?) )+", ""),  # a heading, bullet or block quote
        (r"\[([^\[\]]+)\]\(http[^() ]+\)", r"\1"),
        (r"(?<!\w)\*\*|\*\*(?!\w)|`|</?(?:b|i|strong|em)>", ""),
        (r"(?<!\w)(\*|_|__(?=[^_]*[^a-z_]))(?! )([^*_]+)\1(?!\w)", r"\2"),  # but `__init__` is a name
    )
]


def any_of(field: str) -> str:
    """A field of `ReplyWords` in any language, since models do not keep to the prompt's."""
    return "(?:" + "|".join(getattr(each.replies, field) for each in LANGUAGES.values() if each.replies) + r")\b"


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in the data stay text."""
    return re.sub(r"\{(\w+)\}", lambda slot: values.get(slot[1], slot[0]), template)


def as_text(messages: Sequence[Mapping[str, str]]) -> str:
    """A chat's turns for a model without a chat template."""
    return "".join(turn["content"] if turn["role"] == "user" else f" {turn['content']}\n\n" for turn in messages)


def output_row(key: str, text: str, opening: str = "", **more: int) -> Row:
    """A line of `OUTPUTS`."""
    return {"id": key, **more, "output": text, **({"opening": opening} if opening else {})}


def in_run(source: File | Table, name: str) -> File | Table:
    """A run's folder stands for this file of it."""
    return Path(source, name) if isinstance(source, str | PathLike) and Path(source).is_dir() else source


def raw_replies(given: Outputs) -> list[Row]:
    """Rows for `OUTPUTS`, from replies that were made elsewhere."""
    rows = []
    for record in given.records:
        text, opening = record.first(*REPLY), record.text("opening", "")
        match record.values:
            case {"filtered_resps": [text, *_], "arguments": {"gen_args_0": {"arg_0": prompt}} | [[prompt, *_], *_]}:
                # The harness may have cut the thinking off itself. Then our task has found an answer.
                opening = "" if record.values.get("missing") == 0 else open_thinking(str(prompt))
            case {"filtered_resps": [text, *_]}:
                pass
        text = record.as_text(text, RESPONSES if given.is_log else REPLY[0]).encode(errors="replace").decode()
        rows.append(output_row(record.text("id").strip(), text, opening))
    return rows


def past_thinking(outputs: Sequence[Row], options: DecodingOptions | None = None) -> list[str | None]:
    """What each row of `OUTPUTS` says after any thinking: None, if it never leaves it."""
    said = [after_thinking(row.get("opening", "") + row["output"]) for row in outputs]
    if stuck := [str(row["id"]) for row, text in zip(outputs, said, strict=True) if text is None]:
        limit = f" --max-thinking-tokens is {options.max_thinking_tokens:,}." if options else ""
        note(f"{len(stuck):,} replies never left their thinking, and count as missing: {some_of(stuck)}.{limit}")
    thinking = sum(text != row["output"] for row, text in zip(outputs, said, strict=True))
    if options and options.think is not None and options.think != bool(thinking):
        asked = "--think" if options.think else "--no-think"
        note(f"The model did not follow {asked}: {thinking:,} of {len(said):,} replies hold thinking.")
    return [text and text[:MAX_ANSWER_CHARS] for text in said]


def labels_of(template: str) -> tuple[str, ...]:
    """What stands before the slots that open a prompt's lines, such as `Text:`."""
    return tuple(re.findall(r"(?m)^([^{\n]*[^{\s]) *\{", template))


def own_part(said: str, labels: Sequence[str], answers: Callable[[str], bool]) -> str:
    """A reply up to where the model, having answered, goes on to invent another example."""
    starts = re.finditer(rf"\n *(?:{'|'.join(map(re.escape, labels))})", said) if labels else ()
    return next((part for start in islice(starts, _MOST_ECHOES) if answers(part := said[: start.start()])), said)


def lines_of(said: str) -> list[str]:
    """A reply's lines, or only those of the answer that it gives in a box or as JSON."""
    if boxed := _BOXED.findall(said):
        said = boxed[-1]
    elif found := _JSON.fullmatch(said):
        with suppress(ValueError, RecursionError):
            values = json.loads(found[1])
            named = [value for key, value in values.items() if re.match(f"(?i){any_of('answer')}", key)]
            if len(given := named or list(values.values())) == 1 and isinstance(given[0], str | int):
                said = str(given[0]).encode(errors="replace").decode()
    return [line.strip() for line in _TAGS.sub("\n", said).splitlines()]


def plain(line: str) -> str:
    """A line without Markdown, in the usual forms of its letters, spaces and colons."""
    line = " ".join(normalize("NFC", line).replace("\uff1a", ": ").split())
    for pattern, kept in _MARKDOWN:
        line = pattern.sub(kept, line).strip()
    return line


def reader_fields(*asked: bool | None) -> dict[str, object]:
    """The end of a generator's signature. `asked` is `chat` and `think`, where they are known."""
    words = {None: "auto", True: "yes", False: "no"}
    return {"reader": READER_VERSION, **dict(zip(("chat", "think"), map(words.get, asked), strict=False))}

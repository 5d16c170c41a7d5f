"""What a text must be like for a model or the metric to read it."""

import math
from collections.abc import Iterable

from morph_squad import InputError
from morph_squad.rows import MAX_ANSWER_CHARS

from .dataset import Data

MAX_CONTEXT_CHARACTERS = 1_000_000
_LIMITS = {
    "qa": {"context": MAX_CONTEXT_CHARACTERS, **dict.fromkeys(("id", "title", "question"), MAX_ANSWER_CHARS)},
    "copa": dict.fromkeys(("premise", "choice1", "choice2", "choice3"), MAX_ANSWER_CHARS),
}


def text_fault(text: str, limit: float = math.inf) -> str | None:
    if len(text) > limit:
        return f"is over the limit of {limit:,} characters"
    try:
        text.encode()
    except UnicodeEncodeError:  # JSON can hold what neither a tokenizer nor a UTF-8 file takes
        return "holds half of a surrogate pair, which is no character"
    return None


def check_characters(texts: Iterable[str]) -> None:
    for text in texts:
        if fault := text_fault(text):
            raise InputError(f"The text {text!a:.80} {fault}.")


def checked(data: Data) -> Data:
    """`data`, if all its texts can be read."""
    key = "id" if data.task == "qa" else "idx"
    for column, limit in _LIMITS[data.task].items():
        previous = None
        for row in data.rows:
            # The questions on a paragraph share one string.
            if (text := row.get(column, "")) is not previous and (fault := text_fault(text, limit)):
                raise InputError(f"{data.name}, {key} {row[key]!r:.60}: `{column}` {fault}.")
            previous = text
    for row in data.rows if data.task == "qa" else ():
        for text in row["answers"]["text"]:
            if fault := text_fault(text, MAX_ANSWER_CHARS):
                raise InputError(f"{data.name}, id {row[key]!r:.60}: an answer {fault}.")
    return data

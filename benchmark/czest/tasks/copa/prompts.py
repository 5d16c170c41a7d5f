"""A COPA item as text: one sentence for each choice, split where a causal model starts to be scored."""

import re
from typing import NamedTuple

from czest.data.copa_rows import ANSWER, choices
from czest.data.dataset import Data, Row
from morph_squad import InputError

from .names import starts_with_name

PROMPTS = ("paper", "harness")
# "Because" and "therefore". The paper needs only the first.
CONNECTIVES = {"et": ("sest", "seetõttu"), "en": ("because", "therefore"), "cs": ("protože", "proto")}


class Sentence(NamedTuple):
    context: str
    continuation: str
    connective: str = ""

    @property
    def text(self) -> str:
        return self.context + self.continuation


def sentences(item: Row, lang: str, prompt: str = "paper") -> list[Sentence]:
    """The paper's `p, sest c` for a cause and `c, sest p` for an effect, or lm-evaluation-harness's prompt."""
    if prompt not in PROMPTS:
        raise InputError(f"Unknown prompt {prompt!r}; choose {' or '.join(PROMPTS)}.")
    premise, question = item["premise"].strip(), item["question"]
    options = [choice.strip() for choice in choices(item)]
    if question == ANSWER:
        return [Sentence(premise, f" {option}") for option in options]
    if question not in ("cause", "effect"):
        raise InputError(f"Item {item.get('idx')} has the question {question!r}, not cause or effect.")
    if lang not in CONNECTIVES:
        raise InputError(f"COPA has no connective for the language {lang!r}; choose from {', '.join(CONNECTIVES)}.")
    because, therefore = CONNECTIVES[lang]
    if prompt == "harness":
        # As the harness does it: the last character goes whatever it is, and names lose their capital.
        word = because if question == "cause" else therefore
        return [Sentence(f"{premise[:-1]} {word}", f" {_lower_first(option)}", word) for option in options]

    def join(effect: str, cause: str) -> Sentence:
        cause = cause if starts_with_name(cause, lang, [premise, *options]) else _lower_first(cause)
        return Sentence(f"{_without_final_punctuation(effect)}, {because}", f" {cause}", because)

    return [join(premise, option) if question == "cause" else join(option, premise) for option in options]


def choices_alone(item: Row) -> list[Sentence]:
    """The premise-free baseline's input."""
    return [Sentence("", choice.strip()) for choice in choices(item)]


def preamble(prefix: str, shots: Data | None, prompt: str) -> str:
    """What stands before every item: a prefix such as a domain tag, then solved examples."""
    solved = [sentences(item, shots.lang, prompt)[item["label"]].text for item in shots.rows] if shots else []
    return (f"{prefix.rstrip()} " if prefix.strip() else "") + "".join(f"{text}\n\n" for text in solved)


def _lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


def _without_final_punctuation(text: str) -> str:
    """A closing quotation mark stays, since it belongs to its opening one."""
    return re.sub(r"(?<![\s.!?…,;:])[\s.!?…,;:]+([\"'“”»’]?)[.]?$", r"\1", text)

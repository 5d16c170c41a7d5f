"""A COPA item as text: one sentence for each choice, split where a causal model starts to be scored."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from simplemma.strategies.dictionaries import StreamDictionaryFactory
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from czest.base.types import Row
from czest.data.copa import ANSWER, choices
from czest.data.dataset import Data
from czest.tasks.languages import LANGUAGES, Language
from morph_squad import InputError

from .options import PromptStyle
from .wording import Wording, word

_NAMES = {name for language in LANGUAGES.values() for name in language.names}  # translations keep them
_DICTIONARIES = StreamDictionaryFactory()  # for few look-ups: Estonian opens in half the time, and 230 MB smaller


class Sentence(NamedTuple):
    context: str
    continuation: str
    connective: str = ""

    @property
    def text(self) -> str:
        return self.context + self.continuation


def sentences(item: Row, lang: str, prompt: PromptStyle = "paper", wording: Wording | None = None) -> list[Sentence]:
    """The paper's `p, sest c` for a cause and `c, sest p` for an effect, or lm-evaluation-harness's prompt."""
    premise, question = item["premise"].strip(), item["question"]
    options = [choice.strip() for choice in choices(item)]
    if question == ANSWER:
        return [Sentence(premise, f" {option}") for option in options]
    if question not in ("cause", "effect"):
        raise InputError(f"Item {item.get('idx')} has the question {question!r}, not cause or effect.")
    connective = word("therefore" if (prompt, question) == ("harness", "effect") else "because", lang, wording)
    if prompt == "harness":
        # As the harness does it: the last character goes whatever it is, and names lose their capital.
        return [Sentence(f"{premise[:-1]} {connective}", f" {_lower_first(option)}", connective) for option in options]

    def join(effect: str, cause: str) -> Sentence:
        cause = cause if starts_with_name(cause, lang, [premise, *options]) else _lower_first(cause)
        return Sentence(f"{_without_final_punctuation(effect)}, {connective}", f" {cause}", connective)

    return [join(premise, option) if question == "cause" else join(option, premise) for option in options]


def choices_alone(item: Row) -> list[Sentence]:
    """The premise-free baseline's input."""
    return [Sentence("", choice.strip()) for choice in choices(item)]


def preamble(prefix: str, shots: Data | None, prompt: PromptStyle, wording: Wording | None = None) -> str:
    """What stands before every item: a prefix such as a domain tag, then solved examples."""
    solved = [sentences(item, shots.lang, prompt, wording)[item["label"]].text for item in shots.rows] if shots else []
    return (f"{prefix.rstrip()} " if prefix.strip() else "") + "".join(f"{text}\n\n" for text in solved)


def starts_with_name(text: str, lang: str, nearby: Iterable[str]) -> bool:
    """Whether the first word keeps its capital inside a sentence, by its shape, `nearby` text and the dictionary."""
    opening = re.match(r"(\w+)(?:\W+(\w))?", text)
    if not opening:
        return False
    first, next_letter = opening[1], opening[2] or ""
    if first in _NAMES or first[1:] != first[1:].lower() or first in LANGUAGES.get(lang, Language()).capitalised:
        return True
    if any(re.search(rf"\w,? {re.escape(first)}\b", sentence) for sentence in nearby):
        return True
    dictionary = _DICTIONARIES.get_dictionary(lang) if lang in SUPPORTED_LANGUAGES else {}
    if lemma := dictionary.get(first.lower()) or dictionary.get(first):
        return lemma[0].isupper()
    # Most unknown words are compounds. One that a capital follows is more likely a first name.
    return next_letter.isupper()


def _lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


def _without_final_punctuation(text: str) -> str:
    """A closing quotation mark stays, since it belongs to its opening one."""
    return re.sub(r"(?<![\s.!?…,;:])[\s.!?…,;:]+([\"'“”»’]?)[.]?$", r"\1", text)

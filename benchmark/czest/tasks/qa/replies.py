"""The answer in a model's reply. This reads text alone, so it serves replies from anywhere."""

import re

from czest.tasks.languages import LANGUAGES
from morph_squad.words import normalize

READER_VERSION = 1

_REPLY_WORDS = [language.replies for language in LANGUAGES.values() if language.replies]
_NO_ANSWERS = [language.prompt.no_answer for language in LANGUAGES.values() if language.prompt]


def _any(field: str) -> str:
    return "(?:" + "|".join(getattr(language, field) for language in _REPLY_WORDS) + r")\b"


_ANSWER, _COPULA, _SOURCE, _COURTESY = map(_any, ("answer", "copula", "source", "courtesy"))
_ASKED = r'[„“"][^„“”"]{1,300}\?[“”"]'
_WORD = f"(?:{_any('filler')}|{_COPULA}|{_SOURCE}|{_COURTESY}|{_ASKED})"
_BEFORE, _AFTER = rf"(?:{_WORD}[ ,.!]+){{0,10}}", rf"(?:,? {_WORD}){{0,10}}"
_LEAD_IN = re.compile(
    rf"{_BEFORE}{_ANSWER}{_AFTER} ?(?::|[-\u2013—] |[.!]?$)"
    rf"|{_BEFORE}{_ANSWER}{_AFTER}? {_COPULA} "
    rf"|[^:]{{0,200}} {_COPULA}:(?= )"
    rf"|{_SOURCE}(?:[,:]| {_COPULA} to )"
    rf"|{_COURTESY}(?:[,.!]+(?: |$)|:)",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3})[.!] ")
_ECHO = re.compile(f"{_any('question')}:", re.IGNORECASE)
_ABSTENTION = re.compile(
    "|".join(
        r"\b" + pattern.replace(" ", r"(?:\s\w+){0,6}\s") + r"\b"
        for language in _REPLY_WORDS
        for pattern in language.abstentions
    )
)
_PUNCTUATION = " .,:;!?…\"'„“”()[]{}-\u2013—"
_MOST_WRAPPINGS = 10
_TAGS = re.compile(r"</?(?:answer|final_answer|response)>|<\|\w+\|>", re.IGNORECASE)
_MARKDOWN = [
    (re.compile(pattern), kept)
    for pattern, kept in (
        (r"^(?:```\w*|[-*_=#>$ ]+|\\[\[\]])$", ""),  # a fence or a rule
        (r"^(?:(?:#+|[-*•>]) )+", ""),  # a heading, bullet or block quote
        (r"\[([^\[\]]+)\]\(http[^() ]+\)", r"\1"),
        (r"\$?\$?\\boxed\{(?:\\text\{)?([^{}]*)\}+\$*", r"\1"),
        (r"(?<!\w)\*\*|\*\*(?!\w)|`|</?(?:b|i|strong|em)>", ""),
        (r"(?<!\w)(\*|__?)(?! )([^*_]+)\1(?!\w)", r"\2"),
    )
]


def answer_in(text: str, no_answer: str | None, *, label: str = "", context: str = "") -> str | None:
    """The first line that says something, less its label, lead-in and Markdown. "" abstains; None is no answer at all.

    `no_answer` is the phrase by which the model was told to abstain, or None if it must answer. `label` is the prompt's
    own, which a model may repeat. What quotes the `context` is taken as it stands.
    """
    introduction = None
    for raw in _TAGS.sub("\n", text).splitlines():
        line = _bare(raw.strip(), label, context)
        if not line.strip(_PUNCTUATION) or _ECHO.match(line):
            continue
        if no_answer is not None and _abstains(line, no_answer, context):
            return ""
        if not _introduces(line):
            return line
        introduction = introduction or line
    return introduction


def has_answer(text: str, no_answer: str | None, *, label: str = "", context: str = "") -> bool:
    """Whether more text could no longer change `answer_in`."""
    answer = answer_in(text.rpartition("\n")[0], no_answer, label=label, context=context)
    return answer is not None and not _introduces(answer)


def words(text: str) -> str:
    """A text's words in one case, with a space between them."""
    return " ".join(re.findall(r"\w+", normalize("NFC", text).casefold()))


def _introduces(line: str) -> bool:
    return line.endswith(":") and not _SENTENCE_END.search(line)


def _bare(line: str, label: str, context: str) -> str:
    for _ in range(_MOST_WRAPPINGS):
        before = line
        if words(line) and not line.endswith(":") and line.removesuffix(".") in context:
            break
        for pattern, kept in _MARKDOWN:
            line = pattern.sub(kept, line).strip()
        if line != before:
            continue
        if lead_in := _LEAD_IN.match(line):
            line = line[lead_in.end() :].strip()
        elif line.startswith("1. ") and line[3].isupper() and line[3:].removesuffix(".") in context:
            line = line[3:]  # a list's item; any other `1. ` may be a date or a rank
        elif (line := line.removeprefix(label).strip()) == before:
            break
    return line


def _abstains(line: str, no_answer: str, context: str) -> bool:
    said, phrases = f" {words(line)} ", list(map(words, _NO_ANSWERS))
    if said.strip() in (own := words(no_answer), *phrases):
        return True
    # A quote is an answer, whatever words it holds and whatever doubt follows it.
    clause = words(re.split(r"[,;(]|[.\u2013—-] ", line, maxsplit=1)[0])
    if clause and clause not in (own, *phrases) and f" {clause} " in f" {words(context)} ":
        return False
    # One word of the user's choice, such as "none", may well stand inside an answer.
    if said.startswith(f" {own} ") or any(f" {phrase} " in said for phrase in (*phrases, *[own] * (" " in own))):
        return True
    return bool(_ABSTENTION.search(words(_SENTENCE_END.split(line)[0].partition("(")[0])))

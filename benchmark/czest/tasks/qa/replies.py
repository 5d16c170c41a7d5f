"""The answer in a model's reply to a question."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum

from czest.tasks.languages import LANGUAGES
from czest.tasks.replies import any_of, labels_of, lines_of, plain
from morph_squad.words import normalize

_PROMPTS = [language.prompt for language in LANGUAGES.values() if language.prompt]
LABELS = tuple(dict.fromkeys(label for prompt in _PROMPTS for label in labels_of(prompt.template)))

_EXCERPT, _COPULA, _SOURCE, _COURTESY = map(any_of, ("excerpt", "copula", "source", "courtesy"))
_ANSWER = f"(?:{any_of('answer')}|{_EXCERPT})"
_ASKED = r'[„“"][^„“”"]{1,300}\?[“”"]'
_WORD = f"(?:{any_of('filler')}|{_COPULA}|{_SOURCE}|{_COURTESY}|{_ASKED})"
_BEFORE, _AFTER = rf"(?:{_WORD}[ ,.!]+){{0,10}}", rf"(?:,? {_WORD}| \([^()]{{1,40}}\)){{0,10}}"
_LEAD_IN = re.compile(
    rf"(?P<label>{_BEFORE}{_ANSWER}{_AFTER} ?(?:[:=→]|[-\u2013—] |[.!]?$)|.{{0,300}}?[.?!] {_BEFORE}{_ANSWER}:)"
    rf"|{_BEFORE}{_ANSWER}{_AFTER}? {_COPULA} "
    rf"|{_BEFORE}{_COPULA} {_BEFORE}{_ANSWER} "
    rf"|[^:]{{0,200}} {_COPULA}:(?= )"
    rf"|{_SOURCE}(?:[,:]| {_COPULA} (?:to|see) )"
    rf"|{_COURTESY}(?:[,.!]+(?: |$)|:)",
    re.IGNORECASE,
)
# These lead in only to a quote. Before anything else, `1. ` may be a date or a rank, and a colon part of a title.
_BEFORE_QUOTE = re.compile(rf"1[.)] (?=[^a-zà-ž])|(?i:.{{0,200}}\b{_ANSWER} {_COPULA} )|(?P<prefix>[^:]{{1,200}}): ")
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3})[.!] ")
_PUNCTUATION = " .,:;!?…\"'„“”()[]{}-\u2013—"
_MOST_WRAPPINGS = 10


def _without_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", normalize("NFD", text))


def _over_words(field: str) -> str:
    """The pattern for what `words` gives. A class such as `[áý]` stays one."""
    return r"\b" + _without_accents(any_of(field)).replace("~", r"(?: \w+){0,6} ")


_TOPIC, _UNSAID, _ABSTENTION = (re.compile(_over_words(field)) for field in ("topic", "unsaid", "abstention"))
_SMALL_WORD = "|".join(map(_over_words, ("filler", "copula", "courtesy")))
_ONLY_UNSAID = re.compile(rf"(?:(?:{_SMALL_WORD}) ){{0,10}}{_UNSAID.pattern}(?: (?:{_SMALL_WORD})){{0,10}}")


class _Kind(IntEnum):
    """A reply's answer is its first line of the highest kind."""

    INTRODUCTION = 0  # such as a heading or a greeting
    PLAIN = 1
    EXCERPT = 2  # labelled as a quote, which may be only the answer's evidence
    LABELLED = 3


def answer_in(text: str, no_answer: str | None, label: str = "", context: str = "") -> str | None:
    """The line that answers, less its label, lead-in and Markdown. "" abstains; None is no answer at all.

    `no_answer` is the phrase by which the model was told to abstain, or None if it must answer. `label` is the prompt's
    own, which a model may repeat. What quotes the `context` is taken as it stands.
    """
    best: dict[_Kind, str] = {}
    for kind, line, whole in _candidates(lines_of(text), label, context):
        if no_answer is not None and kind not in best and _abstains(line, whole, no_answer, context):
            kind, line = max(kind, _Kind.PLAIN if best else _Kind.EXCERPT), ""
        best.setdefault(kind, line)
        if kind is _Kind.LABELLED:
            break
    if not best and (said := words(text)) and f" {said} " in f" {words(context)} " and ":" not in text:
        return " ".join(text.split())  # a quote in another case, which looks like a courtesy or a label
    return best[max(best)] if best else None


def has_answer(text: str, label: str = "", context: str = "") -> bool:
    return any(kind for kind, _, _ in _candidates(lines_of(text), label, context))


def words(text: str) -> str:
    """A text's words in one case and without accents, with a space between them."""
    return " ".join(re.findall(r"\w+", _without_accents(text).casefold()))


def _candidates(lines: Sequence[str], label: str, context: str) -> Iterator[tuple[_Kind, str, str]]:
    """Each line that says something: its kind, and its text without and with its lead-in."""
    label_before, is_first = "", True
    for raw in lines:
        line, labelled = _bare(raw, label, context)
        labelled, is_quote = labelled or label_before, _quotes(line, context)
        label_before = labelled if not line.strip(_PUNCTUATION) or line.endswith(":") else ""
        is_echo = not labelled and not _quotes(raw, context) and plain(raw).startswith(LABELS)
        if not line.strip(_PUNCTUATION) or (is_echo and not is_quote):
            continue
        if is_echo or (line.endswith(":") and not _SENTENCE_END.search(line)):
            kind = _Kind.INTRODUCTION
        elif re.search(f"(?i){_EXCERPT}", labelled) and not re.search(f"(?i){any_of('answer')}", labelled):
            kind = _Kind.PLAIN if _is_sentence(line, context) else _Kind.EXCERPT
        elif labelled or (is_first and is_quote and not _is_sentence(line, context)):
            kind = _Kind.LABELLED
        else:
            introduces = not is_quote and (raw.startswith("#") or line.endswith(("?", "!", ",")))
            kind = _Kind.INTRODUCTION if introduces else _Kind.PLAIN
        is_first = is_first and not kind
        yield kind, line, plain(raw)


def _is_sentence(line: str, context: str) -> bool:
    """Whether a line quotes whole sentences, as a model does to support its answer."""
    return f". {line.strip(_PUNCTUATION)}." in f". {context}"


def _quotes(line: str, context: str) -> bool:
    return bool(re.search(r"\w", line)) and not line.endswith(":") and line.rstrip(".!") in context


def _bare(line: str, label: str, context: str) -> tuple[str, str]:
    """The line's answer, and the labels before it."""
    labels = ""
    for _ in range(_MOST_WRAPPINGS):
        if not line or _quotes(line, context):
            break
        if (simple := plain(line)) != line:
            line = simple
        elif label and line.startswith(label):
            line, labels = line.removeprefix(label).strip(), labels + label
        elif lead_in := _LEAD_IN.match(line) or _before_quote(line, context):
            line = line[lead_in.end() :].strip()
            if lead_in.lastgroup == "label" or (re.search(f"(?i){_ANSWER}", lead_in[0]) and _quotes(line, context)):
                labels += lead_in[0]
        else:
            break
    return line, labels


def _before_quote(line: str, context: str) -> re.Match[str] | None:
    if not (found := _BEFORE_QUOTE.match(line)) or not _quotes(rest := line[found.end() :].strip('„“”"'), context):
        return None
    prefix = found["prefix"] or ""
    is_part = prefix and (f": {rest.rstrip('.!')}" in context or (len(prefix) > 1 and prefix in context))
    return None if is_part else found


def _abstains(line: str, whole: str, no_answer: str, context: str) -> bool:
    own = words(no_answer)
    phrases = {words(prompt.no_answer) for prompt in _PROMPTS}
    sentences = [words(each) for each in _SENTENCE_END.split(line.partition(" (")[0])]
    if not {own, *phrases}.isdisjoint(sentences):
        return True
    # A quote is an answer, whatever words it holds and whatever doubt follows it.
    clause = words(re.split(r"[,;(]|[.\u2013—-] ", line, maxsplit=1)[0])
    is_quote = bool(clause) and clause not in (own, *phrases) and f" {clause} " in f" {words(context)} "
    # One word of the user's choice, such as "none", may well stand inside an answer.
    unquoted = " ".join(["", *sentences[is_quote:], ""])
    if any(f" {phrase} " in unquoted for phrase in (*phrases, *[own] * (" " in own))):
        return True
    if is_quote:
        return False
    # After a clause that answers, "the text does not say why" is only a caveat.
    said = " ".join(sentences[:2]) if _TOPIC.search(clause) or not clause else clause
    has_topic = _TOPIC.search(said) or (whole != line and _UNSAID.match(said))
    is_unsaid = _UNSAID.search(said) if has_topic else _ONLY_UNSAID.fullmatch(said)
    return bool(unquoted.startswith(f" {own} ") or is_unsaid or _ABSTENTION.search(said))

"""The choice in a model's reply: by its letter, or by its own text."""

import re
from collections.abc import Iterable, Sequence

from czest.tasks.replies import any_of, lines_of, plain

LETTERS = "ABC"

# Each mention of a choice becomes one character of private use, which no word or punctuation can be taken for.
_MARKS = "\ue000\ue001\ue002"
_MARK = f"[{_MARKS}]"
_ANSWER, _COPULA, _OPTION, _APPROVAL, _DENIAL = map(any_of, ("answer", "copula", "option", "approval", "denial"))
_CONJUNCTION = any_of("conjunction")
_LETTER = re.compile(r"(?<![\w'\u2019-])[ABC](?![\w'\u2019-])|(?:^|(?<=[(:] )|(?<=\())[abc](?=[.)]|$)")
_CONTINUES_LETTER = re.compile(rf" (?:{_COPULA}|{_DENIAL}|\w+ (?:{_MARK}|[BC]\b))| ?(?:[^\w ]|$)| {_CONJUNCTION}")
_STATED = re.compile(
    rf"(?i)\b(?P<denied>{_DENIAL} )?{_ANSWER}(?: {any_of('filler')}){{0,3}}(?: ?:| {_COPULA}:?)"
    rf"\W{{0,5}}?(?:{_OPTION}\W{{1,3}}?)?(?={_MARK})"
)
_ITEM = re.compile(rf"(?i)(?:\W|{_OPTION})*?({_MARK})(?! \w)")
_CLAUSE_END = re.compile(rf"[,;:\n]|[.!] |(?<=\?) |(?=\b(?i:{_CONJUNCTION}))")


def choice_in(said: str, shown: Sequence[str], label: str = "") -> int | None:
    """The place among the `shown` choices of the one that a reply picks; None if it picks none, or several.

    `label` is the prompt's own, which a model may repeat.
    """
    lines = [_marked(plain(line), shown) for line in lines_of(said)]
    text = "\n".join(filter(None, lines))
    text = text.replace(label, "Answer:") if label else text
    if stated := [found.end() for found in _STATED.finditer(text) if not found["denied"]]:
        # The last word counts, unless a list of all the choices follows the label.
        first, *rest = text[stated[-1] :].split("\n")
        return _only(_affirmed(_opening(first))) if not _is_list([first, *rest[:1]]) else _argued("\n".join(rest[1:]))
    lines = text.split("\n")
    opening = [line for line in lines if re.match(rf"(?i)\W*?(?:{_OPTION}\W+?)?{_MARK}", line)]
    if _is_list(opening):
        listed = opening[: len(shown)]
        argued = _argued("\n".join(line for line in lines if not _is_bare(line) or line not in listed))
        return _argued("\n".join(line for line in lines if line not in listed)) if argued is None else argued
    if opening and opening[0] == lines[0] and _is_bare(_opening(lines[0])):
        return _only([_opening(lines[0])])
    return _argued(text)


def _marked(line: str, shown: Sequence[str]) -> str:
    line = re.sub(_MARK, "", line)
    texts = {plain(choice).rstrip(".!? "): mark for choice, mark in zip(shown, _MARKS, strict=False)}
    for text in sorted(filter(None, texts) if len(texts) == len(shown) else (), key=len, reverse=True):
        line = re.sub(rf"(?i)(?<!\w){re.escape(text)}(?!\w)", texts[text], line)

    def mark(found: re.Match[str]) -> str:
        place = LETTERS.index(found[0].upper())
        # At a sentence's start, `A` is also an English article and a Czech conjunction.
        opens = re.search(r"(?:^|[.!?:] )[\"„“(]?$", line[max(found.start() - 3, 0) : found.start()])
        is_word = found[0] == "A" and opens and not _CONTINUES_LETTER.match(line, found.end())
        return found[0] if is_word or place >= len(shown) else _MARKS[place]

    return _LETTER.sub(mark, line)


def _opening(line: str) -> str:
    """Up to where an explanation starts. A letter and a text that follows it stay together."""
    return re.split(
        rf"(?<={_MARK})[\"“”)]*(?:[.;:!] |, (?!\w{{1,4}} {_MARK})| [-\u2013—] | \()(?!\W*?{_MARK}(?! \w))", line
    )[0]


def _is_bare(line: str) -> bool:
    return not re.search(r"[\w?]", re.sub(f"(?i){_OPTION}", "", line))


def _is_list(lines: Sequence[str]) -> bool:
    """Whether the lines go through the choices in turn, as where a model repeats the prompt."""
    heads = [_ITEM.match(line) for line in lines[:2]]
    marks = "".join(head[1] for head in heads if head)
    return marks == _MARKS[:2] or (len(set(marks)) == 2 and all(map(_is_bare, lines[:2])))


def _affirmed(text: str) -> list[str]:
    clauses = _CLAUSE_END.split(text)
    return [each for each in clauses if not re.search(rf"(?i)\b{_DENIAL}|\?", each)]


def _argued(text: str) -> int | None:
    """The one choice that is approved of, or else the one that ends a clause and is not denied."""
    clauses = _affirmed(re.sub(rf"(?:: ?\n?|(?<={_MARK})\) )(?={_MARK})|({_MARK})\. (?=\1)", " ", text))
    approving = [each for each in clauses if re.search(rf"(?i)\b{_APPROVAL}", each) and re.search(_MARK, each)]
    is_named = approving or any(re.search(rf"{_MARK}[^\w{_MARKS}]*$", each) for each in clauses)
    return _only(approving or clauses) if is_named else None


def _only(texts: Iterable[str]) -> int | None:
    marks = {mark for text in texts for mark in re.findall(_MARK, text)}
    return _MARKS.index(marks.pop()) if len(marks) == 1 else None

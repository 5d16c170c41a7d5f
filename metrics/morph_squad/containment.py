"""`contains`: whether a reply gives the gold answer, and does not merely mention it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import NamedTuple

from .analyzers import Analyzer
from .clauses import ClauseReader, Token
from .mentions import Mention, Part, find_mentions, split_parts
from .wording import Wording

_MOST_GOLD_WORDS = 100
_NEGATION_REACH = 15
_CHOICE_REACH = 4
_PHRASE_REACH = 5  # after the Second World War
_PARENTHESES = re.compile(r"(?<=\S)\s\([^()]*\)")


class Verdict(NamedTuple):
    found: bool
    reason: str


class _Question(NamedTuple):
    tokens: list[Token]
    choices: frozenset[str]
    """The lemmas around an "or"."""
    given: frozenset[str]
    """The other lemmas."""
    asks_count: bool


class Judge:
    """A reply contains an answer when it mentions each of its parts, uncontradicted and as a statement."""

    def __init__(self, analyzer: Analyzer, wording: Wording) -> None:
        self.has_wording = wording != Wording()
        self.name = analyzer.name if self.has_wording else f"{analyzer.name}-mentions"
        self._reader = ClauseReader(analyzer, wording)
        self._wording = wording
        self._shifting = frozenset(wording.before_and_after.split())
        self._postpositions = frozenset(wording.postpositions.split())
        self._prepositions = [frozenset(group.split()) for group in wording.prepositions]

    def judge(self, reply: str, golds: Sequence[str], question: str | None) -> Verdict:
        """Return the verdict on the first gold answer that the reply gives, or else on the first of all."""
        said, asked = self._reader.read(reply), self._read_question(question or "")
        return max((self._judge(said, gold, asked) for gold in golds), key=lambda verdict: verdict.found)

    def _read_question(self, text: str) -> _Question:
        tokens = self._reader.read(text)
        ors = [place for place, token in enumerate(tokens) if token.kind == "alternative"]
        choices = _lemmas([token for i in ors for token in tokens[max(i - _CHOICE_REACH, 0) : i + _CHOICE_REACH]])
        asks_count = bool(re.search(rf"\b(?:{self._wording.how_many})\b", text.lower()))
        return _Question(tokens, choices, _lemmas(tokens) - choices, asks_count)

    def _judge(self, said: list[Token], text: str, asked: _Question) -> Verdict:
        gold = self._reader.read(_PARENTHESES.sub("", text))
        if all(token.lemmas & asked.given for token in gold):
            gold = self._reader.read(text)
        if not 0 < len(gold) <= _MOST_GOLD_WORDS:
            return Verdict(False, f"a gold answer without words, or with over {_MOST_GOLD_WORDS}, must match exactly")
        if asked.asks_count:
            gold = [replace(token, is_ordinal=bool(token.is_ordinal)) for token in gold]
        verdict = self._find_all(gold, frozenset(), said, asked)
        # Only their nouns tell several counts apart, so those must be repeated.
        if verdict.found or sum(token.kind == "number" and not token.is_year for token in gold) > 1:
            return verdict
        shorter = self._find_all(gold, asked.given, said, asked)
        return shorter if shorter.found else verdict

    def _find_all(self, gold: list[Token], given: frozenset[str], said: list[Token], asked: _Question) -> Verdict:
        reasons = []
        for part in split_parts(gold, given):
            verdict = Verdict(False, f"the reply lacks {_quoted([word.token for word in part])}")
            for mention in find_mentions(part, said):
                quote = _quoted(said[min(mention.values()) : max(mention.values()) + 1])
                faults = (
                    *self._contradictions(part, mention, said, asked),
                    *self._evasions(mention, said, gold, asked),
                )
                if not faults:
                    left_out = [f"“{w.token.text}” ({w.excuse})" for i, w in enumerate(part) if i not in mention]
                    reasons.append(f"found {quote}" + (f" without {', '.join(left_out)}" if left_out else ""))
                    break
                verdict = Verdict(False, f"{quote} {faults[0]}")
            else:
                return verdict
        return Verdict(True, "; ".join(reasons))

    def _contradictions(self, part: Part, mention: Mention, said: list[Token], asked: _Question) -> Iterator[str]:
        """Yield what the reply has in the place of a preposition, or of a word that it leaves out."""
        is_date = part[0].token.kind == "number" and part[-1].token.is_year
        for index, (wanted, preposition, _) in enumerate(part):
            if index in mention:
                lead = _outwards(said, mention[index], -1, _PHRASE_REACH if preposition in self._shifting else 2)
                trail = [t for t in _outwards(said, mention[index], 1, 1) if t.form in self._postpositions]
                used = next(
                    (token.form for token in lead + trail if token.kind == "preposition" or token in trail), None
                )
                if preposition and used and not any({preposition, used} <= group for group in self._prepositions):
                    yield f"comes with “{used}”, not “{preposition}”"
                elif is_date and not index and not preposition and used in self._shifting - asked.given:
                    yield f"follows “{used}”"
            # A full name is one person under any title, but the king of France is not its queen.
            elif wanted.kind in ("name", "number", "currency") or (wanted.kind == "title" and len(mention) == 1):
                nearest = min((abs(other - index), other) for other in mention)[1]
                step = 1 if nearest < index else -1
                for side in (-1, 1) if wanted.kind == "currency" else (step,):
                    for other in _outwards(said, mention[nearest], side, 1):
                        if (
                            other.kind == wanted.kind
                            and not other.meets(wanted)
                            and mention[nearest] + side not in mention.values()
                        ):
                            yield f"comes with “{other.text}”, not “{wanted.text}”"

    def _evasions(self, mention: Mention, said: list[Token], gold: list[Token], asked: _Question) -> Iterator[str]:
        """Yield why a mention does not state an answer."""
        start, end = min(mention.values()), max(mention.values())
        words, first, last = [said[place] for place in mention.values()], said[start], said[end]
        before, after = _outwards(said, start, -1, _NEGATION_REACH), _outwards(said, end, 1, _NEGATION_REACH)
        if any(token.is_declined for token in (first, *after)):
            yield "stands in a reply that declines to answer"
        if last.is_asked and not gold[-1].is_asked:
            yield "stands in a question"

        left = len(list(takewhile(lambda token: token.kind != "conjunction", before)))
        right = len(list(takewhile(lambda token: token.kind not in ("conjunction", "subordinator"), after)))
        scope = (place for place in range(start - left, end + right + 1) if place not in mention.values())
        if any(said[place].negates and not self._repeats_negation(said, place, asked) for place in scope):
            yield "is negated"
        excluders = [token for token in before[: 1 if first.kind == "number" else 2] if token.kind == "excluder"]
        excluders += [token for token in after[:1] if token.form in self._wording.trailing_excluders.split()]
        if any(not token.lemmas & (asked.given | _lemmas(gold)) for token in excluders):
            yield f"comes with “{excluders[0].text}”"
        if last.kind == "number" and self._says_bc(after[:3]) and not self._says_bc(gold + asked.tokens):
            yield "is a year BC"

        links = {token.kind for token in before[:1] + after[:1]} - {token.kind for token in gold}
        if all(word.lemmas & asked.choices for word in words):
            beside = {token.kind for token in said[max(start - 2, 0) : end + 2]} - {token.kind for token in gold}
            if "alternative" in beside or "conjunction" in links:
                yield "only repeats the question's choices"
        elif "alternative" in links:
            yield "is one of several guesses"
        elif all(word.lemmas & asked.given for word in words):
            # A shared preposition alone is no echo, since an answer needs it too.
            lead = before[: 2 if before and before[0].kind == "preposition" else 1]
            if _is_echo([*reversed(lead), first], asked.tokens) or _is_echo([last, *after[:1]], asked.tokens):
                yield "only repeats the question"
        is_one = first is last and first.form == "1" and first.is_ordinal is False
        if is_one and after and after[0].form in self._wording.partitives.split():
            yield "is no count in “one of”"

    def _says_bc(self, tokens: list[Token]) -> bool:
        return any(token.form in self._wording.before_christ.split() for token in tokens)

    def _repeats_negation(self, said: list[Token], place: int, asked: _Question) -> bool:
        """Whether this is the negation of a question such as "Who did not sign?"."""
        is_verb = said[place].form not in self._wording.negators.split()
        return any(
            a.negates and (a.meets(said[place]) if is_verb else any(map(b.meets, said[place + 1 : place + 2])))
            for a, b in pairwise(asked.tokens + asked.tokens[-1:])
        )


def _outwards(said: list[Token], place: int, step: int, most: int) -> list[Token]:
    """Return the nearest words of the same clause before (-1) or after (1) a place."""
    near = said[place + 1 : place + 1 + most] if step > 0 else said[max(place - most, 0) : place][::-1]
    return [token for token in near if token.clause == said[place].clause]


def _is_echo(run: list[Token], question: list[Token]) -> bool:
    starts = range(len(question) - len(run) + 1)
    return len(run) > 1 and any(all(map(Token.meets, run, question[i : i + len(run)])) for i in starts)


def _lemmas(tokens: Sequence[Token]) -> frozenset[str]:
    return frozenset(lemma for token in tokens for lemma in token.lemmas)


def _quoted(tokens: Sequence[Token]) -> str:
    return "“" + " ".join(token.text for token in tokens) + "”"

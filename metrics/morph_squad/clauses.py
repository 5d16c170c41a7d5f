"""Split a text into sentences and clauses, and mark what each word does there."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal

from .analyzers import Analyzer
from .dictionaries import listed
from .quantities import Quantities
from .wording import Wording
from .words import Word, normalize

_Link = Literal["preposition", "conjunction", "alternative", "subordinator", "excluder"]
Kind = Literal["name", "number", "currency", "title", "filler", "word", _Link]

_LIST_MARK = re.compile(r"^[ \t]*(?:[-*•]|\d\d?[.)](?= [^a-zà-ž\d]))[ \t]", re.MULTILINE)
_CLAUSE_MARK = re.compile(r"[,;:()\[\]—]|\s[-–]\s")


@dataclass(slots=True)
class Token:
    text: str
    form: str
    lemmas: frozenset[str]
    kind: Kind
    sentence: int
    clause: int
    ends_range: bool
    is_ordinal: bool | None
    """None for bare digits, which may count or rank."""
    is_asked: bool
    negates: bool = False
    is_declined: bool = False

    @property
    def is_year(self) -> bool:
        return len(self.form) == 4 and self.form.isdigit()

    def meets(self, other: "Token") -> bool:
        return not self.lemmas.isdisjoint(other.lemmas)


class ClauseReader:
    def __init__(self, analyzer: Analyzer, wording: Wording) -> None:
        self._lang = analyzer.lang
        self._wording = wording
        self._quantities = Quantities(analyzer, wording.ordinals.split())
        self._titles = frozenset(wording.titles.split())
        self._negators = frozenset(wording.negators.split())
        self._openers = frozenset(wording.clause_openers.split())
        self._whether = frozenset(wording.whether.split())
        self._years = frozenset(wording.years.split())
        self._fillers = frozenset(wording.fillers.split())
        self._kinds: dict[str, Kind] = {
            **dict.fromkeys(
                {*" ".join(wording.prepositions).split()} - {*wording.postpositions.split()}, "preposition"
            ),
            **dict.fromkeys(["&", *wording.conjunctions.split()], "conjunction"),
            **dict.fromkeys([*wording.subordinators.split(), *self._whether], "subordinator"),
            **dict.fromkeys(wording.excluders.split(), "excluder"),
            **dict.fromkeys(wording.alternatives.split(), "alternative"),
        }

    def read(self, text: str) -> list[Token]:
        text = self._quantities.name_months(normalize("NFC", text))
        if len(_LIST_MARK.findall(text)) > 1:
            text = _LIST_MARK.sub("", text)
        words = [part for word in self._quantities.words(text) for part in _single_initials(word, text)]
        # The English article is dropped, but not the A of "vitamin A" or "John A. Smith".
        letters = {found.start() for found in re.finditer(r"(?<=\w )A\b", text)} - {word.start for word in words}
        words += [Word("A", start, start + 1, "a", frozenset("a")) for start in letters]
        words.sort(key=lambda word: word.start)
        tokens: list[Token] = []
        sentence = clause = 0
        gaps = [text[a.end : b.start] for a, b in pairwise(words)] + [text[word.end :] for word in words[-1:]]
        for word, before, after in zip(words, ["", *gaps], gaps, strict=False):
            form = word.form.lower()
            kind = self._kind(word, form, after)
            is_ordinal = self._quantities.is_ordinal(word) if kind == "number" else None
            owner = re.sub(rf"(?<=...)(?:{self._wording.possessive})$", "", form) if kind == "name" else form
            lemmas = word.lemmas | {owner} if owner != form else word.lemmas
            token = Token(word.text, form, lemmas, kind, sentence, clause, word.ends_range, is_ordinal, "?" in after)
            if tokens and _ends_sentence(tokens[-1], before, word):
                sentence, clause = sentence + 1, clause + 1
            elif tokens and (_CLAUSE_MARK.search(before) or form in self._openers):
                is_day = tokens[-1].kind == "number" and not tokens[-1].is_year
                ends_date = token.is_year and (is_day or tokens[-1].text in self._quantities.months.values())
                clause += not (ends_date or kind == "subordinator")
            token.sentence, token.clause = sentence, clause
            tokens.append(token)
        for a, b in pairwise(tokens):
            for year, other in ((a, b), (b, a)):
                if year.is_year and other.lemmas & self._years:
                    other.kind = "filler"
        declined = False
        for _, members in groupby(tokens, lambda token: token.sentence):
            declined = self._mark(list(members), declined)
        return tokens

    def _kind(self, word: Word, form: str, gap: str) -> Kind:
        if form[-1].isdigit():
            return "number"
        if unicodedata.category(form[0]) == "Sc":
            return "currency"
        is_initial = len(form) == 1 and word.text.isupper() and not gap.startswith(" ")
        if form in self._kinds and not is_initial:
            return self._kinds[form]
        if not self._titles.isdisjoint(word.lemmas):
            return "title"
        if not self._fillers.isdisjoint(word.lemmas) and not word.text.isupper():
            return "filler"
        return "name" if word.text[0].isupper() else "word"

    def _mark(self, sentence: list[Token], declined: bool) -> bool:
        """Mark a sentence's negations, and the words that follow a refusal. Return whether the refusal still holds."""
        line = " ".join(token.form for token in sentence)

        def found(pattern: str) -> set[int]:
            """Return the offsets that a pattern covers."""
            return {offset for each in re.finditer(rf"\b(?:{pattern})\b", line) for offset in range(*each.span())}

        wording, offset, asking_clause = self._wording, 0, None
        affirming, declining, committing = map(found, (wording.affirming, wording.declining, wording.committing))
        for token in sentence:
            declined = offset in declining or (declined and offset not in committing)
            asking_clause = token.clause if token.form in self._whether else asking_clause
            token.is_declined, token.is_asked = declined, sentence[-1].is_asked or token.clause == asking_clause
            # A capital inside a sentence belongs to a name, as in "Dr No".
            may_negate = offset not in affirming and not (offset and token.text.istitle())
            token.negates = may_negate and (token.form in self._negators or self._is_negated_verb(token.form))
            if token.kind == "excluder" and not may_negate:
                token.kind = "word"
            offset += len(token.form) + 1
        return declined

    def _is_negated_verb(self, form: str) -> bool:
        if self._wording.negated_verb is None:
            return False
        prefix, ending = self._wording.negated_verb
        lemma = listed(form.removeprefix(prefix), self._lang) if form.startswith(prefix) else ""
        return bool(re.search(rf"(?:{ending})$", lemma))


def _ends_sentence(last: Token, gap: str, word: Word) -> bool:
    if "\n" in gap or re.search(r"[.?!].*[A-Z]", gap[:20]):  # a dropped article opens the next one
        return True
    is_abbreviation = last.kind in ("title", "name") and len(last.form) <= (4 if last.kind == "title" else 1)
    return word.text[0].isupper() and ("?" in gap or "!" in gap or ("." in gap and not is_abbreviation))


def _single_initials(word: Word, text: str) -> Iterator[Word]:
    """Split the `J. R. R.` before a name into its letters. `U.S.` alone stays `US`."""
    if "." not in word.text or not word.text[0].isupper() or not text[word.end : word.end + 3].strip(". ").istitle():
        yield word
        return
    for letter in re.finditer(r"\w", word.text):
        start, form = word.start + letter.start(), letter[0].lower()
        yield Word(letter[0], start, start + 1, form, word.lemmas | {form})

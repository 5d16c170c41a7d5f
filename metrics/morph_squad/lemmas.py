"""Candidate lemmas of a word, from the dictionary and learnt endings, keeping negation and degree."""

import re

from .dictionaries import listed, look_up
from .endings import Endings, shared_length
from .languages import language
from .words import normalize

_SHORTEST_HEAD, _SHORTEST_LAST_PART = 3, 4  # of a compound


class Lemmatizer:
    def __init__(self, lang: str) -> None:
        self._lang = lang
        self._rules = rules = language(lang)
        self._endings = Endings(lang) if rules.witnesses else None
        self._irregular = [(re.compile(forms), lemma) for lemma, forms in rules.irregular.items()]
        self._loan_endings = [(_at_end(ending), bases) for ending, bases in rules.loan_endings.items()]
        self._suffixes = [(_at_end(suffix.pattern), suffix) for suffix in rules.suffixes]

    def lemmas(self, spelling: str, _form: str = "") -> set[str]:
        """Return the lemmas that the word may have, in lower case."""
        word, is_name = spelling.lower().replace("’", "'"), spelling[0].isupper()
        for forms, lemma in self._irregular:
            if found := forms.fullmatch(word):
                return {found.expand(lemma)}
        known = look_up(word, self._lang)
        # A capital may mark a name that only looks like a known word, unless that word is negated or compared.
        may_guess = not known or (
            is_name and all(self._with_meaning(word, each, True, False) == each for each in known)
        )
        guessed = self._guessed(word, is_name) if may_guess else set()
        if is_name and spelling.istitle() and listed(word.capitalize(), self._lang):
            # A listed name can be a form of another listed name only, as Polish Aleksandra is of Aleksander.
            guessed = {lemma for lemma in guessed if listed(lemma.capitalize(), self._lang).lower() == lemma}
        if self._endings:
            if not known:
                known = self._as_compound(word)
            known.update(self._endings.attested(word, self._rules.witnesses))
        return {self._with_meaning(word, lemma, lemma in known, is_name) for lemma in known | guessed}

    def _guessed(self, word: str, is_name: bool) -> set[str]:
        lemmas = self._endings.guessed(word, is_name=is_name) if self._endings else set()
        for ending, bases in self._loan_endings:
            if found := ending.search(word, 2):
                lemmas.update(word[: found.start()] + base for base in bases)
        return lemmas

    def _as_compound(self, word: str) -> set[str]:
        """Inflect the word like its longest listed last part."""
        for cut in range(_SHORTEST_HEAD, len(word) - _SHORTEST_LAST_PART + 1):
            if listed(word[cut:], self._lang):
                return {word[:cut] + lemma for lemma in self.lemmas(word[cut:])}
        return set()

    def _with_meaning(self, word: str, lemma: str, is_listed: bool, is_name: bool) -> str:
        """Return `lemma`, or if it has lost the word's negation or degree, a lemma that keeps them."""
        shared = shared_length(word, lemma)
        for prefix in self._rules.prefixes:
            # Slovak nenesie fits niesť no worse without its ne; nesie does, so its ne is part of the stem.
            rest = word.removeprefix(prefix)
            if rest != word and (shared_length(rest, lemma) >= shared or lemma in look_up(rest, self._lang)):
                return prefix + self._with_meaning(rest, lemma, is_listed, is_name)
            if lemma.startswith(prefix) and shared_length(word, plain := lemma[len(prefix) :]) > shared:
                return self._with_meaning(word, plain, is_listed, is_name)  # Latvian gribēt is listed under negribēt
        for pattern, suffix in self._suffixes:
            if (
                (found := pattern.search(word, shared))
                and (is_name or not suffix.in_names)
                and _at_end(suffix.lemma).search(lemma)
                and not (is_listed and lemma.endswith(suffix.spares))
            ):
                stem = word[: found.start()]
                if not suffix.witness or {lemma, word} & look_up(stem + found.expand(suffix.witness), self._lang):
                    return stem + found.expand(suffix.base)
        if self._rules.strict and not _begin_alike(word, lemma):
            return f"{lemma} ({word[:3]}-)"
        return lemma


def _at_end(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?:{pattern})$")


def _begin_alike(word: str, lemma: str) -> bool:
    """Tell whether both start with the same letter, and neither fits the other better after a prefix."""
    start = shared_length(word, lemma) + 1
    if start == 1:
        return normalize("NFD", word)[:1] == normalize("NFD", lemma)[:1]
    return not any(len(a) >= start and a[:start] in b[1:] for a, b in ((word, lemma), (lemma, word)))

"""`lemma` and `root` from a MorphoDiTa tagger's dictionary."""

from itertools import pairwise

from .analyzers import LemmaAnalyzer
from .czech import guess_lemmas, irregular_lemmas, is_abbreviation, is_invariant, looks_like_name, with_gender
from .derinet import DeriNet
from .errors import InputError
from .tagging import Tagger
from .words import fold

_CASE, _DEGREE, _NEGATION, _STYLE = 4, 9, 10, 14  # places in a Prague positional tag
_DEGREE_NAMES = {"2": " (comparative)", "3": " (superlative)"}


class TaggerAnalyzer(LemmaAnalyzer):
    """Takes every analysis of a word, not the tagger's pick: an answer is too short a context to pick from."""

    def __init__(self, tagger: Tagger, *, roots: bool, derinet: DeriNet | None = None) -> None:
        if any(len(each.tag) <= _STYLE for form in (",", "je") for each in tagger.analyses(form)):
            raise InputError(
                f"the tagger {tagger.path} has no 15-position Prague tags, so negation and degree would be lost; "
                "use a full Czech model, not a pos_only one"
            )
        super().__init__("cs", f"{tagger.name}+{derinet.name}" if derinet else tagger.name)
        self._tagger = tagger
        self._roots = roots
        self._derinet = derinet

    def _lemmas(self, spelling: str, form: str) -> set[str]:
        if is_invariant(spelling):
            return set()
        # Given a capital, MorphoDiTa tries lower case too, so this finds names and common words alike.
        analyses = [each for each in self._tagger.analyses(form.capitalize()) if _is_likely(each.tag)]
        if any(each.tag[_DEGREE : _DEGREE + 1] in _DEGREE_NAMES for each in analyses):
            # Lepší is also a form of the verb lepšit, whose root would hide the degree.
            analyses = [each for each in analyses if not each.tag.startswith("V")]
        lemmas = {self._marked([self._tagger.raw_lemma(each.full_lemma)], each.tag) for each in analyses}
        lemmas |= irregular_lemmas(form)
        if (not analyses or looks_like_name(spelling)) and not is_abbreviation(spelling):
            lemmas |= guess_lemmas(form)
        lemmas = with_gender(spelling, form, lemmas)
        if self._roots:
            lines = [(self._tagger.ancestry(each.full_lemma, self._derinet), each.tag) for each in analyses]
            # The file may list a word that the tagger lacks.
            if not analyses and self._derinet and not is_abbreviation(spelling):
                guesses = [cased for lemma in {form, *guess_lemmas(form)} for cased in (lemma, lemma.capitalize())]
                lines = [(self._derinet.ancestry(guess, guess), "") for guess in guesses]
            lemmas |= {"√" + self._marked(line, tag) for line, tag in lines}
        return lemmas

    @staticmethod
    def _marked(ancestry: list[str], tag: str) -> str:
        """Return the last lemma of `ancestry`, marked with the negation and degree that it has lost."""
        lemmas = [fold(lemma) for lemma in ancestry]
        # DeriNet derives nepřítel from přítel and znemožnit from možný, though their tags are affirmative.
        negated = tag[_NEGATION : _NEGATION + 1] == "N" or any(
            "ne" + parent[:3] in child and "ne" + parent[:3] not in parent for child, parent in pairwise(lemmas)
        )
        return ("ne" if negated else "") + lemmas[-1] + _DEGREE_NAMES.get(tag[_DEGREE : _DEGREE + 1], "")


def _is_likely(tag: str) -> bool:
    """Leave out vocatives, slang and abbreviations, which would make moře a form of mor and Černý one of Černá."""
    return tag[_CASE : _CASE + 1] != "5" and tag[_STYLE:] not in ("5", "6", "7", "8", "9", "a", "b", "c")

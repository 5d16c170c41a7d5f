"""The analyzers that need no download: plain words, and words with lemmas from simplemma's dictionaries."""

import re
import unicodedata
from functools import lru_cache

from .czech import czech_lemmas
from .estonian import estonian_lemmas
from .words import Word, fold, split_words

# Prefixes of negation and of the superlative, which a dictionary may drop from the lemma.
_MEANINGFUL_PREFIXES = {"sk": ("naj", "ne"), "pl": ("naj", "nie"), "sl": ("naj", "ne"), "lt": ("ne",), "lv": ("ne",)}
_ENGLISH_DEGREE_OR_NEGATION = re.compile(r".*(?:er|est|n['’]t)|worse|worst|more|most|less|least|cannot")
_LONGEST_WORD = 100


class Analyzer:
    """Splits text into words. Subclasses add lemmas; this class alone is the `surface` match."""

    def __init__(self, lang: str, name: str = "none") -> None:
        self.lang = lang
        self.name = name
        self._readings = lru_cache(maxsize=1 << 18)(self._read)

    def words(self, text: str) -> list[Word]:
        """Return the words of `text`, with offsets into it and candidate lemmas that no neighbour can change."""
        return [
            Word(word.text, word.start, word.end, word.form, self._readings(word.text, word.form), word.ends_range)
            if word.form[0].isalpha() and len(word.form) <= _LONGEST_WORD
            else word
            for word in split_words(text, self.lang)
        ]

    def _read(self, text: str, form: str) -> frozenset[str]:
        if "." in text:  # initials
            return frozenset((form,))
        return frozenset((form, *self._lemmas(unicodedata.normalize("NFC", text), form)))

    def _lemmas(self, spelling: str, form: str) -> set[str]:
        return set()


class EmbeddedAnalyzer(Analyzer):
    """The default `lemma` match."""

    def __init__(self, lang: str) -> None:
        import simplemma

        super().__init__(lang, f"simplemma-{simplemma.__version__}")

    def _lemmas(self, spelling: str, form: str) -> set[str]:
        if self.lang == "cs":
            return czech_lemmas(spelling, form)
        if self.lang == "et":
            return estonian_lemmas(spelling, form)
        if self.lang == "en":
            return _english_lemmas(spelling)
        prefixes = [prefix for prefix in _MEANINGFUL_PREFIXES.get(self.lang, ()) if form.startswith(prefix)]
        lemmas = _simplemma(spelling, self.lang)
        return {next((prefix for prefix in prefixes if not lemma.startswith(prefix)), "") + lemma for lemma in lemmas}


def _simplemma(spelling: str, lang: str) -> set[str]:
    from simplemma import lemmatize

    return {fold(lemmatize(key, lang)) for key in {spelling, spelling.lower()}}


def _english_lemmas(spelling: str) -> set[str]:
    if _ENGLISH_DEGREE_OR_NEGATION.fullmatch(spelling.lower()) or (spelling.isupper() and len(spelling) <= 4):
        return set()
    return _simplemma(re.sub(r"(?<=.)['’]s$", "", spelling), "en")

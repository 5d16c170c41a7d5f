"""The analyzers that need no download: plain words, and words with simplemma's lemmas."""

from functools import lru_cache

from .errors import InputError
from .words import Word, fold, split_words


class Analyzer:
    """Splits text into words. Subclasses add readings; this class alone is the `surface` match."""

    name = "none"

    def __init__(self, lang: str) -> None:
        self.lang = lang

    def words(self, text: str) -> list[Word]:
        """Return the words of `text`, with offsets into it and their candidate lemmas."""
        return split_words(text, self.lang)


class EmbeddedAnalyzer(Analyzer):
    """Candidate lemmas from simplemma's dictionary. A word's neighbours never change them."""

    def __init__(self, lang: str) -> None:
        import simplemma

        super().__init__(lang)
        self.name = f"simplemma-{simplemma.__version__}"
        self._lemmas = lru_cache(maxsize=1 << 18)(lambda form: frozenset({form, fold(simplemma.lemmatize(form, lang))}))

    def words(self, text: str) -> list[Word]:
        return [
            word._replace(lemmas=self._lemmas(word.form)) if word.form.isalpha() else word
            for word in super().words(text)
        ]


def check_language(lang: str) -> None:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    if not isinstance(lang, str) or lang not in SUPPORTED_LANGUAGES:
        raise InputError(f"unknown language {lang!r}; choose from {', '.join(sorted(SUPPORTED_LANGUAGES))}")

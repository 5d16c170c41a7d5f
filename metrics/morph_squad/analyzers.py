"""The analyzers that need no download: plain words, and words with lemmas from simplemma's dictionaries."""

from functools import lru_cache
from itertools import takewhile

from .dictionaries import canonical, listed
from .languages import language
from .lemmas import Lemmatizer
from .words import Word, fold, is_shouted, spelling_of, split_words

_LONGEST_WORD = 100
_LONGEST_SURE_ACRONYM = 3  # BRNO may be a word


class Analyzer:
    """Splits text into words. Subclasses add lemmas; this class alone is the `surface` match."""

    def __init__(self, lang: str, name: str = "none") -> None:
        self.lang = lang
        self.name = name

    def words(self, text: str) -> list[Word]:
        """Return the words of `text`, with offsets into it and their candidate lemmas."""
        return split_words(text, self.lang)


class LemmaAnalyzer(Analyzer):
    """Adds a subclass's lemmas to each word but units and acronyms."""

    def __init__(self, lang: str, name: str) -> None:
        super().__init__(lang, name)
        self._readings = lru_cache(maxsize=1 << 18)(self._read)

    def words(self, text: str) -> list[Word]:
        words: list[Word] = []
        shouted = is_shouted(text)
        for word in super().words(text):
            if not word.form[0].isalpha() or word.cased or len(word.form) > _LONGEST_WORD:
                words.append(word)
            elif words and self._is_ending(word, words[-1], text):
                words[-1] = words[-1]._replace(text=text[words[-1].start : word.end], end=word.end)
            else:
                form, lemmas = self._readings(word.text, word.form, word.lemmas, shouted)
                words.append(Word(word.text, word.start, word.end, form, lemmas))
        return words

    def _is_ending(self, word: Word, head: Word, text: str) -> bool:
        """Tell the case ending of an acronym: USA-s, EU:n."""
        return (
            word.start == head.end + 1
            and text[head.end] in "-‐‑:"
            and word.text.islower()
            and head.text.isalpha()
            and 1 < len(head.text) <= _LONGEST_WORD
            and (head.text.isupper() or (head.text.islower() and not listed(head.text, self.lang)))
            and fold(head.text) in self._lemmas(head.text.upper() + word.form, fold(head.text) + word.form)
        )

    def _read(self, text: str, form: str, spelled: frozenset[str], shouted: bool) -> tuple[str, frozenset[str]]:
        spelling = spelling_of(text)
        is_short = 1 < len(form) <= _LONGEST_SURE_ACRONYM
        if is_short and spelling.isupper() and not shouted and len(spelled) == 1:
            # An acronym's reading is in capitals, so no word's lemma meets it: DNA is dna, but not den.
            return form.upper(), frozenset((form.upper(),))
        lemmas = set() if "." in text else self._lemmas(spelling, form)
        if is_short:
            lemmas.add(form.upper())
        capitals = "".join(takewhile(str.isupper, spelling))
        if 1 < len(capitals) < len(spelling) and (fold(capitals) in lemmas or spelling == capitals + "s"):
            lemmas |= {capitals, fold(capitals)}  # ČEZu, CDs
        return form, spelled | lemmas

    def _lemmas(self, spelling: str, form: str) -> set[str]:
        raise NotImplementedError


class EmbeddedAnalyzer(LemmaAnalyzer):
    """The default `lemma` match."""

    def __init__(self, lang: str) -> None:
        import simplemma

        super().__init__(canonical(lang), f"simplemma-{simplemma.__version__}")
        self._candidates = language(lang).lemmas or Lemmatizer(self.lang).lemmas

    def _lemmas(self, spelling: str, form: str) -> set[str]:
        if spelling.isupper() and listed(spelling, self.lang) == spelling:
            return set()  # a listed acronym: AIDS is no form of aid
        return set(map(fold, self._candidates(spelling, form)))

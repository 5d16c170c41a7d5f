"""The five matches: how one prediction is compared with one gold answer."""

import re
import string
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from .analyzers import Analyzer
from .loading import Source, check_settings, load_analyzer, load_paper_analyzer
from .overlap import f1_score, pair_words
from .words import Word, fold

_ASCII_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ENGLISH_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


class Matcher(ABC):
    """Exact match is the same words in the same order; F1 is their overlap in any order."""

    def __init__(self, analyzer_name: str) -> None:
        self.analyzer_name = analyzer_name
        self.words = lru_cache(maxsize=256)(self._words)

    @abstractmethod
    def _words(self, text: str) -> list[Word]: ...

    @abstractmethod
    def golds(self, answers: Sequence[str]) -> Sequence[str]:
        """Return the answers that count as gold; `[""]` if only abstaining is right."""

    @abstractmethod
    def is_answerable(self, answers: Sequence[str]) -> bool: ...

    def compare(self, prediction: str, gold: str) -> tuple[float, float]:
        """Return exact match and F1, each from 0 to 1."""
        if prediction == gold:
            return 1.0, 1.0
        predicted, wanted = self.words(prediction), self.words(gold)
        if _same_in_order(predicted, wanted):
            return 1.0, 1.0
        return 0.0, f1_score(len(_pairs(predicted, wanted)), len(predicted), len(wanted))

    def reasons(self, prediction: str, gold: str) -> list[dict[str, Any]]:
        """Return one entry for each predicted word, then one for each gold word left over."""
        predicted, wanted = self.words(prediction), self.words(gold)
        if _same_in_order(predicted, wanted):
            partner = {position: position for position in range(len(predicted))}
        else:
            partner = dict(_pairs(predicted, wanted))
        used = set(partner.values())
        entries = [_reason(word, wanted[partner[i]] if i in partner else None) for i, word in enumerate(predicted)]
        return entries + [_reason(None, word) for i, word in enumerate(wanted) if i not in used]


class WordMatcher(Matcher):
    """`surface`, `lemma` and `root`, which differ only in their analyzer."""

    def __init__(self, analyzer: Analyzer) -> None:
        super().__init__(analyzer.name)
        self._analyzer = analyzer

    def _words(self, text: str) -> list[Word]:
        words = self._analyzer.words(text)
        if words or not (marks := "".join(text.split())):
            return words
        # An answer of punctuation alone is still an answer, and must not pass for abstaining.
        form = fold(marks) or marks
        return [Word(text, 0, len(text), form, frozenset((form,)))]

    def golds(self, answers: Sequence[str]) -> Sequence[str]:
        return [answer for answer in answers if answer.strip()] or [""]

    def is_answerable(self, answers: Sequence[str]) -> bool:
        return any(answer.strip() for answer in answers)

    def compare(self, prediction: str, gold: str) -> tuple[float, float]:
        # Only a blank has no words, so the other side need not be analysed.
        return (0.0, 0.0) if bool(prediction.strip()) != bool(gold.strip()) else super().compare(prediction, gold)


class OfficialMatcher(Matcher):
    """The official SQuAD scripts, run on the text or on what `rewrite` makes of it."""

    def __init__(self, version: str, rewrite: Callable[[str], str] = str, analyzer_name: str = "none") -> None:
        super().__init__(analyzer_name)
        self._version = version
        self._rewrite = rewrite

    def _words(self, text: str) -> list[Word]:
        tokens = _ENGLISH_ARTICLE.sub(" ", self._rewrite(text).lower().translate(_ASCII_PUNCTUATION)).split()
        # The scripts rewrite the whole string, so these words have no place in the original.
        return [Word(token, 0, 0, token, frozenset((token,))) for token in tokens]

    def golds(self, answers: Sequence[str]) -> Sequence[str]:
        return answers if self._version == "1.1" else [answer for answer in answers if self.words(answer)] or [""]

    def is_answerable(self, answers: Sequence[str]) -> bool:
        return bool(answers)

    def compare(self, prediction: str, gold: str) -> tuple[float, float]:
        exact, f1 = super().compare(prediction, gold)
        # The 1.1 script finds no overlap between two answers that normalise to nothing.
        return exact, 0.0 if self._version == "1.1" and not self.words(gold) else f1


def load_matcher(match: str, lang: str, tagger: Source, derinet: Source, version: str) -> Matcher:
    check_settings(match, lang, tagger, derinet)
    if match == "squad":
        return OfficialMatcher(version)
    if match == "paper":
        paper = load_paper_analyzer(tagger, derinet=derinet)
        return OfficialMatcher(version, paper.rewrite, paper.name)
    return WordMatcher(load_analyzer(match, lang, tagger, derinet=derinet))


def _same_in_order(predicted: list[Word], wanted: list[Word]) -> bool:
    return len(predicted) == len(wanted) and all(
        a.ends_range == b.ends_range and not a.lemmas.isdisjoint(b.lemmas)
        for a, b in zip(predicted, wanted, strict=True)
    )


def _pairs(predicted: list[Word], wanted: list[Word]) -> list[tuple[int, int]]:
    if not predicted or not wanted:
        return []
    return pair_words([word.lemmas for word in predicted], [word.lemmas for word in wanted])


def _reason(predicted: Word | None, gold: Word | None) -> dict[str, Any]:
    if predicted is None or gold is None:
        reason = "missing from the prediction" if gold else "not in the gold answer"
    elif predicted.form == gold.form:
        reason = "same word"
    else:
        shared = predicted.lemmas & gold.lemmas
        reason = "both read as " + min(
            shared & {predicted.form, gold.form} or shared, key=lambda each: (len(each), each)
        )
    return {
        "prediction": predicted.text if predicted else None,
        "gold": gold.text if gold else None,
        "matched": predicted is not None and gold is not None,
        "reason": reason,
    }

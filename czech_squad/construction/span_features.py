"""The spans of a translated paragraph that could be an answer, and the evidence for each."""

import unicodedata
from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np

from morph_squad import Analyzer

from .alignment import Array, align
from .tokens import Paragraph

Features = dict[str, Array]
Readings = frozenset[str]

_PAIRED_MARKS = ("()[]", '"„“”«»')
_STEM_LETTERS = 4
_BEST_BY_ALIGNMENT, _BEST_BY_LEMMAS = 250, 20


class Spans(NamedTuple):
    """Stretches from token `first` up to but not including `stop`."""

    first: Array
    stop: Array

    def total(self, values: Array) -> Array:
        """The sum of the tokens' values over each span, along the last axis."""
        sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
        np.cumsum(values, axis=-1, out=sums[..., 1:])
        totals: Array = sums[..., self.stop] - sums[..., self.first]
        return totals


class ParagraphPair:
    """An English paragraph and its translation, aligned once for all their answers."""

    def __init__(self, english: Paragraph, target: Paragraph, vectors: tuple[Array, Array], analyzer: Analyzer) -> None:
        self.english, self.target, self._analyzer = english, target, analyzer
        self._alignment = align(*vectors)

    def candidates(self, answer: slice, translated: str) -> tuple[Spans, Features]:
        """The likeliest spans for the English tokens `answer`. `translated` is the answer on its own, or empty."""
        similarity = self._alignment.similarity
        before, after = similarity[: answer.start], similarity[answer.stop :]
        rest = np.maximum(before.max(axis=0, initial=0), after.max(axis=0, initial=0))
        margin = np.clip(5 * (similarity[answer].max(axis=0) - rest), -1, 1)
        wanted = Counter(filter(None, _readings(Paragraph(translated), self._analyzer)))
        spans = self._shortlist(answer, margin, wanted)
        features = self._link_features(spans, answer, margin) | self._shape_features(spans, answer)
        return spans, features | (self._lemma_features(spans, wanted) if wanted else {})

    def presence(self, answer: slice) -> dict[str, float]:
        """Evidence that the translation has not left the answer out."""
        letters = (self.english.ends - self.english.starts)[answer]
        return {
            "constant": 1.0,
            "similarity": float(np.average(self._alignment.similarity[answer].max(axis=1), weights=letters)),
            "linked": float(np.average(self._alignment.links[answer].sum(axis=1), weights=letters)),
        }

    @cached_property
    def _lemmas(self) -> list[Readings]:
        return _readings(self.target, self._analyzer)

    @cached_property
    def _stems(self) -> list[Readings]:
        return [_stems(lemmas) for lemmas in self._lemmas]

    def _shortlist(self, answer: slice, margin: Array, wanted: Counter[Readings]) -> Spans:
        tokens = len(self.target.tokens)
        lengths = np.arange(1, 2 * (answer.stop - answer.start) + 7)
        first, column = np.nonzero(np.arange(tokens)[:, None] + lengths <= tokens)
        spans = Spans(first, first + lengths[column])
        aligned = spans.total(margin + self._alignment.targets[answer].sum(axis=0))
        best = np.argsort(-aligned, kind="stable")[:_BEST_BY_ALIGNMENT]
        if wanted:
            lemmas = frozenset[str]().union(*wanted)
            matched = spans.total(np.array([-1 if lemmas.isdisjoint(token) else 1 for token in self._lemmas]))
            best = np.union1d(best, np.argsort(-matched, kind="stable")[:_BEST_BY_LEMMAS])
        return Spans(spans.first[best], spans.stop[best])

    def _link_features(self, spans: Spans, answer: slice, margin: Array) -> Features:
        """How well a span and the English answer are linked to each other, and to nothing else."""
        links, last = self._alignment.links, spans.stop - 1
        inside = links[answer].sum(axis=0)
        outside = links.sum(axis=0) - inside
        before = links[answer.start - 1] if answer.start else np.zeros(len(margin))
        return {
            "from_answer": spans.total(self._alignment.sources[answer].sum(axis=0)),
            "share_of_answer": spans.total(self._alignment.targets[answer].mean(axis=0)),
            "linked_inside": spans.total(inside),
            "linked_outside": spans.total(outside),
            "first_margin": margin[spans.first],
            "last_margin": margin[last],
            "first_outside": outside[spans.first],
            "last_to_last": links[answer.stop - 1][last],
            "before_to_before": np.r_[0, before][spans.first],
            "holds_before": spans.total(before),
        }

    def _shape_features(self, spans: Spans, answer: slice) -> Features:
        """How a span's length, punctuation and edges compare with the English answer's."""
        english, target = self.english, self.target
        first, stop, last = spans.first, spans.stop, spans.stop - 1
        length = english.ends[answer.stop - 1] - english.starts[answer.start]
        expected = length * len(target.text) / len(english.text)
        unpaired = np.zeros(len(first))
        for marks in _PAIRED_MARKS:
            unpaired += spans.total(np.array([token in marks for token in target.tokens])) % 2
        is_loose_mark = ~target.is_word & ~target.is_inner_gap[:-1]
        return {
            "length_gap": np.abs(np.log((target.ends[last] - target.starts[first] + 3) / (expected + 3))),
            "marks": spans.total(is_loose_mark),
            "only_marks": (spans.total(target.is_word) == 0) & english.is_word[answer].any(),
            "unpaired_marks": unpaired,
            "opens_with_mark": is_loose_mark[first] & english.is_word[answer.start],
            "before_mark": np.r_[is_loose_mark, True][stop],
            "cuts_compound": 1.0 * (target.is_inner_gap[first] & ~english.is_inner_gap[answer.start])
            + (target.is_inner_gap[stop] & ~english.is_inner_gap[answer.stop]),
            "short_first": target.is_short[first] & ~english.is_short[answer.start],
            "short_last": target.is_short[last],
        }

    def _lemma_features(self, spans: Spans, wanted: Counter[Readings]) -> Features:
        """How far a span has the words of the translated answer, in any form and order."""
        counts = np.array(list(wanted.values()))[:, None]
        words = spans.total(self.target.is_word)
        features: Features = {}
        for name, tokens, answer in (("lemma", self._lemmas, wanted), ("stem", self._stems, map(_stems, wanted))):
            meets = np.array([[not word.isdisjoint(token) for token in tokens] for word in answer])
            shared = np.minimum(np.minimum(spans.total(meets), counts).sum(axis=0), spans.total(meets.max(axis=0)))
            features |= {
                f"{name}s_shared": shared,
                f"{name}s_same": (shared == words) & (shared == counts.sum()),
                f"first_{name}": meets[0][spans.first],
            }
        return features


def _readings(paragraph: Paragraph, analyzer: Analyzer) -> list[Readings]:
    """Each token's lemmas; none for punctuation."""
    found = [frozenset([token.casefold()] if token[0].isalnum() else []) for token in paragraph.tokens]
    for word in analyzer.words(paragraph.text):
        covered = paragraph.covering(word.start, word.end)
        if covered.stop - covered.start == 1 and found[covered.start]:
            found[covered.start] |= word.lemmas
    return found


def _stems(lemmas: Readings) -> Readings:
    """First letters without accents, which join derived words and respelt names. Numbers stay whole."""
    plain = ("".join(filter(str.isalpha, unicodedata.normalize("NFD", lemma))) for lemma in lemmas)
    return lemmas | {letters[:_STEM_LETTERS] for letters in plain if letters}

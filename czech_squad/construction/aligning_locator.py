"""The default answer locator: word alignment and lemmas, weighed by a small log-linear model."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from morph_squad import Analyzer, InputError

from .alignment import Array
from .full_stops import with_own_dot
from .locator import Location, Passage, Query
from .span_features import ParagraphPair
from .tokens import Paragraph, Span
from .weights import ALIGNMENT, PRESENCE, WITH_LEMMAS

# From texts and their tokens' spans to one vector for each token, in a space that the two languages share.
Embed = Callable[[Sequence[str], Sequence[Sequence[Span]]], list[Array]]

_PASSAGES_AT_ONCE = 64
# An alignment's memory grows with the square of this, to about 3 GB.
_MOST_TOKENS = 10_000


def locate_by_alignment(
    passages: Sequence[Passage], embed: Embed, analyzer: Analyzer
) -> Iterator[list[Location | None]]:
    """Take each answer's likeliest span. Its confidence estimates the chance that it is exactly right."""
    for passage, pair in zip(passages, aligned_pairs(passages, embed, analyzer), strict=True):
        yield [_best(pair, query, analyzer.lang) if pair else None for query in passage.queries]


def aligned_pairs(passages: Sequence[Passage], embed: Embed, analyzer: Analyzer) -> Iterator[ParagraphPair | None]:
    """Each passage aligned, or None if one of its sides has no tokens."""
    # Checked first, since locating takes hours and keeps nothing until it ends.
    for text in (text for passage in passages for text in (passage.english, passage.translated)):
        if len(text) > _MOST_TOKENS and len(Paragraph(text).tokens) > _MOST_TOKENS:
            raise InputError(f"The paragraph {text[:60]!r}… has over {_MOST_TOKENS:,} words and marks. Split it.")
    for start in range(0, len(passages), _PASSAGES_AT_ONCE):
        texts = [(passage.english, passage.translated) for passage in passages[start : start + _PASSAGES_AT_ONCE]]
        paragraphs = {text: Paragraph(text) for both in texts for text in both}
        embedded = embed(list(paragraphs), [paragraph.spans for paragraph in paragraphs.values()])
        vectors = dict(zip(paragraphs, embedded, strict=True))
        for english, target in texts:
            if paragraphs[english].tokens and paragraphs[target].tokens:
                both = vectors[english], vectors[target]
                yield ParagraphPair(paragraphs[english], paragraphs[target], both, analyzer)
            else:
                yield None


def _best(pair: ParagraphPair, query: Query, lang: str) -> Location | None:
    answer = pair.english.covering(query.start, query.start + len(query.text))
    if answer.start >= answer.stop:
        return None
    if query.text.rstrip().endswith("."):  # SQuAD's annotators often took the sentence's full stop along
        answer = with_own_dot(pair.english, answer, query, "en")
    spans, features = pair.candidates(answer, query.translated)
    has_lemmas = features.keys() == WITH_LEMMAS.keys()
    weights = WITH_LEMMAS if has_lemmas else ALIGNMENT
    scores = np.sum([weights[name] * values for name, values in features.items()], axis=0)
    odds, best = np.exp(scores - scores.max()), scores.argmax()
    found = with_own_dot(pair.target, slice(spans.first[best], spans.stop[best]), query, lang)
    # Candidates that differ only in the closing dot are one answer.
    near = np.flatnonzero((spans.first == found.start) & (np.abs(spans.stop - spans.stop[best]) <= 1))
    alike = [n for n in near if with_own_dot(pair.target, slice(found.start, spans.stop[n]), query, lang) == found]
    if_present = odds[alike].sum() / odds.sum()
    present = 1 / (1 + np.exp(-sum(PRESENCE[name] * value for name, value in pair.presence(answer).items())))
    return Location(
        int(pair.target.starts[found.start]),
        int(pair.target.ends[found.stop - 1]),
        "alignment+lemmas" if has_lemmas else "alignment",
        float(present * if_present),
    )

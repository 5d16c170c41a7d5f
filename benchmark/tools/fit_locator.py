"""Fit the default locator's weights, and print the dictionaries of `czech_squad/construction/weights.py`.

Usage: python benchmark/tools/fit_locator.py DATA, a folder with `xquad/` and `czech_standin/`. Only every other article
is used, in Czech, German and Romanian, so that the other articles and languages can test the result.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from czech_squad.construction.aligning_locator import Embed, aligned_pairs
from czech_squad.construction.alignment import Array
from czech_squad.construction.dataset import group_passages, queries
from czech_squad.construction.span_features import ParagraphPair
from czech_squad.construction.tokens import Paragraph, Span
from czest import load_data
from czest.base.types import Row
from czest.building.locating import ENCODER
from czest.building.word_vectors import WordVectors
from czest.options.shared import RuntimeOptions
from czest.translation.sentences import sentence_starts
from morph_squad import Analyzer, load_analyzer

FILES = {"cs": "czech_standin/gold.json", "de": "xquad/xquad.de.json", "ro": "xquad/xquad.ro.json"}
# The share of answers that a translator is assumed to leave out.
LEFT_OUT = 0.03

Case = tuple[ParagraphPair, slice, Row]
Weights = dict[str, float]


def tuning_titles(data: Path) -> set[str]:
    czech, every = (
        list(dict.fromkeys(row["title"] for row in load_data(data / name, "qa", lang).rows))
        for lang, name in (("cs", FILES["cs"]), ("en", "xquad/xquad.en.json"))
    )
    return {*czech[::2], *[title for title in every if title not in czech][::2]}


def examples(data: Path, lang: str, embed: Embed) -> Iterator[Case]:
    """For each tuning question: its aligned paragraphs, the English answer's tokens, and the gold row."""
    titles = tuning_titles(data)
    english = {row["id"]: row for row in load_data(data / "xquad/xquad.en.json", "qa", "en").rows}
    rows = [(english[row["id"]], row) for row in load_data(data / FILES[lang], "qa", lang).rows]
    rows = [pair for pair in rows if pair[0]["title"] in titles]
    passages = group_passages(rows)
    aligned = aligned_pairs(passages, embed, load_analyzer("lemma", lang))
    pairs = {passage.translated: pair for passage, pair in zip(passages, aligned, strict=True)}
    for original, row in rows:
        pair, (query,) = pairs[row["context"]], queries(original, row)
        if pair:
            yield pair, pair.english.covering(query.start, query.start + len(query.text)), row


def fit_spans(cases: list[Case], with_lemmas: bool, prior: Weights, penalty: float) -> Weights:
    """Conditional logistic regression: the gold span against the other candidates."""
    tables, golds = [], []
    for pair, answer, row in cases:
        spans, features = pair.candidates(answer, row["answers_translated"][0] if with_lemmas else "")
        start, text = row["answers"]["answer_start"][0], row["answers"]["text"][0]
        is_gold = (pair.target.starts[spans.first] == start) & (pair.target.ends[spans.stop - 1] == start + len(text))
        if is_gold.any():
            tables.append(np.stack(list(features.values()), axis=1))
            golds.append(tables[-1][is_gold.argmax()])
    values, sizes, gold = np.concatenate(tables), [len(table) for table in tables], np.sum(golds, axis=0)
    firsts, centre = np.cumsum([0, *sizes[:-1]]), np.array([prior.get(name, 0) for name in features])

    def loss(weights: Array) -> tuple[float, Array]:
        scores = values @ weights
        totals = np.logaddexp.reduceat(scores, firsts)
        expected = np.exp(scores - np.repeat(totals, sizes)) @ values
        shift = weights - centre
        return totals.sum() - gold @ weights + penalty * shift @ shift / 2, expected - gold + penalty * shift

    return rounded(features, minimize(loss, centre, jac=True, method="L-BFGS-B").x)


def fit_presence(cases: list[Case], embed: Embed) -> Weights:
    """Logistic regression: whole translations against ones that lack the answer's sentence."""
    present, absent = [], []
    for pair, answer, row in cases:
        present.append(pair.presence(answer))
        target, start = pair.target, row["answers"]["answer_start"][0]
        bounds = np.array([*sentence_starts(target.text, "en"), len(target.text)])
        first, last = bounds[bounds <= start][-1], bounds[bounds >= start + len(row["answers"]["text"][0])][0]
        rest = Paragraph(target.text[:first] + " " + target.text[last:])
        if rest.tokens and row["answers"]["text"][0] not in rest.text:
            english, whole = embed([pair.english.text, target.text], [pair.english.spans, target.spans])
            vectors = english, np.delete(whole, target.covering(first, last), axis=0)
            absent.append(ParagraphPair(pair.english, rest, vectors, Analyzer("en")).presence(answer))
    yes, no = (np.array([list(case.values()) for case in group]) for group in (present, absent))

    def loss(weights: Array) -> float:
        kept, lost = np.log(expit(yes @ weights)).mean(), np.log(expit(-no @ weights)).mean()
        return float(-kept * (1 - LEFT_OUT) - lost * LEFT_OUT)

    return rounded(present[0], minimize(loss, np.zeros(yes.shape[1])).x)


def rounded(names: Iterable[str], weights: Array) -> Weights:
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def remembering(embed: Embed) -> Embed:
    known: dict[str, Array] = {}

    def cached(texts: Sequence[str], words: Sequence[Sequence[Span]]) -> list[Array]:
        if new := {text: spans for text, spans in zip(texts, words, strict=True) if text not in known}:
            known.update(zip(new, embed(list(new), list(new.values())), strict=True))
        return [known[text] for text in texts]

    return cached


def main(data: Path, embed: Embed) -> None:
    cases = {lang: list(examples(data, lang, embed)) for lang in FILES}
    every = [case for group in cases.values() for case in group]
    alignment = fit_spans(every, False, {}, penalty=1)
    print("ALIGNMENT =", alignment)
    # Only the Czech data has answers translated on their own. It is small, so it only adjusts the weights above.
    print("WITH_LEMMAS =", fit_spans(cases["cs"], True, alignment, penalty=2))
    print("PRESENCE =", fit_presence(every, embed))


if __name__ == "__main__":
    main(Path(sys.argv[1]), remembering(WordVectors(ENCODER, RuntimeOptions())))

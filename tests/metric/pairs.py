"""Judge labelled pairs of answers. The `pairs_*.tsv` files beside this one are model-written and model-labelled."""

import csv
import json
from collections import defaultdict
from itertools import combinations, permutations
from pathlib import Path

from morph_squad import score
from morph_squad.matchers import load_matcher

OWN_PAIRS = Path(__file__).with_name("pairs_cs.tsv")
INFLECTION_KINDS = {
    *("case", "proper_noun", "foreign_name", "negation", "degree"),
    *("prefix_opposite", "number", "quotes_dashes", "unicode_diacritics"),
}


def read_pairs(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def trap_pairs(shared, lang="cs"):
    return [pair for pair in read_pairs(shared / "morphology/trap_pairs.tsv") if pair["lang"] == lang]


def accepted(pairs, **settings):
    """For each pair of `gold` and `prediction`, whether it is an exact match."""
    predictions = {number: pair["prediction"] for number, pair in enumerate(pairs)}
    references = [{"id": number, "answers": [pair["gold"]]} for number, pair in enumerate(pairs)]
    result = score(predictions, references, per_question=True, **settings)
    return [row["exact"] == 100 for row in result["per_question"]]


def misjudged(pairs, **settings):
    verdicts = accepted(pairs, **settings)
    return [pair for pair, same in zip(pairs, verdicts, strict=True) if same != (pair["verdict"] == "same")]


def standin_rates(shared, **settings):
    """The percentage accepted of right answers in dictionary form, and of the paragraph's other answers."""
    answers = json.loads((shared / "czech_standin/answers_alone.json").read_bytes())
    articles = json.loads((shared / "czech_standin/gold.json").read_bytes())["data"]
    paragraphs = [paragraph["qas"] for article in articles for paragraph in article["paragraphs"]]
    own = [(question, question) for questions in paragraphs for question in questions]
    others = [pair for questions in paragraphs for pair in permutations(questions, 2)]

    def rate(couples):
        pairs = [{"gold": a["answers"][0]["text"], "prediction": answers[b["id"]]} for a, b in couples]
        return 100 * sum(accepted(pairs, **settings)) / len(pairs)

    return rate(own), rate(others)


def treebank_pairs(shared, match="lemma", tagger=None):
    """Pairs of different words of Czech-PUD: those that match, and those that share lemma, negation and degree."""
    gold = defaultdict(set)
    for line in (shared / "morphology/gold-cs-pud.tsv").read_text(encoding="utf-8").splitlines():
        form, lemma, part_of_speech, tag = line.split("\t") if line else ("",) * 4
        if form.isalpha():
            key = lemma.lower(), tag[10:11] == "N", tag[9:10].strip("-1")
            gold[key].add(form if part_of_speech == "PROPN" else form.lower())
    matcher = load_matcher(match, "cs", tagger, None, "2.0")
    found = defaultdict(set)
    for form in set().union(*gold.values()):
        for word in matcher.words(form)[:1]:
            for lemma in word.lemmas:
                found[lemma].add(form)

    def pairs(groups):
        return {
            (a, b) for forms in groups.values() for a, b in combinations(sorted(forms), 2) if a.lower() != b.lower()
        }

    return pairs(found), pairs(gold)

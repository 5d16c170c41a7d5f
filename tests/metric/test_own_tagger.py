"""`lemma`, `root` and `paper` on the tagger in tagger/, whose dictionary and derivations give the expected values."""

import json
from pathlib import Path

import pytest

from metric.shortcuts import one
from morph_squad import load_paper_analyzer
from support.squad import squad_file

TAGGER = Path(__file__).with_name("tagger") / "tiny.tagger"


@pytest.mark.parametrize(
    ("gold", "prediction", "matches"),
    [
        ("Karlův most", "Karlova mostu", "lemma root paper"),
        ("Praha", "pražský", "root paper"),
        ("učí", "učitelka", "root paper"),  # two steps from the root
        ("státu", "státní", "root paper"),  # found by the lemma stát-1, compared without its number
        ("stojí", "most", ""),
        # The paper's roots lose negation and degree.
        ("je", "není", "paper"),
        ("přítel", "nepřátelský", "paper"),
        ("přítel", "nepřítel", "paper"),
        ("dobrý", "nejlepší", "paper"),
        # It also keeps the official script's English articles, and its ASCII punctuation.
        ("most a stát", "most stát", "paper"),
        ("most", "„most“", "lemma root"),
        ("Praha-most", "Praha–most", "lemma root paper"),
    ],
)
def test_the_matches_that_accept_a_pair(gold, prediction, matches):
    accepting = [match for match in ("lemma", "root", "paper") if one(gold, prediction, match, tagger=TAGGER)[0]]
    assert accepting == matches.split()


@pytest.mark.parametrize(("match", "f1"), [("lemma", 40), ("root", 80), ("paper", 80)])
def test_f1_counts_the_shared_words(match, f1):
    # Of three and two words, one lemma or two roots are shared.
    assert one("most v Praze", "pražský most", match, tagger=TAGGER) == (0, f1)


def test_the_papers_tokens_have_offsets_forms_and_roots():
    assert load_paper_analyzer(TAGGER).tokens("Učitelka  u Karlova mostu. Brno") == [
        (0, 8, "Učitelka", "učit"),
        (10, 11, "u", "u"),
        (12, 19, "Karlova", "Karel"),
        (20, 25, "mostu", "most"),
        (25, 26, ".", "."),
        (27, 31, "Brno", "Brno"),
    ]


def test_locate_by_the_papers_method(cli, tmp_path):
    english = "A teacher stands by Charles Bridge in Prague. The bridge is good."
    czech = "Učitelka stojí u Karlova mostu v Praze. Most je dobrý."
    answers = {"Charles Bridge": "most Karlův", "teacher": "učitel", "bridge": "most", "good": "přátelský"}
    before = [{"text": text, "answer_start": english.index(text)} for text in answers]
    after = [{"text": text} for text in answers.values()]
    for name, context, given in (("en.json", english, before), ("cs.json", czech, after)):
        qas = [{"id": str(number), "question": "?", "answers": [answer]} for number, answer in enumerate(given)]
        squad_file(tmp_path / name, {context: qas})

    result = cli("locate", "en.json", "cs.json", "out.json", "--method", "paper", "--tagger", TAGGER, "--json").json
    assert (result["kept"], result["total"]) == (3, 4)
    (paragraph,) = json.loads((tmp_path / "out.json").read_bytes())["data"][0]["paragraphs"]
    found = [answer for qa in paragraph["qas"] for answer in qa["answers"]]
    assert [(answer["text"], answer["answer_start"], answer["confidence"]) for answer in found] == [
        ("Karlova mostu", 17, 1),  # the same roots in another order
        ("Učitelka", 0, 1),
        ("Most", 40, 0.5),  # of two mentions, the one nearer to the English answer's place
    ]

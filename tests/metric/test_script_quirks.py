"""`squad` against values worked out by hand from the rules of the official 1.1 and 2.0 scripts."""

import pytest

from metric.shortcuts import one, references
from morph_squad import score


@pytest.mark.parametrize("version", ["1.1", "2.0"])
@pytest.mark.parametrize(
    ("gold", "prediction", "expected"),
    [
        ("The  Old\tBridge!", "old bridge", (100, 100)),
        # Punctuation is deleted, and leaves no space behind.
        ("3.5", "35", (100, 100)),
        ("north-west", "northwest", (100, 100)),
        ("north-west", "north west", (0, 0)),
        # Only ASCII punctuation goes.
        ("„most“", "most", (0, 0)),
        ("1914–1918", "1914-1918", (0, 0)),
        # Articles go after punctuation, in any language, and wherever a word boundary is.
        ("t.h.e end", "end", (100, 100)),
        ("the-end", "end", (0, 0)),
        ("Petr a Pavel", "Petr Pavel", (100, 100)),
        ("x–a–y", "x– –y", (100, 100)),
        ("ča", "č", (0, 0)),
        # Lower case, with neither case folding nor Unicode normalisation.
        ("ŽIŽKOV", "žižkov", (100, 100)),
        ("Straße", "STRASSE", (0, 0)),
        ("\u010daj", "c\u030caj", (0, 0)),
        ("5\u00a0km", "5 km", (100, 100)),
        # F1 is over bags of words: 2 shared among 3 and 4 give 4/7.
        ("x x y", "x x x z", (0, 57.14)),
        ("old bridge", "bridge old", (0, 100)),
        # The best gold answer counts: 4/5 beats 2/3.
        (["bridge", "old stone bridge"], "old bridge", (0, 80)),
    ],
)
def test_what_both_scripts_do(version, gold, prediction, expected):
    assert one(gold, prediction, "squad", version=version) == expected


def test_2_0_counts_an_answer_of_no_words_as_answerable_and_wants_none():
    gold = references(empty=["the"], none=[], missed=[], half=["old bridge"])
    result = score({"empty": "", "none": "a.", "missed": "x", "half": "bridge"}, gold, "squad", "en")
    expected = {"exact": 50, "f1": 200 / 3, "HasAns_total": 2, "HasAns_f1": 250 / 3, "NoAns_exact": 50}
    assert {key: result[key] for key in expected} == pytest.approx(expected)


def with_probabilities(gold, threshold=1.0, **predictions):
    rows = [{"id": key, "prediction_text": text, "no_answer_probability": p} for key, (text, p) in predictions.items()]
    return score(rows, gold, "squad", "en", no_answer_threshold=threshold)


def test_2_0_abstains_only_above_the_threshold():
    gold, predictions = references(at=["x"], above=[]), {"at": ("x", 0.5), "above": ("y", 0.6)}
    assert [with_probabilities(gold, limit, **predictions)["exact"] for limit in (0.4, 0.5, 0.6)] == [50, 100, 50]


def test_2_0_seeks_the_best_threshold_by_the_raw_text():
    """From one point for abstaining: answering `first` adds one, "the" takes one off, and `last` adds 2/3 to F1."""
    gold = references(first=["x"], none=[], last=["x y"])
    result = with_probabilities(gold, first=("x", 0.1), none=("the", 0.2), last=("x", 0.3))
    assert result["f1"] == pytest.approx(800 / 9)  # here "the" is an abstention, so the "best" is lower
    assert (result["best_f1"], result["best_f1_thresh"]) == pytest.approx((200 / 3, 0.1))

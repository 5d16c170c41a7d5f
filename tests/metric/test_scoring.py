import json
import re
import subprocess
import sys

import numpy as np
import pytest

from metric.shortcuts import one, references
from morph_squad import InputError, explain, score

EMBEDDED = ["squad", "surface", "lemma"]


@pytest.mark.parametrize("match", EMBEDDED)
def test_m1_a_missing_prediction_scores_zero_and_is_named(match):
    with pytest.warns(UserWarning, match="q2"):
        result = score({"q1": "Vltava"}, references(q1=["Vltava"], q2=["Labe"]), match)
    assert [result[key] for key in ("exact", "exact_match", "f1", "total", "missing")] == [50, 50, 50, 2, 1]


def test_a_missing_prediction_is_not_an_abstention():
    with pytest.warns(UserWarning, match="q2"):
        assert score({"q1": ""}, references(q1=[], q2=[]))["NoAns_exact"] == 50


@pytest.mark.parametrize("match", EMBEDDED)
def test_m2_no_gold_answer_means_unanswerable(match):
    assert one([], "", match) == (100, 100)
    assert one([], "v Brně", match) == (0, 0)


@pytest.mark.parametrize("match", ["surface", "lemma"])
def test_m3_articles_go_only_in_english(match):
    assert one("sůl a pepř", "sůl pepř", match) == (0, 80)
    assert one("vitamin A", "vitamin", match) == (0, 66.67)
    assert one("the Rhine", "Rhine", match, lang="en") == (100, 100)
    assert one("A", "the", match, lang="en") == (0, 0)


def test_m3_the_official_rule_is_named_in_the_result():
    result = score({"a": "sůl pepř", "b": "vitamin"}, references(a=["sůl a pepř"], b=["vitamin A"]), "squad")
    assert result["exact"] == 100
    assert result["signature"].startswith("match:squad|")


@pytest.mark.parametrize(("gold", "prediction"), [("„Modrý mlýn“", "Modrý mlýn"), ("1914–1918", "1914-1918")])
def test_m4_non_ascii_punctuation(gold, prediction):
    assert [one(gold, prediction, match)[0] for match in EMBEDDED] == [0, 100, 100]


def test_punctuation_alone_is_an_answer_and_blank_text_is_none():
    assert one([], "…") == one("?", "") == one("?", "!") == (0, 0)
    assert one([], " \n") == one([""], "") == (100, 100)


def test_the_best_gold_answer_counts():
    assert one(["řeka Labe", "Labe u Děčína", "Odra"], "Labem") == (0, 66.67)


def test_the_result_is_plain_json_with_both_halves_and_the_baseline():
    gold = references(a=["Praha"], b=["řeka Labe"], c=["Odra"], d=[])
    result = score({"a": "Praze", "b": "Labe", "c": "", "d": ""}, gold, per_question=True)
    assert json.loads(json.dumps(result)) == result
    assert result["HasAns_f1"] == pytest.approx((100 + 200 / 3) / 3)
    assert [result[key] for key in ("exact", "HasAns_total", "NoAns_total", "always_abstain")] == [50, 3, 1, 25]
    assert [(row["id"], row["exact"]) for row in result["per_question"]] == [("a", 100), ("b", 0), ("c", 0), ("d", 100)]
    assert re.fullmatch(
        r"match:lemma\|lang:cs\|analyzer:simplemma[^|]+\|ci:question\|morph_squad:[\d.]+", result["signature"]
    )


@pytest.mark.parametrize("answers", [{"text": np.array(["Brno"])}, [{"text": "Brno", "answer_start": 3}], ["Brno"]])
@pytest.mark.parametrize(
    "predictions", [{7: "Brně"}, [{"id": "7", "prediction": "Brně"}], [{"id": np.int64(7), "prediction_text": "Brně"}]]
)
def test_row_shapes(predictions, answers):
    assert score(predictions, [{"id": 7, "answers": answers, "context": "…"}])["exact"] == 100


def test_no_predictions_at_all_are_scored_only_on_request():
    gold = references(a=["Labe"], b=[])
    with pytest.warns(UserWarning, match="2 of 2 questions have no prediction"):
        result = score({}, gold, allow_empty=True)
    assert (result["exact"], result["missing"]) == (0, 2)
    for predictions, allowed in (({}, False), ({"other": "Labe"}, True)):
        with pytest.raises(InputError, match="no prediction has the id"):
            score(predictions, gold, allow_empty=allowed)


def test_predictions_without_a_reference_are_reported():
    with pytest.warns(UserWarning, match="ignored: other"):
        assert score({"q": "x", "other": "y"}, references(q=["x"]))["total"] == 1


@pytest.mark.parametrize(
    ("predictions", "gold", "message"),
    [
        ({"x": "a"}, references(q=["a"]), "no prediction has the id of a reference"),
        ({"q": "a"}, [], "no references"),
        ({"q": None}, references(q=["a"]), "prediction 'q'.*must be a string"),
        ({"q": "a" * 100_001}, references(q=["a"]), "limit is 100,000"),
        (["a"], references(q=["a"]), "row 1 must be a dict"),
        ([{"id": "q"}], references(q=["a"]), "no 'prediction_text'"),
        ([{"id": None, "prediction": "a"}], references(q=["a"]), "string or an integer"),
        ({1: "a", "1": "b"}, references(q=["a"]), "occurs twice"),
        ({"q": "a"}, references(q=["a"]) * 2, "occurs twice"),
        ({"q": "a"}, [{"id": "q"}], "no 'answers'"),
        ({"q": "a"}, [{"id": "q", "answers": {"text": "abc"}}], "'answers' must be"),
        ({"q": "a"}, [{"id": "q", "answers": None}], "'answers' must be"),
        ({"q": "a"}, {"q": ["a"]}, "list of rows"),
        ([{"id": "q", "prediction": "", "no_answer_probability": float("nan")}], references(q=[]), "must be a number"),
        (
            [{"id": "a", "prediction": "", "no_answer_probability": 0}, {"id": "b", "prediction": ""}],
            references(a=[], b=[]),
            "but not b",
        ),
    ],
)
def test_bad_rows_are_refused_by_name(predictions, gold, message):
    with pytest.raises(InputError, match=message):
        score(predictions, gold)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"match": "stem"}, "unknown match"),
        ({"lang": "cz"}, "unknown language"),
        ({"match": "squad", "lang": "cz"}, "unknown language"),
        ({"version": 2}, "version must be"),
        ({"seed": -1}, "seed must be"),
        ({"no_answer_threshold": 0.5}, "needs predictions that have"),
        ({"match": "surface", "tagger": "stock"}, "uses no tagger"),
        ({"derinet": "d.tsv"}, "uses no derivations"),
        ({"match": "root", "lang": "et"}, "Czech only"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        score({"q": "a"}, references(q=["a"]), **settings)


def with_probabilities(**rows):
    return [{"id": key, "prediction_text": text, "no_answer_probability": p} for key, (text, p) in rows.items()]


def test_threshold_and_best_threshold():
    gold = references(a=["Labe"], b=[], c=["řeka Odra"], d=[])
    predictions = with_probabilities(a=("Labe", 0.1), b=("Brno", 0.9), c=("Odra", 0.4), d=("Cheb", 0.6))
    result = score(predictions, gold)
    assert (result["exact"], result["best_exact"], result["best_exact_thresh"]) == (25, 75, 0.1)
    assert (result["best_f1"], result["best_f1_thresh"]) == (pytest.approx(275 / 3), 0.4)
    cut = score(predictions, gold, no_answer_threshold=0.4)
    assert cut["f1"] == pytest.approx(result["best_f1"])
    assert "threshold:0.4" in cut["signature"]


def test_equal_probabilities_cannot_be_split_by_a_threshold():
    gold = references(a=["Labe"], b=[], c=[])
    predictions = with_probabilities(a=("Labe", 0.0), b=("Brno", 0.0), c=("Cheb", 0.0))
    result = score(predictions, gold, "squad")
    assert result["best_exact"] == pytest.approx(200 / 3)
    assert score(predictions, gold, no_answer_threshold=result["best_exact_thresh"])["exact"] == pytest.approx(200 / 3)


def test_explain_gives_the_reason_for_each_word():
    gold = references(a=["Brno", "ve zlaté Praze"], b=[], c=["z Prahy do Brna"], d=["Labe"])
    with pytest.warns(UserWarning, match="score 0: d$"):
        a, b, c, d = explain({"a": "stará Praha", "b": "Cheb", "c": "z Brna do Prahy"}, gold)
    assert (a["gold"], a["exact"], a["f1"]) == ("ve zlaté Praze", 0, 40)
    assert [tuple(word.values()) for word in a["words"]] == [
        ("stará", None, False, "not in the gold answer"),
        ("Praha", "Praze", True, "both read as praha"),
        (None, "ve", False, "missing from the prediction"),
        (None, "zlaté", False, "missing from the prediction"),
    ]
    assert b["verdict"] == "answered an unanswerable question"
    assert (c["exact"], c["f1"], c["verdict"]) == (0, 100, "the same words in another arrangement")
    assert (d["prediction"], d["verdict"]) == (None, "no prediction")


def test_importing_loads_no_heavy_library():
    heavy = "{'numpy', 'simplemma', 'ufal', 'pooch', 'requests', 'datasets', 'evaluate', 'torch', 'scipy'}"
    code = f"import sys; from morph_squad import score; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"

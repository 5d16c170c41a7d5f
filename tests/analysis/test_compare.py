import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from scipy import stats

import czest
import morph_squad
from czest import InputError

GOLD = ["Praze", "Brně", "Vltavou", ""] * 10
INFLECTED = ["Praha", "Brno", "Vltava", ""] * 10
HALF_WRONG = ["Praze", "Olomouc", "Labe", ""] * 10


@pytest.mark.parametrize("articles", [1, 10])
def test_qa_differences_are_the_scorers(made, articles):
    data = made.questions(GOLD, articles=articles)
    runs = [made.evaluation("a", data, HALF_WRONG), made.evaluation("b", data, INFLECTED[:30] + HALF_WRONG[30:])]
    expected = morph_squad.paired_test(*(json.loads((run / "predictions.json").read_text()) for run in runs), data.rows)
    exact, f1 = czest.compare(runs)["comparisons"]
    assert (exact["a"]["score"], exact["b"]["score"], exact["difference"]) == (50, 87.5, 37.5)
    for found in (exact, f1):
        assert (found["ci"], found["p_value"]) == (expected[found["measure"]]["ci"], expected["f1"]["p_value"])
        assert found["p_adjusted"] == min(1, 2 * found["p_value"])


def test_copa_runs_are_tested_against_the_first_or_in_all_pairs(made, cli):
    data = made.items([0] * 40)
    runs = [made.evaluation(f"r{wrong}", data, [1] * wrong + [0] * (40 - wrong)) for wrong in (20, 14, 5)]
    first, second = cli("compare", *runs, "--json").json["comparisons"]
    assert (first["difference"], second["difference"]) == (15, 37.5)
    assert first["p_value"] == pytest.approx(stats.binomtest(6, 6).pvalue)
    assert second["p_adjusted"] == pytest.approx(2 * stats.binomtest(15, 15).pvalue)
    assert len(czest.compare(runs[0].parent.glob("r*"), all_pairs=True)["comparisons"]) == 3
    assert "+15.00" in cli("compare", *runs).out


def test_the_correction_can_take_significance_away(made):
    data = made.items([0] * 40)
    runs = [
        made.evaluation(name, data, [1] * wrong + [0] * (40 - wrong))
        for name, wrong in zip("abc", (6, 0, 5), strict=True)
    ]
    assert czest.compare(runs[:2])["comparisons"][0]["significant"]
    assert not czest.compare(runs)["comparisons"][0]["significant"]


def test_different_signatures_are_refused_or_rescored(made, cli):
    data = made.questions(GOLD)
    runs = [made.evaluation("a", data, INFLECTED, match="squad"), made.evaluation("b", data, INFLECTED)]
    refused = cli("compare", *runs)
    assert refused.code == 2
    assert "different signatures" in refused.err
    rescored = czest.compare(runs, match="surface")["comparisons"][0]
    assert (rescored["a"]["score"], rescored["difference"], rescored["p_value"]) == (25, 0, 1)


def test_english_and_czech_meet_on_their_shared_questions(made):
    english = made.evaluation(
        "en", made.questions(["Prague", "Brno", "the Elbe", "Most"], lang="en"), ["Prague", "Brno", "Elbe", "x"]
    )
    czech = made.evaluation("cs", made.questions(["Praze", "Brně", "Labe"]), ["Praha", "Brno", "x"])
    with pytest.raises(InputError, match=r"different data.*--shared"):
        czest.compare([english, czech])
    result = czest.compare([english, czech], shared=True)
    exact = result["comparisons"][0]
    assert (exact["total"], exact["a"]["score"], exact["b"]["score"]) == (3, 100, pytest.approx(200 / 3))
    assert "3 shared ids" in result["notes"][0]


def test_the_papers_matches_for_english_and_czech_go_together(made, shared, tmp_path):
    tagger = str(shared / "morphology/cs-morfflex2-ud.tagger")
    english = made.evaluation("en", made.questions(["Prague", "Brno"], lang="en"), ["Prague", "x"], match="squad")
    czech = made.evaluation("cs", made.questions(["Praze", "Brně"]), ["Praha", "Brno"], match="paper", tagger=tagger)
    lemma = made.evaluation("lemma", made.questions(["Praze", "Brně"]), ["Praha", "Brno"])
    assert czest.compare([english, czech], shared=True)["comparisons"][0]["difference"] == 50
    with pytest.raises(InputError, match="different signatures"):
        czest.compare([english, lemma], shared=True)
    rescored = czest.compare([english, lemma], shared=True, match="paper", tagger=tagger)["comparisons"][0]
    assert [rescored[side]["signature"].split("|")[0] for side in "ab"] == ["match:squad", "match:paper"]


def test_ids_that_only_look_shared_are_refused(made):
    runs = [made.evaluation(name, made.items(labels), [0, 0]) for name, labels in (("a", [0, 1]), ("b", [0, 0]))]
    with pytest.raises(InputError, match="same ids for different examples"):
        czest.compare(runs, shared=True)


def test_row_order_does_not_break_the_pairing(made):
    data = made.items([0, 1, 1])
    a = made.evaluation("a", data, [0, 0, 1])
    b = made.evaluation("b", replace(data, rows=data.rows[::-1]), [1, 0, 0])
    assert czest.compare([a, b])["comparisons"][0]["difference"] == 0


def test_trainings_are_compared_set_by_set(made, tmp_path):
    for name, choice in (("a", 1), ("b", 0)):
        made.training(name, "owner/base", ("file", 1))
        made.evaluation(f"{name}/validation", made.items([0] * 4), [choice] * 4)
        made.evaluation(f"{name}/test", made.items([0] * 8), [choice] * 8)
    made.evaluation("a/extra", made.items([0] * 3), [0] * 3)
    result = czest.compare([tmp_path / "a", tmp_path / "b"])
    assert [(each["total"], each["difference"]) for each in result["comparisons"]] == [(8, 100), (4, 100)]
    assert "extra was left out" in result["notes"][0]


def test_a_test_set_with_hidden_labels_does_not_stop_the_others(made, tmp_path):
    for name, choice in (("a", 1), ("b", 0)):
        made.training(name, "owner/base", ("file", 1))
        made.evaluation(f"{name}/validation", made.items([0] * 4), [choice] * 4)
        made.evaluation(f"{name}/test", made.items([-1] * 8), [choice] * 8)
    result = czest.compare([tmp_path / "a", tmp_path / "b"])
    assert [each["total"] for each in result["comparisons"]] == [4]
    assert "no labels" in result["notes"][0]


@pytest.mark.parametrize("articles", [2, 4, 6, 7])
def test_all_right_beats_all_wrong_on_few_articles(made, articles):
    data = made.questions(["Praze"] * 400, articles=articles)
    result = czest.compare([made.evaluation(text, data, [text] * 400) for text in ("x", "Praze")])
    assert result["comparisons"][0]["significant"]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("predictions.json", "Olomouc", "Brně", "its predictions give"),
        ("examples.jsonl", "Brně", "Olomouc", "no longer holds the examples"),
        ("result.json", '"scores"', '"lost"', "damaged"),
    ],
)
def test_an_edited_run_is_refused(made, tmp_path, name, old, new, message):
    run = made.evaluation("a", made.questions(GOLD), HALF_WRONG)
    (run / name).write_text((run / name).read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        czest.compare([run, shutil.copytree(run, tmp_path / "b")])


def test_hundreds_of_tests_can_still_be_significant(made, tmp_path):
    data = made.questions(["Praha"] * 60, articles=1)
    runs = [made.evaluation(name, data, [name] * 60) for name in ("Praha", "Brno")]
    runs += [shutil.copytree(runs[1], tmp_path / f"copy{number}") for number in range(21)]
    first, *others = czest.compare(runs, all_pairs=True)["comparisons"]
    assert first["p_adjusted"] == pytest.approx(506 * 2 / 2**60, rel=1e-4, abs=0)
    assert (first["significant"], len(others)) == (True, 505)


def test_a_run_of_an_earlier_scorer_is_compared_with_a_new_one(made):
    data = made.questions(GOLD)
    old, new = made.evaluation("old", data, HALF_WRONG), made.evaluation("new", data, INFLECTED)
    earlier = "match:lemma|lang:cs|analyzer:simplemma-1.1.2|ci:article-2000|seed:12345|morph_squad:0.0.9"
    record = (old / "result.json").read_text()
    (old / "result.json").write_text(record.replace(json.loads(record)["signature"], earlier))
    assert czest.compare([old, new])["comparisons"][0]["difference"] == 50


def test_what_cannot_be_compared(made, tmp_path):
    qa, copa = made.evaluation("qa", made.questions(GOLD), GOLD), made.evaluation("copa", made.items([0]), [0])
    hidden = [made.evaluation(name, made.items([-1, -1]), [0, 1]) for name in "ab"]
    for runs, message in (
        ([qa, qa], "two different"),
        ([qa, copa], "different tasks"),
        (hidden, "no labels"),
        ([qa, tmp_path / "x"], "does not exist"),
    ):
        with pytest.raises(InputError, match=message):
            czest.compare(runs, shared=True)


def test_reading_runs_needs_no_torch(made, tmp_path):
    runs = [str(made.evaluation(name, made.items([0, 1]), [0, 0])) for name in "ab"]
    program = (
        f"import czest, sys; czest.compare({runs}); czest.report({runs}, 'r.html');"
        f"czest.push({runs[0]!r}, 'you/results', dry_run=True); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "False\n"

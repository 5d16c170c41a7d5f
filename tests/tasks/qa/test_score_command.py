import json
import subprocess
import sys

import pytest

from support.files import squad, write_tree


@pytest.fixture
def files(tmp_path):
    gold = squad(("q1", "Písku", 14), ("q2", "Most", 1))
    return write_tree(tmp_path, {"gold.json": gold, "p.json": '{"q1": "Písek"}'.encode(), "other.json": b'{"x": ""}'})


def test_squad_match_equals_the_official_scripts(cli, shared):
    expected = json.loads((shared / "squad_en/expected_scores.json").read_text())
    assert len(expected) == 8
    for name, entry in expected.items():
        paths = (shared / "squad_en" / file for file in (name, entry["dataset"]))
        result = cli("score", *paths, "--match", "squad", "--lang", "en", "--json").json
        assert {key: result[key] for key in entry["scores"]} == pytest.approx(entry["scores"], abs=1e-9, rel=0)
        assert result["missing"] == entry["missing_ids"]


def test_m1_a_missing_prediction_scores_zero_and_is_named(cli, files):
    result = cli("score", "p.json", "gold.json", "--json").json
    assert [result[key] for key in ("exact", "f1", "total", "missing", "lang")] == [50, 50, 2, 1, "cs"]
    assert "q2" in result["notes"][0]


def test_explanations_and_the_paired_test_are_shown(cli, files):
    write_tree(files, {"base.json": b'{"q1": "Brno", "q2": "Brno"}'})
    lines = [
        line.split()
        for line in cli("score", "p.json", "gold.json", "--explain", "--against", "base.json").out.splitlines()
    ]
    assert ["=", "Písek", "Písku"] in [line[:3] for line in lines]
    assert ["F1", "+50.00"] in [line[:2] for line in lines]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gold.json", "p.json"], "swapped"),
        (["czech_squad:v2.0:validation", "p.json"], "swapped"),
        (["other.json", "gold.json"], " id"),
        (["p.json", "gold.json", "--match", "stem"], "--match cannot be 'stem'"),
        (["absent.json", "gold.json"], "absent.json does not exist"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(cli, files, arguments, cause):
    run = cli("score", *arguments, "--json")
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


def test_scoring_imports_no_model_library(files):
    command = [sys.executable, "-X", "importtime", "-m", "czest", "score", "p.json", "gold.json"]
    log = subprocess.run(command, cwd=files, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "morph_squad" in imported
    assert not imported & {"torch", "transformers", "datasets", "evaluate", "scipy", "matplotlib"}


def test_no_answer_values_from_their_own_file_and_odds_above_one(cli, files):
    write_tree(files, {"odds.txt": b'{"q1": 3.2}'})
    result = cli("score", "p.json", "gold.json", "--na-probs", "odds.txt", "--json").json
    assert (result["exact"], result["best_exact"]) == (0, 50)
    assert any("above 1" in note for note in result["notes"])

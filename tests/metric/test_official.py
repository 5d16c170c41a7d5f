import json

import pytest

from metric.shortcuts import one, references
from morph_squad import InputError, score


@pytest.mark.filterwarnings("ignore:.*(no prediction|no reference)")
def test_squad_gives_the_official_scripts_scores(shared):
    folder = shared / "squad_en"
    expected = json.loads((folder / "expected_scores.json").read_bytes())
    gold = {
        name: [
            qa
            for article in json.loads((folder / name).read_bytes())["data"]
            for p in article["paragraphs"]
            for qa in p["qas"]
        ]
        for name in ("dev-v1.1.json", "dev-v2.0.json")
    }
    assert len(expected) == 8
    for name, official in expected.items():
        result = score(json.loads((folder / name).read_bytes()), gold[official["dataset"]], "squad", "en")
        assert {key: result[key] for key in official["scores"]} == pytest.approx(official["scores"], abs=1e-9, rel=0)
        assert result["missing"] == official["missing_ids"]


def test_the_scripts_differ_on_answers_that_normalise_to_nothing():
    assert one("the", "a", "squad", version="1.1") == (100, 0)
    assert one("the", "a", "squad", version="2.0") == (100, 100)
    assert one([".", "Labe"], "", "squad", version="1.1") == (100, 0)
    assert one([".", "Labe"], "", "squad", version="2.0") == (0, 0)


def test_the_script_is_inferred_and_recorded():
    def signature(predictions, gold, **settings):
        return score(predictions, references(q=gold), "squad", **settings)["signature"]

    assert "script:1.1" in signature({"q": "x"}, ["x"])
    assert "script:2.0" in signature({"q": "x"}, [])
    assert "script:2.0" in signature([{"id": "q", "prediction_text": "x", "no_answer_probability": 0}], ["x"])
    assert "script:2.0" in signature({"q": "x"}, ["x"], version="2.0")
    with pytest.raises(InputError, match="cannot score unanswerable"):
        signature({"q": "x"}, [], version="1.1")

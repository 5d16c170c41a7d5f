"""Evaluation through translation, with a loopback service that writes English in capitals and other languages not."""

import json

import pytest

import czest
from support.files import jsonl, read_jsonl, write_tree


@pytest.fixture
def translator(server):
    def reply(request):
        asked = json.loads(request.body)
        texts = [text.upper() if asked["tgt"] == "en" else text.lower() for text in asked["text"]]
        return 200, {}, json.dumps({"result": texts}).encode()

    server.routes["/v2"] = reply
    return f"tartunlp={server.url}/v2"


def test_qa_is_read_in_english_and_answered_in_the_original_language(tiny, tmp_path, translator):
    result = czest.evaluate_qa(
        tiny("bert", "qa"), "sample_qa", limit=4, abstain=False, translator=translator, out=tmp_path
    )
    predictions = json.loads((tmp_path / "predictions.json").read_text(encoding="utf-8"))
    context = read_jsonl(tmp_path / "examples.jsonl")[0]["context"]
    assert context.startswith("Praha leží")
    assert (result["lang"], result["total"]) == ("cs", 4)
    for row in read_jsonl(tmp_path / "outputs.jsonl"):
        assert row["output"] in context.upper()
        assert predictions[row["id"]] == row["output"].lower()


def test_copa_translate_test_equals_scoring_the_translation(tiny, tmp_path, translator):
    rows = czest.load_data("sample_copa", "copa").rows
    texts = ("premise", "choice1", "choice2")
    write_tree(tmp_path, {"en.jsonl": jsonl({**row, **{key: row[key].upper() for key in texts}} for row in rows)})
    result = czest.evaluate_copa(tiny("gpt2", "causal"), "sample_copa", translator=translator, out=tmp_path / "through")
    czest.evaluate_copa(tiny("gpt2", "causal"), tmp_path / "en.jsonl", lang="en", out=tmp_path / "direct")
    assert read_jsonl(tmp_path / "through/predictions.jsonl") == read_jsonl(tmp_path / "direct/predictions.jsonl")
    assert "translator:tartunlp" in result["signature"]

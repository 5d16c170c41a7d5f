import json

import pytest
import transformers

import czest
from czest import InputError
from czest.models.transformers_backend import TransformersBackend
from support.files import read_jsonl

DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"


def saved(folder, name="predictions.json"):
    return json.loads((folder / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta", "electra"])
def test_answers_are_the_stock_models_best_spans(tiny, tmp_path, model_type):
    folder = tiny(model_type, "qa")
    czest.evaluate_qa(folder, "sample_qa", abstain=False, limit=12, out=tmp_path, precision="float32")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(folder)
    for row in read_jsonl(tmp_path / "examples.jsonl"):
        encoded = tokenizer(row["question"], row["context"], return_offsets_mapping=True, return_tensors="pt")
        offsets = encoded.pop("offset_mapping")[0].tolist()
        output = model(**encoded)
        starts, ends = output.start_logits[0].tolist(), output.end_logits[0].tolist()
        inside = [position for position, part in enumerate(encoded.sequence_ids()) if part == 1]
        spans = [
            (starts[a] + ends[b], row["context"][offsets[a][0] : offsets[b][1]].strip())
            for a in inside
            for b in inside
            if 0 <= b - a < 30
        ]
        assert saved(tmp_path)[row["id"]] == max(span for span in spans if span[1])[1]


def test_a_run_folder_can_be_rescored_and_is_not_overwritten_unasked(cli, tiny, tmp_path):
    command = ["eval", "qa", tiny("bert", "qa"), "sample_qa", "--out", "run", "--json"]
    result = cli(*command).json
    record = saved(tmp_path / "run", "result.json")
    assert (record["format"], record["data"]["total"], record["scores"]["f1"]) == (1, 30, result["f1"])
    assert cli("score", "run", "run/examples.jsonl", "--json").json["f1"] == result["f1"]
    assert "already holds a finished run" in cli(*command, "--limit", 3).err
    assert len(saved(tmp_path / "run")) == 30
    assert cli(*command, "--limit", 3, "--overwrite").json["notes"][-1] == "Only the first 3 of 30 examples were used."


def test_the_reported_best_threshold_gives_the_reported_best_score(tiny, tmp_path):
    def evaluate(threshold):
        options = {"null_threshold": threshold, "precision": "float32", "out": tmp_path, "overwrite": True}
        return czest.evaluate_qa(tiny("bert", "qa"), "sample_qa", **options)

    assert evaluate(-1e6)["f1"] == 20  # always abstaining
    tuned = evaluate(1e6)["tuned_on_this_set"]
    assert all(saved(tmp_path).values())
    assert evaluate(tuned["best_f1_null_threshold"])["f1"] == pytest.approx(tuned["best_f1"])


def test_near_ties_in_bf16_are_settled_in_float32(tiny, tmp_path, monkeypatch):
    span_logits = TransformersBackend.span_logits

    def coarse(self, inputs, *, exact):
        logits = span_logits(self, inputs, exact=True)
        return logits if exact else [(values * 32).round() / 32 for values in logits]

    czest.evaluate_qa(tiny("bert", "qa"), "sample_qa", out=tmp_path / "float32", precision="float32")
    monkeypatch.setattr("czest.models.precision.has_bf16", lambda *_: True)
    monkeypatch.setattr(TransformersBackend, "span_logits", coarse)
    for precision in ("auto", "bf16"):
        czest.evaluate_qa(tiny("bert", "qa"), "sample_qa", out=tmp_path / precision, precision=precision)
    assert saved(tmp_path / "auto") == saved(tmp_path / "float32") != saved(tmp_path / "bf16")


def test_a_model_without_a_trained_head_is_refused(tiny, tmp_path):
    with pytest.raises(InputError, match=r"qa_outputs.* would be random"):
        czest.evaluate_qa(tiny("bert", "base"), "sample_qa", out=tmp_path)


def test_a_folder_without_a_tokenizer_is_refused(tiny, tmp_path):
    transformers.AutoModelForQuestionAnswering.from_pretrained(tiny("bert", "qa")).save_pretrained(tmp_path / "model")
    with pytest.raises(InputError, match="tokenizer"):
        czest.evaluate_qa(tmp_path / "model", "sample_qa", out=tmp_path / "run")


def test_a_real_model_answers_english_questions(shared, tmp_path):
    result = czest.evaluate_qa(DISTILBERT, f"{shared}/xquad/xquad.en.json@en", limit=12, match="squad", out=tmp_path)
    assert saved(tmp_path)["56beb4343aeaaa14008c925b"] == "308"
    assert result["f1"] > 50
    assert len(saved(tmp_path, "result.json")["model"]["revision"]) == 40


def test_an_untested_architecture_runs_in_float32_by_default(tiny, tmp_path):
    folder = tiny("deberta", "qa", relative_attention=True)  # which overflows in bf16
    czest.train_qa(folder, "sample_qa", validation="sample_qa", out=tmp_path, max_steps=1)
    assert saved(tmp_path, "result.json")["settings"]["precision"] == "float32"
    assert saved(tmp_path / "validation", "result.json")["settings"]["bf16"] is False

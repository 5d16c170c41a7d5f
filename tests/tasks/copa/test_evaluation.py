import pytest
import scipy.stats
import torch
import transformers

import czest
from czest import InputError
from czest.tasks.copa.accuracy import wilson_interval
from support.files import copa, jsonl, read_jsonl, write_tree

ITEM = {"premise": "Tee oli libe.", "choice1": "Öösel külmetas.", "choice2": "Sadas.", "question": "cause", "label": 0}


def test_harness_prompt_gives_lm_evals_log_likelihoods(shared, tmp_path):
    data = shared / "xcopa_et/data/et/test.et.jsonl"
    czest.evaluate_copa("distilbert/distilgpt2", data, prompt="harness", norm="sum", limit=20, out=tmp_path)
    reference = read_jsonl(shared / "lm_eval_reference/distilgpt2_xcopa_et_test.jsonl")[:20]
    for ours, theirs in zip(read_jsonl(tmp_path / "predictions.jsonl"), reference, strict=True):
        assert ours["scores"] == pytest.approx(theirs["loglikelihoods"], abs=1e-3)
        assert ours["prediction"] == theirs["loglikelihoods"].index(max(theirs["loglikelihoods"]))


def test_the_four_normalisations(tiny, tmp_path):
    folder = tiny("gpt2", "causal")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    ending = tokenizer.encode(" öösel külmetas.")

    def after(context):
        before = tokenizer.encode(context)
        mean_loss = model(torch.tensor([before + ending]), labels=torch.tensor([[-100] * len(before) + ending])).loss
        return -mean_loss.item() * len(ending)

    total = after("Tee oli libe, sest")
    expected = {None: total / len(ending), "sum": total, "char": total / 15, "pmi": total - after("sest")}
    write_tree(tmp_path, {"item.jsonl": jsonl([ITEM])})
    for norm, value in expected.items():
        result = czest.evaluate_copa(folder, tmp_path / "item.jsonl", norm=norm, out=tmp_path / str(norm))
        assert read_jsonl(tmp_path / f"{norm}/predictions.jsonl")[0]["scores"][0] == pytest.approx(value, abs=1e-3)
        assert f"norm:{norm or 'token'}" in result["signature"]


def test_c5_hidden_labels_give_predictions_and_no_accuracy(cli, tiny, tmp_path):
    write_tree(tmp_path, {"hidden.jsonl": copa(4, hidden=True)})
    result = cli("eval", "copa", tiny("gpt2", "causal"), "hidden.jsonl", "--out", "run", "--json").json
    assert "accuracy" not in result
    assert "labels are hidden" in result["notes"][0]
    assert [row["label"] for row in read_jsonl(tmp_path / "run/predictions.jsonl")] == [-1] * 4
    assert "labels are hidden" in cli("eval", "copa", tiny("gpt2", "causal"), "hidden.jsonl").out


def test_accuracy_counts_the_saved_predictions(tiny, tmp_path):
    result = czest.evaluate_copa(tiny("bert", "choice"), "sample_copa", out=tmp_path)
    rows = read_jsonl(tmp_path / "predictions.jsonl")
    assert result["accuracy"] == 5 * sum(row["scores"][row["label"]] > 0.5 for row in rows)


@pytest.mark.parametrize(("right", "total"), [(0, 20), (283, 500), (7, 7)])
def test_the_interval_is_wilsons(right, total):
    expected = scipy.stats.binomtest(right, total).proportion_ci(method="wilson")
    assert wilson_interval(right, total) == pytest.approx([100 * expected.low, 100 * expected.high])


def test_an_encoder_that_was_not_fine_tuned_is_refused(tiny, tmp_path):
    with pytest.raises(InputError, match="czest train copa"):
        czest.evaluate_copa(tiny("bert", "base"), "sample_copa", out=tmp_path)


def test_a_prompt_longer_than_the_model_is_refused(tiny, tmp_path):
    with pytest.raises(InputError, match="at most 8"):
        czest.evaluate_copa(tiny("gpt2", "causal", max_position_embeddings=8), "sample_copa", out=tmp_path)

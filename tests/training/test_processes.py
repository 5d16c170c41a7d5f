"""Two CPU processes over gloo, against one."""

import json
import subprocess
import sys

import pytest

from support.files import read_jsonl

JOBS = """
import sys, czest
qa, steady, base, causal, out = sys.argv[1:]
corpus, held_out = sys.argv[0], czest.__file__
quick = dict(learning_rate=1e-3, warmup=2, precision="float32")
czest.evaluate_qa(qa, "sample_qa", limit=29, precision="float32", out=f"{out}/qa")
czest.evaluate_copa(causal, "sample_copa", limit=7, out=f"{out}/copa")
czest.evaluate_copa(causal, "sample_copa", limit=1, out=f"{out}/one")
czest.train_qa(steady, "sample_qa", limit=9, batch_size=4, out=f"{out}/trained", **quick)
czest.train_lm("tiny", corpus, validation=held_out, max_steps=3, context=32, batch_size=3, out=f"{out}/lm", **quick)
sweep = dict(validation="sample_copa", seeds=3, ensemble=2, epochs=2)
czest.train_copa(base, "sample_copa", **sweep, out=f"{out}/sweep", **quick)
czest.tasks.copa.sweep.best_epoch, czest.tasks.copa.selection.best_epoch = lambda curves: 1, lambda curves: 2
czest.tasks.copa.sweep._DISK_SHARE = 0
czest.train_copa(base, "sample_copa", **{**sweep, "ensemble": 1}, out=f"{out}/repeated", **quick)
"""


@pytest.fixture(scope="module")
def runs(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("processes")
    (folder / "jobs.py").write_text(JOBS)
    steady = tiny("bert", "base", hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    job = [folder / "jobs.py", tiny("bert", "qa"), steady, tiny("bert", "base"), tiny("gpt2", "causal")]
    launcher = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        patch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")
        subprocess.run([sys.executable, *job, folder / "one"], check=True, timeout=500)
        subprocess.run([sys.executable, *launcher, *job, folder / "two"], check=True, timeout=500)
    return folder / "one", folder / "two"


def results(runs, name):
    return [json.loads((folder / name).read_text(encoding="utf-8")) for folder in runs]


def test_evaluation_counts_each_example_once(runs):
    one, two = results(runs, "qa/result.json")
    assert (two["hardware"]["processes"], two["scores"]["total"], two["scores"]["f1"]) == (2, 29, one["scores"]["f1"])
    one, two = results(runs, "qa/predictions.json")
    assert list(one.items()) == list(two.items())
    for name in ("copa", "one"):
        for one, two in zip(*(read_jsonl(folder / name / "predictions.jsonl") for folder in runs), strict=True):
            assert two == {**one, "scores": pytest.approx(one["scores"], abs=1e-4)}


def test_a_shared_batch_gives_the_same_losses(runs):
    one, two = (read_jsonl(folder / "trained/losses.jsonl") for folder in runs)
    for key in ("loss", "grad_norm"):
        assert [row[key] for row in two] == pytest.approx([row[key] for row in one], rel=1e-3)


def test_a_spread_sweep_makes_the_same_choices(runs):
    one, two = results(runs, "sweep/result.json")
    assert one["selection"] == two["selection"]
    assert one["evaluations"]["validation"]["accuracy"] == two["evaluations"]["validation"]["accuracy"]


def test_pretraining_counts_each_held_out_token_once(runs):
    one, two = (result["scores"] for result in results(runs, "lm/result.json"))
    assert two == {**one, "perplexity": pytest.approx(one["perplexity"], rel=0.05)}  # dropout differs by process


def test_a_repeated_run_is_the_one_that_was_chosen(runs):
    _, two = results(runs, "repeated/result.json")
    assert list(runs[1].glob("repeated/sweep/*/repeat"))
    assert not any("did not repeat" in note for note in two["notes"])
    one, two = (read_jsonl(folder / "repeated/validation/predictions.jsonl") for folder in runs)
    assert [row["scores"][0] for row in two] == pytest.approx([row["scores"][0] for row in one], abs=1e-4)

"""`--no-fast` and `--device`, and what a call from Python leaves behind."""

import json
import os
from pathlib import Path

import pytest
import torch
import transformers

import czest
from czest.building.word_vectors import WordVectors
from czest.models import backends, checkpoint
from czest.models.backend import Backend, Reply
from czest.options.shared import ModelOptions, RuntimeOptions
from czest.recipes.tiny_models import save_tiny_translator
from czest.runs.record import Hardware, ModelRecord
from support.files import read_jsonl

TRICKS = (
    "checkpoint.transpose_conv1d",
    "precision.AvoidMkl",
    "fast.packing._pack",
    "fast.tree.Tree",
    "fast.decoding.Forest",
    "fast.threads.ThreadPoolExecutor",
    "fast.search._next_logits",
    "fast.dropout._dropout",
    "fast.embeddings.TouchedRows.__init__",
)


@pytest.fixture
def forbid_tricks(monkeypatch, tmp_path):
    """After a call of this, any fast path fails the test."""

    def forbid():
        for name in TRICKS:
            monkeypatch.setattr(f"czest.models.{name}", lambda *_, name=name, **__: pytest.fail(f"{name} ran"))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("czest.models.precision.mkl_is_slow", lambda: hasattr(torch.ops.mkldnn, "_linear_pointwise"))
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield forbid
    torch.set_num_threads(before)


def copa_scores(model, out, **options):
    czest.evaluate_copa(model, "sample_copa", limit=6, out=out, **options)
    return [row["scores"] for row in read_jsonl(Path(out, "predictions.jsonl"))]


@pytest.mark.parametrize(("model", "options"), [(("bert", "qa"), {}), (("gpt2", "causal"), {"max_new_tokens": 3})])
def test_no_fast_gives_the_same_answers(tiny, forbid_tricks, model, options):
    def answers(fast):
        czest.evaluate_qa(tiny(*model), "sample_qa", limit=10, match="squad", fast=fast, out=str(fast), **options)
        return json.loads(Path(str(fast), "predictions.json").read_bytes())

    expected = answers(fast=True)
    forbid_tricks()
    assert answers(fast=False) == expected
    assert len(set(expected.values())) > 1


@pytest.mark.parametrize("model", [("xlm-roberta", "choice"), ("gpt2", "causal")])
def test_no_fast_gives_the_same_choice_scores(tiny, forbid_tricks, model):
    expected = copa_scores(tiny(*model), "fast")
    forbid_tricks()
    torch.testing.assert_close(copa_scores(tiny(*model), "stock", fast=False), expected, atol=1e-4, rtol=0)


def test_no_fast_gives_the_same_translations(forbid_tricks):
    model = save_tiny_translator(Path("translator"))
    options = {"translator": model, "source": "et", "target": "cs", "limit": 2}
    czest.translate("sample_copa", "fast.jsonl", **options)
    forbid_tricks()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CZEST_CACHE", "empty")
        czest.translate("sample_copa", "stock.jsonl", fast=False, **options)
    assert read_jsonl(Path("stock.jsonl")) == read_jsonl(Path("fast.jsonl"))


def test_no_fast_gives_the_same_word_vectors(tiny, forbid_tricks):
    def vectors(**options):
        return WordVectors(tiny("bert", "base"), RuntimeOptions(**options))(["Mlýn má Petr."], [[(0, 4), (8, 12)]])

    expected = vectors(precision="float32")
    forbid_tricks()
    torch.testing.assert_close(vectors(fast=False), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("train", [czest.train_qa, czest.train_copa], ids=["qa", "copa"])
def test_no_fast_holds_for_a_training_and_its_evaluations(tiny, forbid_tricks, train):
    data = "sample_qa" if train is czest.train_qa else "sample_copa"
    forbid_tricks()
    result = train(tiny("bert", "base"), data, test=data, limit=2, max_steps=1, fast=False, out="run")
    assert (result["settings"]["precision"], len(result["evaluations"])) == ("float32", 1)


def test_a_fast_path_whose_private_name_is_gone_gives_way(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: {"avx512_f": True, "cpu_name": "AMD"})
    model = tiny("gpt2", "causal")
    expected = copa_scores(model, tmp_path / "stock", fast=False)
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    monkeypatch.delattr(transformers.pytorch_utils, "Conv1D")
    torch.testing.assert_close(copa_scores(model, tmp_path / "fast"), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("device", ["cuda:99", "gpu", "meta"])
def test_a_device_that_is_not_there_is_refused(cli, tiny, device):
    result = cli("eval", "copa", tiny("gpt2", "causal"), "sample_copa", "--device", device)
    assert result.code == 2
    assert f"no device {device!r}" in result.err and "cpu" in result.err


def test_the_named_device_wins_over_a_gpu(tiny, monkeypatch):
    monkeypatch.setattr("torch.accelerator.current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr("torch.accelerator.device_count", lambda: 2)
    for name, expected in ((None, "cuda"), ("cuda:1", "cuda:1"), ("cpu", "cpu")):
        assert str(backends.open_backend(ModelOptions(tiny("bert", "qa"), device=name)).workers.device) == expected


def test_weights_are_hashed_once(tiny, tmp_path, monkeypatch):
    hashed = []
    monkeypatch.setattr(checkpoint, "file_digest", lambda path: hashed.append(path.name) or "0")
    copa_scores(tiny("gpt2", "causal"), tmp_path / "run")
    assert hashed == ["model.safetensors"]


class AlwaysA(Backend):
    is_generator = True

    def __init__(self, options):
        self.name = options.model

    def describe(self):
        return ModelRecord(self.name, None, "outside")

    def hardware(self):
        return Hardware("none", 1)

    def generate(self, prompts, options):
        return {prompt.id: Reply("A") for prompt in prompts}


def test_a_back_end_is_a_class_and_a_row_in_the_table(monkeypatch):
    row = {f"{__name__}:AlwaysA": lambda options: options.model == "a"}
    monkeypatch.setattr(backends, "BACKENDS", row | backends.BACKENDS)
    assert czest.evaluate_copa("a", "sample_copa", out=False)["accuracy"] == 50
    assert (
        czest.evaluate_qa("a", "sample_qa", limit=1, per_question=True, out=False)["per_question"][0]["prediction"]
        == "A"
    )
    with pytest.raises(czest.InputError, match="a cannot give log-likelihoods"):
        czest.evaluate_copa("a", "sample_copa", mode="likelihood", out=False)


def test_the_callers_rounding_of_float32_is_recorded(tiny, tmp_path, request):
    kernels = torch.backends.mkldnn.matmul
    request.addfinalizer(lambda before=kernels.fp32_precision: setattr(kernels, "fp32_precision", before))
    kernels.fp32_precision = "bf16"
    result = czest.evaluate_copa(tiny("gpt2", "causal"), "sample_copa", limit=1, out=tmp_path / "run")
    assert any("round float32 products to bf16" in note for note in result["notes"])
    assert '"float32_products": "bf16"' in (tmp_path / "run/result.json").read_text("utf-8")


def test_python_calls_leave_the_process_as_it_was(tiny, tmp_path, monkeypatch):
    def state():
        return torch.initial_seed(), torch.get_rng_state().tolist(), torch.get_num_threads(), dict(os.environ)

    base, causal, corpus = tiny("bert", "base"), tiny("gpt2", "causal"), tmp_path / "text.txt"
    corpus.write_text("".join(f"Sadas {number} päeva lund.\n" for number in range(400)), encoding="utf-8")
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY", "DISABLE_SAFETENSORS_CONVERSION"):
        monkeypatch.delenv(name, raising=False)
    with torch.random.fork_rng([]):
        torch.manual_seed(4242)
        before = state()
        czest.train_copa(base, "sample_copa", test="sample_copa", limit=2, max_steps=1, out=tmp_path / "copa")
        czest.train_qa(base, "sample_qa", limit=2, max_steps=1, out=tmp_path / "qa")
        czest.train_lm("tiny", corpus, context=16, max_steps=1, out=tmp_path / "lm")
        czest.evaluate_copa(causal, "sample_copa", limit=1, out=False)
        assert state() == before

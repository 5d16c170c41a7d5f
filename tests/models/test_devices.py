"""Devices and precision: which are chosen, and that every path runs on a GPU, as far as pretending can show."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

import czest
from czest.models import encoder, placement
from czest.models.backend import Tokens
from czest.models.batching import padded_inputs
from czest.models.checkpoint import Checkpoint, find_checkpoint
from czest.models.fast.tree import TREE_TYPES
from czest.models.precision import inference
from czest.models.processes import Processes
from czest.models.workers import Workers
from support.files import read_jsonl
from support.models import CPU, tiny_network, tiny_tokenizer

GIB = 2**30
# Memory that is free, and whether there are bf16 units.
T4, RTX_4090, A100 = (14.6, False), (23.2, True), (79.0, True)
LLAMA_1B = {"hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 16}
LLAMA_3B = {"hidden_size": 3072, "intermediate_size": 8192, "num_hidden_layers": 28, "num_attention_heads": 24}
LLAMA_70B = {"hidden_size": 8192, "intermediate_size": 28672, "num_hidden_layers": 80, "num_key_value_heads": 8}


def test_every_path_gives_the_cpus_results_on_a_pretend_gpu(tmp_path):
    here = Path(__file__).parent
    paths = os.pathsep.join([str(here.parent), *sys.path])
    subprocess.run(
        [sys.executable, here / "on_pretend_gpu.py"], cwd=tmp_path, env={**os.environ, "PYTHONPATH": paths}, check=True
    )
    outcomes = json.loads((tmp_path / "outcomes.json").read_bytes())
    assert "MixedDevicesError" in outcomes.pop("planted fault")["error"]
    assert {name: each["error"] for name, each in outcomes.items() if "error" in each} == {}
    for name, each in outcomes.items():
        tolerance = 0.1 if "fp16" in name or "preset" in name else 1e-4  # a CPU draws its dropout otherwise
        assert each["gpu"] == pytest.approx(each["cpu"], abs=tolerance), name
        assert any(each["cpu"]) and each["operations"] > 100, name


@pytest.fixture
def placed(monkeypatch):
    def place(config, card, gpus=1, precision="auto", device="cuda"):
        monkeypatch.setattr(torch.accelerator, "get_memory_info", lambda device: (int((card[0] - 3) * GIB), 0))
        monkeypatch.setattr(torch.accelerator, "memory_reserved", lambda device: 4 * GIB)
        monkeypatch.setattr(torch.accelerator, "memory_allocated", lambda device: GIB)
        monkeypatch.setattr(torch.accelerator, "device_count", lambda: gpus)
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: card[1])
        dtype, room = Checkpoint("big", ("big",), config).place(precision, Workers(torch.device(device)))
        return str(dtype).removeprefix("torch."), len(room or [0])

    return place


@pytest.mark.parametrize(
    ("config", "machine", "expected"),
    [
        (transformers.LlamaConfig(**LLAMA_1B), (T4,), ("float32", 1)),
        (transformers.LlamaConfig(**LLAMA_3B), (T4,), ("float16", 1)),
        (transformers.Gemma2Config(num_hidden_layers=32), (T4,), ("bfloat16", 1)),
        (transformers.LlamaConfig(), (RTX_4090,), ("bfloat16", 1)),  # 7B
        (transformers.LlamaConfig(dtype="float16"), (RTX_4090,), ("float16", 1)),
        (transformers.LlamaConfig(), (RTX_4090, 2), ("bfloat16", 1)),
        (transformers.LlamaConfig(), (RTX_4090, 2, "float32"), ("float32", 2)),
        (transformers.LlamaConfig(), (T4, 2), ("float16", 2)),
        (transformers.LlamaConfig(), (A100,), ("float32", 1)),
        (transformers.LlamaConfig(**LLAMA_70B), (A100, 4), ("bfloat16", 4)),
        (transformers.LlamaConfig(quantization_config={"quant_method": "awq"}), (T4,), ("float16", 1)),
    ],
)
def test_auto_is_float32_if_it_fits_then_half_precision_then_several_gpus(placed, config, machine, expected):
    assert placed(config, *machine) == expected


def test_a_model_that_fits_nowhere_is_refused_with_both_sizes(placed):
    with pytest.raises(czest.InputError, match=r"needs 25\.1 GiB .* 23\.2\. Use --precision auto"):
        placed(transformers.LlamaConfig(), RTX_4090, 2, "float32", device="cuda:1")
    with pytest.raises(czest.InputError, match="quantised"):
        placed(transformers.LlamaConfig(**LLAMA_70B), RTX_4090, 2)


def copa(model, out, **options):
    czest.evaluate_copa(model, "sample_copa", out=out, **options)
    rows = read_jsonl(out / "predictions.jsonl")
    return json.loads((out / "result.json").read_bytes()), torch.tensor([row["scores"] for row in rows])


@pytest.mark.parametrize("model_type", TREE_TYPES)
def test_weights_that_fit_only_in_half_precision_give_float32s_likelihoods(tmp_path, monkeypatch, model_type):
    tiny_network(model_type, "causal").bfloat16().save_pretrained(tmp_path / "model")
    tiny_tokenizer(single="$A").save_pretrained(tmp_path / "model")
    record, expected = copa(tmp_path / "model", tmp_path / "roomy", limit=4)
    assert record["settings"]["precision"] == "float32"
    monkeypatch.setattr(placement, "free_memory", lambda device: 1_000)
    record, scores = copa(tmp_path / "model", tmp_path / "tight", limit=4)
    assert (record["settings"]["precision"], record["settings"]["settled_in_float32"]) == ("bf16", True)
    # XGLM's table of positions, which no file holds, is rounded with the weights.
    torch.testing.assert_close(scores, expected, atol=2e-3 if model_type == "xglm" else 1e-4, rtol=0)


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_choices_that_half_precision_could_flip_are_counted(tiny, tmp_path, precision):
    _, expected = copa(tiny("llama", "causal"), tmp_path / "exact")
    record, scores = copa(tiny("llama", "causal"), tmp_path / "half", precision=precision)
    assert record["settings"]["precision"] == precision
    assert 0 < (scores - expected).abs().max() < 0.2
    rows = czest.load_data("sample_copa", "copa").rows
    twins = [
        {**row, "choice2": row["choice1"]} if at < 3 else {**row, "choice2": "a " * 40} for at, row in enumerate(rows)
    ]
    for name, count in ((precision, 1), ("float32", 0)):
        notes = czest.evaluate_copa(tiny("llama", "causal"), twins[:8], norm="sum", precision=name, out=False)["notes"]
        assert sum("3 of 8 items are so close" in note for note in notes) == count


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_sharded_bf16_checkpoint_is_never_widened_as_a_whole(tmp_path):
    shape = {"hidden_size": 1024, "intermediate_size": 4096, "num_hidden_layers": 12}
    with torch.device("meta"):
        model = tiny_network("llama", "causal", **shape).bfloat16()
    for weight in model.to_empty(device="cpu").parameters():
        weight.data.fill_(0.01)
    model.save_pretrained(tmp_path, max_shard_size="50MB")
    del model, weight
    size = sum(path.stat().st_size for path in tmp_path.glob("*.safetensors"))

    def memory(field):
        return 1024 * int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0])

    checkpoint = find_checkpoint(tmp_path)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = memory("VmRSS")
    loaded = checkpoint.load("causal", CPU, placement=checkpoint.place("bf16", CPU))
    assert all(weight.max() < 1 for weight in loaded.parameters())  # reads every page
    assert size > 300e6
    assert memory("VmHWM") - before < 1.3 * size


@pytest.mark.parametrize(("count", "size"), [(10, 3), (2, 4), (0, 2)])
def test_each_process_gets_one_stretch_of_the_items(monkeypatch, count, size):
    shares = []
    monkeypatch.setattr(Processes, "gather", lambda self, value: shares.append(value) or shares)
    results = [Processes(rank=rank, size=size).map(list, range(count)) for rank in range(size)]
    assert results[-1] == list(range(count))
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


@pytest.mark.parametrize("model_type", encoder.TESTED_TYPES)
def test_a_mac_gets_few_lengths_and_the_same_logits(monkeypatch, model_type):
    model, lengths = tiny_network(model_type, "qa"), (5, 31, 40, 512)
    inputs = [Tokens(np.arange(length, dtype=np.int32) % 400 + 4) for length in lengths]
    with torch.no_grad():
        expected = [encoder.span_logits(model, [each], fast=False)[0] for each in inputs]
        monkeypatch.setattr(type(model), "device", torch.device("mps"))
        monkeypatch.setattr(encoder, "padded_inputs", lambda rows, pad, _: padded_inputs(rows, pad, CPU.device))
        found = [encoder.span_logits(model, [each], fast=True)[0] for each in inputs]
    assert list(map(len, found)) == [32, 32, 64, 512]
    torch.testing.assert_close([each[:n] for each, n in zip(found, lengths, strict=True)], expected, atol=1e-4, rtol=0)


def test_cudnns_attention_is_off_only_for_the_work():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch, "autocast", lambda *_, **__: torch.no_grad())
        with inference(Workers(torch.device("cuda"))):
            assert not torch.backends.cuda.cudnn_sdp_enabled()
    assert torch.backends.cuda.cudnn_sdp_enabled()

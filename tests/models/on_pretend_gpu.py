"""Run by test_devices.py in a folder of its own: each job on the CPU and on a pretend GPU, into outcomes.json."""

import json
import os
import sys
import traceback
from pathlib import Path
from unittest.mock import patch

import pretend_gpu
import torch

import czest
from czest.building.word_vectors import WordVectors
from czest.models import batching, generation, placement
from czest.options.shared import RuntimeOptions
from czest.recipes.tiny_models import HEADS, save_tiny_translator, tiny_tokenizer
from czest.training.loop import Trainer
from support.files import read_jsonl
from support.models import save_tiny

STEPS = {"max_steps": 2, "warmup": 0, "batch_size": 2, "learning_rate": 1e-3, "precision": "float32", "save_every": 0}
STEADY = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}


def tiny(kind, head, **changes):
    folder = Path(f"{kind}-{head}")
    return folder if folder.exists() else save_tiny(folder, kind, head, **changes)


def qa(model, out, device, **options):
    czest.evaluate_qa(model, "sample_qa", limit=3, match="squad", out=out, device=device, **options)
    if Path(out, "outputs.jsonl").exists():
        return [row["output"] for row in read_jsonl(Path(out, "outputs.jsonl"))]
    return list(json.loads(Path(out, "predictions.json").read_bytes()).values())


def copa(model, out, device, **options):
    czest.evaluate_copa(model, "sample_copa", limit=3, out=out, device=device, **options)
    return [score for row in read_jsonl(Path(out, "predictions.jsonl")) for score in row["scores"]]


def chatting(out, device):
    options = {"mode": "generate", "max_new_tokens": 2, "limit": 1, "out": out, "device": device}
    czest.evaluate_copa(tiny("llama", "causal"), "sample_copa", **options)
    return [row["output"] for row in read_jsonl(Path(out, "outputs.jsonl"))]


def losses(out):
    return [row["loss"] for path in sorted(Path(out).rglob("losses.jsonl")) for row in read_jsonl(path)]


def train_qa(out, device, **options):
    model = tiny("bert", "qa", **STEADY)
    czest.train_qa(
        model, "sample_qa", test="sample_qa", limit=2, match="squad", out=out, device=device, **STEPS | options
    )
    return losses(out)


def train_copa(out, device):
    model, options = tiny("bert", "choice", **STEADY), {"validation": "sample_copa", "seeds": 2, "ensemble": 2}
    czest.train_copa(model, "sample_copa", limit=2, out=out, device=device, **options, **STEPS)
    return losses(out)


def train_lm(out, device, model):
    czest.train_lm(model, "text.txt", validation="other.txt", context=16, out=out, device=device, **STEPS)
    return losses(out)


def resumed(out, device):
    save = Trainer._save
    Trainer._save = lambda self: (save(self), sys.exit())
    try:
        train_qa(out, device)
    except SystemExit:
        Trainer._save = save
    assert Path(out, "checkpoint.pt").exists()
    return train_qa(out, device)


def translate(out, device, beams):
    options = {"source": "et", "target": "cs", "limit": 1, "beams": beams, "device": device}
    os.environ["CZEST_CACHE"] = f"{out}-cache"
    czest.translate("sample_copa", f"{out}.jsonl", translator="translator", **options)
    return [row["premise"] for row in read_jsonl(Path(f"{out}.jsonl"))]


def word_vectors(out, device):
    return WordVectors(tiny("bert", "qa"), RuntimeOptions(device=device, precision="float32"))(["Mlýn má"], [[(0, 4)]])[
        0
    ][0].tolist()


def in_memory(out, device, lives_on):
    model = HEADS["causal"].from_pretrained(
        tiny("llama", "causal"), device_map=None if device else lives_on, use_kernels=False
    )
    before = model.device
    device = device or (pretend_gpu.NAME if lives_on is None else None)
    scores = copa(model, out, device, tokenizer=tiny_tokenizer(single="$A"))
    assert model.device == before
    return scores


def adapter(out, device):
    import peft

    if not Path("adapter").exists():
        model = HEADS["causal"].from_pretrained(tiny("llama", "causal"))
        peft.get_peft_model(model, peft.LoraConfig(init_lora_weights=False)).save_pretrained("adapter")
    return copa("adapter", out, device)


def spread(out, device):
    """The weights take 200 kB, so that the second GPU gets the last layer."""
    model, options = tiny("llama", "causal"), {"precision": "float32"}
    with patch.object(placement, "_room", lambda free: 150_000):
        found = [*copa(model, out, device, **options), *qa(model, f"{out}-qa", device, max_new_tokens=3, **options)]
    assert device or pretend_gpu.OPERATIONS[1] > 100
    return found


def too_large(out, device):
    """The weights take 200 kB in float32, and are stored in fp16."""
    if not Path("halved").exists():
        HEADS["causal"].from_pretrained(tiny("llama", "causal"), dtype=torch.float16).save_pretrained("halved")
        tiny_tokenizer(single="$A").save_pretrained("halved")
    with patch.object(placement, "_room", lambda free: 150_000):
        scores = copa("halved", out, device, **{"precision": "float32"} if device else {})
    assert device or json.loads(Path(out, "result.json").read_bytes())["settings"]["precision"] == "fp16"
    return scores


def planted_fault(out, device):
    generation.padded_inputs = lambda rows, pad, _, side: batching.padded_inputs(rows, pad, torch.device("cpu"), side)
    return qa(tiny("t5", "seq2seq"), out, device, max_new_tokens=2)


JOBS = {
    "extractive": lambda *where: qa(tiny("bert", "qa", **STEADY), *where),
    "extractive, stock": lambda *where: qa(tiny("electra", "qa"), *where),
    "generative, tree": lambda *where: qa(tiny("gpt2", "causal"), *where, max_new_tokens=3),
    "generative, stock": lambda *where: qa(tiny("llama", "causal"), *where, max_new_tokens=3, fast=False),
    "encoder-decoder": lambda *where: qa(tiny("t5", "seq2seq", decoder_start_token_id=300), *where, max_new_tokens=3),
    "choices": lambda *where: copa(tiny("xlm-roberta", "choice"), *where),
    "choices, stock": lambda *where: copa(tiny("electra", "choice"), *where),
    "likelihood, tree": lambda *where: copa(tiny("llama", "causal"), *where, prefix="Kdo má mlýn? " * 6, norm="pmi"),
    "likelihood, stock": lambda *where: copa(tiny("gpt2", "causal"), *where, fast=False),
    "likelihood, fp16": lambda *where: copa(tiny("llama", "causal"), *where, precision="fp16"),
    "likelihood, too large for float32": too_large,
    "chatting": chatting,
    "train qa": train_qa,
    "train qa, stock": lambda *where: train_qa(*where, fast=False),
    "train qa, resumed": resumed,
    "train qa, fp16": lambda *where: train_qa(*where, precision="fp16"),
    "train copa": train_copa,
    "train lm": lambda *where: train_lm(*where, tiny("llama", "causal")),
    "train lm, preset": lambda *where: train_lm(*where, "tiny"),
    "translate": lambda *where: translate(*where, beams=1),
    "translate, beams": lambda *where: translate(*where, beams=2),
    "word vectors": word_vectors,
    "in memory": lambda *where: in_memory(*where, lives_on=torch.device(pretend_gpu.NAME)),
    "in memory, moved": lambda *where: in_memory(*where, lives_on=None),
    "adapter": adapter,
    "spread": spread,
    "planted fault": planted_fault,
}

if __name__ == "__main__":
    save_tiny_translator(Path("translator"))
    Path("text.txt").write_text("Sadas lund ja tee on libe.\n" * 9, encoding="utf-8")
    Path("other.txt").write_text("Tee on libe.\n", encoding="utf-8")
    outcomes = {}
    for number, (name, job) in enumerate(JOBS.items()):
        pretend_gpu.OPERATIONS.clear()
        try:
            outcomes[name] = {"cpu": job(f"cpu-{number}", "cpu")}
            with pretend_gpu.plugged_in():
                outcomes[name] |= {"gpu": job(f"gpu-{number}", None), "operations": pretend_gpu.OPERATIONS.total()}
        except Exception:
            outcomes[name] = {"error": traceback.format_exc()}
    Path("outcomes.json").write_text(json.dumps(outcomes), encoding="utf-8")

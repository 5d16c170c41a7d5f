"""llama.cpp's own server, with a tiny random model that Transformers runs too."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from runpy import run_path

import pytest
import requests
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

import czest

TEMPLATE = "{% for turn in messages %}{{ turn.role }}: {{ turn.content }}\n{% endfor %}assistant:"
HEADS, WIDTH = 2, 64


def save_twice(folder):
    """One Llama whose tokens are bytes, as a Transformers folder and as `tiny.gguf`."""
    tokens = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "ab", "<end>"]
    end, letters = len(tokens) - 1, [tokens.index(letter) for letter in "abcdefghijklmnopqrstuvwxyz"]
    bpe = Tokenizer(models.BPE({token: number for number, token in enumerate(tokens)}, [("a", "b")]))
    bpe.pre_tokenizer, bpe.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=bpe, eos_token="<end>", chat_template=TEMPLATE)
    tokenizer.save_pretrained(folder)
    shape = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": HEADS}
    config = LlamaConfig(vocab_size=len(tokens), bos_token_id=end, eos_token_id=end, initializer_range=0.3, **shape)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = LlamaForCausalLM(config).requires_grad_(False)
    model.lm_head.weight[[number for number in range(len(tokens)) if number not in letters]] = 0  # it writes letters
    model.save_pretrained(folder)
    write_gguf = run_path(str(Path(__file__).parents[2] / "benchmark/speed/gguf_file.py"))["write_gguf"]
    write_gguf(model, tokenizer, "gpt-2", folder / "tiny.gguf")


@pytest.fixture
def llama_server(tmp_path):
    if not (program := shutil.which("llama-server")):
        pytest.skip("needs llama.cpp's llama-server on the PATH")
    save_twice(tmp_path / "tiny")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --offline --threads 1 --parallel 1 -ctk f32 -ctv f32 -fa off"
    with subprocess.Popen([program, "--model", tmp_path / "tiny" / "tiny.gguf", *options.split()]) as process:
        try:
            deadline = time.monotonic() + 120
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(requests.ConnectionError):
                    if requests.get(f"http://127.0.0.1:{port}/health", timeout=30).ok:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def test_llama_server_gives_the_local_replies(llama_server, tmp_path):
    options = {"limit": 6, "chat": True, "max_new_tokens": 8, "max_thinking_tokens": 8}
    czest.evaluate_qa(tmp_path / "tiny", "sample_qa", out=tmp_path / "local", precision="float32", **options)
    czest.evaluate_qa("tiny.gguf", "sample_qa", out=tmp_path / "served", server=llama_server, **options)
    local, served = (json.loads((tmp_path / run / "predictions.json").read_bytes()) for run in ("local", "served"))
    assert served == local and len(set(local.values())) > 1
    server = json.loads((tmp_path / "served" / "result.json").read_bytes())["model"]["server"]
    assert (server["model"], server["completion_tokens"]) == ("tiny.gguf", 6 * 8)
    with pytest.raises(czest.InputError, match="does not return a prompt's log-probabilities"):
        czest.evaluate_copa("tiny.gguf", "sample_copa", out=tmp_path / "copa", server=llama_server, mode="likelihood")

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from czest.models.encoder import TESTED_TYPES, Tokens, span_logits
from czest.models.fast.quantization import in_bf16, in_int8
from czest.models.precision import inference
from support.models import tiny_network

CPU = torch.device("cpu")


def logits(network, seed, bf16=False):
    batch = [Tokens(np.random.default_rng([seed, size]).integers(4, 500, size, np.int32)) for size in (60, 40, 20)]
    with inference(CPU, bf16):
        padded = span_logits(network, batch)
    return torch.cat([row[: len(tokens.ids)] for row, tokens in zip(padded, batch, strict=True)])


@pytest.mark.parametrize("model_type", TESTED_TYPES)
@pytest.mark.parametrize(("kind", "bf16"), [("bf16", True), ("int8", True), ("int8", False)])
def test_a_twin_is_close_and_leaves_the_model_alone(model_type, kind, bf16):
    network = tiny_network(model_type, "qa")
    exact = logits(network, 0)
    twin = in_bf16(network) if kind == "bf16" else in_int8(network, lambda each: logits(each, 1))
    rounded = logits(twin, 0, bf16)
    assert 1e-4 < (rounded - exact).std() / exact.std() < 0.08
    assert (rounded != rounded.bfloat16()).float().mean() > 0.9, "the head is float32"
    assert torch.equal(logits(network, 0), exact)


def test_int8_survives_a_column_far_larger_than_the_rest():
    network = tiny_network("bert", "qa")
    with torch.no_grad():
        network.bert.embeddings.LayerNorm.bias[0] = 500
        attention = network.bert.encoder.layer[0].attention
        for linear in (attention.self.query, attention.self.key, attention.self.value):
            linear.weight[:, 0] /= 500
    query = attention.self.query
    twin = in_int8(network, lambda each: logits(each, 1))
    with torch.no_grad():
        states = network.bert.embeddings(torch.arange(4, 44)[None])
        error = twin.bert.encoder.layer[0].attention.self.query(states) - query(states)
        assert error.std() / query(states).std() < 0.03


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx512_vnni"), reason="the other tests cover this CPU")
def test_int8_does_not_overflow_on_a_cpu_without_vnni():
    script = (
        "import torch; torch.cpu.get_capabilities = dict; import test_rounding as t;"
        "t.test_a_twin_is_close_and_leaves_the_model_alone('bert', 'int8', False)"
    )
    here = Path(__file__).parent
    paths = {"PYTHONPATH": os.pathsep.join(map(str, (here, here.parent, *sys.path)))}
    subprocess.run(
        [sys.executable, "-c", script], env={**os.environ, **paths, "ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True
    )

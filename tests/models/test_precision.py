import numpy as np
import pytest
import torch

from czest.models.backend import Tokens
from czest.models.encoder import TESTED_TYPES, span_logits
from czest.models.precision import inference, with_float32_head
from support.models import CPU, tiny_network


def logits(model, precision="float32"):
    batch = [Tokens(np.random.default_rng([0, size]).integers(4, 500, size, np.int32)) for size in (60, 40, 20)]
    with inference(CPU, precision):
        padded = span_logits(model, batch, fast=True)
    return torch.cat([row[: len(tokens.ids)] for row, tokens in zip(padded, batch, strict=True)])


@pytest.mark.parametrize("model_type", TESTED_TYPES)
def test_the_bf16_copy_is_close_and_leaves_the_model_alone(model_type):
    model = tiny_network(model_type, "qa")
    exact = logits(model)
    rounded = logits(with_float32_head(model), "bf16")
    assert 1e-4 < (rounded - exact).std() / exact.std() < 0.08
    assert (rounded != rounded.bfloat16()).float().mean() > 0.9, "the head is float32"
    assert torch.equal(logits(model), exact)

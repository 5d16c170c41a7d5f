import numpy as np
import pytest
import torch

from czest.models.backend import Tokens
from czest.models.encoder import TESTED_TYPES, choice_logits, span_logits
from czest.models.fast.dropout import CheapDropout
from czest.models.fast.kernels import AvoidMkl
from support.models import tiny_network

any_encoder = pytest.mark.parametrize("model_type", [*TESTED_TYPES, "fnet", "convbert"])


def inputs(lengths):
    rng = np.random.default_rng(0)
    return [
        Tokens(rng.integers(4, 500, length, np.int32), (np.arange(length) > 2).astype(np.int32)) for length in lengths
    ]


def stock(network, tokens, dimensions):
    named = {"input_ids": tokens.ids, "token_type_ids": tokens.types}
    if network.config.model_type in ("distilbert", "mpnet", "modernbert", "deberta-v2"):
        del named["token_type_ids"]
    return network(**{name: torch.tensor(values).long().view(*[1] * dimensions, -1) for name, values in named.items()})


@any_encoder
@pytest.mark.parametrize("lengths", [(9, 4, 13), (6, 6)])
def test_span_logits_equal_the_stock_forward(model_type, lengths):
    network, batch = tiny_network(model_type, "qa"), inputs(lengths)
    for logits, tokens in zip(span_logits(network, batch, fast=True), batch, strict=True):
        output = stock(network, tokens, 1)
        torch.testing.assert_close(logits[: len(tokens.ids)].T, torch.cat([output.start_logits, output.end_logits]))
        assert logits[len(tokens.ids) :].isneginf().all()


@any_encoder
def test_choice_scores_equal_the_stock_forward(model_type):
    network, batch = tiny_network(model_type, "choice"), inputs((9, 4, 13, 4))
    expected = torch.cat([stock(network, tokens, 2).logits[0] for tokens in batch])
    torch.testing.assert_close(choice_logits(network, batch, fast=True), expected)


def test_attention_with_dropout_still_ignores_padding():
    network = tiny_network("bert", "qa", hidden_dropout_prob=0.0, attention_probs_dropout_prob=1e-9)
    batch = inputs((9, 4, 13))
    torch.testing.assert_close(span_logits(network.train(), batch, True), span_logits(network.eval(), batch, True))


def test_cheap_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    values, dropout = torch.ones(999, 401, requires_grad=True), torch.nn.Dropout(0.1)
    with CheapDropout():
        dropped = dropout(values)
        assert dropout.eval()(values).equal(values)
    dropped.sum().backward()
    assert (dropped == 0).float().mean().item() == pytest.approx(0.1, abs=0.002)
    assert dropped.max().item() == pytest.approx(1 / 0.9, abs=1e-4)
    assert values.grad.equal(dropped.detach())


@pytest.mark.skipif(not hasattr(torch.ops.mkldnn, "_linear_pointwise"), reason="needs oneDNN")
@pytest.mark.parametrize("model_type", ["bert", "distilbert"])
@pytest.mark.parametrize(("bf16", "tolerance"), [(False, 1e-4), (True, 0.15)])
def test_other_kernels_give_the_same_logits(model_type, bf16, tolerance):
    network, batch = tiny_network(model_type, "qa"), inputs((9, 4, 13))
    with torch.no_grad():
        expected = span_logits(network, batch, fast=True)
        with torch.autocast("cpu", enabled=bf16), AvoidMkl():
            torch.testing.assert_close(span_logits(network, batch, fast=True), expected, atol=tolerance, rtol=0)


def test_without_a_part_that_packing_needs_the_stock_forward_runs():
    network, batch, calls = tiny_network("bert", "qa"), inputs((9, 4, 13)), []
    network.register_forward_hook(lambda *_: calls.append(1))
    expected = span_logits(network, batch, fast=True)
    assert not calls
    for layer in network.bert.encoder.layer:
        del layer.attention.self.num_attention_heads
    torch.testing.assert_close(span_logits(network, batch, fast=True), expected)
    assert calls


def test_cheap_dropout_leaves_a_call_with_other_keywords_alone():
    values = torch.ones(8)
    assert CheapDropout().__torch_function__(torch.nn.functional.dropout, (), (values, 0.5, False)).equal(values)

import math
import random

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models

from czest.models.fast.tree import TREE_TYPES
from czest.models.likelihood import Request, encode, log_likelihoods
from support.models import CPU, tiny_network, tiny_tokenizer


def one_by_one(network, request):
    with torch.no_grad():
        table = network(torch.tensor([request.ids])).logits[0].log_softmax(dim=-1)
    return sum(table[position - 1, request.ids[position]].item() for position in range(request.start, len(request.ids)))


def random_requests(prefix):
    """Few distinct tokens, so that many requests begin alike and some are prefixes of others."""
    draw = random.Random(0)
    shared = [draw.randrange(4, 500) for _ in range(prefix)]
    tails = [[draw.randrange(4, 8) for _ in range(draw.randint(2, 24))] for _ in range(60)]
    return [Request((*shared, *tail), prefix + draw.randrange(1, len(tail))) for tail in tails]


@pytest.mark.parametrize("prefix", [0, 30])
@pytest.mark.parametrize("model_type", TREE_TYPES)
def test_shared_prefixes_give_the_stock_models_scores(model_type, prefix):
    network = tiny_network(model_type, "causal", max_position_embeddings=64)
    requests = random_requests(prefix)
    expected = [one_by_one(network, request) for request in requests]
    rows = []
    network.get_input_embeddings().register_forward_pre_hook(lambda _, ids: rows.append(len(ids[0])))
    assert log_likelihoods(network, requests, CPU) == pytest.approx(expected, abs=2e-4)
    assert set(rows) == {1}, "a tree is one row"


@pytest.mark.parametrize(
    ("model_type", "changes"),
    [("mistral", {"sliding_window": 8}), ("gemma2", {"sliding_window": 8}), ("bloom", {}), ("mamba", {})],
)
def test_sliding_windows_and_other_architectures_are_right_too(model_type, changes):
    network = tiny_network(model_type, "causal", **changes)
    requests = random_requests(20)[:12]
    expected = [one_by_one(network, request) for request in requests]
    assert log_likelihoods(network, requests, CPU) == pytest.approx(expected, abs=2e-4)


def test_a_token_across_the_join_is_scored():
    pieces = [("</s>", 0), (", sest", -1), *((letter, -5) for letter in sorted(set("Tee oli libe, sest")))]
    core = Tokenizer(models.Unigram(pieces, unk_id=0))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, eos_token="</s>")
    request, moved = encode(tokenizer, [("Tee oli libe,", " sest"), ("Tee oli libe, ", "sest")])
    assert request == moved
    assert tokenizer.convert_ids_to_tokens(request.ids[request.start :]) == [", sest"]
    assert -math.inf < log_likelihoods(tiny_network("gpt2", "causal"), [request], CPU)[0] < 0


def test_one_unscored_bos_and_no_eos():
    tokenizer = tiny_tokenizer(single="<s> $A </s>")
    (request,) = encode(tokenizer, [("Kass magas, sest", " ta oli väsinud.")])
    assert tokenizer.decode(request.ids[: request.start]) == "<s>Kass magas, sest"
    assert tokenizer.decode(request.ids[request.start :]) == " ta oli väsinud."


@pytest.mark.parametrize("model_type", ["gpt2", "bloom"])
@pytest.mark.parametrize("options", [{"padding_side": "left"}, {"padding_side": "right"}, {"pad_token": None}])
def test_neighbours_and_padding_change_nothing(model_type, options):
    network, tokenizer = tiny_network(model_type, "causal"), tiny_tokenizer(single="$A", **options)
    short, long = ("Kass", " magas."), ("Koer", " haukus terve öö, sest naabri kass magas katusel.")
    (alone,) = log_likelihoods(network, encode(tokenizer, [short]), CPU)
    assert log_likelihoods(network, encode(tokenizer, [long, short]), CPU)[1] == pytest.approx(alone, abs=1e-4)


def test_a_long_prompt_does_not_change_the_others_positions_under_longrope():
    rope = {"rope_type": "longrope", "rope_theta": 1e4, "factor": 8.0, "original_max_position_embeddings": 16}
    rope |= {"short_factor": [1.0] * 4, "long_factor": [4.0] * 4}
    network = tiny_network("llama", "causal", rope_parameters=rope, max_position_embeddings=128)
    requests = [request for request in random_requests(0) if len(request.ids) != 17]  # the last token is not read
    expected = [one_by_one(network, request) for request in requests]
    assert log_likelihoods(network, requests, CPU) == pytest.approx(expected, abs=2e-4)

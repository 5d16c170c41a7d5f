import random

import pytest
import torch

from czest.models.fast.tree import TREE_TYPES
from czest.models.generation import BATCHED_TYPES, Generator, Request
from support.models import CPU, tiny_network, tiny_tokenizer

TOKENIZER = tiny_tokenizer(single="$A")
SHAPES = {
    "gptj": {"rotary_dim": 4},
    "mt5": {"d_ff": 48, "d_kv": 8, "num_decoder_layers": 2, "decoder_start_token_id": 1},
    "mixtral": {"num_key_value_heads": 2, "num_local_experts": 2},
    "qwen3_moe": {"num_key_value_heads": 2, "num_experts": 2, "num_experts_per_tok": 1, "moe_intermediate_size": 8},
    "rwkv": {"attention_hidden_size": 32},
    "xlstm": {"hidden_size": 128, "embedding_dim": 128, "num_heads": 2, "num_blocks": 2},
}


def prompts():
    """Two paragraphs after one instruction, with a repeated prompt and one that another continues."""
    draw = random.Random(0)
    instruction, *paragraphs = ([draw.randrange(4, 400) for _ in range(20)] for _ in range(3))
    asked = [
        [*instruction, *paragraph, *draw.sample(range(4, 400), size)] for paragraph in paragraphs for size in (1, 3, 6)
    ]
    return [*asked, asked[0], asked[2][:-2]]


def line_ended(text, tokens):
    return "\n" in text


def stopped(written, ends):
    return bool(ends.intersection(written)) or "\n" in TOKENIZER.decode(written)


def greedy(network, prompt, ends):
    written = []
    while len(written) < 6 and not stopped(written, ends):
        if network.config.is_encoder_decoder:
            inputs = {"input_ids": torch.tensor([prompt]), "decoder_input_ids": torch.tensor([[1, *written]])}
        else:
            inputs = {"input_ids": torch.tensor([prompt + written])}
        with torch.no_grad():
            written.append(int(network(**inputs, use_cache=False).logits[0, -1].argmax()))
    return written


@pytest.mark.parametrize(
    ("model_type", "changes"),
    [*((name, SHAPES.get(name, {})) for name in (*BATCHED_TYPES, "rwkv", "xlstm")), ("mistral", {"sliding_window": 8})],
)
def test_batched_decoding_equals_one_prompt_at_a_time(model_type, changes):
    network = tiny_network(
        model_type, "seq2seq" if model_type.endswith("t5") else "causal", vocab_size=len(TOKENIZER), **changes
    )
    end = greedy(network, prompts()[1], set())[2]  # so that replies end at different steps
    network.generation_config.update(eos_token_id=end, do_sample=True, repetition_penalty=5.0)
    ends = {end, TOKENIZER.eos_token_id}
    expected = [greedy(network, prompt, ends) for prompt in prompts()]
    outputs = Generator(network, TOKENIZER, CPU).generate([Request(prompt, line_ended) for prompt in prompts()], 6)
    texts = [
        TOKENIZER.decode([token for token in row if token not in ends], skip_special_tokens=True) for row in expected
    ]
    assert [output.text for output in outputs] == texts
    assert [output.ended for output in outputs] == [row[-1] in ends for row in expected]


def test_a_long_reply_goes_on_to_its_own_last_position():
    network = tiny_network("gpt2", "causal", vocab_size=len(TOKENIZER), max_position_embeddings=120)
    asked, counts = prompts()[:3], {}

    def counting(at):
        return lambda text, tokens: counts.update({at: tokens})

    outputs = Generator(network, TOKENIZER, CPU, 120).generate(
        [Request(each, counting(at)) for at, each in enumerate(asked)], 500
    )
    assert counts == {0: 79, 1: 77, 2: 74}
    for prompt, output in zip(asked, outputs, strict=True):
        plain = network.generate(torch.tensor([prompt]), max_length=120)[0, len(prompt) :]
        assert output.text == TOKENIZER.decode(plain, skip_special_tokens=True)


def many_prompts(shots):
    """Paragraphs too long to share a tree. Their few kinds of tokens give drafts, both right and wrong."""
    draw = random.Random(1)
    before, *paragraphs = (draw.choices(range(4, 10), k=size) for size in (shots, 300, 20, 420, 90, 350))
    asked = [[*before, *paragraph, *draw.choices(range(4, 10), k=size)] for paragraph in paragraphs for size in (2, 9)]
    return draw.sample(asked, len(asked))


def counted(tokens):
    return lambda text, written: written >= tokens


@pytest.mark.parametrize(
    ("model_type", "shots", "longest"),
    [*((name, 0, 30) for name in TREE_TYPES), ("llama", 40, 270), ("gpt2", 40, 30), ("phi3", 0, 70)],
)
def test_replies_of_any_length_equal_those_of_transformers(model_type, shots, longest):
    window = {"sliding_window": 800} if model_type in ("mistral", "gemma2", "gemma3_text") else {}
    network = tiny_network(model_type, "causal", vocab_size=10, max_position_embeddings=800, **window)
    with torch.no_grad():
        network.get_output_embeddings().weight[:4] = 0  # special tokens would end a reply
    asked, attention = many_prompts(shots), network.config._attn_implementation
    lengths = [longest, longest - 1, *random.Random(2).sample(range(1, 30), len(asked) - 2)]
    outputs = Generator(network, TOKENIZER, CPU).generate(list(map(Request, asked, map(counted, lengths))), 4_000)
    assert network.config._attn_implementation == attention
    for prompt, length, output in zip(asked, lengths, outputs, strict=True):
        plain = network.generate(torch.tensor([prompt]), max_new_tokens=length)[0, len(prompt) :]
        assert output.text == TOKENIZER.decode(plain, skip_special_tokens=True)

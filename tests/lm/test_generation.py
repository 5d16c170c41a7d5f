import random

import pytest
import torch

from czest.lm.generation import LineGenerator
from czest.lm.tree import TREE_TYPES
from support.models import tiny_network, tiny_tokenizer

TOKENIZER = tiny_tokenizer(single="$A")
(NEWLINE,) = TOKENIZER.encode("\n")


def prompts():
    """Two paragraphs after one instruction, with a repeated prompt and one that another continues."""
    draw = random.Random(0)
    instruction, *paragraphs = ([draw.randrange(4, 400) for _ in range(20)] for _ in range(3))
    asked = [
        [*instruction, *paragraph, *draw.sample(range(4, 400), size)] for paragraph in paragraphs for size in (1, 3, 6)
    ]
    return [*asked, asked[0], asked[2][:-2]]


def stopped(written, ends):
    return bool(ends.intersection(written)) or "\n" in TOKENIZER.decode(written, skip_special_tokens=True).lstrip()


def greedy(network, prompt, ends):
    written = []
    while len(written) < 6 and not stopped(written, ends):
        if network.config.is_encoder_decoder:
            inputs = {"input_ids": torch.tensor([prompt]), "decoder_input_ids": torch.tensor([[1, *written]])}
        else:
            inputs = {"input_ids": torch.tensor([prompt + written])}
        with torch.no_grad():
            written.append(int(network(**inputs).logits[0, -1].argmax()))
    return written


@pytest.mark.parametrize(
    ("model_type", "changes"),
    [*((name, {}) for name in (*TREE_TYPES, "bloom", "t5")), ("mistral", {"sliding_window": 8})],
)
def test_batched_decoding_equals_one_prompt_at_a_time(model_type, changes):
    network = tiny_network(
        model_type, "seq2seq" if model_type == "t5" else "causal", vocab_size=len(TOKENIZER), **changes
    )
    end = greedy(network, prompts()[1], set())[2]  # so that replies end at different steps
    network.generation_config.update(eos_token_id=end, do_sample=True, repetition_penalty=5.0)
    ends = {end, TOKENIZER.eos_token_id}
    expected = [greedy(network, prompt, ends) for prompt in prompts()]
    outputs = LineGenerator(network, TOKENIZER, 6).lines(prompts())
    texts = [
        TOKENIZER.decode([token for token in row if token not in ends], skip_special_tokens=True) for row in expected
    ]
    assert [output.text for output in outputs] == texts
    assert [output.stopped for output in outputs] == [stopped(row, ends) for row in expected]


@pytest.mark.parametrize("model_type", ["llama", "bloom"])
def test_a_line_end_stops_the_reply_only_after_text(model_type):
    network, script = tiny_network(model_type, "causal"), iter(torch.tensor([NEWLINE, *TOKENIZER.encode("a"), NEWLINE]))
    network.lm_head.register_forward_hook(lambda _, __, logits: logits.index_fill(-1, next(script), 99))
    assert LineGenerator(network, TOKENIZER, 6).lines([[5, 6], [5, 7]]) == [("\na\n", True)] * 2

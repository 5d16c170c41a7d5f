import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from czest import InputError
from czest.base.notes import collecting_notes
from czest.tasks.qa.decode import decode
from czest.tasks.qa.options import WindowOptions
from czest.tasks.qa.windows import Windower, label
from support.models import tiny_tokenizer

TOKENIZERS = {kind: tiny_tokenizer(kind) for kind in ("wordpiece", "bpe", "sentencepiece")}
WORDS = ["Praha", "leží", "na", "Vltavě", "1348", "žita", "Čapek", "moře", "a", "králem"]
any_tokenizer = pytest.mark.parametrize("kind", TOKENIZERS)


def row(context, question="Kde?", answer=None, start=None):
    answers = {"text": [answer], "answer_start": [start]} if answer else {"text": [], "answer_start": []}
    return {"id": "q1", "context": context, "question": question, "answers": answers}


def windower(kind, max_length, stride):
    return Windower(TOKENIZERS[kind], 512, WindowOptions(max_length=max_length, stride=stride))


def pointing(window, first, last, score=10.0, null=0.0):
    logits = np.full((len(window.tokens.ids), 2), -20, np.float32)
    logits[window.null] = null / 2
    logits[first, 0] = logits[last, 1] = score / 2
    return window, logits


def test_q1_an_answer_has_no_leading_space():
    context = "Mlýn stojí u potoka."
    assert 12 in [begin for begin, _ in TOKENIZERS["bpe"](context, return_offsets_mapping=True)["offset_mapping"]]
    example = row(context, answer="potoka", start=13)
    (window,) = windower("bpe", 64, 8).windows([example])
    first, last = label(window, example)
    space = window.first + int(np.flatnonzero(window.offsets[:, 1] > 12)[0])
    for start in (first, space):
        assert decode(context, [pointing(window, start, last)], 5, 30).spans[0][:2] == ("potoka", 13)


def test_q2_a_long_question_is_shortened_and_reported():
    with collecting_notes() as notes:
        windows = windower("wordpiece", 32, 8).windows([row("a " * 90, "a " * 21)])
    assert max(len(window.tokens.ids) for window in windows) == 32
    assert windows[-1].offsets[-1, 1] == 179
    assert notes == ["Long questions were cut to 10 tokens: q1."]


def test_q3_the_smallest_null_score_counts():
    example = row("a " * 30 + "v lednu", "a", "v lednu", 60)
    first, second = windower("wordpiece", 32, 8).windows([example])
    scored = [
        pointing(first, first.first, first.first, 1, null=9),
        pointing(second, *label(second, example), 6, null=2),
    ]
    answer = decode(example["context"], scored, 5, 30)
    assert (answer.text(0.0), answer.null_odds, answer.text(-4.5), answer.text(None)) == ("v lednu", -4, "", "v lednu")


@any_tokenizer
def test_q4_the_last_window_reaches_the_last_word(kind):
    example = row("a " * 90 + "Olomouc", answer="Olomouc", start=180)
    windows = windower(kind, 32, 8).windows([example])
    covered = {position for window in windows for begin, end in window.offsets for position in range(begin, end)}
    assert covered >= {position for position, letter in enumerate(example["context"]) if letter != " "}
    last = windows[-1]
    assert decode(example["context"], [pointing(last, *label(last, example))], 5, 30).text(None) == "Olomouc"


@any_tokenizer
def test_windows_equal_the_tokenizers_own(kind):
    question, context = "Kde leží Praha?", " ".join(WORDS * 9)
    stock = TOKENIZERS[kind](
        question, context, max_length=48, stride=8, truncation="only_second", return_overflowing_tokens=True
    )
    windows = windower(kind, 48, 8).windows([row(context, question)])
    assert [window.tokens.ids.tolist() for window in windows] == stock["input_ids"]
    if kind == "wordpiece":
        assert [window.tokens.types.tolist() for window in windows] == stock["token_type_ids"]


@any_tokenizer
@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=30),
    st.sampled_from([" ", "  ", "\n", ", "]),
    st.integers(1, 2),
)
def test_labels_decode_back_to_the_answer_wherever_it_stands(kind, words, gap, length):
    """Every word is the answer in turn, so each window's first and last tokens are met."""
    context = " " + gap.join(words)
    windows = windower(kind, 48, 20).windows([row(context)])
    for position in range(len(words)):
        text, start = gap.join(words[position : position + length]), len(" " + gap.join([*words[:position], ""]))
        labels = [(window, label(window, row(context, answer=text, start=start))) for window in windows]
        holding = [(window, span) for window, span in labels if span[0] != window.null]
        assert holding
        for window, span in holding:
            assert decode(context, [pointing(window, *span)], 1, 30).spans[0][:2] == (text, start)


def test_decoding_finds_the_best_allowed_span():
    context = " ".join("abcdefghijklmnop")
    (window,) = windower("wordpiece", 64, 8).windows([row(context)])
    for seed in range(20):
        logits = np.random.default_rng(seed).normal(size=(len(window.tokens.ids), 2)).astype(np.float32)
        starts, ends = logits[window.first :].T
        allowed = [
            (starts[a] + ends[b], context[2 * a : 2 * b + 1]) for a in range(16) for b in range(a, min(a + 3, 16))
        ]
        found = decode(context, [(window, logits)], 4, 3).spans
        assert [span.text for span in found] == [text for _, text in sorted(allowed, reverse=True)[:4]]


@pytest.mark.parametrize(
    ("max_length", "stride", "cause"), [(600, 8, "at most 512"), (32, 28, "no room"), (32, -1, "--stride cannot be -1")]
)
def test_impossible_windows_are_refused(max_length, stride, cause):
    with pytest.raises(InputError, match=cause):
        windower("bpe", max_length, stride)

import pytest

import czest
from czest import InputError
from support.files import jsonl, read_jsonl, write_tree

ROWS = czest.load_data("sample_copa", "copa").rows


@pytest.fixture
def data(tmp_path):
    """EstCOPA's layout. Two of the training items are also scored."""
    splits = {"train": ROWS[4:12], "validation": ROWS[12:], "test": ROWS[:6]}
    write_tree(tmp_path, {f"human/{split}.jsonl": jsonl(rows) for split, rows in splits.items()})
    return f"estcopa:human:test={tmp_path}"


@pytest.fixture
def preambles(monkeypatch):
    """A scorer that is right on the test items only after `>web<`, and on the others only after `>news<`."""
    seen = []

    def scores(backend, items, norm, preamble):
        seen.append(preamble)
        tag, rows = (">web< ", ROWS[:6]) if len(items) == 6 else (">news< ", ROWS[12:])
        return [[float((choice == row["label"]) == (preamble == tag)) for choice in (0, 1)] for row in rows]

    monkeypatch.setattr("czest.tasks.copa.evaluate.likelihood_scores", scores)
    return seen


def test_shots_are_seeded_and_never_scored_items(tiny, data, tmp_path):
    def shots(name, count, seed):
        return czest.evaluate_copa(tiny("gpt2", "causal"), data, shots=count, seed=seed, limit=1, out=tmp_path / name)[
            "shots"
        ]["idx"]

    assert sorted(shots("all", 6, 1)) == [6, 7, 8, 9, 10, 11]
    assert shots("a", 3, 1) == shots("b", 3, 1) != shots("c", 3, 2)
    with pytest.raises(InputError, match="6 examples that are not being scored"):
        shots("more", 7, 1)


def test_a_shot_is_its_right_sentence_after_the_prefix(tiny, data, tmp_path, preambles):
    write_tree(tmp_path, {"one.jsonl": jsonl(ROWS[10:11])})
    czest.evaluate_copa(
        tiny("gpt2", "causal"), data, shots=1, shots_from=tmp_path / "one.jsonl", prefix=">web<", out=tmp_path / "run"
    )
    assert preambles == [">web< Lapsed läksid uisutama, sest järv külmus kinni.\n\n"]


def test_four_shot_scores_equal_the_plain_paths(tiny, data, tmp_path):
    czest.evaluate_copa(tiny("llama", "causal"), data, shots=4, norm="sum", out=tmp_path / "fast")
    czest.evaluate_copa(tiny("llama", "causal"), data, shots=4, norm="sum", fast=False, out=tmp_path / "plain")
    for fast, plain in zip(
        *(read_jsonl(tmp_path / name / "predictions.jsonl") for name in ("fast", "plain")), strict=True
    ):
        assert fast == {**plain, "scores": pytest.approx(plain["scores"], abs=2e-4)}


def test_the_tag_is_picked_on_validation_unless_asked_and_labelled(tiny, data, tmp_path, preambles):
    honest = czest.evaluate_copa(tiny("gpt2", "causal"), data, sweep_tags=True, out=tmp_path / "honest")
    assert (honest["accuracy"], honest["tags"][">news<"]) == (0, 100)
    assert "picked_on:validation|prefix:>news<" in honest["signature"]
    papers = czest.evaluate_copa(tiny("gpt2", "causal"), data, sweep_tags=True, pick_on="test", out=tmp_path / "paper")
    assert papers["accuracy"] == 100
    assert "picked_on:test|prefix:>web<" in papers["signature"]
    assert "optimistic" in papers["notes"][-1]


@pytest.mark.parametrize("kind", [("gpt2", "causal"), ("bert", "choice")])
def test_the_premise_free_baseline_ignores_premise_and_question(tiny, tmp_path, kind):
    changed = {**ROWS[0], "premise": "Sadas.", "question": "effect", "idx": 1}
    write_tree(tmp_path, {"two.jsonl": jsonl([ROWS[0], changed])})
    czest.evaluate_copa(tiny(*kind), tmp_path / "two.jsonl", premise_free=True, out=tmp_path / "run")
    first, second = (row["scores"] for row in read_jsonl(tmp_path / "run/predictions.jsonl"))
    assert first == pytest.approx(second)
    assert first[0] != first[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sweep_tags": True}, "--validation"),
        ({"sweep_tags": True, "validation": "sample_copa"}, "also scored"),
        ({"shots": 2}, "--shots-from"),
        ({"pick_on": "test"}, "no --sweep-tags"),
    ],
)
def test_the_scored_data_never_stands_in_for_another_split(tiny, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        czest.evaluate_copa(tiny("gpt2", "causal"), "sample_copa", out=tmp_path, **options)

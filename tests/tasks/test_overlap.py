"""Scored examples are recognised in training and few-shot data, and unrelated data is not taken for them."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

import czest
from czest.base.hashing import digest
from czest.data.copa import COPA
from czest.data.dataset import Data
from czest.data.qa import QA
from support.hub import only_hub


def items(word, seed=0, count=30, lang="et"):
    """One seed gives one sequence of questions and labels, as the translations of a set have."""
    draw = random.Random(seed).choice
    rows = [
        {"premise": f"{word} {idx}.", "choice1": f"{word} a.", "choice2": f"{word} b.", "idx": idx}
        | {"question": draw(["cause", "effect"]), "label": draw([0, 1])}
        for idx in range(count)
    ]
    return Data(word, COPA, rows, lang)


def questions(word, ids, seed=0):
    years = random.Random(seed).sample(range(1000, 2000), len(ids))
    rows = [
        {"id": key, "title": "T", "context": f"{word} {year}.", "question": f"{word}?"}
        | {"answers": {"text": [word], "answer_start": [0]}}
        for key, year in zip(ids, years, strict=True)
    ]
    return Data(word, QA, rows, "cs", "1.1")


def edited(data, change):
    return replace(data, rows=[row | change(row) for row in data.rows])


def swapped(data):
    return edited(data, lambda row: {"choice1": row["choice2"], "choice2": row["choice1"], "label": 1 - row["label"]})


def overlap(result):
    return [note for note in result["notes"] if "trained on" in note]


@pytest.fixture(scope="module")
def model(tiny, tmp_path_factory):
    return czest.train_copa(tiny("bert", "base"), items("Tee"), max_steps=1, out=tmp_path_factory.mktemp("run"))["run"]


SAME = {
    "swapped": swapped(items("Tee")),
    "in capitals, renumbered": edited(items("TEE"), lambda row: {"idx": row["idx"] + 100}),
    "translated": items("Road", lang="en"),
    "translated and swapped": swapped(items("Road", lang="en")),
}


@pytest.mark.parametrize("change", SAME)
def test_changed_items_are_recognised(cli, tiny, model, change):
    (note,) = overlap(czest.evaluate_copa(model, SAME[change]))
    assert note.startswith("The model was trained on 30 of the 30 scored examples")
    with pytest.raises(czest.InputError, match="has 0 examples that are not being scored"):
        czest.evaluate_copa(tiny("gpt2", "causal"), items("Tee"), shots=1, shots_from=SAME[change])


@pytest.mark.parametrize(("name", "task", "key"), [("sample_copa", "copa", "premise"), ("sample_qa", "qa", "question")])
def test_a_reworded_sample_is_recognised(name, task, key):
    sample = czest.load_data(name, task)
    assert edited(sample, lambda row: {key: row[key][::-1]}).without(sample).rows == []


def test_shots_come_from_the_part_of_a_translation_that_is_not_scored(cli, tiny):
    result = czest.evaluate_copa(tiny("gpt2", "causal"), items("Tee"), shots=3, shots_from=items("Rada", count=33))
    assert sorted(result["shots"]["idx"]) == [30, 31, 32]


def test_unrelated_items_that_are_also_numbered_from_0_are_not(cli, model):
    assert overlap(czest.evaluate_copa(model, items("Vesi", seed=1))) == []
    for count in (3, 8, 12, 20, 100):
        for seed in range(100):
            assert len(items("Tee", seed, count).without(items("Vesi", seed + 100, count)).rows) == count


@pytest.mark.parametrize("period", [1, 2, 3, 5, 50])
def test_a_regular_order_of_questions_and_labels_proves_nothing(period):
    def regular(row):
        return {"question": ("cause", "effect")[row["idx"] // period % 2], "label": row["idx"] % 2}

    first, second = (edited(items(word, count=100), regular) for word in ("Tee", "Vesi"))
    assert first.without(second).rows == first.rows


@pytest.mark.parametrize(
    ("ids", "seed", "shared"),
    [
        (["57a0c3e1b94d26f8001e4c7d"], 1, True),
        ([str(number) for number in range(12)], 0, True),
        ([str(number) for number in range(12)], 1, False),
        ([f"question-{number:024}" for number in range(12)], 1, False),
    ],
)
def test_translated_questions_are_known_by_a_unique_id_or_by_their_years(cli, tiny, ids, seed, shared):
    english, czech = questions("Bridge", ids), questions("Most", ids, seed)
    result = czest.train_qa(tiny("bert", "base"), english, test=czech, max_steps=1, out="run", match="squad")
    (scored,) = result["evaluations"].values()
    note = f"The model was trained on {len(ids)} of the {len(ids)} scored examples, counting translations"
    assert [each.startswith(note) for each in overlap(scored)] == [True] * shared


def renumbered(data, rows):
    return replace(data, rows=[row | {"idx": idx} for idx, row in enumerate(rows)])


@pytest.mark.parametrize(("before", "leaked", "after"), [(400, 500, 0), (0, 100, 300), (0, 300, 100), (77, 60, 300)])
def test_the_translated_part_of_a_mix_is_counted(before, leaked, after):
    scored, english, others = items("Tee", count=500), items("Road", count=500), items("Water", 1, 400).rows
    mix = renumbered(english, others[:before] + english.rows[:leaked] + others[before : before + after])
    random.Random(0).shuffle(mix.rows)
    left = {row["idx"] for row in scored.without(mix).rows}
    # The neighbours of a stretch may agree by chance.
    assert left.isdisjoint(range(leaked)) and left.issuperset(range(leaked + 8, 500))


def test_long_unrelated_sets_share_no_stretch():
    for seed in range(10):
        assert len(items("Tee", seed, 500).without(items("Vesi", seed + 100, 900)).rows) == 500


@pytest.mark.parametrize("part", ["limit", "sample"])
def test_a_short_part_is_judged_with_its_whole_set(model, part):
    (note,) = overlap(czest.evaluate_copa(model, SAME["translated"], out=False, **{part: 3}))
    assert note.startswith("The model was trained on 3 of the 3 ")


@pytest.mark.parametrize("key", ["57a0c3e1b94d26f8001e4c7d", "3f2b8c1e-9a47-4d65-b0c3-7e1f5a2d9c84"])
@pytest.mark.parametrize(("form", "left"), [("{}-de", 0), ("de_{}", 0), ("{}.cs", 0), ("{}-2", 1)])
def test_a_tag_on_a_unique_id_marks_a_translation_and_a_number_does_not(key, form, left):
    assert len(questions("Most", [form.format(key)]).without(questions("Bridge", [key], 1)).rows) == left


def test_a_pushed_model_and_one_trained_from_it_remember(cli, model, monkeypatch, tmp_path):
    with only_hub(monkeypatch, tmp_path):
        czest.push(model, "you/model")
        assert overlap(czest.evaluate_copa("you/model", SAME["swapped"]))
        czest.train_copa("you/model", items("Vesi", seed=1), max_steps=1, out="further")
    assert overlap(czest.evaluate_copa("further", SAME["translated"]))


def test_the_list_of_hashes_that_0_2_0_wrote_still_counts(cli, tiny):
    folder = Path(czest.train_copa(tiny("bert", "base"), items("Vesi", 1), max_steps=1, out="run")["run"])
    marks = [digest([row[key] for key in ("premise", "question", "choice1", "choice2")]) for row in items("Tee").rows]
    (folder / "trained_on.json").write_text(json.dumps(marks[:7]))
    for data in (items("Tee"), SAME["swapped"]):
        assert overlap(czest.evaluate_copa(folder, data)) == ["The model was trained on 7 of the 30 scored examples."]


def test_the_real_translations_of_copa_overlap_and_its_splits_do_not(shared):
    def load(name, source):
        return czest.load_data(f"{name}={shared / source}", "copa")

    english = {split: load(f"copa:en:{split}", "copa_en/original") for split in ("train", "validation", "test")}
    for split in ("validation", "test"):
        estonian = load(f"xcopa:et:{split}", "xcopa_et")
        left = {name: len(estonian.without(data).rows) for name, data in english.items()}
        assert left == dict.fromkeys(english, len(estonian.rows)) | {split: 0}

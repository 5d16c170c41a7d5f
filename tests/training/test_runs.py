import errno
import itertools
import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

import czest
from czest import InputError
from czest.base.storage import locked
from czest.tasks.copa import sweep
from czest.training.loop import Trainer
from support.files import jsonl, read_jsonl, write_tree

QUICK = {"learning_rate": 1e-3, "batch_size": 8, "warmup": 2, "precision": "float32"}
SWEEP = {**QUICK, "validation": "sample_copa", "test": "sample_copa", "epochs": 3, "seeds": 3, "ensemble": 2}


class Killed(BaseException):
    pass


def weights(folder):
    paths = sorted(folder.rglob("model.safetensors"))
    assert paths
    return {
        f"{path.parent.relative_to(folder)}/{name}": value for path in paths for name, value in load_file(path).items()
    }


def assert_same_models(first, second, tolerance=0):
    torch.testing.assert_close(weights(first), weights(second), atol=tolerance, rtol=0)


def test_qa_training_learns_saves_a_plain_model_and_reports_overlap(cli, tiny, tmp_path):
    options = ["--learning-rate", 5e-3, "--max-steps", 60, "--warmup", 5, "--precision", "float32", "--limit", 5]
    data = ["--train", "sample_qa", "sample_qa", "--test", "sample_qa", "--report-to", "tensorboard"]
    result = cli("train", "qa", tiny("bert", "base"), *data, *options, "--out", "run", "--json").json
    (scores,) = result["evaluations"].values()
    assert scores["exact"] == 100
    assert "The model was trained on 5 of the 5 scored examples." in scores["notes"]
    assert len(result["data"]["train"]) == 2
    assert [row["step"] for row in read_jsonl(tmp_path / "run/losses.jsonl")] == list(range(1, 61))
    assert list(tmp_path.glob("run/logs/events.*"))
    _, report = transformers.AutoModelForQuestionAnswering.from_pretrained("run", output_loading_info=True)
    assert not report["missing_keys"]

    second = czest.train_qa("run", "sample_qa", out="second", max_steps=1, limit=5, precision="float32")
    assert read_jsonl(tmp_path / "second/losses.jsonl")[0]["loss"] < 0.5
    assert "within the warm-up" in second["notes"][-1]


def test_a_stopped_run_resumes_to_the_same_weights(tiny, tmp_path, monkeypatch):
    model, options = tiny("xlm-roberta", "base"), {**QUICK, "max_steps": 8, "weight_decay": 0.1, "limit": 10}
    step, calls = Trainer._step, itertools.count(1)

    def dying(self, batch):
        if next(calls) == 4:  # tests/faults has real kills
            raise Killed
        return step(self, batch)

    monkeypatch.setattr(Trainer, "_step", dying)
    with pytest.raises(Killed):
        czest.train_qa(model, "sample_qa", out=tmp_path / "killed", save_every=0, **options)
    with pytest.raises(InputError, match="unfinished"):
        czest.evaluate_qa(tmp_path / "killed", "sample_qa")
    for name in ("killed", "whole"):
        czest.train_qa(model, "sample_qa", out=tmp_path / name, **options)
    assert next(calls) == 2 * 8 + 2  # no finished step ran twice
    assert_same_models(tmp_path / "killed", tmp_path / "whole")
    assert read_jsonl(tmp_path / "killed/losses.jsonl") == read_jsonl(tmp_path / "whole/losses.jsonl")
    assert not list(tmp_path.glob("killed/*checkpoint*"))


def test_a_sweep_killed_again_and_again_ends_as_an_unbroken_one(tiny, tmp_path, monkeypatch):
    model, step, calls = tiny("bert", "base"), Trainer._step, []

    def counted(self, batch):
        calls.append(batch)
        if dies and len(calls) % 5 == 0:
            raise Killed
        return step(self, batch)

    monkeypatch.setattr(Trainer, "_step", counted)
    dies = False
    whole = czest.train_copa(model, "sample_copa", out=tmp_path / "whole", **SWEEP)
    steps, dies, resumed = len(calls), True, None
    calls.clear()
    while resumed is None and len(calls) < 200:
        try:
            resumed = czest.train_copa(model, "sample_copa", out=tmp_path / "killed", save_every=0, **SWEEP)
        except Killed:
            continue
    assert resumed["selection"] == whole["selection"]
    assert len(calls) - len(calls) // 5 == steps  # no finished step ran twice
    assert_same_models(tmp_path / "killed", tmp_path / "whole")


def test_the_protocol_ends_in_an_ensemble_that_no_test_label_influenced(tiny, tmp_path):
    rows = czest.load_data("sample_copa", "copa").rows
    flipped = [{**row, "label": 1 - row["label"]} for row in rows[14:]]
    write_tree(
        tmp_path, {f"{name}.jsonl": jsonl(part) for name, part in enumerate((rows[:6], rows[6:14], rows[14:], flipped))}
    )
    options = {"validation": tmp_path / "1.jsonl", "protocol": True, "epochs": 2, "precision": "float32"}
    result, other = (
        czest.train_copa(
            tiny("bert", "base"),
            tmp_path / "0.jsonl",
            test=tmp_path / f"{test}.jsonl",
            out=tmp_path / f"run{test}",
            **options,
        )
        for test in (2, 3)
    )
    chosen = result["selection"]
    grid = {(point["learning_rate"], point["batch_size"]) for point in chosen["grid"]}
    assert grid == {(rate, size) for rate in (3e-6, 5e-6, 1e-5, 3e-5, 5e-5) for size in (8, 16)}
    assert (result["settings"]["warmup"], result["settings"]["weight_decay"]) == (0.15, 0.1)
    assert (len(chosen["spread"]["validation"]["by_seed"]), len(chosen["members"])) == (10, 5)
    assert chosen["at_chance"]
    assert {**chosen, "spread": None} == {**other["selection"], "spread": None}
    assert_same_models(tmp_path / "run2", tmp_path / "run3")
    assert not list(tmp_path.rglob("*.pt"))


def test_keeping_every_epoch_changes_no_result(tiny, tmp_path, monkeypatch):
    def train(name, **options):
        chosen = czest.train_copa(tiny("bert", "base"), "sample_copa", out=tmp_path / name, **SWEEP, **options)
        assert not list(tmp_path.rglob("*.pt"))
        last = [json.loads(path.read_text()) for path in sorted(tmp_path.glob(f"{name}/sweep/*/epoch-2.json"))]
        return chosen["selection"], last, len(list(tmp_path.glob(f"{name}/sweep/*/repeat")))

    def within_quota(state, file, save=torch.save):
        if len(list(tmp_path.rglob("epoch-*.pt"))) > 3:
            raise OSError(errno.EDQUOT, "Disk quota exceeded")
        save(state, file)

    monkeypatch.setattr("czest.tasks.copa.selection.best_epoch", lambda curves: 2)
    *kept, repeats = train("room")
    assert not repeats
    monkeypatch.setattr(torch, "save", within_quota)
    assert list(train("quota")[:2]) == kept
    assert list(train("checkpoints", save_every=0)[:2]) == kept  # here a checkpoint meets the quota first
    monkeypatch.setattr(sweep.shutil, "disk_usage", lambda path: SimpleNamespace(free=1))
    *repeated, repeats = train("full")
    assert repeats
    assert repeated == kept
    for name in ("quota", "checkpoints", "full"):
        assert_same_models(tmp_path / "room", tmp_path / name)


def test_kept_weights_that_did_not_give_the_recorded_predictions_are_noted(tiny, tmp_path, monkeypatch):
    """A training that resumes on other hardware may find the weights of an epoch that it has since done again."""

    def save_others(state, path, save=sweep.save_tensors):
        save({**state, "weights": {name: 3 * value for name, value in state["weights"].items()}}, path)

    monkeypatch.setattr(sweep, "save_tensors", save_others)
    result = czest.train_copa(tiny("bert", "base"), "sample_copa", out=tmp_path, **SWEEP | {"epochs": 1, "seeds": 2})
    assert "Seed 2 did not repeat exactly" in " ".join(result["notes"])


def test_the_saved_ensemble_is_the_chosen_seeds_at_the_chosen_epoch(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("czest.tasks.copa.selection.best_epoch", lambda curves: 2)
    chosen = czest.train_copa(tiny("bert", "base"), "sample_copa", out=tmp_path, report_to=["tensorboard"], **SWEEP)[
        "selection"
    ]
    assert b"seed3/loss" in next(tmp_path.glob("logs/events.*")).read_bytes()
    by_member = [
        json.loads((tmp_path / f"sweep/lr0.001-batch8-seed{seed}/epoch-2.json").read_text())["validation"]
        for seed in chosen["members"]
    ]
    saved = [row["scores"] for row in read_jsonl(tmp_path / "validation/predictions.jsonl")]
    np.testing.assert_allclose(saved, np.mean(by_member, axis=0), atol=1e-5)
    member = czest.evaluate_copa(tmp_path / f"members/seed-{chosen['members'][0]}", "sample_copa", out=tmp_path / "one")
    assert "The model was trained on 20 of the 20 scored examples." in member["notes"]


def test_three_choices_then_two_with_mixed_languages(tiny, tmp_path):
    three = {"premise": "Sam fell. Why?", "choice1": "ice", "choice2": "tea", "choice3": "a song", "question": "answer"}
    write_tree(tmp_path, {"three.jsonl": jsonl({**three, "label": label} for label in (0, 2))})
    czest.train_copa(tiny("bert", "base"), f"{tmp_path}/three.jsonl@en", out=tmp_path / "first", epochs=1, **QUICK)
    mixed = ["sample_copa", f"{tmp_path}/three.jsonl@en"]
    result = czest.train_copa(tmp_path / "first", mixed, test=mixed, out=tmp_path / "second", epochs=1, **QUICK)
    assert [(each["lang"], round(each["chance"])) for each in result["evaluations"].values()] == [
        ("et", 50),
        ("en", 33),
    ]


def test_a_changed_setting_other_files_and_a_second_process_are_refused(tiny, tmp_path):
    def train(folder="run", **changes):
        return czest.train_qa(
            tiny("bert", "base"), "sample_qa", out=tmp_path / folder, **{**QUICK, "max_steps": 1, **changes}
        )

    assert train()["finished"] == train()["finished"]
    with pytest.raises(InputError, match=r"learning_rate was 0\.001, now 0\.002"):
        train(learning_rate=2e-3)
    with pytest.raises(InputError, match="the train data was"):
        train(limit=4)
    with pytest.raises(InputError, match="not empty"):
        train(write_tree(tmp_path / "mine", {"config.json": b"{}"}))
    with locked(tmp_path / "run"), pytest.raises(InputError, match="Another czest process"):
        train()
    with pytest.raises(InputError, match="fast was None, now False"):
        train(fast=False)
    assert train(device="cpu", save_every=1, abstain=True)["finished"] == train()["finished"]


def test_training_leaves_the_callers_random_numbers_alone(tiny, tmp_path):
    model, corpus = tiny("bert", "base"), write_tree(tmp_path, {"c.txt": b"aa\nbb", "held.txt": b"bb"}) / "c.txt"
    state = torch.get_rng_state()
    czest.train_qa(model, "sample_qa", out=tmp_path / "qa", max_steps=1, limit=2)
    czest.train_copa(model, "sample_copa", out=tmp_path / "copa", max_steps=1, limit=2)
    czest.train_lm("tiny", corpus, validation=tmp_path / "held.txt", out=tmp_path / "lm", max_steps=1)
    assert torch.equal(torch.get_rng_state(), state)


def test_choosing_without_validation_is_refused(tiny, tmp_path):
    with pytest.raises(InputError, match="needs --validation"):
        czest.train_copa(tiny("bert", "base"), "sample_copa", test="sample_copa", protocol=True, out=tmp_path)

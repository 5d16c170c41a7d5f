"""What a record publishes, what makes two runs differ, and how a damaged record is refused."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import czest
from czest.data.dataset import DataRecord
from czest.runs.record import Identity, ModelRecord
from czest.runs.run import find_runs, read_run
from support.files import copa

STORED = Path(__file__).parents[1] / "stored/format-1"


def test_a_moved_file_is_no_difference_and_changed_content_is():
    model, data = ModelRecord("a/model", "1f", "folder"), DataRecord("a/train.json", "cs", hash="2e", content="3d")
    began = Identity(model, {"train": [data]}, {"seed": 1, "rates": [0.1]})
    moved = Identity(
        replace(model, name="b"), {"train": [replace(data, name="c")], "test": []}, {"seed": 1, "rates": (0.1,)}
    )
    assert began.differences(moved) == []
    changed = Identity(
        replace(model, revision="4c"), {"train": [replace(data, lang="sk")]}, {"rates": [0.1], "fast": False}
    )
    assert began.differences(changed) == [
        "the model's revision was 1f, now 4c",
        "the train data was ['3d in cs'], now ['3d in sk']",
        "seed was 1, now None",
        "fast was None, now False",
    ]


def test_new_runs_publish_no_local_path(tiny, tmp_path):
    home = tmp_path / "private home"
    encoder, generator = (
        shutil.copytree(tiny(*kind), home / kind[0]) for kind in (("bert", "base"), ("gpt2", "causal"))
    )
    for name in ("scored", "solved", "held"):
        (home / f"{name}.jsonl").write_bytes(copa(2).replace(b"Eeldus", name.encode()))
    scored, helping = home / "scored.jsonl", {"shots_from": home / "solved.jsonl", "validation": home / "held.jsonl"}
    czest.train_copa(encoder, scored, test=scored, max_steps=1, out=home / "runs/trained")
    czest.evaluate_copa(generator, scored, shots=1, sweep_tags=True, **helping, out=home / "runs/asked")
    published = [json.dumps(run.public()) for run in find_runs(home / "runs")]
    assert len(published) == 3
    assert all("scored.jsonl" in text and "private" not in text for text in published)


@pytest.mark.parametrize(
    ("name", "label", "is_builtin"),
    [("xcopa:et:test", "xcopa:et:test", True), ("someone/xcopa:et:test", "…/xcopa:et:test", False)],
)
def test_only_a_built_in_dataset_gets_its_name_in_an_old_run(tmp_path, name, label, is_builtin):
    old = json.loads((STORED / "copa/result.json").read_text(encoding="utf-8"))
    old["data"]["name"], old["model"] = name, {"name": "owner/model", "revision": "a" * 40, "members": 1}
    (tmp_path / "result.json").write_text(json.dumps(old))
    record = read_run(tmp_path).record
    assert (record.data.label, bool(record.data.builtin), record.model.label) == (label, is_builtin, "owner/model")


@pytest.mark.parametrize("run", ["copa", "qa"])
def test_each_missing_or_mistyped_key_is_refused(tmp_path, run):
    whole = json.loads((STORED / run / "result.json").read_text(encoding="utf-8"))
    for key in (
        "task",
        "kind",
        "model",
        "data",
        "settings",
        "notes",
        "finished",
        "scores" if run == "copa" else "evaluations",
    ):
        for damaged in ({name: whole[name] for name in whole if name != key}, whole | {key: 7}, whole | {key: [7]}):
            (tmp_path / "result.json").write_text(json.dumps(damaged))
            with pytest.raises(czest.InputError, match=r"result\.json is damaged"):
                read_run(tmp_path)

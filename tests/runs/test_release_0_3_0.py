"""An export under its user's name, a training and three other runs, as czest 0.3.0 wrote them."""

import json
import shutil
from pathlib import Path

import pytest

import czest
from czest.runs.folder import as_json
from czest.runs.run import find_runs
from support.files import holds, read_jsonl
from support.hub import only_hub

STORED = Path(__file__).parents[1] / "stored/format-1/release-0.3.0"


@pytest.fixture(autouse=True)
def copy(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def stored(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def test_every_run_opens_whole():
    runs = find_runs("runs")
    assert [run.name for run in runs] == ["asked", "generated", "replies", "trained", "trained/test-1-test.jsonl"]
    assert all(holds(json.loads(json.dumps(as_json(run.record))), stored(run.folder / "result.json")) for run in runs)


def test_runs_are_graded_again_with_their_replies_and_columns():
    table = czest.frame("runs/replies")
    assert table[["system", "prediction", "exact", "contains", "topic"]].values.tolist() == [
        ["chat", "Písek", 100, 100, "voda"],
        ["chat", stored("runs/replies/predictions.json")["q21"], 0, 100, "věže"],
        ["chat", "Ne.", 0, 0, "věže"],
    ]
    tests = czest.compare(["runs/generated", "runs/replies"])["comparisons"]
    assert {each["measure"]: round(each["difference"]) for each in tests} == {"exact": 33, "f1": 42, "contains": 67}
    rows = czest.report("runs", "report.html")["rows"]
    assert sum(row["source"] == "measured" for row in rows) == 4


@pytest.mark.parametrize("split", ["train", "test"])
def test_the_export_loads_with_its_name_licence_and_columns(split):
    assert stored("export/czest_export.json")["format"] == 2
    data = czest.load_data(f"export:{split}", "qa")
    assert (data.label, data.lang, data.builtin) == (f"mills:{split}", "cs", None)
    assert [(each.title, each.licence) for each in data.provenance.sources] == [("mills", "mit")]
    assert holds(data.table(), read_jsonl(Path(f"{split}.jsonl")))


def test_the_export_is_replaced_by_a_new_one():
    czest.export(["train.jsonl", "test.jsonl"], "export", name="mills", license="cc-by-4.0", lang="cs")
    assert "license: cc-by-4.0" in Path("export/README.md").read_text(encoding="utf-8")


def test_the_model_still_knows_its_training_examples_by_text_and_in_translation():
    assert stored("runs/trained/trained_on.json")["format"] == 2
    rows = read_jsonl(Path("train.jsonl"))
    english = [row | {"context": f"The mill burnt in {row['answers']['text'][0]}.", "lang": "en"} for row in rows]
    renamed = [row | {"id": f"other-{row['id']}"} for row in rows[:3]]

    def overlap(data):
        notes = czest.evaluate_qa("runs/trained", data, max_length=32, stride=2, out=False)["notes"]
        return [text.removeprefix("The model was trained on ") for text in notes if "was trained on" in text]

    assert overlap(renamed) == ["3 of the 3 scored examples."]
    assert overlap(english) == ["16 of the 16 scored examples, counting translations and other wordings."]
    assert overlap("test.jsonl") == []


@pytest.mark.parametrize(
    ("what", "file"), [("runs/trained", "trained_on.json"), ("runs", "outputs.jsonl"), ("export", ".parquet")]
)
def test_each_can_be_pushed(monkeypatch, tmp_path, what, file):
    with only_hub(monkeypatch, tmp_path):
        assert any(name.endswith(file) for name in czest.push(what, "you/repo", dry_run=True)["files"])

import json
from dataclasses import replace

import pytest
from huggingface_hub import DatasetCard

import czest
from czest.analysis.labels import setting_label
from czest.runs.run import find_runs
from support import runs
from support.files import jsonl, read_jsonl, write_tree


@pytest.fixture
def download(hub, tmp_path):
    return lambda: write_tree(tmp_path / "theirs", hub.repos["datasets/you/results"].files)


def figures(result):
    return [(each["measure"], each["difference"], each["ci"], each["p_value"]) for each in result["comparisons"]]


@pytest.mark.parametrize("task", ["qa", "copa"])
def test_whoever_has_the_data_gets_the_same_comparison(made, download, tmp_path, task):
    whole = made.questions(["Praha", "", "Brno"] * 10) if task == "qa" else made.items([0, 1, 1] * 10)
    data, answers = whole.head(24), ("Praha", "Brno") if task == "qa" else (0, 1)
    for name, answer in zip("ab", answers, strict=True):
        made.evaluation(f"home/{name}", data, [answer] * 24, model=f"owner/{name}")
    expected = figures(czest.compare(tmp_path / "home"))
    czest.push(tmp_path / "home", "you/results")
    theirs = download()
    assert not list(theirs.rglob("examples.jsonl"))

    other = [row | {"question": "effect"} for row in whole.rows]
    write_tree(tmp_path, {"data.jsonl": jsonl(whole.rows[::-1]), "other.jsonl": jsonl(other)})
    for given in ((), tmp_path / "other.jsonl"):
        with pytest.raises(czest.InputError, match="with --data"):
            czest.compare(theirs, data=given)
    assert figures(czest.compare(theirs, data=tmp_path / "data.jsonl")) == expected
    assert figures(czest.compare([theirs / "runs/a", tmp_path / "home/b"])) == expected


def test_a_pushed_training_finds_its_built_in_data_and_keeps_its_setting(trained, download, tmp_path):
    czest.push(trained / "qa", "you/results", results=True)
    (run,) = find_runs(theirs := download())
    assert setting_label(run) == "trained on sample_qa:cs:test"
    assert czest.report(theirs, out=tmp_path / "report.html")["rows"][0]["f1"] == run.record.scores["f1"]


def test_an_earlier_row_on_an_altered_copy_is_not_credited_to_the_releases_authors(hub, made):
    czest.push(made.evaluation("a", replace(made.items([0], "xcopa:et:test"), altered=True), [0]), "you/results")
    card = czest.push(made.evaluation("b", made.items([1], "copa:en:test"), [0]), "you/results")["card"]
    assert "Ponti" not in card and "format of XCOPA" in card
    assert "| Examples | Accuracy | Signature |" in card


def test_an_earlier_row_of_another_revision_is_told_apart(made, download, monkeypatch):
    czest.push(made.evaluation("a", made.items([0]), [0]), "you/results")
    monkeypatch.setattr(runs, "COMMIT", "e" * 40)
    second = made.evaluation("b", made.items([0]), [1])
    assert "2 revisions" in czest.push(second, "you/results")["notes"][0]
    assert [row["model"] for row in read_jsonl(download() / "results.jsonl")] == ["model@ccccccc", "model@eeeeeee"]
    assert not czest.push(second, "you/results")["changed"]


def test_a_run_that_was_deleted_on_the_hub_leaves_the_table(hub, made):
    czest.push(made.evaluation("a", made.items([0], "xcopa:et:test"), [0]), "you/results")
    files = hub.repos["datasets/you/results"].files
    del files[next(name for name in files if name.endswith("result.json"))]
    result = czest.push(made.evaluation("b", made.items([1], "copa:en:test"), [0]), "you/results")
    assert "deleted" in result["notes"][0] and json.loads(files["results.jsonl"])["run"] == "b"
    assert DatasetCard(result["card"]).data.license == "bsd-2-clause"

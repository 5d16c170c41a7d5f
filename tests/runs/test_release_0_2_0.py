"""A recipe's folder, three runs and an export, as czest 0.2.0 wrote them."""

import json
import re
import shutil
from pathlib import Path

import pytest

import czest
from czest.runs.folder import as_json
from czest.runs.run import find_runs, read_run
from support.files import holds
from support.hub import only_hub

STORED = Path(__file__).parents[1] / "stored/format-1/release-0.2.0"
RUNS = sorted(str(path.parent.relative_to(STORED)) for path in STORED.rglob("result.json"))


@pytest.fixture(autouse=True)
def copy(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "private home"))


def stored(folder):
    return json.loads(Path(folder, "result.json").read_text(encoding="utf-8"))


def test_every_run_opens_whole():
    runs = find_runs(["recipe", "runs"])
    assert sorted(map(str, (run.folder for run in runs))) == RUNS and len(runs) == 9
    assert all(holds(as_json(run.record), stored(run.folder)) for run in runs)
    assert [each.name for each in read_run(Path("recipe/quantized")).trainings] == ["trained-1"]


def test_runs_compare_and_report_with_their_stored_scores():
    pair = ["recipe/quantized", "recipe/trained-2/test-1-questions.jsonl"]
    first, second = (stored(folder)["scores"]["f1"] for folder in pair)
    differences = {each["measure"]: each["difference"] for each in czest.compare(pair)["comparisons"]}
    assert differences["f1"] == pytest.approx(second - first)
    for suffix in ("html", "md", "tex", "csv"):
        assert czest.report(["recipe", "runs"], f"report.{suffix}")["rows"]
    page = Path("report.md").read_text(encoding="utf-8")
    assert f"{first:.2f}" in page and "33.33" in page and "ran in int8" in page


@pytest.mark.parametrize(
    ("what", "file"),
    [("recipe/trained-1", "model.safetensors"), ("runs", "result.json"), ("export", ".parquet")],
)
def test_each_can_be_pushed(cli, monkeypatch, tmp_path, what, file):
    with only_hub(monkeypatch, tmp_path):
        pushed = cli("push", what, "you/repo", "--dry-run", "--json")
    assert pushed.code == 0, pushed.err
    assert file in pushed.out


def test_the_export_loads_and_is_still_not_the_release():
    data = czest.load_data("export:v2.0:validation", "qa")
    assert (len(data.rows), data.lang, data.altered) == (30, "cs", True)


def test_the_recipe_skips_its_finished_runs_once_int8_is_taken_out(cli):
    refused = cli("run", "recipe.toml", "--out", "recipe")
    assert refused.code == 2
    assert re.search(r"run quantized: --precision cannot be 'int8'.*float32", refused.err)
    tables = Path("recipe.toml").read_text().split("[[runs]]")
    Path("recipe.toml").write_text("[[runs]]".join(table for table in tables if "int8" not in table))
    assert [run["status"] for run in czest.run_recipe("recipe.toml", "recipe")["runs"]] == ["finished earlier"] * 3
    with pytest.raises(czest.InputError, match="norm was sum, now char"):
        czest.run_recipe("recipe.toml", "recipe", values={"norm": "char"})
    Path("questions.jsonl").write_text("\n".join(reversed(Path("questions.jsonl").read_text().splitlines())))
    with pytest.raises(czest.InputError, match="the train data was"):
        czest.run_recipe("recipe.toml", "recipe")


@pytest.mark.parametrize(
    ("translator", "shown"),
    [
        ("lindat=https://ann:hunter2@mt.example/api?key=hunter2#hunter2", "lindat=https://mt.example/api"),
        ("/home/ann/my models/opus@0123456789ab", "opus@0123456789ab"),
        (r"C:\Users\ann\opus@0123456789ab", "opus@0123456789ab"),
    ],
)
def test_no_secret_or_path_of_an_old_run_is_published(translator, shown):
    old = stored("recipe/few-shot")
    old["model"]["name"], old["data"]["name"] = "/home/ann/my models/gpt", "/home/ann/my data/items.jsonl"
    old["scores"]["shots"]["data"] = "/home/ann/solved.jsonl"
    old["settings"] |= {"translator": translator, "tagger": "/home/ann/czech.tagger", "prefix": "a/b"}
    old["signature"] = old["scores"]["signature"] = f"translator:{translator}|prefix:a/b"
    old["notes"] = [f"{old['data']['name']} was read by {translator}.", "See /home/ann/other.txt too."]
    Path("recipe/few-shot/result.json").write_text(json.dumps(old))
    public = read_run(Path("recipe/few-shot")).public()
    assert not re.search("ann|hunter|my ", json.dumps(public))
    assert (public["model"]["name"], public["data"]["name"]) == ("gpt", "items.jsonl")
    assert public["signature"] == f"translator:{shown}|prefix:a/b"
    assert (public["settings"]["translator"], public["settings"]["prefix"]) == (shown, "a/b")

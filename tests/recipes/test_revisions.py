"""What a recipe's names stand for, what it checks before any work, and what it keeps to itself."""

import json
from pathlib import Path

import pytest

import czest
from support.hub import only_hub

RECIPE = """
[models]
lm = "you/lm"

[[runs]]
each.norm = ["token", "sum"]
name = "{norm}"
command = "eval copa"
model = "lm"
data = "sample_copa"
limit = 2
norm = "{norm}"
"""
OLD, NEW = "0" * 40, "0" * 39 + "1"


@pytest.fixture
def web(cli, monkeypatch, tmp_path):
    Path("recipe.toml").write_text(RECIPE)
    with only_hub(monkeypatch, tmp_path) as hub:
        yield hub


@pytest.fixture
def updated(web, tiny):
    """The Hub's model got other weights after the recipe's first run."""
    old, new = ({path.name: path.read_bytes() for path in tiny(kind, "causal").iterdir()} for kind in ("gpt2", "llama"))
    web.put("models/you/lm", old)
    czest.run_recipe("recipe.toml", "runs", only=["token"])
    web.repos["models/you/lm"].files = new
    web.repos["models/you/lm"].commits.append([])


def test_a_recipe_goes_on_only_with_the_revision_that_it_began_with(cli, updated):
    refused = cli("run", "recipe.toml", "--out", "runs")
    assert refused.code == 2
    assert f"you/lm@{OLD}" in refused.err
    assert not Path("runs/sum").exists()
    pinned = cli("run", "recipe.toml", "--out", "runs", "--model", f"lm=you/lm@{OLD}", "--json")
    assert [run["status"] for run in pinned.json["runs"]] == ["finished earlier", "finished"]
    assert json.loads(Path("runs/sum/result.json").read_text())["model"]["revision"] == OLD


def test_reports_and_comparisons_tell_two_revisions_apart(updated):
    czest.evaluate_copa("you/lm", "sample_copa", limit=2, out="runs/later")
    note = f"The name lm stands for 2 revisions on the Hub: {OLD} in token; {NEW} in later."
    report = czest.report("runs", "report.md")
    assert note in report["notes"]
    assert note in Path("report.md").read_text()
    assert report["rows"][0]["model"] == "lm@0000000"
    assert note in czest.compare("runs")["notes"]


def test_a_misspelt_model_key_fails_the_dry_run(cli, web):
    Path("recipe.toml").write_text(RECIPE.replace('model = "lm"', 'model = "llm"'))
    result = cli("run", "recipe.toml", "--dry-run")
    assert result.code == 2
    assert "'llm' is not in [models] (lm)" in result.err


def test_a_dry_run_downloads_no_dataset_with_a_dot_in_its_name(cli, web):
    assert cli("run", "recipe.toml", "--dry-run", "--set", "data=you/copa.et").code == 0
    assert cli("run", "recipe.toml", "--dry-run", "--set", "data=data/missing.jsonl").code == 2
    assert web.requests == []


def test_only_the_command_prints_a_recipes_progress(cli, web, capsys):
    assert czest.run_recipe("recipe.toml", "runs")["failed"] == ["token", "sum"]
    assert capsys.readouterr() == ("", "")
    assert "[2/2] sum\nsum failed: Could not get the model" in cli("run", "recipe.toml").err


def test_a_translators_password_is_neither_stored_nor_shown(cli, tiny, server):
    Path("recipe.toml").write_text(RECIPE.replace("you/lm", tiny("gpt2", "causal").as_posix()))
    server.routes["/v2"] = lambda asked: (200, {}, json.dumps({"result": json.loads(asked.body)["text"]}).encode())
    for secret, status in (("hunter2", "finished"), ("hunter3", "finished earlier")):
        address = server.url.replace("//", f"//ann:{secret}@") + f"/v2?key={secret}"
        result = cli("run", "recipe.toml", "--out", "runs", "--set", f"translator=tartunlp={address}", "--json")
        assert {run["status"] for run in result.json["runs"]} == {status}
        assert "hunter" not in result.out + result.err
    assert [path for path in Path("runs").rglob("*") if path.is_file() and b"hunter" in path.read_bytes()] == []


def test_a_dry_run_reads_local_data_in_the_runs_language(cli, web):
    item = {"premise": "The old bridge was closed for the whole of the winter.", "question": "cause", "label": 0}
    item |= {"choice1": "The flood had damaged one of its pillars.", "choice2": "The weather was warm and dry."}
    rows = [item | {"premise": f"{item['premise']} That was {years} years ago."} for years in range(30)]
    Path("english.json").write_text(json.dumps(rows))
    command = ("run", "recipe.toml", "--dry-run", "--set", "data=english.json")
    assert cli(*command).code == 2
    assert cli(*command, "--set", "lang=en").code == 0

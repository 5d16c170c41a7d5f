"""What earlier releases wrote must keep opening. The folders come from tiny models and a few examples.

`workspace` has models and data, trainings that were stopped one step before their end or finished, a recipe and a
sheet. Its `trainings.json` gives each training's command, and the last loss of an unbroken run.
"""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from torch.optim.optimizer import register_optimizer_step_post_hook

import czest
from czest.translation.cache import Cache
from support.files import read_jsonl


@pytest.fixture(params=sorted((Path(__file__).parents[1] / "stored").iterdir()), ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_run_folders_are_reported_and_rescored(stored):
    czest.report([stored / "qa", stored / "copa"], stored / "report.md")
    page = (stored / "report.md").read_text(encoding="utf-8")
    assert "100.00" in page
    assert "50.00" in page
    (run,) = stored.glob("qa/test-*")
    assert czest.score(run, run / "examples.jsonl")["exact"] == 100


def test_an_export_loads(stored):
    data = czest.load_data(f"{stored}/export:human:train", "copa")
    assert (data.lang, [row["premise"] for row in data.rows]) == (
        "et",
        ["Katuselt hakkas vett tilkuma.", "Saunaahi läks kuumaks."],
    )


def test_a_translation_cache_is_found(stored, monkeypatch):
    monkeypatch.setenv("CZEST_CACHE", str(stored / "cache"))
    cache = Cache(SimpleNamespace(source="en", target="cs", identity={"name": "stored"}, former_identities=()))
    assert cache.get(["A bridge."])["A bridge."].text == "Most."


@pytest.fixture
def workspace(stored, cli, monkeypatch):
    monkeypatch.chdir(stored / "workspace")
    return stored / "workspace"


def command_of(training):
    return json.loads(Path("trainings.json").read_text())[training]["command"].split()


@pytest.mark.parametrize("training", ["qa", "sweep", "lm"])
def test_a_stopped_training_resumes(workspace, cli, training):
    updates = []
    with register_optimizer_step_post_hook(lambda *_: updates.append(True)):
        resumed = cli(*command_of(training), "--out", f"stopped-{training}")
    assert resumed.code == 0, resumed.err
    # A sweep may also repeat a first epoch, to get back the weights that it chose.
    assert len(updates) in ((1, 2) if training == "sweep" else (1,))
    *_, losses = sorted(Path(f"stopped-{training}").rglob("losses.jsonl"))
    unbroken = json.loads(Path("trainings.json").read_text())[training]["last_loss"]
    assert read_jsonl(losses)[-1]["loss"] == pytest.approx(unbroken, abs=1e-4)


def test_finished_trainings_are_kept_and_their_models_load(workspace, cli):
    for training in ("sweep", "lm"):
        then = json.loads(Path(f"finished-{training}/result.json").read_text())
        assert (
            cli(*command_of(training), "--out", f"finished-{training}", "--json").json["finished"] == then["finished"]
        )
        assert czest.evaluate_copa(f"finished-{training}", "items.jsonl@en", out=training)["total"] == 2
    then, now = (read_jsonl(Path(folder, "predictions.jsonl")) for folder in ("finished-sweep/validation", "sweep"))
    assert [row["scores"] for row in now] == [pytest.approx(row["scores"], abs=1e-5) for row in then]


def test_a_recipes_finished_run_is_skipped_and_reported(workspace):
    assert [run["status"] for run in czest.run_recipe("recipe.toml", "recipe")["runs"]] == ["finished earlier"]
    assert "generator" in Path("recipe/report.md").read_text(encoding="utf-8")
    with pytest.raises(czest.InputError, match="max_new_tokens was 2, now 3"):
        czest.run_recipe("recipe.toml", "recipe", values={"max_new_tokens": 3})


def test_a_sheet_comes_back(workspace):
    assert czest.import_sheet("sheet.csv", "items.jsonl", "edited.jsonl")["ter"] == 0
    edited = read_jsonl(Path("edited.jsonl"))
    assert all(row.pop("czest_provenance") for row in edited)
    assert edited == [row | {"lang": "et"} for row in read_jsonl(Path("items.jsonl"))]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("../copa/result.json", "report ../copa --out report.md"),
        ("../export/czest_export.json", "ter ../export:human:train ../export:human:train"),
        ("recipe/.recipe/generated.json", "run recipe.toml --out recipe"),
        ("stopped-qa/czest_training.json", None),
    ],
)
def test_a_later_format_is_refused_and_left_alone(workspace, cli, name, arguments):
    later = json.dumps({**json.loads(Path(name).read_text(encoding="utf-8")), "format": 99})
    Path(name).write_text(later)
    refused = cli(*(arguments.split() if arguments else [*command_of("qa"), "--out", "stopped-qa"]))
    assert refused.code == 2
    assert name in refused.err and "newer czest" in refused.err
    assert Path(name).read_text() == later


@pytest.mark.parametrize("kept", [0, 100, 20_000])
def test_a_checkpoint_that_was_cut_short_in_copying_is_named(workspace, cli, kept):
    path = Path("stopped-qa/checkpoint.pt")
    path.write_bytes(path.read_bytes()[:kept])
    refused = cli(*command_of("qa"), "--out", "stopped-qa")
    assert refused.code == 2
    assert f"Could not read {path}" in refused.err

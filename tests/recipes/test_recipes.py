import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

import czest
from czest import InputError
from czest.analysis.papers import Published, published_on
from czest.data.catalogue import DATASETS, SAMPLE
from czest.data.dataset import DataRecord, Split
from czest.recipes.recipe import SHIPPED, read_recipe
from czest.runs.folder import write_identity, write_record
from czest.runs.record import EvalRecord, Hardware, ModelRecord, TrainingRecord
from czest.runs.run import EvalRun
from support.files import copa, write_tree

OWN = """
[models]
encoder = {encoder}
[[runs]]
name = "trained"
command = "train qa"
model = "encoder"
train = "sample_qa"
test = "sample_qa"
max_steps = 6
limit = 4
[[runs]]
each.match = ["squad", "surface"]
name = "scored-{{match}}"
command = "eval qa"
from = "trained"
data = "czech_squad:v2.0"
match = "{{match}}"
[[runs]]
name = "zero-shot"
command = "eval copa"
model = {generator}
data = "sample_copa"
"""
COPY = {"czech_squad": str(SAMPLE / "czech_qa.json")}


@pytest.fixture
def recipe(tiny, tmp_path):
    folders = {"encoder": tiny("bert", "base"), "generator": tiny("gpt2", "causal")}
    (tmp_path / "own.toml").write_text(OWN.format(**{name: json.dumps(str(each)) for name, each in folders.items()}))
    return tmp_path / "own.toml"


def statuses(result):
    return [run["status"] for run in result["runs"]]


@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_recipe_passes_its_smoke_run_offline(name, cli, loopback_only, tmp_path):
    # A smoke run swaps the models, so runs that differ only in theirs are the same.
    distinct = {repr((step.command, step.given)): step.name for step in read_recipe(name, {}, {}).steps}
    done = cli("run", name, "--smoke", *(f"--only={each}" for each in distinct.values()), "--out", "out", "--json")
    assert done.code == 0, done.out
    assert set(statuses(done.json)) == {"finished"}
    assert "scores mean nothing" in (tmp_path / "out/report.md").read_text()
    assert loopback_only == []


def test_the_czech_recipe_trains_in_english_once_for_three_settings():
    runs = czest.run_recipe("czech_table2", dry_run=True)["runs"]
    assert Counter(run["command"] for run in runs) == {"train qa": 12 + 8, "eval qa": 24}


def test_the_recipes_repeat_every_published_figure_that_has_a_known_model(tmp_path):
    def release(spec):
        split = Split(*spec.split(":"))
        return DataRecord(
            spec, "", total=DATASETS[split.dataset].sizes[split.config][split.split], builtin=split, label=spec
        )

    def common(step, model):
        found = ModelRecord(str(model), "a", "hub" if model == step.model else "folder")
        about = {"settings": step.given, "notes": [], "hardware": Hardware("", 1), "timings": {}, "versions": {}}
        return {"task": step.task.name, "model": found, **about}

    write_tree(tmp_path, {"evaluation/examples.jsonl": b""})
    repeated: list[Published] = []
    for step in (step for name in SHIPPED if name != "estcopa_table6" for step in read_recipe(name, {}, {}).steps):
        model, specs = step.model or tmp_path / step.start, step.specs
        if "train" in specs:
            roles = {role: list(map(release, specs.get(role, []))) for role in ("train", "validation")}
            training, model = TrainingRecord(data=roles, **common(step, model)), tmp_path / step.name
            write_identity(model, training.identity)
            write_record(model, training)
        for data in map(release, specs.get("test") or specs.get("data", [])):
            run = EvalRun(
                tmp_path / "evaluation", EvalRecord(data=data, scores={}, signature="", **common(step, model))
            )
            repeated += [row for row in published_on(data) if row.is_repeated_by(run)]
    # Czech Table 2 in two versions, and EstCOPA's Tables 4, 5, 6 and 7 without the English-only XGLM.
    assert len(repeated) == len(set(map(id, repeated))) == 2 * 22 + 16 + 14 + 4 + 2


def test_one_failure_loses_no_other_run_and_can_be_mended(recipe, cli, tmp_path):
    (tmp_path / "broken").mkdir()
    arguments = ("run", recipe, "--out", "out", "--data", f"czech_squad={COPY['czech_squad']}", "--json")
    failed = cli(*arguments, "--model", "encoder=broken")
    assert failed.code == 1
    assert statuses(json.loads(failed.out)) == ["failed", "not started", "not started", "finished"]
    assert "(incomplete)" in (tmp_path / "out/report.md").read_text()
    assert statuses(cli(*arguments).json) == ["finished"] * 3 + ["finished earlier"]


def test_a_finished_run_is_never_taken_for_another(recipe, tmp_path):
    czest.run_recipe(recipe, "out", data=COPY, only=["*-squad"])
    assert sorted(path.name for path in (tmp_path / "out").glob("[!.]*/")) == ["scored-squad", "trained"]
    assert "(2 of 4 runs)" in (tmp_path / "out/report.md").read_text()
    (tmp_path / "other.json").write_text((SAMPLE / "czech_qa.json").read_text().replace("?", "??"))
    for change, message in (
        ({"values": {"max_steps": "7"}}, "max_steps was 6, now 7"),
        ({"models": {"encoder": "owner/other"}}, "now owner/other"),
        ({"smoke": True}, "smoke was False"),
        ({"data": {"czech_squad": "other.json"}}, "the data was"),
        ({"data": {}, "dry_run": True}, "not a local copy"),
    ):
        with pytest.raises(InputError, match=message):
            czest.run_recipe(recipe, "out", **{"data": COPY, **change})
    (tmp_path / "out/trained/result.json").unlink()
    with pytest.raises(InputError, match="trained, is gone"):
        czest.run_recipe(recipe, "out", data=COPY)


def test_a_smoke_run_asks_a_generative_model_where_the_options_need_one(tmp_path):
    run = 'name = "asked"\ncommand = "eval qa"\nmodel = "owner/chat"\ndata = "czech_squad"\nshots = 1\nchat = true'
    (tmp_path / "own.toml").write_text(f"[[runs]]\n{run}")
    assert statuses(czest.run_recipe(tmp_path / "own.toml", tmp_path / "out", smoke=True)) == ["finished"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("max_steps", "max_step", "did you mean `max_steps`"),
        ("= 6", '= "six"', "cannot be 'six'"),
        ("= 6", "= -6", "--max-steps cannot be -6"),
        ('"surface"]', '"stem"]', "should be 'squad'"),
        ('"eval copa"', '"eval"', "choose from eval qa"),
        ('from = "trained"', 'from = "zero-shot"', "not an earlier training"),
        ("scored-{match}", "scored", "two runs are called"),
        ("scored-{match}", "{lost}", "neither in `each`"),
        ('"zero-shot"', '"../up"', "suit a folder"),
        (":v2.0", ":v3.0", "has no config 'v3.0'"),
        ('data = "sample_copa"', 'data = "lost.jsonl"', "does not exist"),
        ('data = "sample_copa"', "", "needs `data`"),
        ("[models]", "[model]", "out of place"),
        ("[models]", "[models", "not valid TOML"),
    ],
)
def test_a_faulty_recipe_is_refused_before_any_work(recipe, cli, tmp_path, old, new, message):
    recipe.write_text(recipe.read_text().replace(old, new))
    refused = cli("run", "own.toml", "--out", "out")
    assert refused.code == 2
    assert message in refused.err
    assert "own.toml" in refused.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "option", [("--only", "none"), ("--model", "none=x"), ("--data", "none=x"), ("--set", "none=1")]
)
def test_a_change_that_touches_nothing_is_refused(recipe, cli, option):
    refused = cli("run", recipe, "--dry-run", *option)
    assert refused.code == 2
    assert "none" in refused.err


@pytest.mark.parametrize(
    ("command", "options", "changed", "name"),
    [
        ("eval copa", 'data = "test.jsonl"\nshots = 1\nshots_from = "train.jsonl"', "train.jsonl", "shots_from"),
        (
            "eval copa",
            'data = "test.jsonl"\nsweep_tags = true\nvalidation = "validation.jsonl"',
            "validation.jsonl",
            "validation",
        ),
        ("eval copa", 'data = "estcopa:human:validation=copy"\nshots = 1', "copy/human/train.jsonl", "shots_from"),
        (
            "eval copa",
            'data = "estcopa:human:train=copy"\nsweep_tags = true',
            "copy/human/validation.jsonl",
            "validation",
        ),
        ("eval qa", 'data = "sample_qa"\nprompt = "prompt.txt"\nmatch = "squad"', "prompt.txt", "prompt"),
        ("train copa", 'train = "train.jsonl"\nmax_steps = 1', "train.jsonl", "train"),
    ],
)
def test_a_changed_file_beside_the_scored_one_is_noticed(tiny, tmp_path, command, options, changed, name):
    sizes = {"train": 2, "validation": 2, "test": 2}
    if "=copy" in options:  # a copy of the release's size can change too
        sizes |= {"train": 400, "validation": 100}
    items = {split: copa(size).replace(b"Eeldus", split.encode()) for split, size in sizes.items()}
    files = {f"{folder}{split}.jsonl": items[split] for folder in ("", "copy/human/") for split in items}
    model = json.dumps(str(tiny("bert", "base") if command == "train copa" else tiny("gpt2", "causal")))
    run = f'[[runs]]\nname = "one"\ncommand = "{command}"\nmodel = {model}\nlimit = 2\n{options}'
    write_tree(tmp_path, {**files, "prompt.txt": b"{context}\n{question}\n", "own.toml": run.encode()})
    assert statuses(czest.run_recipe("own.toml", "out")) == ["finished"]
    assert statuses(czest.run_recipe("own.toml", "out", dry_run=True)) == ["finished earlier"]
    # Only the order of the lines, which decides the examples that a seed draws.
    (tmp_path / changed).write_text("\n".join(reversed((tmp_path / changed).read_text().splitlines())))
    with pytest.raises(
        InputError, match="the train data was" if name == "train" else f"what it reads as `{name}` has changed"
    ):
        czest.run_recipe("own.toml", "out")


def test_new_weights_in_a_models_folder_are_noticed(tiny):
    shutil.copytree(tiny("gpt2", "causal"), "model")
    Path("own.toml").write_text('[[runs]]\nname = "one"\ncommand = "eval copa"\nmodel = "model"\ndata = "sample_copa"')
    assert statuses(czest.run_recipe("own.toml", "out")) == ["finished"]
    shutil.copy(tiny("gpt2", "causal", initializer_range=0.1) / "model.safetensors", "model")
    with pytest.raises(InputError, match="what it reads as `model` has changed"):
        czest.run_recipe("own.toml", "out")


def test_a_model_that_an_earlier_run_made_is_no_change(tiny):
    first = f'name="a", command="train qa", model={json.dumps(str(tiny("bert", "base")))}, train="sample_qa"'
    second = 'name="b", command="eval qa", model="out/a", data="sample_qa"'
    Path("own.toml").write_text(f"runs = [{{{first}, max_steps=1}}, {{{second}}}]")
    assert statuses(czest.run_recipe("own.toml", "out")) == ["finished"] * 2
    assert statuses(czest.run_recipe("own.toml", "out")) == ["finished earlier"] * 2


def test_a_copy_stands_in_for_a_download_only_with_the_same_examples(tiny, tmp_path, monkeypatch):
    items = {"same": copa(400), "edited": copa(400, shift=1)}
    write_tree(tmp_path, {f"{name}/human/train.jsonl": content for name, content in items.items()})
    real = DATASETS["estcopa"]
    download = replace(real, read=lambda config, split, copy: real.read(config, split, copy or Path("same")))
    monkeypatch.setitem(DATASETS, "estcopa", download)
    run = f'name="a", command="eval copa", model={json.dumps(str(tiny("gpt2", "causal")))}, data="sample_copa"'
    Path("own.toml").write_text(f'runs = [{{{run}, shots=1, shots_from="estcopa"}}]')
    assert statuses(czest.run_recipe("own.toml", "out")) == ["finished"]
    for copies in ({}, {"estcopa": "same"}):
        assert statuses(czest.run_recipe("own.toml", "out", data=copies)) == ["finished earlier"]
    with pytest.raises(InputError, match="`shots_from` has changed"):
        czest.run_recipe("own.toml", "out", data={"estcopa": "edited"})


SYSTEMS = """
[[runs]]
name = "short"
system = "{short}"
command = "train qa"
model = {encoder}
train = "sample_qa"
test = "sample_qa"
limit = 6
max_steps = 1
seeds = 3
[[runs]]
name = "short-later"
command = "eval qa"
from = "short"
data = "sample_qa"
limit = 4
[[runs]]
each.seed = [1, 2, 3]
name = "long-{{seed}}"
system = "Long"
command = "train qa"
model = {encoder}
train = "sample_qa"
test = "sample_qa"
limit = 6
max_steps = 2
seed = "{{seed}}"
[[runs]]
each.seed = [1, 2, 3]
name = "long-later-{{seed}}"
command = "eval qa"
from = "long-{{seed}}"
data = "sample_qa"
limit = 4
"""


def test_two_systems_of_three_seeds_on_two_datasets_give_a_table_for_a_paper(tiny, tmp_path, every_report):
    def run(short):
        path = tmp_path / "systems.toml"
        path.write_text(SYSTEMS.format(short=short, encoder=json.dumps(str(tiny("bert", "base")))))
        result = czest.run_recipe(path, tmp_path / "out")
        assert len(result["reports"]) == 4
        table = (tmp_path / "out/report.tex").read_text().partition("\\midrule\n")[2].partition("\\bottomrule")[0]
        return statuses(result), sorted((line.split(" & ")[0], line.count("\\pm")) for line in table.splitlines())

    assert run("Short") == (["finished"] * 12, [("Long", 4), ("Short", 4)])
    assert run("Renamed") == (["finished earlier"] * 12, [("Long", 4), ("Renamed", 4)])

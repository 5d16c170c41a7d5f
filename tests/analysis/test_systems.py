import csv
import json
import re
import shutil
from dataclasses import replace
from statistics import stdev

import pytest

import czest
from czest import InputError
from czest.runs.run import Run
from support.chat_server import completion, serve_chat
from support.files import jsonl, write_tree


def choices(right, total=200):
    return [0] * right + [1] * (total - right)


@pytest.fixture
def seeded(made):
    """Trainings that differ in their seed, each with a later evaluation that gets so many of 200 items right."""

    def make(folder, rights, name=None, data=None, **settings):
        runs = []
        for seed, right in enumerate(rights, 1):
            model = made.training(f"{folder}/model{seed}", "owner/base", ("file", 9), name=name, seed=seed, **settings)
            on = data or made.items([0] * 200)
            runs.append(made.evaluation(f"{folder}/{on.name}{seed}", on, choices(right), model=model))
        return runs

    return make


def systems_of(*runs):
    return [(each["name"], len(each["runs"])) for each in czest.compare(runs)["systems"]]


def board_of(tmp_path, *runs, **options):
    czest.report(runs, tmp_path / "report.md", **options)
    table = (tmp_path / "report.md").read_text().split("\n\n")[2]
    return [line.strip("| ").split(" | ") for line in table.splitlines() if "---" not in line]


def test_runs_that_differ_only_in_their_seed_are_one_system(seeded, cli):
    runs = seeded("slow", [100, 104, 114], learning_rate=1e-5) + seeded("fast", [180, 184, 182], learning_rate=3e-5)
    result = cli("compare", *runs, "--json").json
    slow, fast = result["systems"]
    assert (slow["name"], slow["runs"]) == ("base, trained on file (learning rate 1e-05)", list(map(str, runs[:3])))
    assert (slow["mean"], slow["sd"]) == ({"accuracy": 53}, {"accuracy": pytest.approx(stdev([50, 52, 57]))})
    (test,) = result["comparisons"]
    assert (test["b"]["system"], test["difference"], test["significant"]) == (fast["name"], 38, True)
    assert result["notes"] == []
    assert "53.00 ± 3.61" in cli("compare", *runs).out


def test_a_frame_names_the_systems_as_compare_does(seeded):
    runs = seeded("a", [100, 110], name="mine") + seeded("b", [120, 140], epochs=2)
    means = czest.frame(*runs).groupby("system")["accuracy"].mean().to_dict()
    assert means == {"mine": 52.5, "base, trained on file": 65}


def test_runs_on_the_same_examples_read_them_once(seeded, tmp_path, monkeypatch):
    runs, names, rows = seeded("a", [100, 110, 120]), [], Run.rows
    monkeypatch.setattr(Run, "rows", lambda run, name: names.append(name) or rows(run, name))
    czest.report(runs, tmp_path / "report.html")
    assert names.count("examples.jsonl") == 1


def test_a_lead_within_the_spread_of_seeds_is_not_significant(seeded):
    a, b = seeded("a", [100, 150, 125], name="a"), seeded("b", [170, 115, 150], name="b")
    assert not czest.compare(a + b)["comparisons"][0]["significant"]
    single = czest.compare([a[0], b[0]])
    assert single["comparisons"][0]["significant"]
    assert "but not of seeds" in single["notes"][0]
    assert "a has one run" in czest.compare([a[0], *b])["notes"][0]


def test_a_single_system_is_tested_run_by_run(seeded):
    result = czest.compare(seeded("a", [100, 120, 140]))
    assert [len(each["runs"]) for each in result["systems"]] == [3]
    assert [each["difference"] for each in result["comparisons"]] == [10, 20]


@pytest.mark.parametrize("name", [None, "mine"])
def test_a_copy_is_no_seed(seeded, made, tmp_path, name):
    seeded("a", [1, 2])
    data, models = made.items([0] * 200), sorted(tmp_path.glob("a/model*"))
    runs = [made.evaluation(f"r{n}", data, choices(n), model=model, name=name) for n, model in enumerate(models)]
    result = czest.compare([*runs, shutil.copytree(runs[0], tmp_path / "copy")])
    assert result["systems"][0]["runs"] == list(map(str, runs))
    assert "copy repeats" in result["notes"][0]


def test_a_named_model_that_was_evaluated_again_is_no_further_seed(made):
    data = made.items([0] * 200)
    runs = [
        made.evaluation(kind, data, choices(right), name="mine", precision=kind)
        for kind, right in (("bf16", 100), ("float32", 101))
    ]
    result = czest.compare([*runs, made.evaluation("other", data, choices(150), model="owner/other")])
    assert result["systems"][0]["runs"] == [str(runs[0])]
    assert "float32 repeats bf16" in result["notes"][0]


def test_a_name_joins_unlike_runs_but_not_unnoticed(made, tmp_path):
    data = made.items([0] * 200)
    runs = [made.evaluation(norm, data, choices(len(norm)), name="mine", norm=norm) for norm in ("sum", "token")]
    assert systems_of(*runs) == [("mine", 2)]
    for result in (czest.compare(runs), czest.report(runs, tmp_path / "report.tex")):
        assert any("differ in more than their seed: evaluation norm" in note for note in result["notes"])


def test_a_later_evaluation_takes_its_trainings_name_only_with_its_way_of_asking(seeded, made, tmp_path):
    data = made.items([0] * 200)
    _, later = seeded("a", [100, 110], name="mine")
    own = made.evaluation("own", data, choices(100), model=tmp_path / "a/model1", name="mine")
    translated = made.evaluation("other", data, choices(90), model=tmp_path / "a/model1", translator="lindat")
    assert systems_of(own, later, translated) == [("mine", 2), ("mine, translated by lindat", 1)]


def test_precision_splits_a_system_only_where_it_is_what_is_compared(made):
    data, runs = made.items([0] * 200), {}
    for seed in (1, 2):
        model = made.training(f"model{seed}", "owner/base", ("file", 9), seed=seed)
        for kind in ("bf16", "float32"):
            runs[seed, kind] = made.evaluation(f"{kind}-{seed}", data, choices(seed), model=model, precision=kind)
    assert [count for _, count in systems_of(runs[1, "bf16"], runs[2, "float32"])] == [2]
    assert systems_of(*runs.values()) == [(f"base, trained on file ({kind})", 2) for kind in ("bf16", "float32")]


def test_the_leaderboard_ranks_and_marks_the_best_and_its_ties(seeded, made, tmp_path):
    other = made.items([0] * 200, "other", premise="Sadas.")
    rights = {"weak": [100, 102, 104], "close": [170, 178, 174], "best": [172, 180, 176]}
    runs = [run for name, own in rights.items() for run in seeded(name, own, name)]
    runs += seeded("weak2", [190, 191, 192], "weak", other) + seeded("best2", [150, 151, 152], "best", other)
    assert board_of(tmp_path, *runs) == [
        ["System", "items: Accuracy", "other: Accuracy"],
        ["best", "**88.00** ± 2.00", "75.50 ± 0.50"],
        ["weak", "51.00 ± 1.00", "**95.50** ± 0.50"],
        ["close", "**87.00**† ± 2.00", "–"],
    ]
    for suffix, bold in (("md", r"\*\*(.*?)\*\*"), ("tex", r"\\textbf\{(.*?)\}"), ("html", "<strong>(.*?)</strong>")):
        czest.report(runs, tmp_path / f"report.{suffix}")
        assert re.findall(bold, (tmp_path / f"report.{suffix}").read_text()) == ["88.00", "95.50", "87.00"]
    means = [row for row in czest.report(runs, tmp_path / "report.csv")["rows"] if row["source"] == "mean"]
    assert [means[0][key] for key in ("system", "runs", "accuracy", "accuracy_sd")] == ["weak", 3, 51, 1]


def test_a_paired_lead_is_marked_though_the_intervals_overlap(made, tmp_path):
    runs = [made.evaluation(f"r{n}", made.items([0] * 200), choices(n), model=f"owner/m{n}") for n in (120, 130)]
    assert board_of(tmp_path, *runs)[1:] == [["m130", "**65.00**"], ["m120", "60.00"]]
    (runs[0] / "predictions.jsonl").unlink()
    assert board_of(tmp_path, *runs)[1:] == [["m130", "65.00"], ["m120", "60.00"]]
    assert "Nothing is marked" in (tmp_path / "report.md").read_text()


def test_unlike_systems_on_different_datasets_share_no_row(seeded, made, tmp_path):
    runs = seeded("a", [100], epochs=1) + seeded("b", [120], data=made.items([0] * 200, "other", "Sadas."), epochs=2)
    assert [row[0][-10:] for row in board_of(tmp_path, *runs)[1:]] == ["(epochs 1)", "(epochs 2)"]


def test_headings_tell_files_of_one_name_apart_and_name_the_task(made, tmp_path):
    sets = [made.items([0], f"/home/me/{kind}/test.jsonl", premise=kind) for kind in ("human", "machine")]
    sets.append(made.items([0, 0], sets[0].name))
    czest.report(
        [made.evaluation(f"r{n}", data, [0] * len(data.rows)) for n, data in enumerate(sets)], tmp_path / "r.md"
    )
    assert re.findall("^## (.*)", (tmp_path / "r.md").read_text(), re.MULTILINE)[1:] == [
        "human/test.jsonl, 1 example – COPA",
        "machine/test.jsonl – COPA",
        "human/test.jsonl, 2 examples – COPA",
    ]


def test_breakdowns_by_the_datas_column_and_by_a_users_own(made, cli, tmp_path):
    data = made.questions(["Praze"] * 40, articles=4)
    data = replace(data, rows=[row | {"level": (10, 9, None, 9)[n % 4]} for n, row in enumerate(data.rows)])
    runs = [
        made.evaluation("a", data, ["Praze", "x", "x", "x"] * 10, name="a"),
        made.evaluation("b", data, ["Praze", "Praze", "x", "x"] * 10, name="b"),
    ]
    parts = czest.compare(runs, by="level")["breakdown"]
    assert [(each["value"], each["total"], each["systems"][1]["mean"]["f1"]) for each in parts] == [
        ("9", 20, 50),
        ("10", 10, 100),
        ("(blank)", 10, 0),
    ]
    assert re.search(r"article 1 +10 +0.00 +100.00 .* 0\.0\d+ +significant", cli("compare", *runs, "--by", "title").out)
    for suffix in ("html", "tex", "md", "csv"):
        czest.report(runs, tmp_path / f"r.{suffix}", by="title")
        assert "article 3" in (tmp_path / f"r.{suffix}").read_text()
    assert "| article 1 | 10 | 0.00 | 100.00 |" in (tmp_path / "r.md").read_text()
    last = list(csv.DictReader((tmp_path / "r.csv").read_text().splitlines()))[-5]
    assert [last[key] for key in ("system", "value", "exact")] == ["b", "article 1", "100.0"]
    for column, message in (("levl", "It has id, .*level"), ("answers", "single value")):
        with pytest.raises(InputError, match=message):
            czest.compare(runs, by=column)


def test_seeds_resume_and_take_a_new_name(tiny, cli, tmp_path):
    command = ["train", "qa", tiny("bert", "base"), "--train", "sample_qa", "--test", "sample_qa", "--limit", 4]
    command += ["--max-steps", 1, "--out", "qa"]
    assert "±" in cli(*command, "--seeds", 2).out
    weights = tmp_path / "qa/seed-1/model.safetensors"
    written = weights.stat().st_mtime_ns
    assert [len(each["runs"]) for each in czest.compare(tmp_path / "qa")["systems"]] == [2]

    result = cli(*command, "--seeds", 3, "--name", "mine", "--json").json
    assert weights.stat().st_mtime_ns == written
    assert weights.read_bytes() != (tmp_path / "qa/seed-3/model.safetensors").read_bytes()
    assert [json.loads(path.read_text())["name"] for path in tmp_path.glob("qa/**/result.json")] == ["mine"] * 6
    (system,), (spread,) = czest.compare(tmp_path / "qa")["systems"], result["spread"].values()
    assert (system["name"], system["sd"]) == ("mine", pytest.approx(spread["sd"]))
    assert "holds a single run" in cli(*command[:-1], "qa/seed-1", "--seeds", 2).err


def test_draws_of_few_shot_examples_from_one_set_are_seeds(tiny, tmp_path):
    model, rows = tiny("gpt2", "causal"), czest.load_data("sample_copa", "copa").rows
    write_tree(tmp_path, {"human/train.jsonl": jsonl(rows[4:12]), "machine/train.jsonl": jsonl(rows[12:])})
    for kind, seed in (("human", 1), ("human", 2), ("machine", 1)):
        pool, out = tmp_path / kind / "train.jsonl", tmp_path / f"runs/{kind}{seed}"
        czest.evaluate_copa(model, rows[:4], shots=1, shots_from=pool, seed=seed, out=out)
    assert [count for _, count in systems_of(tmp_path / "runs")] == [2, 1]


def test_a_local_model_a_server_and_a_harness_log_stand_in_one_report(tiny, server, tmp_path):
    chat = serve_chat(server, lambda _: completion("A"))
    czest.evaluate_copa(tiny("gpt2", "causal"), "sample_copa", name="local", out=tmp_path / "runs/local")
    czest.evaluate_copa("mock", "sample_copa", server=chat.base, out=tmp_path / "runs/served")
    items = czest.load_data("sample_copa", "copa").rows
    log = [{"doc": item, "filtered_resps": [[str(-item["label"])], ["-0.5"]]} for item in items]
    write_tree(tmp_path, {"samples.jsonl": jsonl(log)})
    czest.score(tmp_path / "samples.jsonl", "sample_copa", name="harness", out=tmp_path / "runs/harness")

    header, *rows = board_of(tmp_path, tmp_path / "runs")
    cells = {name.partition(",")[0]: scores for name, *scores in rows}
    assert [title.split()[-1] for title in header] == ["System", "Accuracy", "Consistent"]
    assert (cells["harness"], cells["mock"], len(cells)) == (["**100.00**", "–"], ["50.00", "0.00"], 3)
    czest.report(tmp_path / "runs", tmp_path / "report.html")
    assert [each["measure"] for each in czest.compare(tmp_path / "runs")["comparisons"]] == ["accuracy"] * 2

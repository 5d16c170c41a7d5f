import csv
import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

import czest
from czest import InputError
from czest.analysis import rendering

MARKUP = r"=1+1 <b>*x*<script> [a](b) | `c` $d^_$ \input{e} 100% & #~ -- 日本 ěõ"
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture
def hostile(made):
    data = made.questions(["Praze", ""], name=MARKUP.replace("\\", ""))
    return made.evaluation("run", data, ["Praha", "x"], model="[*" + data.name, notes=[MARKUP.replace("\\", "")])


def rows_of(tmp_path, *runs, **options):
    czest.report(runs, tmp_path / "report.csv", **options)
    with (tmp_path / "report.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def markdown_of(tmp_path, *runs, **options):
    czest.report(runs, tmp_path / "report.md", **options)
    return (tmp_path / "report.md").read_text()


def test_scores_come_with_intervals_and_baselines(made, tmp_path):
    copa = made.evaluation("copa", made.items([0] * 100), [0] * 81 + [1] * 19)
    qa = made.evaluation("qa", made.questions(["Praze", "Brně", "Labe", ""]), ["Praha", "x", "x", ""])
    measured, chance, answers, abstaining = rows_of(tmp_path, copa, qa)
    assert float(measured["accuracy"]) == 81
    assert [round(float(measured[f"accuracy_{side}"]), 1) for side in ("low", "high")] == [72.2, 87.5]
    assert (chance["accuracy"], answers["exact"], abstaining["exact"]) == ("50.0", "50.0", "25.0")
    assert "| 81.00 (72.2–87.5) |" in markdown_of(tmp_path, copa)
    assert rows_of(tmp_path, qa, match="squad")[0]["exact"] == "25.0"


def test_runs_under_different_signatures_share_no_table(made, tmp_path):
    runs = [made.evaluation(match, made.questions(["Praze"]), ["Praha"], match=match) for match in ("squad", "lemma")]
    assert markdown_of(tmp_path, *runs).count("– Reading comprehension") == 2
    assert markdown_of(tmp_path, *runs, match="lemma").count("– Reading comprehension") == 1


@pytest.mark.parametrize(
    ("model", "sets", "beside"),
    [
        ("FacebookAI/xlm-roberta-large", [("estcopa:mtee:train", 400), ("copa:en:train", 400)], "73.8"),
        ("FacebookAI/xlm-roberta-large", [("estcopa:human:train", 400)], "55.4"),
        ("FacebookAI/xlm-roberta-large", [("estcopa:human:train", 27)], None),
        ("someone/xlm-roberta-large", [("estcopa:human:train", 400)], None),
    ],
)
def test_a_published_figure_stands_only_beside_its_own_experiment(made, tmp_path, model, sets, beside):
    training = made.training("training", model, *sets)
    run = made.evaluation("test", made.items([0] * 500, "xcopa:et:test"), [0] * 500, model=training)
    ours = next(line for line in markdown_of(tmp_path, run).splitlines() if "100.00 (" in line)
    assert ours.endswith(f"| {beside} | Kuulmets et al. 2022 |" if beside else "(99.2–100.0) |")


def test_published_figures_need_the_whole_data_and_the_papers_match(made, tmp_path):
    def sources(size, match):
        data = made.questions(["a"] * size, "squad:v1.1:validation", "en")
        return {row["source"] for row in rows_of(tmp_path, made.evaluation("run", data, ["a"] * size, match=match))}

    assert sources(10_570, "squad") == {"measured", "Macková and Straka 2020"}
    assert sources(10_570, "surface") == sources(100, "squad") == {"measured"}


def test_a_part_of_a_dataset_does_not_pass_for_it(made, tmp_path):
    run = made.evaluation("run", made.items([0] * 20, "xcopa:et:test"), [0] * 20)
    assert "## xcopa:et:test, not the full release" in markdown_of(tmp_path, run)


def test_other_data_of_the_same_name_gets_no_published_figures(made, tmp_path):
    run = made.evaluation("run", made.items([0] * 500, "someone/xcopa:et:test"), [0] * 500)
    assert [row["source"] for row in rows_of(tmp_path, run)] == ["measured", "baseline"]


@pytest.mark.parametrize(
    ("model", "prefix", "beside"),
    [
        ("facebook/xglm-564M", "", True),
        ("facebook/xglm-564M", ">web<", False),
        ("tartuNLP/gpt-for-est-base", ">web<", True),
    ],
)
def test_only_gpt4est_was_published_with_a_prefix(made, tmp_path, model, prefix, beside):
    run = made.evaluation("run", made.items([0] * 500, "xcopa:et:test"), [0] * 500, model=model, prefix=prefix)
    assert ("Published: Accuracy" in markdown_of(tmp_path, run)) == beside


@pytest.mark.parametrize("threshold", [0.0, None])
def test_a_run_that_could_not_abstain_says_so_and_repeats_no_paper(made, tmp_path, threshold):
    model = made.training("training", "FacebookAI/xlm-roberta-base", ("squad:v2.0:train", 130_319), task="qa")
    data = made.questions([""] + ["a"] * 11_872, "squad:v2.0:validation", "en")
    run = made.evaluation("run", data, ["a"] * 11_873, "squad", model, null_threshold=threshold)
    text = markdown_of(tmp_path, run)
    assert ("made to answer" in text, "Published: F1" in text) == (threshold is None, threshold is not None)


def test_the_shipped_figures_are_the_papers(shared):
    def rows(path):
        return csv.DictReader(path.read_text(encoding="utf-8").splitlines())

    theirs = [
        (
            f"{'squad' if row['eval'] == 'EN' else 'czech_squad'}:{version}:validation",
            row["model"],
            f"{row['train']} → {row['eval']}",
            row[f"{version[:2]}_em"] + row[f"{version[:2]}_f1"],
        )
        for row in rows(shared.parent / "papers/czech_squad_table2.csv")
        for version in ("v1.1", "v2.0")
    ]
    tests = {"XCOPA": "xcopa:et:test", "EstCOPA": "estcopa:human:test"}
    for row in rows(shared.parent / "papers/estcopa_tables.csv"):
        data = "xcopa:translation-et:test" if row["table"] == "7" else tests[row["test"]]
        theirs.append((data, row["model"], row["setting"].replace(";", ","), row["accuracy"]))
    ours = [
        (row["data"], row["model"], row["setting"], row["exact"] + row["f1"] + row["accuracy"])
        for row in rows(type(shared)(rendering.__file__).with_name("papers.csv"))
    ]
    assert sorted(ours) == sorted(theirs)


def test_how_a_model_was_asked_shows_in_its_setting(tiny, tmp_path):
    model = tiny("gpt2", "causal")
    czest.evaluate_copa(model, "sample_copa", norm="sum", sweep_tags=True, pick_on="test", out=tmp_path / "runs/copa")
    czest.evaluate_qa(model, "sample_qa", limit=2, max_new_tokens=2, out=tmp_path / "runs/qa")
    copa, qa = (row for row in czest.report(tmp_path / "runs", tmp_path / "r.html")["rows"] if row["run"])
    assert copa["setting"].startswith("zero-shot, norm sum")
    assert copa["setting"].endswith("picked on the test set")
    assert qa["setting"] == "zero-shot"


def test_a_later_training_in_the_same_folder_is_not_credited(made, tmp_path):
    run = made.evaluation("test", made.items([0]), [0], model=tmp_path / "training")
    record = made.training("training", "owner/other", ("file", 1)) / "result.json"
    record.write_text(json.dumps({**json.loads(record.read_text()), "finished": "9999"}))
    assert rows_of(tmp_path, run)[0]["model"] == "training"


def test_a_training_that_only_shares_the_models_name_is_not_credited(made, tmp_path):
    training = made.training("runs/mine", "owner/other", ("file", 1))
    (tmp_path / "models/mine").mkdir(parents=True)
    run = made.evaluation("runs/test", made.items([0]), [0], model=tmp_path / "models/mine")
    assert rows_of(tmp_path, run)[0]["model"] == "mine"

    (tmp_path / "models/mine").rmdir()  # now the two folders may have been moved together
    own = made.evaluation("runs/mine/validation", made.items([0]), [0], model=training) / "result.json"
    record = training / "result.json"
    record.write_text(json.dumps({**json.loads(record.read_text()), "evaluations": {"validation": {}}}))
    assert rows_of(tmp_path, run)[0]["model"] == "other"
    own.write_text(own.read_text().replace("d" * 16, "e" * 16))
    assert rows_of(tmp_path, run)[0]["model"] == "mine"


def test_every_stage_of_training_shows_with_its_notes(made, tmp_path):
    first = made.training("first", "owner/base", ("social_iqa:en:train", 9))
    record = first / "result.json"
    record.write_text(json.dumps({**json.loads(record.read_text()), "notes": ["Only the first 9 were used."]}))
    (first / "members/seed-2").mkdir(parents=True)
    second = made.training("second", first / "members/seed-2", ("copa:en:train", 400))
    row = rows_of(tmp_path, made.evaluation("test", made.items([0]), [0], model=second))[0]
    assert (row["model"], row["setting"]) == ("base", "trained on social_iqa:en, then copa:en")
    assert "Only the first 9" in row["notes"]


def test_runs_with_the_same_model_and_folder_name_are_told_apart(made, tmp_path):
    runs = [made.evaluation(f"{name}/eval", made.items([0]), [0], model=tmp_path / name / "final") for name in "ab"]
    assert [row["setting"] for row in rows_of(tmp_path, *runs)[:2]] == ["(a/eval)", "(b/eval)"]


def test_a_training_without_scores_is_not_dropped_in_silence(made, tmp_path):
    made.training("runs/lm", "owner/base", ("corpus.txt", 1), task="lm")
    made.evaluation("runs/test", made.items([0]), [0])
    assert "lm has no evaluation" in markdown_of(tmp_path, tmp_path / "runs")


def test_markup_stays_text_in_markdown_and_csv(hostile, tmp_path):
    html = MARKDOWN.render(markdown_of(tmp_path, hostile, title=MARKUP))
    tree = ElementTree.fromstring(f"<div>{html}</div>")
    assert {node.tag for node in tree.iter()} == {
        "div",
        "h1",
        "h2",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "ul",
        "li",
    }
    assert tree.findtext("h1") == MARKUP
    assert tree.findtext(".//td") + " – Reading comprehension" == "[*" + tree.findall("h2")[1].text
    assert rows_of(tmp_path, hostile)[0]["data"].startswith("'=1+1")


@given(st.text("ab1 \n\\`*_[]()<>|&~#$!.-+=:/;", min_size=1).filter(str.strip))
@settings(derandomize=True, max_examples=300, deadline=None)
def test_any_text_survives_markdown(text):
    html = MARKDOWN.render(rendering.markdown(text))
    paragraph = ElementTree.fromstring(html)
    assert (paragraph.tag, paragraph.text) == ("p", " ".join(text.split()))


@pytest.mark.skipif(
    not shutil.which("pdflatex") or not shutil.which("pdftotext"), reason="needs pdflatex and pdftotext"
)
def test_the_latex_compiles_and_shows_markup_as_text(made, hostile, tmp_path):
    every_letter = " ".join(map(chr, range(1, 0x250))).replace("/", "").replace("\\", "")
    published = made.evaluation("x", made.items([0] * 500, "xcopa:et:test"), [0] * 500, notes=[every_letter])
    czest.report([hostile, published], tmp_path / "report.tex", title=MARKUP)
    subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "report.tex"], cwd=tmp_path, check=True)
    text = subprocess.check_output(["pdftotext", "report.pdf", "-"], cwd=tmp_path, text=True)
    for piece in ("<script>", r"\input{e}", "100%", "[U+65E5]", "50.00", "Kuulmets"):
        assert piece in text


@pytest.mark.parametrize(
    ("figure", "suffix", "start"),
    [("scores", "pdf", b"%PDF"), ("curves", "svg", b"<?xml"), ("seeds", "png", b"\x89PNG")],
)
@pytest.mark.filterwarnings("ignore:Glyph")
def test_figures(trained, hostile, cli, tmp_path, figure, suffix, start):
    assert cli("report", trained, hostile, "--out", f"figure.{suffix}", "--figure", figure).code == 0
    assert (tmp_path / f"figure.{suffix}").read_bytes().startswith(start)


def test_the_scores_figure_draws_the_tables_numbers(made, tmp_path, monkeypatch):
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda self, *args, **kw: figures.append(self) or save(self, *args, **kw))
    data = made.items([0] * 500, "xcopa:et:test")
    run = made.evaluation("run", data, [0] * 400 + [1] * 100, model="facebook/xglm-564M")
    czest.report(run, tmp_path / "scores.svg")
    (axes,) = figures[0].axes
    drawn = {line.get_marker(): [round(x, 1) for x in line.get_xdata()] for line in axes.lines}
    assert drawn == {"None": [76.3, 83.3], "o": [80], "D": [52.8]}
    assert axes.collections[0].get_segments()[0][0][0] == 50


@pytest.mark.parametrize(
    ("out", "options", "message"),
    [
        ("r.docx", {}, "must end in"),
        ("r.svg", {"figure": "seeds"}, "several seeds"),
        ("r.md", {"figure": "seeds"}, "--figure"),
        ("r.html", {"tagger": "some.tagger"}, "change nothing"),
    ],
)
def test_a_refused_report_leaves_the_old_file(hostile, tmp_path, out, options, message):
    (tmp_path / out).write_text("old")
    with pytest.raises(InputError, match=message):
        czest.report(hostile, tmp_path / out, **options)
    assert (tmp_path / out).read_text() == "old"

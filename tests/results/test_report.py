import csv
import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import czest
from czest import InputError
from czest.reporting import escaping
from czest.results.names import without_paths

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
    assert markdown_of(tmp_path, *runs).count("\n## ") == 2
    assert markdown_of(tmp_path, *runs, match="lemma").count("\n## ") == 1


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
    ours = next(line for line in markdown_of(tmp_path, run).splitlines() if "100.00" in line)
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


def test_the_shipped_figures_are_the_papers(shared):
    def figures(path, *columns):
        rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
        return [(row["model"], row[column]) for row in rows for column in columns if row[column]]

    theirs = figures(shared.parent / "papers/czech_squad_table2.csv", "v1_em", "v1_f1", "v2_em", "v2_f1")
    theirs += figures(shared.parent / "papers/estcopa_tables.csv", "accuracy")
    ours = figures(type(shared)(escaping.__file__).with_name("papers.csv"), "exact", "f1", "accuracy")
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
    assert tree.findtext(".//td") == "[*" + tree.findtext("h2")
    assert rows_of(tmp_path, hostile)[0]["data"].startswith("'=1+1")


@given(st.text("ab1 \n\\`*_[]()<>|&~#$!.-+=:/;", min_size=1).filter(str.strip))
@settings(derandomize=True, max_examples=300, deadline=None)
def test_any_text_survives_markdown(text):
    html = MARKDOWN.render(escaping.markdown(text))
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


def test_paths_are_cut_to_their_last_part():
    record = {
        "model": {"name": "owner/model", "revision": "a" * 40},
        "base": {"name": "runs/qa", "revision": "a" * 16},
        "data": [{"name": "/home/a b/x.json"}, {"name": r"C:\Users\ann\y.csv"}],
        "settings": {"shots_from": "copa:en:train=/srv/copa", "translator": "lindat=https://ann:secret@host"},
        "signature": "norm:sum|translator:/opt/my models/t5@abc",
        "notes": ["/home/a b/x.json shares items with '~/other/z.json'."],
    }
    assert without_paths(record) == {
        "model": record["model"],
        "base": {"name": "qa", "revision": "a" * 16},
        "data": [{"name": "x.json"}, {"name": "y.csv"}],
        "settings": {"shots_from": "copa:en:train", "translator": "lindat"},
        "signature": "norm:sum|translator:t5@abc",
        "notes": ["x.json shares items with 'z.json'."],
    }

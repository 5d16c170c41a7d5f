"""Predictions that were made elsewhere become runs."""

import subprocess
import sys

import pandas as pd
import pytest

import czest
from czest import InputError
from support.files import jsonl, read_jsonl, write_tree
from support.parrot import save_parrot, template
from support.scripted import script

ITEMS = czest.load_data("sample_copa", "copa").rows
LABELS = {item["idx"]: item["label"] for item in ITEMS}
ASKED = {"context": "Most stojí v Písku a je z kamene.", "question": "Kde stojí most?"}
GOLD = [{"id": key, **ASKED, "answers": [] if key == "e" else ["Písku"]} for key in "abcdef"]
REPLIES = {
    "a": "<think>Brno?</think>**Odpověď:** Písek",
    "b": "To je snadné.\nMost stojí v Písku.",
    "c": "<think>V Písku?</think>Most nestojí v Písku.",
    "d": "Brno\n\nText: Hrad je v Písku.\nOtázka: Kde?\nOdpověď: v Písku",
    "e": "Text to neuvádí.",
    "f": "<think>Písek",
}


def test_contains_reads_the_whole_reply_and_exact_match_its_answer(monkeypatch, tmp_path):
    replies = iter(REPLIES.values())
    script(monkeypatch, lambda text: next(replies))
    ours = czest.evaluate_qa("m", GOLD, per_question=True, out=tmp_path / "ours")
    theirs = czest.score(REPLIES, GOLD, replies=True, per_question=True, explain=True, out=tmp_path / "theirs")
    for result in (ours, theirs):
        assert [row["exact"] for row in result["per_question"]] == [100, 0, 0, 0, 100, 0]
        assert [row["contains"] for row in result["per_question"]] == [100, 100, 0, 0, 100, 0]
        assert (result["contains"], result["missing"], result["reply_words"]) == (50, 1, (2 + 7 + 4 + 1 + 3) / 5)
    assert "negated" in theirs["explanations"][2]["contains_reason"]
    czest.score({"a": "Písek"}, GOLD, out=tmp_path / "plain")
    found = czest.compare([tmp_path])["comparisons"]
    assert {each["measure"] for each in found} == {"exact", "f1", "contains"}
    against = czest.score(REPLIES, GOLD, replies=True, against=dict.fromkeys("abcdef", "Je to v Písku."))
    assert against["paired_test"]["contains"]["difference"] == pytest.approx(50 - 500 / 6)


def test_a_runs_replies_are_read_again_as_its_model_was_asked(monkeypatch, tmp_path):
    script(monkeypatch, lambda text: "Řekni: ticho")
    write_tree(tmp_path, {"prompt.txt": "{context} {question}\nŘekni:".encode()})
    first = czest.evaluate_qa("m", GOLD, prompt=tmp_path / "prompt.txt", no_answer_text="ticho", out=tmp_path / "run")
    assert first["NoAns_exact"] == czest.score(tmp_path / "run", GOLD, replies=True)["NoAns_exact"] == 100

    monkeypatch.setattr("czest.translation.pivot.to_english", lambda data, *_: data)
    monkeypatch.setattr("czest.translation.pivot.from_english", lambda texts, *_: texts)
    czest.evaluate_qa("m", GOLD, translator="lindat", out=tmp_path / "english")
    with pytest.raises(InputError, match="are in English"):
        czest.score(tmp_path / "english", GOLD, replies=True)


def test_decoding_goes_on_past_the_first_line_until_another_example(tmp_path):
    pieces = ["To je snadné.\n", "Stojí v Písku.\n", "Text:", " Hrad"]
    model = save_parrot(tmp_path / "model", *pieces, chat_template=template())
    result = czest.evaluate_qa(model, GOLD[:1], out=tmp_path / "run")
    assert (result["exact"], result["contains"]) == (0, 100)
    assert read_jsonl(tmp_path / "run/outputs.jsonl")[0]["output"] == "".join(pieces[:3])


def test_estonian_questions_are_asked_in_estonian(monkeypatch):
    asked = script(monkeypatch, lambda text: "Vastus: Tartu" if "Kus" in text else "Tekstis pole seda mainitud.")
    context = "Ülikool asub Tartus."
    rows = [
        {"id": "a", "context": context, "question": "Kus asub ülikool?", "answers": ["Tartus"]},
        {"id": "b", "context": context, "question": "Kes on rektor?", "answers": []},
    ]
    assert czest.evaluate_qa("m", rows, lang="et", out=False)["exact"] == 100
    assert asked[0].text.endswith(
        "„ei saa vastata“.\n\nTekst: Ülikool asub Tartus.\nKüsimus: Kus asub ülikool?\nVastus:"
    )


@pytest.mark.parametrize(
    "options", [{}, {"contains": True}, {"match": "squad", "version": "2.0"}, {"no_answer_threshold": 0.5}]
)
def test_a_saved_run_gives_its_scores_again(tmp_path, options):
    rows = [{"id": key, "prediction": "v Písku", "no_answer_probability": 0.9 * (key == "e")} for key in "abcde"]
    unsaved = czest.score(rows, GOLD, **options)
    saved = czest.score(pd.DataFrame(rows), GOLD, out=tmp_path / "run", name="mine", **options)
    assert (saved["f1"], saved.get("contains")) == (unsaved["f1"], unsaved.get("contains"))
    czest.report([tmp_path / "run"], out=tmp_path / "report.md")
    assert f"{saved['f1']:.2f}" in (report := (tmp_path / "report.md").read_text(encoding="utf-8")) and "mine" in report
    with pytest.raises(InputError, match="--overwrite"):
        czest.score(rows, GOLD, out=tmp_path / "run")


def test_a_run_never_replaces_its_own_input(tmp_path):
    write_tree(tmp_path, {"predictions.json": b'{"a": "x"}'})
    with pytest.raises(InputError, match="is the input"):
        czest.score(tmp_path / "predictions.json", GOLD, out=tmp_path, overwrite=True)


def test_copa_predictions_in_any_form(tmp_path):
    rows = [{"idx": key, "label": label} for key, label in LABELS.items()]
    table = "id;prediction\n" + "".join(f"{key};{label}\n" for key, label in LABELS.items())
    write_tree(tmp_path, {"p.csv": table.encode(), "gold.jsonl": jsonl(ITEMS)})
    for given in (LABELS, rows, tmp_path / "p.csv"):
        assert czest.score(given, tmp_path / "gold.jsonl")["accuracy"] == 100
    some = czest.score(rows[:15], "sample_copa", out=tmp_path / "some")
    assert (some["accuracy"], some["missing"]) == (75, 5)
    letters = {key: f"Vastus: {'AB'[label]}" for key, label in LABELS.items()}
    once = czest.score(letters, "sample_copa", replies=True, out=tmp_path / "once")
    assert (once["accuracy"], once["unreadable"], "consistent" in once) == (100, 0, False)
    (found,) = czest.compare([tmp_path / "some", tmp_path / "once"])["comparisons"]
    assert (found["difference"], found["p_value"]) == (25, 2 / 2**5)


def test_a_gold_label_never_stands_in_for_an_absent_prediction():
    rows = [{"idx": key, "label": label} for key, label in LABELS.items()]
    rows[1]["prediction"], rows[2]["prediction"] = rows[1]["label"], None
    result = czest.score(rows, "sample_copa")
    assert (result["accuracy"], result["missing"]) == (5, 19)


def test_items_that_were_each_asked_once_count_in_full_in_any_order():
    rows = [{"idx": key, "order": key % 2, "reply": "AB"[(label + key) % 2]} for key, label in LABELS.items()]
    result = czest.score(rows, "sample_copa", replies=True)
    assert (result["accuracy"], "consistent" in result) == (100, False)
    partly = czest.score([*rows, rows[0] | {"order": 1}], "sample_copa", replies=True)
    assert "19 replies are absent" in " ".join(partly["notes"])


@pytest.mark.parametrize(
    ("given", "options", "cause"),
    [
        ({key: label + 1 for key, label in LABELS.items()}, {}, "subtract 1"),
        (dict.fromkeys(LABELS, "A"), {}, "--replies"),
        ({900: 0}, {}, "No prediction has"),
        ([{"idx": ITEMS[0]["idx"], "prediction": 0}] * 2, {}, "idx|id"),
        (ITEMS, {}, "looks like gold data"),
        ([{"idx": key, "pred": 0, "label": label} for key, label in LABELS.items()], {}, "`label` and `pred`"),
        ([{"idx": ITEMS[0]["idx"], "order": 1, "prediction": 0}], {}, "`order` goes with --replies"),
        (LABELS, {"explain": True}, "--explain"),
        (LABELS, {"norm": "sum"}, "--norm"),
        ([{"idx": ITEMS[0]["idx"], "order": 2, "reply": "A"}], {"replies": True}, "`order` is 2"),
        ([{"doc": ITEMS[0] | {"premise": "Sadas."}, "filtered_resps": [["-1"], ["-2"]]}], {}, "`premise` is not"),
        ([{"doc": ITEMS[0], "filtered_resps": [["-1"], ["-2"]]}], {"norm": "pmi"}, "no `acc_pmi`"),
    ],
)
def test_doubtful_copa_predictions_are_refused(given, options, cause):
    with pytest.raises(InputError, match=cause):
        czest.score(given, "sample_copa", **options)


def test_scoring_and_saving_replies_needs_no_model_library(tmp_path):
    program = f"""
import sys, czest
czest.score({REPLIES!r}, {GOLD!r}, replies=True, out="qa")
czest.score({dict.fromkeys(LABELS, "A")!r}, "sample_copa", replies=True, out="copa")
assert not {{"torch", "transformers", "datasets"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_a_log_of_the_harness_own_xcopa_task_gives_its_accuracy(tmp_path):
    """The harness writes numbers as text, in no order, and its model's name in a second file."""
    samples = [
        {"doc_id": number, "doc": item, "filtered_resps": [["-10.5", "False"], ["-9.5", "False"]]}
        for number, item in enumerate(ITEMS[:7])
    ]
    log = "samples_xcopa_et_2026-01-02T03-04-05.6.jsonl"
    write_tree(tmp_path, {log: jsonl(samples[::-1]), "results_2026-01-02T03-04-05.6.json": b'{"model_name": "a/b"}'})
    result = czest.score(tmp_path / log, "sample_copa", limit=7, out=tmp_path / "run")
    assert (result["model"], result["accuracy"]) == ("a/b", 100 * sum(item["label"] for item in ITEMS[:7]) / 7)

"""Yes/no questions have no span, so their scores are also given apart."""

import json

import pytest

import czest
from support.files import jsonl, read_jsonl

CONTEXT = "Most nestojí v Brně, ale v Písku. Je z kamene, ne ze dřeva."


def question(key, *answers, context=CONTEXT):
    starts = [context.find(text) for text in answers]
    return {"id": key, "context": context, "question": "?", "answers": {"text": [*answers], "answer_start": starts}}


GOLD = [question("a", "Ano."), question("b", "ne"), question("c", "v Písku"), question("d", "kamene"), question("e")]
ANSWERS = {"a": "ano", "b": "Brně", "c": "Písku", "d": "kamene", "e": ""}


def parts(result):
    return {key: value for key, value in result.items() if key.startswith(("YesNo_", "Other_"))}


@pytest.mark.parametrize("options", [[], ["--out", "run"], ["--na-probs", "odds.json"]])
def test_both_parts_are_scored_and_printed(cli, tmp_path, options):
    (tmp_path / "gold.jsonl").write_bytes(jsonl(GOLD))
    (tmp_path / "p.json").write_text(json.dumps(ANSWERS))
    (tmp_path / "odds.json").write_text(json.dumps(dict.fromkeys(ANSWERS, 0.5)))
    lines = [" ".join(line.split()) for line in cli("score", "p.json", "gold.jsonl", *options).out.splitlines()]
    assert "Yes/no questions' F1 50.00 exact 50.00, of 2" in lines
    assert "Other questions' F1 88.89 exact 66.67, of 3" in lines
    assert lines[1].startswith("Exact match 60.00")


@pytest.mark.parametrize(
    ("rows", "lang", "count"),
    [
        ([question("a", "ne", context="Most nestojí.")], "cs", 1),
        ([question("a", "ne"), question("c", "v Písku")], "cs", None),
        ([question("a", "ano", "Písku")], "cs", None),
        ([question("a", "ano", context="")], "cs", None),
        ([question("a", "no", context="It is not.")], "en", None),
    ],
    ids=["inside a word", "a real span", "one of several answers", "no context", "a part of a word in SQuAD"],
)
def test_what_counts_as_a_yes_no_question(rows, lang, count):
    result = czest.score({row["id"]: "x" for row in rows}, rows, lang=lang)
    assert result.get("YesNo_total") == count
    assert "Other_total" not in result


def test_replies_have_contains_in_each_part():
    replies = ANSWERS | {"d": "Podle všeho ho postavili celý z kamene."}
    result = czest.score(replies, GOLD, contains=True)
    assert (result["YesNo_contains"], result["Other_contains"]) == (50, 100)


def test_a_training_records_both_parts_and_can_be_reported(tiny, tmp_path):
    result = czest.train_qa(tiny("bert", "base"), GOLD[2:], test=GOLD, max_steps=1, out=tmp_path / "run")
    ((name, scores),) = result["evaluations"].items()
    assert (scores["YesNo_total"], scores["Other_total"]) == (2, 3)
    assert scores["f1"] == pytest.approx((2 * scores["YesNo_f1"] + 3 * scores["Other_f1"]) / 5)
    assert parts(json.loads((tmp_path / "run" / name / "result.json").read_text())["scores"]) == parts(scores)
    assert czest.report(tmp_path / "run", tmp_path / "report.md")["rows"]


@pytest.mark.parametrize("has_offsets", [False, True])
def test_sqads_own_marks_are_found(shared, has_offsets):
    rows = read_jsonl(shared / "sqad/questions.jsonl")
    answers = {row["id"]: row["answers"]["text"][0] if row.pop("yes_no") else "" for row in rows}
    if has_offsets:
        rows = [question(row["id"], *row["answers"]["text"], context=row["context"]) for row in rows]
    assert parts(czest.score(answers, rows)) == {
        **{"YesNo_exact": 100, "YesNo_f1": 100, "YesNo_total": 94},
        **{"Other_exact": 0, "Other_f1": 0, "Other_total": 406},
    }

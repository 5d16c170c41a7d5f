import re

import pytest

import czest
from czest import InputError
from support.files import jsonl, read_jsonl, write_tree
from support.parrot import save_parrot, template
from support.scripted import script

ITEMS = czest.load_data("sample_copa", "copa").rows
CROATIAN = [
    {"premise": "Ulica je mokra.", "choice1": "Padala je kiša.", "choice2": "Sjalo je sunce.", "question": "cause"},
    {"premise": "Pao je snijeg.", "choice1": "Bilo je vruće.", "choice2": "Cesta je skliska.", "question": "effect"},
]
WORDING = """
[hr]
because = "jer"
cause = "Što je bio uzrok?"
effect = "Što se dogodilo?"
prompt = "{premise} {question}\\n{choices}\\nOdgovor:"
"""


def right_letter(text):
    item = next(item for item in ITEMS if item["premise"] in text)
    right = item["choice2" if item["label"] else "choice1"]
    return re.search(rf"([AB])\. {re.escape(right)}", text)[1]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (lambda text: "A", (50, 0, 0)),
        (lambda text: f"<think>A või B?</think>**Vastus: {right_letter(text)}**", (100, 100, 0)),
        (lambda text: "BA"["AB".index(right_letter(text))] + "\n\nOlukord: Sadas.\nVastus: A", (0, 100, 0)),
        (lambda text: "A" if right_letter(text) == "A" else "Ei tea.", (50, 0, 20)),
        (lambda text: "<think>A", (0, 0, 40)),
    ],
)
def test_both_orders_are_scored(monkeypatch, tmp_path, reply, expected):
    asked = script(monkeypatch, reply)
    result = czest.evaluate_copa("m", "sample_copa", out=tmp_path / "run", per_question=True)
    assert (result["accuracy"], result["consistent"], result["unreadable"]) == expected
    assert result["ci"]["accuracy"][0] <= result["accuracy"] <= result["ci"]["accuracy"][1]
    assert {row["accuracy"] for row in result["per_question"]} == {expected[0]}
    assert [row["output"] for row in read_jsonl(tmp_path / "run/outputs.jsonl")] == [reply(each.text) for each in asked]
    assert "Mis oli selle põhjus?" in "".join(each.text for each in asked)
    again = czest.score(tmp_path / "run", "sample_copa", replies=True)
    assert (again["accuracy"], again["consistent"], again["unreadable"]) == expected


def test_half_right_items_count_in_a_comparison_and_a_report(monkeypatch, tmp_path):
    for name, reply in (("first", lambda text: "A"), ("knowing", right_letter)):
        script(monkeypatch, reply)
        czest.evaluate_copa("m", "sample_copa", out=tmp_path / name, name=name)
    (found,) = czest.compare([tmp_path / "first", tmp_path / "knowing"])["comparisons"][:1]
    assert (found["difference"], found["test"]) == (50, "permutation by item")
    assert found["p_value"] < 0.001 and 0 < found["ci"][0] < 50 < found["ci"][1]
    czest.report([tmp_path], out=tmp_path / "report.md")
    assert "by replies" in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_solved_examples_favour_no_letter(monkeypatch, tmp_path):
    asked = script(monkeypatch, lambda text: "A")
    write_tree(tmp_path, {"shots.jsonl": jsonl(ITEMS[:10]), "test.jsonl": jsonl(ITEMS[10:])})
    czest.evaluate_copa("m", tmp_path / "test.jsonl", shots=4, shots_from=tmp_path / "shots.jsonl", out=False)
    turns = [turn["content"] for turn in asked[0].messages]
    assert turns[1::2] == ["A", "B", "A", "B"] == list(map(right_letter, turns[:-1:2]))


def test_the_default_mode_follows_the_model(tiny, tmp_path):
    parrot = save_parrot(tmp_path / "model", "**Vastus:**\n", "(B)", chat_template=template())
    result = czest.evaluate_copa(parrot, "sample_copa", mode="generate", limit=2, out=False)
    assert (result["accuracy"], result["consistent"], result["unreadable"]) == (50, 0, 0)
    assert "consistent" not in czest.evaluate_copa(parrot, "sample_copa", limit=2, out=False)
    assert "consistent" in czest.evaluate_copa(
        tiny("t5", "seq2seq"), "sample_copa", limit=1, max_new_tokens=2, out=False
    )
    for options, cure in (({"think": True}, "--mode generate"), ({"mode": "generate", "norm": "sum"}, "--norm")):
        with pytest.raises(InputError, match=cure):
            czest.evaluate_copa(parrot, "sample_copa", out=False, **options)


@pytest.fixture
def croatian(tmp_path):
    rows = [{**row, "label": label, "lang": "hr"} for label, row in enumerate(CROATIAN)]
    write_tree(tmp_path, {"hr.jsonl": jsonl(rows), "hr.toml": WORDING.encode()})
    return tmp_path / "hr.jsonl", tmp_path / "hr.toml"


def test_another_language_is_asked_in_the_users_words(monkeypatch, croatian):
    data, wording = croatian
    asked = script(monkeypatch, lambda text: "Odgovor: A. Nije B.")
    with pytest.raises(InputError, match=r"--wording FILE.*\[hr\]"):
        czest.evaluate_copa("m", data, out=False)
    result = czest.evaluate_copa("m", data, wording=wording, out=False)
    assert asked[1].text == "Ulica je mokra. Što je bio uzrok?\nA. Sjalo je sunce.\nB. Padala je kiša.\nOdgovor:"
    assert (result["accuracy"], result["unreadable"]) == (50, 0)
    wording.write_text(WORDING.replace("uzrok", "razlog"), encoding="utf-8")
    assert czest.evaluate_copa("m", data, wording=wording, out=False)["signature"] != result["signature"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('because = "jer"', r"such as \[hr\]"),
        ('[hr]\nbecuase = "jer"', "must be one of because"),
        ('[sl]\nbecause = "ker"', r"no table \[hr\]"),
        ('[hr]\nprompt = "{premise} {question}"', "lacks {choices}"),
        ("[hr]\nbecause = jer", "not valid TOML"),
    ],
)
def test_a_faulty_wording_is_refused(croatian, text, cause):
    data, wording = croatian
    wording.write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        czest.evaluate_copa("m", data, wording=wording, out=False)


def test_a_training_takes_the_connective_and_keeps_to_it(tiny, croatian, tmp_path):
    data, wording = croatian
    options = {"test": [data, "sample_copa"], "wording": wording, "max_steps": 1, "out": tmp_path / "run"}
    result = czest.train_copa(tiny("bert", "base"), data, **options)
    assert ["wording:" in each["signature"] for each in result["evaluations"].values()] == [True, False]
    assert result["settings"]["wording"]["hr"]["because"] == "jer"
    wording.write_text(WORDING.replace("jer", "zato što"), encoding="utf-8")
    with pytest.raises(InputError, match="wording was"):
        czest.train_copa(tiny("bert", "base"), data, **options)

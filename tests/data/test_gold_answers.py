"""Gold data is read rightly, or refused with its cause and cure."""

import csv
import io
import json

import pytest

import czest
from support.files import copa, jsonl, squad, write_tree

PREDICTIONS = b'{"a": "Cheb", "b": ""}'


def table(rows, blanks, blank=""):
    """Questions whose answer is Brno, but for the first `blanks`."""
    text = io.StringIO()
    cells = [[f"q{n}", "Brno je tu.", f"Kde je {n}?", blank if n < blanks else "Brno", 0] for n in range(rows)]
    csv.writer(text).writerows([["id", "context", "question", "answer", "answer_start"], *cells])
    return text.getvalue().encode()


@pytest.fixture
def score(cli, tmp_path):
    def run(gold, *options, name="gold.csv", predictions=None):
        every = json.dumps({f"q{n}": "Brno" for n in range(40)}).encode()
        write_tree(tmp_path, {name: gold, "p.json": predictions or every})
        return cli("score", "p.json", name, "--match", "squad", "--json", *options)

    return run


@pytest.mark.parametrize("blank", ["", "  "])
def test_a_few_blank_answers_must_be_settled(score, blank):
    refused = score(table(40, 1, blank))
    assert refused.code == 2 and all(part in refused.err for part in ("1 of 40 rows (q0)", "--no-abstain", "[]"))
    unanswerable, left_out = (score(table(40, 1, blank), flag).json for flag in ("--abstain", "--no-abstain"))
    assert (unanswerable["exact"], unanswerable["total"], unanswerable["NoAns_total"]) == (97.5, 40, 1)
    assert (left_out["exact"], left_out["total"]) == (100, 39) and "left out" in left_out["notes"][0]


@pytest.mark.parametrize(("gold", "exact"), [(table(40, 2), 95), (table(40, 1, "[]"), 97.5)], ids=["5%", "[]"])
@pytest.mark.parametrize("options", [(), ("--no-abstain",)])
def test_many_blanks_and_empty_lists_are_unanswerable(score, gold, exact, options):
    assert score(gold, *options).json["exact"] == exact


@pytest.mark.parametrize(
    ("first", "version"),
    [({"answers": "", "is_impossible": True}, None), ({"answers": {"text": []}}, None), ({"answers": ""}, "v2.0")],
)
def test_a_mark_or_a_version_settles_one_blank(score, first, version):
    rows = [{"id": "q0", **first}, *({"id": f"q{n}", "answers": "Brno"} for n in range(1, 40))]
    gold = json.dumps({"version": version, "data": rows}).encode()
    assert score(gold, name="gold.json").json["exact"] == 97.5


@pytest.mark.parametrize("blank", [[""], {"text": [" "]}, {"text": None}, [{"text": ""}], [None], "[null]", '[""]'])
def test_an_empty_text_is_a_blank_cell(blank):
    rows = [{"id": n, "answers": "Brno" if n else blank} for n in range(40)]
    with pytest.raises(czest.InputError, match="blank answer in 1 of 40"):
        czest.load_data(rows, "qa")
    assert not czest.load_data(rows[:1], "qa").has_gold


def nested(tmp_path, count, version="1.1", **first):
    document = json.loads(squad(*[(f"q{n}", "Cheb", 0) for n in range(count)], context="Cheb, Aš", version=version))
    document["data"][0]["paragraphs"][0]["qas"][0] |= first
    return write_tree(tmp_path, {"dev-v1.1.json": json.dumps(document).encode()}) / "dev-v1.1.json"


@pytest.mark.parametrize("name", ["", "squad:v1.1=", "czech_squad:v1.1="])
def test_an_empty_nested_text_is_a_blank_cell(tmp_path, name):
    blank = [{"text": "", "answer_start": 0}]
    with pytest.raises(czest.InputError, match="blank answer in 1 of 40"):
        czest.load_data(f"{name}{nested(tmp_path, 40, answers=blank)}", "qa")
    assert not czest.load_data(f"{name}{nested(tmp_path, 1, answers=blank)}", "qa").has_gold
    assert czest.load_data(nested(tmp_path, 40, "v2.0", answers=blank), "qa").version == "2.0"


def test_further_keys_of_a_nested_question_are_read_as_columns(tmp_path):
    more = [{"text": "Aš", "answer_start": 6}]
    first = czest.load_data(nested(tmp_path, 2, answers2=more, Level="easy"), "qa").table()[0]
    assert (first["answers"], first["Level"]) == ({"text": ["Cheb", "Aš"], "answer_start": [0, 6]}, "easy")
    with pytest.raises(czest.InputError, match="question q0: `answers_extra` may hold gold answers"):
        czest.load_data(nested(tmp_path, 2, answers_extra=more), "qa")


@pytest.mark.parametrize("gold", [table(3, 3), b"id,context,question\nq0,Brno je tu.,Kde?"], ids=["blank", "absent"])
def test_hidden_answers_get_predictions_and_no_score(cli, score, tiny, tmp_path, gold):
    assert "has no gold answers" in score(gold, "--abstain").err
    result = cli("eval", "qa", tiny("bert", "qa"), "gold.csv", "--out", "run", "--json").json
    assert result.get("exact") is None and json.loads((tmp_path / "run/predictions.json").read_bytes())["q0"]
    assert not czest.load_data("run/examples.jsonl", "qa").has_gold
    assert "has no gold answers" in cli("score", "run", "run/examples.jsonl").err
    assert "has no gold answers" in cli("train", "qa", "model", "--train", "gold.csv", "--out", "trained").err


def test_training_leaves_out_forgotten_answers_on_request(cli, tiny, tmp_path):
    write_tree(tmp_path, {"gold.csv": table(40, 1)})
    command = ["train", "qa", tiny("bert", "qa"), "--train", "gold.csv", "--max-steps", 1, "--out", "run"]
    assert "--no-abstain" in cli(*command).err
    assert cli(*command, "--no-abstain").code == 0
    assert json.loads((tmp_path / "run/result.json").read_bytes())["data"]["train"][0]["total"] == 39


@pytest.mark.parametrize("mark", [{}, {"is_impossible": True}])
def test_an_empty_nested_answer_is_no_answer(score, mark):
    document = json.loads(squad(("a", "Cheb", 0), ("b", None, None), context="Cheb"))
    document["data"][0]["paragraphs"][0]["qas"][1] |= {"answers": [{"text": " ", "answer_start": -1}], **mark}
    assert score(json.dumps(document).encode(), name="gold.json", predictions=PREDICTIONS).json["exact"] == 100
    data = czest.load_data("gold.json", "qa")
    assert (data.version, data.rows[1]["answers"]) == ("2.0", {"text": [], "answer_start": []})


@pytest.mark.parametrize(
    "column", ["answers2", "answer.1", "Answer (2)", "answer #2", "answer...3", "alt_answer", "Alternative answers"]
)
def test_further_answers_are_read(score, column):
    assert score(f"id,answer,{column}\na,Aš,Cheb\nb,[],".encode(), predictions=PREDICTIONS).json["exact"] == 100


@pytest.mark.parametrize(
    "column",
    [
        *("answer_b", "second answer", "aliases", "odpověď 2", "answer_text", "answer (alt)", "answerb", "answer_two"),
        *("answer2_text", "answer_annotator2", "answers_extra", "ans2", "alt", "accepted", "variants"),
    ],
)
def test_a_column_that_may_hold_answers_is_named(score, column):
    result = score(f"id,answer,{column}\na,Aš,Cheb".encode(), predictions=PREDICTIONS)
    assert result.code == 2 and f"`{column.split()[0]}" in result.err and "call it `answer2`" in result.err


def test_columns_about_an_answer_are_no_answers(score):
    gold = b"id,answer,answer_type,plausible_answers,answer_text,has_answer\na,Most,Cheb,Cheb,Most,Cheb"
    assert score(gold, predictions=PREDICTIONS).json["exact"] == 0
    about = dict.fromkeys(["answer_end", "answer2_id", "Answer category", "answerable", "answers_translated"], "x")
    assert czest.load_data([{"id": 1, "answer": "Most", "accepted": "yes", **about}], "qa").has_gold


@pytest.mark.parametrize(
    ("cell", "context", "texts"),
    [
        ("[1918, 1920]", "", ["1918", "1920"]),
        ("[1918]", "", ["1918"]),
        ("[0, 1]", "Leží v [0, 1].", ["[0, 1]"]),
        ("NaN", "Výsledkem je NaN.", ["NaN"]),
        ("#metoo", "", ["#metoo"]),
        *((cell, "Financial.", None) for cell in ("[“Aš”, “Cheb”]", "[Aš, Cheb]", "#N/A", "#HODNOTA!", "nan")),
    ],
)
def test_a_list_or_an_error_in_a_cell_is_no_literal_answer(cell, context, texts):
    rows = [{"id": 1, "context": context, "answer": cell}]
    if texts:
        assert czest.load_data(rows, "qa").rows[0]["answers"]["text"] == texts
    else:
        with pytest.raises(czest.InputError, match=r"not JSON|missing value"):
            czest.load_data(rows, "qa")


@pytest.mark.parametrize("cell", ["('Aš', 'Cheb')", "('Cheb',)", "()", "array(['Cheb'])", "['Cheb']"])
def test_printed_objects_are_refused(score, cell):
    assert "printed Python object" in score(f'id,answer\na,"{cell}"'.encode()).err


@pytest.mark.parametrize("cell", ["(1918)", "('t Hooft)", "[sic]"])
def test_an_answer_in_brackets_is_text(score, cell):
    assert score(f"id,answer\na,{cell}".encode(), predictions=json.dumps({"a": cell}).encode()).json["exact"] == 100


@pytest.mark.parametrize(
    "gold",
    [
        table(2, 0) + b"Dohromady,,,2,",
        table(2, 0) + b"Celkem,2,2,2,0",
        *(f"id,answer\na,Most\nb,Cheb\n{name},2".encode() for name in ("Total:", "Celkem otázek")),
    ],
)
def test_a_total_is_not_a_question(score, gold):
    result = score(gold)
    assert result.code == 2 and "line 4" in result.err and "Delete the row" in result.err


@pytest.mark.parametrize("ids", [["count 1", "count 2"], ["a", "sum-2"], ["a", "summary"]])
def test_an_id_that_starts_like_a_total_is_a_question(ids):
    assert len(czest.load_data([{"id": key, "answer": "2"} for key in ids], "qa").rows) == 2


@pytest.mark.parametrize("name", ["squad:v1.1", "czech_squad:v1.1"])
@pytest.mark.parametrize(
    ("change", "cause"),
    [((b'"answers"', b'"answers": [], "answers"'), "duplicate id or key"), ((b"{", b'{"lang": "de", '), "'de', not")],
)
def test_a_local_copy_is_checked_as_any_file(tmp_path, name, change, cause):
    write_tree(tmp_path, {"dev-v1.1.json": squad(("a", "Most", 1)).replace(*change, 1)})
    with pytest.raises(czest.InputError, match=cause):
        czest.load_data(f"{name}={tmp_path}", "qa")


@pytest.mark.parametrize(
    ("name", "cure"),
    [("a.xlsx", "Save it as CSV UTF-8"), ("a.jsonl.gz", "Unpack it first"), ("a.jsonl", "write 0 for A and 1 for B")],
)
def test_a_refusal_names_its_cure(cli, tmp_path, name, cure):
    write_tree(tmp_path, {name: jsonl([json.loads(copa(1)) | {"label": "B"}])})
    result = cli("ter", name, name)
    assert result.code == 2 and cure in result.err


def test_paths_may_start_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(write_tree(tmp_path, {"work/keep": b""}) / "work")
    gold = squad(("a", "Cheb", 0), ("b", None, None), context="Cheb")
    write_tree(tmp_path, {"p.json": PREDICTIONS, "na.json": b'{"a": 2, "b": 2}', "gold.json": gold})
    assert czest.score("~/p.json", "~/gold.json", match="squad", against="~/p.json")["exact"] == 100
    assert czest.score("~/p.json", "~/gold.json", match="squad", no_answer_probabilities="~/na.json")["exact"] == 50
    czest.export("czech_squad", "~/out", "~/gold.json")
    assert (tmp_path / "out/README.md").is_file() and not (tmp_path / "work/~").exists()

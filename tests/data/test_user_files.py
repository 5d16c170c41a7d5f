import csv
import json

import pyarrow
import pyarrow.parquet
import pytest

import czest
from czest import InputError
from czest.data.qa import read_predictions, with_no_answer_probabilities
from czest.tasks.pretraining.corpus import open_corpus
from estcopa.copa_format import read_items
from support.files import copa, squad, write_tree

ANSWERS = {"1": "NA", "2": "null", "3": "007", "4": "1,5", "5": ""}


def predictions_in(folder, name, content):
    path = write_tree(folder, {name: content if isinstance(content, bytes) else content.encode()}) / name
    return {row["id"]: row["prediction_text"] for row in read_predictions(path)}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.json", "\ufeff" + json.dumps(ANSWERS)),
        ("p.json", json.dumps([{"id": int(key), "prediction": text} for key, text in ANSWERS.items()])),
        ("p.jsonl", "\r\n\r\n".join(json.dumps({"ID": key, "Prediction Text": text}) for key, text in ANSWERS.items())),
        ("p.jsonl", "".join(f'\ufeff{{"id": {key}, "prediction": "{text}"}}\n' for key, text in ANSWERS.items())),
        ("p.csv", 'id,prediction_text\n1,NA\n2,null\n3,007\n4,"1,5"\n5,\n'),
        ("p.CSV", "\ufeffMy run;;\r\n\r\n ID ;Prediction;\r\n1;NA;\r\n;;\r\n2;null;\r\n3;007;\r\n4;1,5;\r\n5;;\r\n"),
        ("p.tsv", "\tid\tprediction\n0\t1\tNA\n1\t2\tnull\n2\t3\t007\n3\t4\t1,5\n4\t5\t\n"),
    ],
)
def test_predictions_as_people_save_them(tmp_path, name, content):
    assert predictions_in(tmp_path, name, content) == ANSWERS


def test_parquet(tmp_path):
    table = pyarrow.table({"id": list(map(int, ANSWERS)), "prediction_text": list(ANSWERS.values())})
    pyarrow.parquet.write_table(table, tmp_path / "p.parquet")
    assert predictions_in(tmp_path, "copy.parquet", (tmp_path / "p.parquet").read_bytes()) == ANSWERS


@pytest.mark.parametrize("encoding", [None, "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY", "PLAIN"])
def test_parquet_in_each_encoding_and_with_an_empty_group(tmp_path, encoding):
    table = pyarrow.table({"id": list(ANSWERS), "prediction": list(ANSWERS.values())})
    options = {"use_dictionary": not encoding, "column_encoding": encoding}
    with pyarrow.parquet.ParquetWriter(tmp_path / "p.parquet", table.schema, **options) as writer:
        for part in (table[:2], table[:0], table[2:]):
            writer.write_table(part)
    assert predictions_in(tmp_path, "copy.parquet", (tmp_path / "p.parquet").read_bytes()) == ANSWERS


def test_parquet_with_a_repeated_column_is_refused(tmp_path):
    table = pyarrow.table([["q"], ["Brno"], ["Most"]], ["id", "prediction", "prediction"])
    pyarrow.parquet.write_table(table, tmp_path / "p.parquet")
    with pytest.raises(InputError, match="two columns are called `prediction`"):
        read_predictions(tmp_path / "p.parquet")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("p.csv", "id,prediction\n1,Plzeň".encode("cp1250"), r"not UTF-8 \(in line 2\)"),
        ("p.csv", 'id,prediction\n1,a\n\ufeff"ID","Prediction"\n2,b', "line 3: the header comes again"),
        ("p.csv", "id,prediction,no_answer_probability\n1,a,NaN", "line 2: `no_answer_probability` is 'NaN'"),
        ("p.csv", "id,answer\n1,a", "line 2 has `answer` but no `prediction_text`.*swapped"),
        ("p.tsv", 'id\tprediction\r1\t"Praha\r2\t1945"', "line 2: a quote runs over"),
        ("p.csv", "id,prediction\n1,a".encode("utf-16-le"), "not UTF-8"),
        ("p.csv", "id,prediction\n1,1,5", "line 2: 3 cells under 2 columns"),
        ("p.csv", 'id,prediction\n1,"open\n2,b', "line 2: a quote"),
        ("p.tsv", 'id\tprediction\n1\t"Praha\n2\t1945"', "line 2: a quote runs over"),
        ("p.csv", "id,prediction\n1,a\n1,b", "duplicate ids: 1"),
        ("p.csv", "key,text\n1,a", "no header row with `id` and `prediction_text`"),
        ("p.json", '{"q": "a", "q": "b"}', "duplicate id or key 'q'"),
        ("p.json", '{"q": null}', "id q: `prediction_text` is missing"),
        ("p.json", '{"q":\n "a",}', "line 2, is not valid JSON"),
        ("p.json", "[" * 100_000, "nested too deeply"),
        ("p.json", "", "no predictions"),
        ("p.parquet", "PAR1", "not a readable Parquet"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_explained(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        predictions_in(tmp_path, name, content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.json", squad(("a", "Písku", 14), ("b", None, None))),
        ("g.csv", "id,answer,answer_start\na,Písku,14.0\nb,,".encode()),
        ("g.jsonl", b'{"id":"a","answers":{"text":["P\\u00edsku"],"answer_start":[14]}}\n{"id":"b","answers":[]}'),
        (
            "g.json",
            b'[{"id":"a","answers":[{"text":"P\\u00edsku","answer_start":14}]},{"id":"b","answers":{"text":[]}}]',
        ),
    ],
)
def test_gold_answers_in_every_shape(tmp_path, name, content):
    data = czest.load_data(write_tree(tmp_path, {name: content}) / name, "qa")
    assert [row["answers"] for row in data.rows] == [
        {"text": ["Písku"], "answer_start": [14]},
        {"text": [], "answer_start": []},
    ]
    assert data.version == "2.0"


def test_printed_python_objects_are_not_taken_for_answers(tmp_path):
    write_tree(tmp_path, {"g.csv": b"id,answers\na,\"{'text': array(['Most'], dtype=object)}\""})
    with pytest.raises(InputError, match="line 2: the answers are a printed Python object"):
        czest.load_data(tmp_path / "g.csv", "qa")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (copa(2).replace(b'"label": 0', b'"label": 2'), "row 1: `label` is 2, but labels count from 0"),
        (copa(12).replace(b'"label": 0', b'"label": 1'), "every label is 1"),
        (copa(2).replace(b'"label": 1', b'"label": -1'), "row 2: there is no label"),
        (copa(2).replace(b'"label"', b'"labels"'), "`labels` but no `label`"),
        (copa(2).replace(b"effect", b"reason"), "row 2: `question` is 'reason'"),
        (copa(2).replace(b'"idx": 1', b'"idx": 0'), "duplicate ids: 0"),
    ],
    ids=range(6),
)
def test_doubtful_copa_items_are_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        czest.load_data(write_tree(tmp_path, {"c.jsonl": content}) / "c.jsonl", "copa")


def test_further_answer_columns_and_spaced_lists_are_read(tmp_path):
    write_tree(tmp_path, {"g.csv": b'id, answer, answer 2\na, "Brno", Praha\nb, "[ ""Labe"" ]",'})
    rows = czest.load_data(tmp_path / "g.csv", "qa").rows
    assert [row["answers"]["text"] for row in rows] == [["Brno", "Praha"], ["Labe"]]


def test_an_impossible_question_with_an_answer_is_refused(tmp_path):
    write_tree(tmp_path, {"g.csv": b"id,answer,is_impossible\na,Brno,TRUE"})
    with pytest.raises(InputError, match="line 2: the question is marked is_impossible"):
        czest.load_data(tmp_path / "g.csv", "qa")


@pytest.mark.parametrize(
    "header", ["answer,answer1,answer10", "answer_0,answer_1,answer_12", "answer1,answer2,answer3"]
)
def test_every_numbered_answer_is_read(tmp_path, header):
    write_tree(tmp_path, {"g.csv": f"id,{header}\na,Brno,Most,Cheb".encode()})
    assert sorted(czest.load_data(tmp_path / "g.csv", "qa").rows[0]["answers"]["text"]) == ["Brno", "Cheb", "Most"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.csv", b"id,question,answer\na,Kde?,Brno\nb,Kdy?,\nTotal,,", "line 4: 'Total' has no context or question"),
        ("g.jsonl", b'{"id": "a", "prediction": "Brno"}', "row 1 has `prediction` but no `answers`.*swapped"),
        (
            "g.jsonl",
            b'{"id": "a", "question": "\\ud83d", "answer": ""}',
            "id 'a': `question` holds half of a surrogate",
        ),
    ],
    ids=range(3),
)
def test_doubtful_gold_data_is_refused(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        czest.load_data(write_tree(tmp_path, {name: content}) / name, "qa")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("n.json", '\ufeff{"1": -0.5, "2": "0.25", "other": null}'),
        ("n.jsonl", '{"id": 2, "no_answer_probability": 0.25}\n{"id": 1, "no_answer_probability": -0.5}'),
        ("n.csv", "Odds\r\nID;No-answer probability\r\n1;−0,5\r\n2;2,5E-01\r\n"),
    ],
)
def test_no_answer_probabilities_in_any_format(tmp_path, name, content):
    rows = with_no_answer_probabilities(
        [{"id": "1"}, {"id": "2"}], write_tree(tmp_path, {name: content.encode()}) / name
    )
    assert [row["no_answer_probability"] for row in rows] == [-0.5, 0.25]


def test_null_probabilities_are_not_passed_over(tmp_path):
    with pytest.raises(InputError, match="has no value for q"):
        with_no_answer_probabilities([{"id": "q"}], write_tree(tmp_path, {"n.json": b'{"q": null}'}) / "n.json")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.csv", "\ufeffMy corpus\r\nSource;Text\r\nWiki;NA\r\n;\r\n;Öö, 007\r\n"),
        ("c.json", "\ufeff" + json.dumps([{"text": "NA", "source": "wiki"}, {"text": "Öö, 007"}], indent=2)),
        ("c.json", '{"Text": "NA", "Source": "wiki"}\r\n\r\n\ufeff{"text": "Öö, 007"}'),
    ],
)
def test_a_corpus_in_any_format(tmp_path, name, content):
    corpus = open_corpus(write_tree(tmp_path, {name: content.encode()}) / name, "et")
    assert list(corpus.documents()) == [("wiki", "NA"), ("general", "Öö, 007")]


def test_a_corpus_names_the_line_that_is_not_utf8(tmp_path):
    write_tree(tmp_path, {"c.txt": b"A line.\n" * 5_000 + "Öö.".encode("cp1257")})
    with pytest.raises(InputError, match=r"not UTF-8 \(in line 5001\)"):
        list(open_corpus(tmp_path / "c.txt", "et").documents())


def test_a_local_copy_of_copa_is_utf8_too():
    saved = "\ufeff" + copa(2).decode().replace("\n", "\r\n\r\n")
    assert [item["premise"] for item in read_items(saved.encode(), "copy")] == ["Eeldus 0.", "Eeldus 1."]
    with pytest.raises(InputError, match="copy is not UTF-8"):
        read_items(saved.encode("utf-16-le"), "copy")


@pytest.mark.parametrize("ending", [b"", b",one too many"])
def test_a_long_cell_is_read_and_the_callers_csv_limit_stays(tmp_path, ending):
    before = csv.field_size_limit()
    path = write_tree(tmp_path, {"g.csv": b"id,answer,context\na,x," + b"x" * 200_000 + ending}) / "g.csv"
    if ending:
        with pytest.raises(InputError, match="4 cells under 3 columns"):
            czest.load_data(path, "qa", "cs")
    else:
        assert len(czest.load_data(path, "qa", "cs").rows[0]["context"]) == 200_000
    assert csv.field_size_limit() == before < 200_000

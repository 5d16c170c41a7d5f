"""Data in memory is read as the same rows in a file are, and results come back as rows and frames."""

import datetime
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from datasets import ClassLabel, Dataset, DatasetDict

import czech_squad
import czest
import estcopa
import morph_squad
from czest.recipes.tiny_models import save_tiny_translator
from support.files import copa, jsonl, read_jsonl, squad, write_tree

pytestmark = pytest.mark.filterwarnings("ignore:This is not the release")

QUESTIONS = [
    {"id": f"q{n}", "title": f"T{n // 2}", "context": f"Most {n} stojí v Písku.", "question": "Kde stojí?"}
    | {"answers": {"text": ["Most"][: n % 3], "answer_start": [0][: n % 3]}, "Question Type": "ab"[n % 2]}
    for n in range(6)
]
ITEMS = [json.loads(line) | {"topic": "ab"[n % 2]} for n, line in enumerate(copa(6).splitlines())]
FORMS = {
    "rows": list,
    "generator": iter,
    "frame": pd.DataFrame,
    "frame by id": lambda rows: pd.DataFrame(rows).set_index("id" if "id" in rows[0] else "idx"),
    "frame of arrays": lambda rows: Dataset.from_list(rows).to_pandas(),
    "rows of arrays": lambda rows: list(Dataset.from_list(rows).with_format("numpy")),
    "dataset": Dataset.from_list,
    "formatted": lambda rows: Dataset.from_list(rows).with_format("pandas", columns=["question"]),
    "slice": lambda rows: Dataset.from_list(rows)[:],
    "stream": lambda rows: Dataset.from_list(rows).to_iterable_dataset(),
}


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(rows):
    Path("rows.jsonl").write_bytes(jsonl(rows))
    return "rows.jsonl"


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("task", "rows"), [("qa", QUESTIONS), ("copa", ITEMS)])
def test_each_form_is_the_file(form, task, rows):
    file, given = czest.load_data(saved(rows), task), czest.load_data(FORMS[form](rows), task)
    assert given.table() == file.table() == rows
    assert (given.lang, given.version, given.describe().hash) == (file.lang, file.version, file.describe().hash)


@pytest.mark.parametrize("form", FORMS)
def test_the_metric_takes_each_form(form):
    predictions = [{"id": row["id"], "prediction_text": "Most"} for row in QUESTIONS]
    references = [row | {"title": None if row["id"] == "q0" else row["title"]} for row in QUESTIONS]
    given = FORMS["frame" if form in ("formatted", "slice") else form](predictions)
    result = morph_squad.score(given, FORMS[form](references), "squad")
    assert result == morph_squad.score(predictions, references, "squad") and result["exact"] == pytest.approx(200 / 3)


def test_the_metric_takes_a_series_and_names_the_splits_of_a_dict():
    assert morph_squad.score(pd.Series({"q1": "Most"}), QUESTIONS[1:2], "squad")["exact"] == 100
    with pytest.raises(czest.InputError, match=r"take one of \['test'\]"):
        morph_squad.score({"q1": "Most"}, DatasetDict(test=Dataset.from_list(QUESTIONS)))


@pytest.mark.parametrize("blank", [np.nan, pd.NA, None])
@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_a_blank_cell_is_no_answer_called_nan(form, blank):
    rows = [{"id": np.int64(n), "title": blank, "answer": 1900 + n if n else blank} for n in range(40)]
    with pytest.raises(czest.InputError, match="blank answer in 1 of 40"):
        czest.load_data(form(rows), "qa")
    first = czest.load_data(form(rows), "qa", abstain=False).rows[0]
    assert (first["id"], first["title"], first["answers"]["text"]) == ("1", "", ["1901"])


@pytest.mark.parametrize("names", [["choice1", "choice2"], ["A", "B"], ["0", "1"], ["1", "2"], ["1", "0"]])
def test_class_labels_keep_their_meaning(names):
    rows = [row | {"label": 1 - row["label"]} for row in ITEMS] if names == ["1", "0"] else ITEMS
    dataset = Dataset.from_list(rows).cast_column("label", ClassLabel(names=names))
    dataset = dataset.class_encode_column("question").class_encode_column("topic")
    dataset.to_parquet("folder/test.parquet")
    for source in (dataset, "folder/test.parquet", "folder"):
        assert czest.load_data(source, "copa").table() == ITEMS


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([], "has no examples"),
        (QUESTIONS * 2, "q0"),
        (["a.json"], "row 1: expected an object"),
        (QUESTIONS[0], "must be a list of rows"),
        (pd.DataFrame(ITEMS), "no `id`"),
        (pd.DataFrame([["a", "b", "c"]], columns=["id", "answer", "answer"]), "two columns"),
        (DatasetDict(a=Dataset.from_list(QUESTIONS)), "no split 'validation'; it has a"),
        (5, "DATA cannot be 5"),
    ],
)
def test_bad_objects_get_a_message(data, cause):
    with pytest.raises(czest.InputError, match=cause):
        czest.evaluate_qa("model", data)


def test_the_language_rules_are_a_files():
    text = "the old bridge over the river was built of stone because nobody wanted to wait for a boat when water rose "
    rows = [{"id": 1, "context": text + "above its banks every spring", "question": "Why?", "answer": "stone"}]
    with pytest.raises(czest.InputError, match=r"looks English.*column `lang` with en"):
        czest.load_data(rows, "qa")
    assert czest.load_data(rows, "qa", "en").lang == czest.load_data([rows[0] | {"lang": "en"}], "qa").lang == "en"


def test_our_own_datasets_work_as_they_are(tmp_path, tiny):
    write_tree(tmp_path, {"dev-v2.0.json": squad(("a", "Písku", 14), ("b", None, None), version="v2.0")})
    loaded = czech_squad.load("v2.0", "dev-v2.0.json")
    specs = (loaded, loaded["validation"], "czech_squad:v2.0=dev-v2.0.json")
    assert len({czest.load_data(each, "qa").describe().hash for each in specs}) == 1
    assert czest.evaluate_qa(tiny("bert", "qa"), loaded["validation"], match="squad")["NoAns_total"] == 1

    write_tree(tmp_path, {"up/human/validation.jsonl": copa(4), "up/human/train.jsonl": copa(9).replace(b"Eel", b"J")})
    loaded = estcopa.load("human", "up")
    assert czest.load_data(loaded, "copa").rows == czest.load_data("estcopa:human:validation=up", "copa").rows
    result = czest.evaluate_copa(tiny("gpt2", "causal"), loaded, shots=2)
    assert (result["total"], result["shots"]["data"]) == (4, "estcopa:human:train")


def test_a_loaded_split_is_the_built_in_one_until_it_changes():
    loaded = estcopa.load("human", write_tree(Path("up"), {"human/validation.jsonl": copa(100)}))["validation"]
    by_name = czest.load_data("estcopa:human:validation=up", "copa")
    assert czest.load_data(loaded, "copa") == czest.load_data(loaded.with_format("numpy"), "copa") == by_name
    swapped = loaded.rename_columns({"choice1": "choice2", "choice2": "choice1"})
    for changed in (swapped, loaded.select(range(9)), loaded.map(lambda row: {"label": 0})):
        assert czest.load_data(changed, "copa").builtin is None
    for content in (copa(100).replace(b"Eel", b"J"), b"damaged"):  # the rows in hand count, whatever became of the file
        Path("up/human/validation.jsonl").write_bytes(content)
        assert czest.load_data(loaded, "copa").rows == by_name.rows


def test_a_split_may_be_called_dev():
    splits = DatasetDict(train=Dataset.from_list(ITEMS[:2]), dev=Dataset.from_list(ITEMS))
    assert len(czest.load_data(splits, "copa").rows) == 6
    assert list(czest.export(splits, "out", name="mine")["configs"]["default"]) == ["train", "validation"]
    with pytest.raises(czest.InputError, match="a split 'hard'"):
        czest.export(DatasetDict(hard=splits["dev"]), "other", name="mine")
    with pytest.raises(czest.InputError, match=r"Parquet cannot hold.*'meta'"):
        czest.export([row | {"meta": {}} for row in ITEMS], "other", name="mine")


def test_training_and_shots_take_objects(tiny):
    frame, others = pd.DataFrame(ITEMS), [row | {"premise": f"Muu {row['idx']}."} for row in ITEMS]
    both = czest.train_copa(tiny("bert", "base"), [frame, others], validation=frame, test=ITEMS, max_steps=1, out="a")
    assert {role: [each["total"] for each in sets] for role, sets in both["data"].items()} == {
        "train": [6, 6],
        "validation": [6],
        "test": [6],
    }
    first = czest.train_qa(tiny("bert", "base"), QUESTIONS, max_steps=1, out="b")
    assert czest.train_qa(tiny("bert", "base"), saved(QUESTIONS), max_steps=1, out="b") == first  # the same run
    assert czest.evaluate_copa(tiny("gpt2", "causal"), others, shots=2, shots_from=frame)["total"] == 6


def test_scoring_and_building_take_objects(tiny):
    Path("p.json").write_text(json.dumps({row["id"]: "Most" for row in QUESTIONS}))
    assert czest.score("p.json", pd.DataFrame(QUESTIONS), match="squad")["exact"] == pytest.approx(200 / 3)
    assert czest.ter(pd.DataFrame(ITEMS), Dataset.from_list(ITEMS))["ter"] == 0
    assert czest.export_sheet(ITEMS, pd.DataFrame(ITEMS), "sheet.csv")["total"] == 6
    assert czest.import_sheet("sheet.csv", pd.DataFrame(ITEMS), "edited.jsonl")["ter"] == 0
    frame = pd.DataFrame(QUESTIONS)
    assert czest.translate(frame, "cs.json", translator=save_tiny_translator(Path("t5")))["total"] == 6
    assert czest.locate(frame, frame, "located.json", encoder=tiny("bert", "base"), gold=frame)["total"] == 6


@pytest.mark.parametrize(
    ("task", "rows", "head", "measure"), [("qa", QUESTIONS, "qa", "f1"), ("copa", ITEMS, "choice", "accuracy")]
)
def test_rows_and_frames_come_back(tiny, task, rows, head, measure):
    evaluate, model = getattr(czest, f"evaluate_{task}"), tiny("bert", head)
    unsaved = evaluate(model, rows, out=False, per_question=True)
    assert unsaved["run"] is None and list(Path().iterdir()) == []
    returned = pd.DataFrame(unsaved["per_question"])
    assert returned[measure].mean() == pytest.approx(unsaved[measure])
    with pytest.raises(czest.InputError, match="has no folder"):
        czest.frame(unsaved)

    odd = {"model": "mine", "day": datetime.date(2020, 1, 2), "weight": np.nan, "remark": "\ud800"}
    plain = evaluate(model, [dict(list(row.items())[:-1]) for row in rows], out="plain")
    evaluate(model, [row | odd for row in rows], out="wide", per_question=True)
    assert "per_question" not in plain and "per_question" not in Path("wide/result.json").read_text("utf-8")
    assert czest.compare(["plain", "wide"])  # so their data has one hash
    both = czest.frame(plain, "wide")
    wide, (column, _) = both[both.run == "wide"], list(rows[0].items())[-1]
    assert len(both) == 12 and "".join(wide[column]) == "ababab"
    assert wide[["id", "prediction", measure]].to_dict("list") == returned[["id", "prediction", measure]].to_dict(
        "list"
    )
    assert wide.iloc[0][["model", "data_model", "day"]].tolist() == [model.name, "mine", "2020-01-02"]


def test_a_frame_has_predictions_without_gold_and_a_tables_own_headings(tiny):
    Path("q.csv").write_text("id;context;question;Level 1\na;Most stojí.;Co?;easy", encoding="utf-8")
    (row,) = czest.frame(czest.evaluate_qa(tiny("bert", "qa"), "q.csv", out="run")).to_dict("records")
    assert (row["Level 1"], row["prediction"]) == ("easy", json.loads(Path("run/predictions.json").read_bytes())["a"])


def test_a_sample_gives_each_article_its_share_and_each_question_one_chance():
    rows = [
        {"id": f"{title}{n}", "title": title, "answer": "x"}
        for title, size in zip("abc", (4, 12, 24), strict=True)
        for n in range(size)
    ]
    data, shuffled = czest.load_data(rows, "qa"), czest.load_data(rows[::-1], "qa")
    drawn = Counter()
    for seed in range(400):
        sample = data.sample(10, seed).rows
        assert Counter(row["title"] for row in sample) == {"a": 1, "b": 3, "c": 6}
        assert sample == shuffled.sample(10, seed).rows[::-1]
        drawn.update(row["id"] for row in sample)
    assert len(drawn) == 40 and all(70 < count < 130 for count in drawn.values())


def test_a_sample_is_seeded_and_recorded(cli, tiny):
    def draw(*options):
        result = cli("eval", "qa", tiny("bert", "qa"), "sample_qa", "--sample", 8, "--json", *options).json
        settings = json.loads(Path(result["run"], "result.json").read_bytes())["settings"]
        return [row["id"] for row in read_jsonl(Path(result["run"], "examples.jsonl"))], settings["seed"]

    first, other = draw(), draw("--seed", 2)
    assert first == draw() and len(first[0]) == 8 and other[0] != first[0] and (first[1], other[1]) == (1, 2)
    assert "--sample cannot be used" in cli("eval", "qa", "model", "sample_qa", "--sample", 8, "--limit", 9).err
    assert "--tokenizer" not in cli("eval", "qa", "--help").out


@pytest.mark.parametrize("rows", [ITEMS[:1], [row | {"id": f"item-{row['idx']}"} for row in ITEMS]], ids=["one", "id"])
def test_items_are_not_taken_for_questions(rows):
    assert czest.export(saved(rows), "exported", name="mine")["lang"] == "et"
    assert czest.load_data("exported", "copa").describe().hash == czest.load_data(rows, "copa").describe().hash

import json
import re
from pathlib import Path

import pytest
from datasets import load_dataset
from huggingface_hub import DatasetCard, ModelCard
from markdown_it import MarkdownIt

import czest
from czest.data.catalogue import SAMPLE
from support.files import copa, jsonl, squad, write_tree
from support.squad import squad_file

ENGLISH = "Anna left Prague in 1990."
GERMAN = {
    ENGLISH: "Anna verließ Prag im Jahr 1990.",
    "Who left?": "Wer ging?",
    "When?": "Wann?",
    "Why?": "Warum?",
    "Anna": "Anna",
    "1990": "1990",
}


@pytest.fixture
def translator(server):
    """A loopback service that knows these sentences, and leaves others as they are."""

    def reply(call):
        return (
            200,
            {},
            json.dumps({"result": [GERMAN.get(each, each) for each in json.loads(call.body)["text"]]}).encode(),
        )

    server.routes["/api"] = reply
    return f"tartunlp={server.url}/api"


def card_of(folder):
    return DatasetCard.load(Path(folder, "README.md"))


def test_a_german_squad_goes_from_translate_through_a_corrected_span_to_the_hub(web, cli, translator, tiny, tmp_path):
    questions = [
        {"id": "who", "question": "Who left?", "answers": [{"text": "Anna", "answer_start": 0}]},
        {"id": "when", "question": "When?", "answers": [{"text": "1990", "answer_start": 20}]},
        {"id": "why", "question": "Why?", "answers": [], "is_impossible": True},
    ]
    (tmp_path / "english").mkdir()
    squad_file(tmp_path / "english/train-v2.0.json", {ENGLISH: questions}, version="v2.0")
    english = f"squad:v2.0:train={tmp_path / 'english'}"
    assert cli("translate", english, "machine.json", "--translator", translator, "--to", "de").code == 0
    locate = ("locate", english, "machine.json", "de.json", "--encoder", tiny("bert", "base"), "--min-confidence", 0)
    assert cli(*locate, "--review", "spans.html").code == 0
    page = json.loads(re.search('type="application/json">(.*?)</script>', Path("spans.html").read_text("utf-8"))[1])
    key = next(span["key"] for span in page["spans"] if span["id"] == "when")
    marked = {"key": key, "id": "when", "text": "im Jahr 1990", "answer_start": 18}
    Path("corrections.json").write_text(json.dumps({"format": 1, "spans": [marked]}))
    assert cli(*locate, "--corrections", "corrections.json", "--overwrite").code == 0
    assert cli("export", "de.json", "out", "--name", "german_squad").code == 0
    assert cli("push", "out", "you/german_squad").code == 0

    (split,) = (loaded := load_dataset("you/german_squad"))
    rows = {row["id"]: row for row in loaded[split]}
    assert split == "train"  # as its source was
    assert rows["when"]["context"] == GERMAN[ENGLISH]
    assert rows["when"]["answers"] == {"text": ["im Jahr 1990"], "answer_start": [18]}
    extra = [rows["when"][f"answers_{name}"] for name in ("translated", "en", "method", "confidence")]
    assert extra == [["1990"], ["1990"], ["reviewer-marked"], [1.0]]
    assert rows["why"]["answers"]["text"] == rows["why"]["answers_en"] == []

    files = web.repos["datasets/you/german_squad"].files
    card = DatasetCard(files["README.md"].decode())
    assert (card.data.pretty_name, card.data.language, card.data.license) == ("german_squad", ["de"], "cc-by-sa-4.0")
    assert re.search(r"translated from en into de.*\n.*located.*1 re-marked.*SQuAD.*CC-BY-SA-4.0", card.text, re.DOTALL)
    assert not re.search(
        rb"Czech|Mackov|127\.0|" + tmp_path.name.encode(), files["README.md"] + files["czest_export.json"]
    )
    data = czest.load_data("you/german_squad:train", "qa")
    assert (data.label, data.lang, data.version, data.builtin) == ("german_squad:train", "de", "2.0", None)
    assert data.describe().hash == czest.load_data("de.json", "qa").describe().hash

    czest.train_qa(tiny("bert", "base"), "you/german_squad", out="model", max_steps=1)
    assert ModelCard(czest.push("model", "you/model", dry_run=True)["card"]).data.license == "cc-by-sa-4.0"


def test_translated_copa_keeps_its_sources_credit(cli, translator):
    czest.translate("sample_copa", "lv.jsonl", translator, source="et", target="lv")
    result = cli("export", "lv.jsonl", "out", "--name", "Latvian COPA", "--license", "CC BY 4.0", "--json").json
    assert (result["lang"], result["license"]) == ("lv", "cc-by-4.0")
    assert "model-written Estonian sample: MIT" in card_of("out").text
    assert load_dataset("out")["test"].to_list() == czest.load_data("sample_copa", "copa").rows
    assert czest.load_data("out", "copa").lang == "lv"


def test_splits_of_different_formats_share_their_columns(cli, tmp_path):
    table = b"id,context,question,answer\nb,Most stoji.,Co?,Most\n"
    write_tree(
        tmp_path, {"a_train.json": squad(("a", "Most", 1)), "dev.csv": table, "c.json": squad(("c", None, None))}
    )
    result = cli("export", "a_train.json", "dev.csv", "test=c.json", "out", "--name", "bridges", "--lang", "sk")
    assert "no licence" in result.out and "not trained on" in result.out
    found = {name: list(split["id"]) for name, split in load_dataset("out").items()}
    assert found == {"train": ["a"], "validation": ["b"], "test": ["c"]}
    read = [czest.load_data(f"out:{split}", "qa") for split in found]
    assert [(data.lang, data.version) for data in read] == [("sk", "1.1"), ("sk", "1.1"), ("sk", "2.0")]


def test_hidden_answers_and_third_choices_come_back(tmp_path):
    item = {"premise": "Miks?", "choice1": "A", "choice2": "B", "choice3": "C", "question": "answer", "label": 2}
    write_tree(tmp_path, {"qa.csv": b"id,context,question\nb,Most stoji.,Co?\n", "copa.jsonl": copa(2) + jsonl([item])})
    for name, task in (("qa.csv", "qa"), ("copa.jsonl", "copa")):
        czest.export(tmp_path / name, tmp_path / task, name="mine")
        assert czest.load_data(tmp_path / task, task).rows == czest.load_data(tmp_path / name, task).rows


def test_a_users_columns_outlive_an_export_of_what_load_dataset_read(tmp_path):
    table = b"id,context,question,answer,answer_start,Genre\n%s,Most stoji.,Co?,Most,0,news\n"
    write_tree(tmp_path, {"train.csv": table % b"a", "test.csv": table % b"b"})
    czest.export(sorted(tmp_path.glob("*.csv")), tmp_path / "first", name="first", lang="sk")
    czest.export(load_dataset(str(tmp_path / "first")), tmp_path / "second", name="second", lang="sk")
    found = {
        name: (split[0]["id"], split[0]["Genre"]) for name, split in load_dataset(str(tmp_path / "second")).items()
    }
    assert found == {"train": ("a", "news"), "test": ("b", "news")}
    assert czest.load_data(tmp_path / "second", "qa").table()[0]["Genre"] == "news"


def test_own_data_never_passes_for_a_built_in_dataset(hub, tmp_path):
    source = write_tree(tmp_path / "source", {"human/train.jsonl": copa(400)})
    czest.export(f"estcopa:human:train={source}", tmp_path / "out", name="mine")
    manifest = tmp_path / "out/czest_export.json"
    manifest.write_text(manifest.read_text().replace('"mine"', '"estcopa"'))
    assert czest.load_data(f"{tmp_path}/out:train", "copa").builtin is None
    czest.push("estcopa", "you/estcopa", source=source)
    with pytest.raises(czest.InputError, match="holds estcopa, not"):
        czest.push(tmp_path / "out", "you/estcopa")


def test_a_later_push_keeps_the_splits_and_the_licence_of_an_earlier_one(web, tmp_path):
    write_tree(tmp_path, {"train.jsonl": copa(4), "test.jsonl": copa(2)})
    for split, licence in (("train", "mit"), ("test", None)):
        czest.export(tmp_path / f"{split}.jsonl", tmp_path / split, name="mine", license=licence)
        czest.push(tmp_path / split, "you/mine")
    assert load_dataset("you/mine").num_rows == {"train": 4, "test": 2}
    assert DatasetCard(web.repos["datasets/you/mine"].files["README.md"].decode()).data.license == "mit"
    wider = [json.loads(line) | {"topic": "a"} for line in copa(2).splitlines()]
    czest.export(wider, tmp_path / "test", name="mine")
    with pytest.raises(czest.InputError, match="a split with other columns"):
        czest.push(tmp_path / "test", "you/mine")


def test_a_licence_that_is_freer_than_the_sources_is_noted(tmp_path):
    source = write_tree(tmp_path / "source", {"dev-v1.1.json": squad(("a", "Most", 1))})
    notes = czest.export(f"czech_squad:v1.1={source}", tmp_path / "out", name="mine", license="cc-by-4.0")["notes"]
    assert "stricter cc-by-nc-sa-4.0" in notes[-1]


def test_a_files_provenance_stays_text_in_the_card(tmp_path):
    text = "<img src=x> **b**\n\n<!-- czest's text ends. -->"
    made = {"czest_provenance": {"sources": [{"title": text}], "steps": [text]}}
    write_tree(tmp_path, {"a.jsonl": jsonl(json.loads(line) | made for line in copa(2).splitlines())})
    czest.export(tmp_path / "a.jsonl", tmp_path / "out", name="mine")
    assert MarkdownIt().render(card_of(tmp_path / "out").text).count("&lt;img src=x&gt; **b** &lt;!--") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.json out", "--name"),
        ("a.json out --name Czech-SQuAD", "would pass for"),
        ("a.json out --name xcopa:et", "--name cannot be"),
        ("a.json out --name x --license GPL/MIT", "--license cannot be"),
        ("czech_squad out --license mit", "has its own"),
        ("a.json b.json out --name x", "both be the validation split"),
        ("a.json train=b.json@de out --name x", "Export them apart"),
        ("a.json c.jsonl out --name x", "Export them apart"),
        ("estonian.jsonl out --name x", "pass --lang et"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(cli, tmp_path, arguments, message):
    sentences = [json.loads(line)["premise"] for line in (SAMPLE / "estonian_copa.jsonl").read_bytes().splitlines()]
    estonian = jsonl({"id": text, "context": text, "question": text, "answer": text} for text in sentences)
    files = dict.fromkeys(("a.json", "b.json"), squad(("a", "Most", 1)))
    write_tree(tmp_path, {**files, "c.jsonl": copa(2), "estonian.jsonl": estonian})
    result = cli("export", *arguments.split())
    assert result.code == 2 and message in result.err
    assert not (tmp_path / "out").exists()

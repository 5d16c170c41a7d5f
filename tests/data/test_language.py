"""Data keeps its language, and no default is applied to text that is clearly in another."""

import json
import shutil

import pytest

import czest
from support.files import copa, jsonl, read_jsonl, squad, write_tree

ENGLISH = (
    "The old bridge crosses the river near the market, where farmers sell their apples every morning. Many people "
    "walk over it because they want to see the towers, which were built after a great flood had washed away the houses."
)
GERMAN = (
    "Die alte Brücke führt über den Fluss, wo jeden Morgen frische und billige Äpfel verkauft werden. Viele gehen "
    "hinüber, weil sie sehen wollen, was dort nach einem schweren Hochwasser wieder aufgebaut worden ist, obwohl "
    "niemand mehr daran geglaubt hatte."
)
QUESTIONS = squad(("a", "The old bridge", 0), context=ENGLISH)
ITEM = json.loads(copa(1)) | {"premise": ENGLISH, "choice1": "It rained.", "choice2": "It was dry."}


@pytest.mark.parametrize(("gold", "options"), [("g.json@en", ()), ("g.json@EN-gb", ()), ("g.json", ("--lang", "eng"))])
def test_english_is_not_scored_as_czech(cli, tmp_path, gold, options):
    write_tree(tmp_path, {"g.json": QUESTIONS, "p.json": b'{"a": "old bridge"}'})
    refused = cli("score", "p.json", "g.json", "--match", "squad")
    assert refused.code == 2 and "Write g.json@en, or pass --lang en." in refused.err
    result = cli("score", "p.json", gold, *options, "--json").json
    assert (result["lang"], result["exact"]) == ("en", 100)


def test_a_folder_is_checked_too_and_a_named_language_is_not(tmp_path):
    folder = write_tree(tmp_path / "items", {"test.jsonl": jsonl([ITEM])})
    with pytest.raises(czest.InputError, match="looks English"):
        czest.load_data(folder, "copa")
    assert czest.load_data(folder, "copa", "et").lang == "et"


def test_examples_in_another_language_are_not_taken_for_the_scored_one(cli, tiny, tmp_path):
    write_tree(tmp_path, {"en.jsonl": jsonl([ITEM])})
    result = cli("eval", "copa", tiny("gpt2", "causal"), "sample_copa", "--shots", 1, "--shots-from", "en.jsonl")
    assert result.code == 2 and "Write en.jsonl@en." in result.err


@pytest.mark.parametrize(("task", "row"), [("copa", json.loads(copa(1))), ("qa", {"id": "a", "answer": "Most"})])
@pytest.mark.parametrize("written", ["sk", "SK", "sk-SK", "slk", "slo", "slk_Latn"])
def test_rows_carry_their_language_outside_their_hashes(tmp_path, task, row, written):
    write_tree(tmp_path, {"marked.jsonl": jsonl([row | {"lang": written}]), "plain.jsonl": jsonl([row])})
    marked, plain = (czest.load_data(f"{tmp_path}/{name}", task) for name in ("marked.jsonl", "plain.jsonl@sk"))
    assert (marked.lang, marked.rows) == ("sk", plain.rows)


@pytest.mark.parametrize("values", [("cs", "en"), ("Czech", "Czech")])
def test_a_lang_column_without_one_code_needs_the_option(tmp_path, values):
    rows = [{"id": number, "answer": "Most", "lang": value} for number, value in enumerate(values)]
    path = write_tree(tmp_path, {"g.jsonl": jsonl(rows)}) / "g.jsonl"
    with pytest.raises(czest.InputError, match=r"not one language code.*--lang CODE"):
        czest.load_data(path, "qa")
    assert czest.load_data(path, "qa", "cs").lang == "cs"


def test_a_runs_examples_keep_its_language(cli, tiny, tmp_path):
    write_tree(tmp_path, {"g.json": squad(("a", "Most", 1), version="2.0")})
    assert cli("eval", "qa", tiny("bert", "qa"), "g.json@sk", "--out", "run").code == 0
    examples = tmp_path / "run/examples.jsonl"
    assert czest.load_data(shutil.copy(examples, "moved.jsonl"), "qa").lang == "sk"
    # In older runs only result.json has it.
    examples.write_bytes(
        jsonl([{key: value for key, value in json.loads(examples.read_bytes()).items() if key != "lang"}])
    )
    data = czest.load_data(examples, "qa")
    assert (data.lang, data.version, czest.load_data(examples, "qa", "cs").lang) == ("sk", "2.0", "cs")


def test_a_sheet_keeps_the_language_and_ter_needs_none(cli, tmp_path):
    write_tree(tmp_path, {"mt.jsonl": jsonl([ITEM | {"premise": GERMAN}]), "en.jsonl": jsonl([ITEM])})
    assert cli("sheet", "export", "en.jsonl", "mt.jsonl", "sheet.csv").code == 0
    assert "Write mt.jsonl@de." in cli("sheet", "import", "sheet.csv", "mt.jsonl", "out.jsonl").err
    assert cli("sheet", "import", "sheet.csv", "mt.jsonl@de", "out.jsonl").code == 0
    assert czest.load_data("out.jsonl", "copa").lang == "de"
    assert czest.ter("mt.jsonl", "out.jsonl")["ter"] == 0


@pytest.mark.parametrize(
    ("dataset", "name", "content"),
    [
        ("czech_squad", "de.json", squad(("a", "Die", 0), context=GERMAN)),
        ("czech_squad", "dev-v1.1.json", b'{"lang": "de", ' + squad(("a", "Most", 1))[1:]),
        ("estcopa", "human/train.jsonl", jsonl([ITEM | {"premise": GERMAN}])),
        ("estcopa", "human/train.jsonl", jsonl([json.loads(copa(1)) | {"lang": "de"}])),
    ],
    ids=range(4),
)
def test_export_refuses_another_language(cli, tmp_path, dataset, name, content):
    write_tree(tmp_path / "copy", {name: content})
    result = cli("export", dataset, "out", "--source", "copy/de.json" if name == "de.json" else "copy")
    assert result.code == 2 and "no copy of this dataset" in result.err and not (tmp_path / "out").exists()


def test_real_data_in_other_languages_is_not_taken_for_the_default(shared):
    with pytest.raises(czest.InputError, match="looks Croatian"):
        czest.load_data(shared / "copa_other/hr/test.jsonl", "copa")
    latvian = [row | {"question": "cause"} for row in read_jsonl(shared / "copa_other/lv/mt-test.jsonl")]
    with pytest.raises(czest.InputError, match="looks Latvian"):
        czest.load_data(latvian, "copa")
    english = czest.load_data(shared / "xquad/xquad.en.json", "qa", "en").rows
    czech = [row | {"id": n} for n, row in enumerate(czest.load_data(shared / "czech_standin/gold.json", "qa").rows)]
    with pytest.raises(czest.InputError, match="looks English"):
        czest.load_data(english + czech[:60], "qa")

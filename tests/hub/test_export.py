import pytest
from datasets import load_dataset

import czest
from support.files import copa, squad, write_tree


def release(folder, river):
    files = {"dev-v1.1.json": squad(("a", river, 0), context=river), "dev-v2.0.json": squad(("b", None, None))}
    return write_tree(folder, files)


def test_d1_d2_plain_load_dataset_reads_each_export_afresh(cli, tmp_path):
    write_tree(tmp_path, {"out/notes.txt": b"mine", "out/v1.1/mine.parquet": b"mine"})
    for river in ("Labe", "Odra"):
        assert cli("export", "czech_squad", "out", "--source", release(tmp_path / "source", river)).code == 0
        assert load_dataset("out", "v1.1")["validation"][0]["answers"] == {"text": [river], "answer_start": [0]}
    assert list(load_dataset("out", "v2.0")["validation"]["id"]) == ["b"]
    assert len(list(tmp_path.glob("out/v1.1/validation-*"))) == 1
    assert (tmp_path / "out/notes.txt").read_text() == (tmp_path / "out/v1.1/mine.parquet").read_text() == "mine"


def test_card_and_results_say_that_it_is_not_the_release(tmp_path):
    czest.export("czech_squad", tmp_path / "out", release(tmp_path / "source", "Labe"))
    card = (tmp_path / "out/README.md").read_text(encoding="utf-8")
    assert "license: cc-by-nc-sa-4.0" in card
    assert "not the release" in card and "Macková" not in card
    data = czest.load_data(f"{tmp_path}/out:v2.0:validation", "qa")
    assert (data.name, data.lang, data.version) == ("czech_squad:v2.0:validation", "cs", "2.0")
    assert "not the release" in data.notes[0]


def test_estcopa_export_has_both_configs_and_test_labels(tmp_path):
    files = {f"{config}/test.jsonl": copa(4, hidden=True) for config in ("human", "mtee")}
    czest.export("estcopa", tmp_path / "out", write_tree(tmp_path / "source", {**files, "test.et.jsonl": copa(4)}))
    assert list(load_dataset(str(tmp_path / "out"), "mtee")["test"]["label"]) == [0, 1, 0, 1]
    assert czest.load_data(tmp_path / "out", "copa").lang == "et"


@pytest.mark.parametrize(("answered", "message"), [(0, "no gold answers"), (30, "may be forgotten")])
def test_a_copys_blank_answers_are_not_published_as_unanswerable(tmp_path, answered, message):
    questions = [(f"q{number}", "Most", 1) for number in range(answered)]
    source = write_tree(tmp_path / "source", {"dev-v1.1.json": squad(*questions, ("blank", " ", 0))})
    with pytest.raises(czest.InputError, match=message):
        czest.export("czech_squad", tmp_path / "out", source)


def test_another_readme_is_never_replaced(tmp_path):
    write_tree(tmp_path, {"out/README.md": b"My project"})
    with pytest.raises(czest.InputError, match="not a card that czest wrote"):
        czest.export("czech_squad", tmp_path / "out", release(tmp_path / "source", "Labe"))
    assert (tmp_path / "out/README.md").read_text() == "My project"


def test_a_lone_file_is_one_config_and_never_replaces_a_fuller_export(tmp_path):
    lone = write_tree(tmp_path, {"mine.json": squad(("b", None, None))}) / "mine.json"
    assert list(czest.export("czech_squad", tmp_path / "lone", lone)["configs"]) == ["v2.0"]
    czest.export("czech_squad", tmp_path / "out", release(tmp_path / "source", "Labe"))
    with pytest.raises(czest.InputError, match=r"holds v1\.1:validation, which this source lacks"):
        czest.export("czech_squad", tmp_path / "out", lone)


@pytest.mark.parametrize(("count", "is_credited"), [(400, True), (399, False)])
def test_only_the_release_names_the_papers_authors(tmp_path, count, is_credited):
    czest.export("estcopa", tmp_path / "out", write_tree(tmp_path / "source", {"human/train.jsonl": copa(count)}))
    card = (tmp_path / "out/README.md").read_text(encoding="utf-8")
    assert ("Kuulmets" in card) == ("pretty_name: EstCOPA" in card) == ("was not compared" in card) == is_credited

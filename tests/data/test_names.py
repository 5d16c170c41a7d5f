import hashlib
import json
from dataclasses import replace

import datasets
import pytest

import czest
from czest import InputError
from czest.data import catalogue, loading
from czest.data.catalogue import is_release
from czest.data.spec import Spec
from estcopa import xcopa
from support.files import copa, read_jsonl, squad, write_tree


@pytest.fixture
def mirror(server, shared, monkeypatch):
    """The real files under their real checksums."""
    files = [*shared.glob("copa_en/original/*"), *shared.glob("social_iqa/*.zip")]
    server.routes.update({f"/{path.name}": path.read_bytes() for path in files})
    for path in shared.glob("xcopa_et/*/et/*"):
        server.routes[f"/{path.relative_to(shared / 'xcopa_et')}"] = path.read_bytes()
    for module, name in ((catalogue, "COPA_URL"), (catalogue, "SOCIAL_IQA_URL"), (xcopa, "BASE_URL")):
        monkeypatch.setattr(module, name, server.url)


@pytest.mark.parametrize("split", ["train", "validation", "test"])
def test_english_copa_is_superglues(mirror, shared, split):
    data = czest.load_data(f"copa:{split}", "copa")
    assert (data.rows, data.lang, data.notes) == (read_jsonl(shared / f"copa_en/{split}.jsonl"), "en", ())


def test_xcopa_knows_the_language_of_each_config(mirror):
    estonian, english = (czest.load_data(f"xcopa:{config}:validation", "copa") for config in ("et", "translation-et"))
    assert (estonian.lang, estonian.rows[0]["premise"]) == ("et", "Mees keeras kraani lahti.")
    assert (english.lang, english.rows[0]["premise"]) == ("en", "The man opened the tap.")


def test_social_iqa_labels_count_from_zero(mirror):
    data = czest.load_data("social_iqa", "copa")
    assert (len(data.rows), {row["label"] for row in data.rows}) == (1954, {0, 1, 2})
    assert data.rows[0]["premise"].endswith("?")


def test_english_squad_downloads(server, monkeypatch):
    server.routes["/dev-v2.0.json"] = content = squad(("q", "Most", 1))
    monkeypatch.setattr(catalogue, "SQUAD_URL", server.url)
    monkeypatch.setitem(catalogue.CHECKSUMS, "dev-v2.0.json", f"sha256:{hashlib.sha256(content).hexdigest()}")
    data = czest.load_data("squad:v2.0", "qa")
    assert (data.name, data.lang, data.version, len(data.rows)) == ("squad:v2.0:validation", "en", "2.0", 1)


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("sqad", ("Pehy/cs_sqad-3.0", None, "test", "f9e71384a8f7285412360cecabb7a852f49adbb9")),
        ("me/qa:small:train", ("me/qa", "small", "train")),
    ],
)
def test_hub_datasets_go_through_load_dataset(monkeypatch, name, asked):
    rows = datasets.Dataset.from_list([{"id": 7, "context": "ano", "answers": {"text": ["ano"], "answer_start": [0]}}])
    monkeypatch.setattr(datasets, "load_dataset", lambda *names, **options: {asked: rows}[*names, *options.values()])
    monkeypatch.setattr(loading, "read_manifest", lambda location: None)
    assert czest.load_data(name, "qa").rows[0]["id"] == "7"


def test_language_comes_from_the_suffix_then_the_option_then_the_task(tmp_path):
    path = write_tree(tmp_path, {"a:b.jsonl": copa(2)}) / "a:b.jsonl"
    langs = [
        czest.load_data(text, "copa", lang).lang for text, lang in ((f"{path}@en", "cs"), (path, "cs"), (path, None))
    ]
    assert langs == ["en", "cs", "et"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("czech_squad:v3.0", "no config 'v3.0'; it has v2.0, v1.1"),
        ("czech_squad:v2.0:test", "no split 'test'"),
        ("estcopa", "COPA data"),
        ("czech-squad", "built-in name"),
        ("data/absent.json", "does not exist"),
        ("", "is empty"),
        ("~a\0", "NUL"),
        ("squad=~no-such-user/x.zip", "does not exist"),
        ("sample_qa@en", "'cs', not 'en'"),
    ],
)
def test_a_wrong_name_is_explained(name, cause):
    with pytest.raises(InputError, match=cause):
        czest.load_data(name, "qa")


def test_a_local_copy_is_known_by_its_checksum(shared, tmp_path):
    with pytest.raises(InputError, match=r"data-gmt/et/test\.et\.jsonl, but data/et"):
        czest.load_data(f"xcopa:et:test={shared}/xcopa_et/data-gmt/et/test.et.jsonl", "copa")
    write_tree(tmp_path, {"data/et/test.et.jsonl": copa(500)})
    copies = [czest.load_data(f"xcopa:et:test={folder}", "copa") for folder in (shared / "xcopa_et", tmp_path)]
    assert [is_release(data.describe()) for data in copies] == [True, False]


def test_a_local_copy_in_one_table_is_not_also_its_other_splits(tmp_path):
    write_tree(tmp_path, {"q.csv": b"id,answer\na,Brno"})
    name = f"sqad:test={tmp_path / 'q.csv'}"
    with pytest.raises(InputError, match="no validation split beside it"):
        loading.load_auxiliary(None, name, czest.load_data(name, "qa"), ["validation"], "--other")


@pytest.mark.parametrize(
    ("text", "is_local"),
    [
        ("squad:v2.0:dev=copy.zip@en", True),
        ("estcopa:test", False),
        ("sample_qa", True),
        ("you/squad.cs:small", False),
        ("you/a=b.csv", True),
    ],
)
def test_a_spec_is_written_as_it_was_read(text, is_local):
    spec = Spec.parse(text)
    assert (str(spec), spec.is_local) == (text, is_local)


def test_labels_and_notes_hold_no_folder(tmp_path):
    rows = b"".join(b"\nq%d,%s,sk" % (number, b"Most" if number else b"") for number in range(40))
    write_tree(tmp_path, {"g.csv": b"id,answer,lang" + rows, "items/test.jsonl": copa(2), "copa/test.jsonl": copa(2)})
    data = czest.load_data(tmp_path / "g.csv", "qa", "cs", abstain=False)
    assert [note.split()[0] for note in data.notes] == [data.label] * 2 == ["g.csv"] * 2
    assert [czest.load_data(tmp_path / name, "copa").label for name in ("items", "copa")] == [
        "items:test",
        "…/copa:test",
    ]


def test_a_note_does_not_make_data_altered():
    data = czest.load_data("sample_qa", "qa")
    assert is_release(replace(data, notes=("This is not the release.",)).describe())
    assert not is_release(data.head(5).describe())


@pytest.mark.parametrize("written_by_0_2_0", [False, True])
def test_an_export_knows_which_splits_are_altered(tmp_path, written_by_0_2_0):
    source = write_tree(tmp_path / "copy", {"human/train.jsonl": copa(2), "human/validation.jsonl": copa(100)})
    czest.export("estcopa", tmp_path / "out", source)
    manifest = json.loads((path := tmp_path / "out/czest_export.json").read_bytes())
    for entry in manifest["configs"]["human"].values():
        if written_by_0_2_0:
            del entry["altered"]
        else:
            entry["notes"] = ["Any note."]
    path.write_text(json.dumps(manifest))
    splits = [czest.load_data(f"{tmp_path}/out:human:{split}", "copa") for split in ("train", "validation")]
    assert [(data.altered, is_release(data.describe())) for data in splits] == [(True, False), (False, True)]

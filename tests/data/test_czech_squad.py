import hashlib
import json
import shutil
from urllib.parse import parse_qs, urlsplit

import datasets
import pytest

import czech_squad
import czest
from czech_squad import release
from czest_io import reading
from morph_squad import DownloadError, InputError, lindat
from support.files import squad, write_tree, zipped

pytestmark = pytest.mark.filterwarnings("ignore:This is not the release")

RELEASE = {
    "squad-1.1-cs/train-v1.1.json": squad(("t1", "Písku", 14), ("t2", "Most", 1)),
    "squad-1.1-cs/dev-v1.1.json": squad(("d1", "Písku", 14)),
    "squad-2.0-cs/train-v2.0.json": squad(("t1", "Písku", 14), ("t3", None, None)),
    "squad-2.0-cs/dev-v2.0.json": squad(("d2", None, None)),
    "__MACOSX/squad-2.0-cs/dev-v2.0.json": b"\0",
}
CONTENT = "/api/core/bitstreams/file/content"
BUNDLES = "/api/core/items/item/bundles"
FILES = "/api/core/bundles/ORIGINAL/bitstreams"


@pytest.fixture
def repository(server, monkeypatch):
    """DSpace 7, holding the release as one archive."""
    archive = zipped(RELEASE)
    bundles = [
        {"name": name, "_links": {"bitstreams": {"href": f"{server.url}/api/core/bundles/{name}/bitstreams"}}}
        for name in ("LICENSE", "ORIGINAL")
    ]
    checksum = {"checkSumAlgorithm": "MD5", "value": hashlib.md5(archive).hexdigest()}
    file = {"uuid": "file", "name": "squad-cs.zip", "sizeBytes": len(archive), "checkSum": checksum}
    server.routes.update(
        {
            "/api/pid/find": lambda request: (
                (302, {"Location": "/api/core/items/item"}, b"")
                if request.path.endswith("?id=hdl:11234/1-3249")
                else (404, {}, b"")
            ),
            "/api/core/items/item": b'{"uuid": "item"}',
            BUNDLES: json.dumps({"_embedded": {"bundles": bundles}}).encode(),
            FILES: json.dumps({"_embedded": {"bitstreams": [file]}}).encode(),
            CONTENT: archive,
        }
    )
    monkeypatch.setattr(lindat, "API", f"{server.url}/api")
    return server


def test_downloads_by_handle_and_then_needs_no_network(repository):
    assert czech_squad.load("v1.1")["train"][0] == {
        "id": "t1",
        "title": "Most",
        "context": " Most stojí v Písku.",
        "question": "Kde?",
        "answers": {"text": ["Písku"], "answer_start": [14]},
        "answers_translated": ["Písek"],
    }
    repository.routes.clear()
    assert list(czech_squad.load("v2.0")["validation"]["id"]) == ["d2"]


@pytest.mark.parametrize(
    ("path", "reply", "cause"),
    [
        (CONTENT, lambda good: (200, {}, b"\n<!DOCTYPE html><title>DSpace</title>"), "web page"),
        (CONTENT, lambda good: (200, {"Content-Length": len(good)}, good[:100]), "cut off"),
        (CONTENT, lambda good: (200, {}, good[:100]), "MD5 hash"),
        (CONTENT, lambda good: (503, {}, b""), "503"),
        ("/api/core/items/item", lambda good: (200, {}, b"<html></html>"), "web page"),
        (BUNDLES, lambda good: (200, {}, b"{}"), "not the expected record"),
        (FILES, lambda good: (200, {}, b'{"_embedded": {"bitstreams": []}}'), "not the expected record"),
    ],
)
def test_a_bad_reply_is_explained_and_not_cached(repository, path, reply, cause):
    good = repository.routes[path]
    repository.routes[path] = lambda _: reply(good)
    with pytest.raises(DownloadError, match=f"(?s){repository.url}.*{cause}.*source=PATH"):
        czech_squad.load("v1.1")
    repository.routes[path] = good
    assert len(czech_squad.load("v1.1")["train"]) == 2


def test_the_pinned_mirror_stands_in_for_lindat_and_says_so(repository, monkeypatch):
    repository.routes[CONTENT] = lambda _: (503, {}, b"")
    content = RELEASE["squad-1.1-cs/dev-v1.1.json"]
    blob = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    monkeypatch.setattr(release, "MIRROR", f"{repository.url}/mirror")
    monkeypatch.setitem(release.MIRRORED, "dev-v1.1.json", f"gitblob:{blob}")
    repository.routes["/mirror/dev-v1.1.json"] = content + b" "
    with pytest.raises(DownloadError, match="503"):
        czest.load_data("czech_squad:v1.1", "qa")
    repository.routes["/mirror/dev-v1.1.json"] = content
    data = czest.load_data("czech_squad:v1.1", "qa")
    assert data.rows[0]["id"] == "d1" and "unofficial mirror" in data.notes[0]


@pytest.mark.parametrize("form", ["folder", "zip", "gztar"])
def test_a_local_copy_in_any_form(tmp_path, form):
    source = write_tree(tmp_path / "release", RELEASE)
    source = source if form == "folder" else shutil.make_archive(tmp_path / "packed", form, source)
    assert czech_squad.load("v1.1", source).num_rows == {"train": 2, "validation": 1}


def test_other_counts_load_but_are_not_called_the_release(tmp_path, monkeypatch):
    source = write_tree(tmp_path, RELEASE)
    monkeypatch.setitem(release.QUESTIONS["v1.1"], "train", 2)
    with pytest.warns(UserWarning) as caught:
        czech_squad.load("v1.1", source)
    assert [str(each.message) for each in caught] == [
        "This is not the release of czech_squad v1.1 validation: it has 1 examples, not 8,739."
    ]
    assert "not the release" in czest.load_data(f"czech_squad:v1.1:validation={source}", "qa").notes[0]
    assert not czest.load_data(f"czech_squad:v1.1:train={source}", "qa").notes


def test_d2_a_changed_source_is_never_served_from_the_cache(tmp_path):
    for river in ("Labe", "Odra"):
        write_tree(tmp_path, {"dev-v1.1.json": squad(("q", river, 0), context=f"{river} teče.")})
        assert czech_squad.load("v1.1", tmp_path)["validation"][0]["answers"]["text"] == [river]


def test_d3_answers_keep_their_type_after_many_empty_ones(tmp_path):
    empty = [(f"q{number}", None, None) for number in range(1500)]
    files = {
        "train-v2.0.json": squad(*empty, ("last", "v Telči", 0), context="v Telči"),
        "dev-v2.0.json": squad(*empty),
    }
    loaded = czech_squad.load("v2.0", write_tree(tmp_path, files))
    assert len(loaded["train"]) == 1501
    assert loaded["train"][1500]["answers"]["text"] == ["v Telči"]
    for split in loaded.values():
        assert split.features["answers"]["text"] == datasets.List(datasets.Value("string"))


def test_d4_offsets_survive_and_wrong_ones_are_named(tmp_path):
    row = czech_squad.load("v1.1", write_tree(tmp_path, {"dev-v1.1.json": squad(("q", "Písku", 14))}))["validation"][0]
    assert row["context"][row["answers"]["answer_start"][0] :].startswith("Písku")
    write_tree(tmp_path, {"dev-v1.1.json": squad(("good", "Písku", 14), ("shifted", "Písku", 13))})
    with pytest.raises(InputError, match=r"answer_start.* question shifted\."):
        czech_squad.load("v1.1", tmp_path)


@pytest.mark.parametrize(
    ("files", "source", "cause"),
    [
        ({"other.txt": b""}, ".", "neither train-v1.1.json nor dev-v1.1.json"),
        ({"a/dev-v1.1.json": b"1", "b/dev-v1.1.json": b"2"}, ".", "Several different files"),
        ({"cut.zip": zipped(RELEASE)[:200]}, "cut.zip", "cut off"),
        ({"dev-v1.1.json": b'{"data": [{"paragraphs": [{}]}]}'}, ".", "article 1 has no `qas`"),
        ({"dev-v1.1.json": squad(("q", "Most", 1), ("q", "Most", 1))}, ".", "duplicate ids: q"),
        ({"dev-v1.1.json": b'{"data": [], "data": []}'}, ".", "duplicate id or key 'data'"),
        ({"mine.json": squad(("q", "Most", 1), ("b", " ", 0))}, "mine.json", "blank answer in question b"),
        ({}, "absent", "does not exist"),
    ],
)
def test_a_bad_source_is_explained(tmp_path, files, source, cause):
    with pytest.raises(InputError, match=cause):
        czech_squad.load("v1.1", write_tree(tmp_path, files) / source)


def test_an_archive_that_expands_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_MEMBER_BYTES", 1000)
    write_tree(tmp_path, {"big.zip": zipped({"dev-v1.1.json": b" " * 1001})})
    with pytest.raises(InputError, match="over the limit"):
        czech_squad.load("v1.1", tmp_path / "big.zip")


def test_real_fragment_of_the_release(shared):
    row = czech_squad.load("v1.1", shared / "czech_squad_fragments")["train"][2]
    assert (row["answers"]["text"], row["answers_translated"]) == (["hlavní budovy"], ["hlavní budova"])


def test_every_page_of_the_repositorys_listings_is_read(repository):
    def paged(path, kind, entries):
        def page(request):
            number = int(parse_qs(urlsplit(request.path).query).get("page", [0])[0])
            links = {"next": {"href": f"{repository.url}{path}?page={number + 1}&size=1"}}
            record = {"_embedded": {kind: [entries[number]]}, "_links": links if entries[number + 1 :] else {}}
            return 200, {}, json.dumps(record).encode()

        repository.routes[path] = page

    files = []
    for number, (name, content) in enumerate(list(RELEASE.items())[:4]):
        checksum = {"checkSumAlgorithm": "MD5", "value": hashlib.md5(content).hexdigest()}
        files.append({"uuid": str(number), "name": name, "checkSum": checksum})
        repository.routes[f"/api/core/bitstreams/{number}/content"] = content
    paged(BUNDLES, "bundles", json.loads(repository.routes[BUNDLES])["_embedded"]["bundles"])
    paged(FILES, "bitstreams", files)
    assert czech_squad.load("v1.1").num_rows == {"train": 2, "validation": 1}

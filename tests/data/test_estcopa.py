import hashlib

import huggingface_hub
import pytest

import czest
import estcopa
from estcopa import xcopa
from morph_squad import DownloadError, InputError
from support.files import copa, read_jsonl, write_tree

pytestmark = pytest.mark.filterwarnings("ignore:This is not the release")

FILES = "/datasets/tartuNLP/EstCOPA/resolve/adbc6df096e346af7b3729cdd979e41e972bd94f"
LABELS = "/xcopa/data/et/test.et.jsonl"


@pytest.fixture
def upstream(server, monkeypatch):
    for config in ("human", "mtee"):
        for split, count in (("train", 400), ("validation", 100), ("test", 500)):
            server.routes[f"{FILES}/{config}/{split}.jsonl"] = copa(count, hidden=split == "test")
    server.routes[f"{FILES}/mtee/test.jsonl"] = copa(500, hidden=True).replace(b'"label": -1, ', b"")
    server.routes[LABELS] = b"".join(reversed(copa(500).splitlines(keepends=True)))
    constants = huggingface_hub.constants
    monkeypatch.setattr(
        constants,
        "HUGGINGFACE_CO_URL_TEMPLATE",
        constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url),
    )
    assert huggingface_hub.hf_hub_url("a/b", "c").startswith(server.url)
    monkeypatch.setattr(xcopa, "BASE_URL", f"{server.url}/xcopa")
    monkeypatch.setitem(xcopa.SHA256, "data/et/test.et.jsonl", hashlib.sha256(server.routes[LABELS]).hexdigest())
    return server


@pytest.mark.parametrize("config", ["human", "mtee"])
def test_downloads_and_joins_test_labels_by_idx(upstream, config):
    loaded = estcopa.load(config)
    assert loaded.num_rows == {"train": 400, "validation": 100, "test": 500}
    assert loaded["test"].column_names == ["premise", "choice1", "choice2", "question", "label", "idx"]
    assert list(loaded["test"]["label"]) == [0, 1] * 250
    upstream.routes.clear()
    assert len(estcopa.load(config)["test"]) == 500


@pytest.mark.parametrize(
    ("path", "reply", "cause"),
    [
        (f"{FILES}/human/train.jsonl", lambda good: (200, {}, b"<!doctype html>"), "web page"),
        (f"{FILES}/human/train.jsonl", lambda good: (200, {"Content-Length": len(good)}, good[:999]), "cut off"),
        (f"{FILES}/human/train.jsonl", lambda good: (200, {}, copa(399)), "399 items instead of 400"),
    ],
)
def test_a_bad_reply_is_explained_and_not_cached(upstream, path, reply, cause):
    good = upstream.routes[path]
    upstream.routes[path] = lambda _: reply(good)
    with pytest.raises(DownloadError, match=f"(?s){path}.*{cause}.*local copy"):
        estcopa.load()
    upstream.routes[path] = good
    assert len(estcopa.load()["train"]) == 400


@pytest.mark.parametrize(("reply", "cause"), [((200, {}, copa(499)), "SHA256"), ((404, {}, b""), "404")], ids=range(2))
def test_only_the_test_split_needs_the_labels_host(upstream, reply, cause):
    good, upstream.routes[LABELS] = upstream.routes[LABELS], lambda _: reply
    with pytest.warns(UserWarning, match=f"without its test split.*{cause}"):
        assert estcopa.load().num_rows == {"train": 400, "validation": 100}
    with pytest.raises(DownloadError, match=f"(?s){cause}.*local copy"):
        czest.load_data("estcopa", "copa")
    upstream.routes[LABELS] = good
    assert len(estcopa.load()["test"]) == 500


def test_the_token_goes_to_the_hub_alone(upstream, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "dummy")
    estcopa.load()
    sent = {(each.path == LABELS, each.headers["Authorization"]) for each in upstream.requests}
    assert sent == {(False, "Bearer dummy"), (True, None)}


@pytest.mark.parametrize(
    ("labels", "cause"), [(copa(6, shift=1), "idx 0: one asks for the cause"), (copa(5), "lacks idx 5")]
)
def test_rows_that_do_not_line_up_fail(tmp_path, labels, cause):
    write_tree(tmp_path, {"human/test.jsonl": copa(6, hidden=True), "test.et.jsonl": labels})
    with pytest.raises(InputError, match=f"XCOPA.* {cause}"):
        estcopa.load("human", tmp_path)


def test_a_changed_source_is_never_served_from_the_cache(tmp_path):
    for count in (2, 3):
        assert len(estcopa.load("mtee", write_tree(tmp_path, {"mtee/train.jsonl": copa(count)}))["train"]) == count


def test_real_excerpt_gets_english_copas_labels(shared, tmp_path):
    files = {
        "human/test.jsonl": (shared / "estcopa_excerpt/human/test.jsonl").read_bytes(),
        "test.et.jsonl": (shared / "xcopa_et/data/et/test.et.jsonl").read_bytes(),
    }
    labels = list(estcopa.load("human", write_tree(tmp_path, files))["test"]["label"])
    assert labels == [row["label"] for row in read_jsonl(shared / "copa_en/test.jsonl")[:8]]

"""What was fetched once works with the server gone, whether or not HF_HUB_OFFLINE says so."""

import hashlib
import json
import threading
from pathlib import Path

import datasets
import evaluate
import pytest
import safetensors.torch
import torch

import czech_squad
import czest
import estcopa
import morph_squad
from czest.data import catalogue
from czest.options.shared import RuntimeOptions
from czest.translation import pivot
from estcopa import xcopa
from morph_squad import lindat, tagger_files
from support.files import copa, squad, write_tree, zipped

pytestmark = [
    pytest.mark.parametrize("declared", [False, True], ids=["unreachable", "HF_HUB_OFFLINE"]),
    pytest.mark.filterwarnings("ignore:This is not the release", "ignore:the tagger"),
]

CARD = b"""---
configs:
- {config_name: small, data_files: [{split: test, path: small.jsonl}]}
- {config_name: full, default: true, data_files: [{split: test, path: full.jsonl}]}
---
"""


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def size(spec):
    return len(czest.load_data(spec, "copa").rows)


def deposit(web, monkeypatch, name, content):
    """Make this the one file of every LINDAT item."""
    bundle = {"name": "ORIGINAL", "_links": {"bitstreams": {"href": f"{web.url}/files"}}}
    checksum = {"checkSumAlgorithm": "MD5", "value": hashlib.md5(content).hexdigest()}
    web.files |= {
        "/pid/find": {"uuid": "item"},
        "/core/items/item/bundles": {"_embedded": {"bundles": [bundle]}},
        "/files": {"_embedded": {"bitstreams": [{"name": name, "uuid": "file", "checkSum": checksum}]}},
        "/core/bitstreams/file/content": content,
    }
    monkeypatch.setattr(lindat, "API", web.url)


def test_built_in_datasets(web, monkeypatch, declared):
    deposit(web, monkeypatch, "cs.zip", zipped({"dev-v1.1.json": squad(("cs", "Písku", 14))}))
    sizes = {"train": 400, "validation": 100, "test": 500}
    files = {f"human/{split}.jsonl": copa(count, hidden=split == "test") for split, count in sizes.items()}
    web.files |= {
        f"/datasets/tartuNLP/EstCOPA/resolve/{estcopa.release.REVISION}/{name}": files[name] for name in files
    }
    web.files |= {"/data/et/test.et.jsonl": copa(500), "/dev-v1.1.json": squad(("en", "Most", 1))}
    monkeypatch.setattr(xcopa, "BASE_URL", web.url)
    monkeypatch.setitem(xcopa.SHA256, "data/et/test.et.jsonl", sha256(copa(500)))
    monkeypatch.setattr(catalogue, "SQUAD_URL", web.url)
    monkeypatch.setitem(catalogue.CHECKSUMS, "dev-v1.1.json", f"sha256:{sha256(web.files['/dev-v1.1.json'])}")
    for _ in range(2):
        assert list(czech_squad.load("v1.1")["validation"]["id"]) == ["cs"]
        assert estcopa.load("human").num_rows == sizes
        assert [czest.load_data(f"{name}:v1.1", "qa").rows[0]["id"] for name in ("czech_squad", "squad")] == [
            "cs",
            "en",
        ]
        assert size("estcopa") == size("xcopa") == 500
        web.stop(declared)


def test_taggers(web, shared, monkeypatch, declared):
    tagger = (shared / "morphology/cs-tiny-no-derivator.tagger").read_bytes()
    archive = zipped({f"{tagger_files.STOCK}/{tagger_files.STOCK}.tagger": tagger})
    deposit(web, monkeypatch, f"{tagger_files.STOCK}.zip", archive)
    web.files["/authors.tagger"] = tagger
    blob = hashlib.sha1(b"blob %d\0" % len(tagger) + tagger).hexdigest()
    monkeypatch.setattr(tagger_files, "STOCK_CHECKSUM", f"sha256:{sha256(archive)}")
    monkeypatch.setattr(tagger_files, "AUTHORS_URL", f"{web.url}/authors.tagger")
    monkeypatch.setattr(tagger_files, "AUTHORS_CHECKSUM", f"gitblob:{blob}")
    for _ in range(2):
        for name in ("stock", "paper"):
            result = morph_squad.score({"q": "je"}, [{"id": "q", "answers": ["být"]}], tagger=name)
            assert result["exact"] == 100 and sha256(tagger)[:12] in result["signature"]
        web.stop(declared)


def test_translations(web, declared):
    web.files["/translate"] = {"result": ["Tere."]}
    for _ in range(2):
        assert pivot.from_english(["Hello."], f"tartunlp={web.url}/translate", "et", RuntimeOptions()) == ["Tere."]
        web.stop(declared)


def test_the_evaluate_module_needs_no_server_at_all(web, tmp_path, monkeypatch, declared):
    monkeypatch.setattr(evaluate.config, "HF_UPDATE_DOWNLOAD_COUNTS", True)  # as it is for users
    web.stop(declared)
    metric = evaluate.load(morph_squad.PATH, cache_dir=tmp_path)
    assert metric.compute(predictions={"q": "Praze"}, references=[{"id": "q", "answers": ["Praha"]}])["exact"] == 100


@pytest.mark.parametrize("card", [True, False])
def test_a_hub_dataset(web, card, declared):
    files = {"README.md": CARD, "small.jsonl": copa(2), "full.jsonl": copa(5)} if card else {"test.jsonl": copa(5)}
    web.put("datasets/ann/items", files, private=True)
    for _ in range(2):
        assert size("ann/items") == 5
        assert not card or size("ann/items:small") == 2
        web.stop(declared)


def test_a_hub_dataset_that_plain_load_dataset_fetched(web, declared):
    web.put("datasets/ann/items", {"README.md": CARD, "small.jsonl": copa(2), "full.jsonl": copa(5)})
    datasets.load_dataset("ann/items")
    web.stop(declared)
    assert size("ann/items") == 5


def test_another_cached_config_never_stands_in_for_the_default(web, declared):
    web.put("datasets/ann/items", {"README.md": CARD, "small.jsonl": copa(2), "full.jsonl": copa(5)})
    assert size("ann/items:small") == 2
    web.stop(declared)
    with pytest.raises(czest.InputError, match="config 'full'"):
        size("ann/items")


def test_a_pushed_export(web, tmp_path, declared):
    source = write_tree(tmp_path / "source", {"human/train.jsonl": copa(4), "mtee/train.jsonl": copa(6)})
    czest.push("estcopa", "ann/estcopa", source=source)
    for _ in range(2):
        data = czest.load_data("ann/estcopa:mtee:train", "copa")
        assert (data.name, len(data.rows)) == ("estcopa:mtee:train", 6) and "not the release" in data.notes[0]
        web.stop(declared)
    with pytest.raises(czest.InputError, match="is not cached"):
        size("ann/estcopa:human:train")


@pytest.mark.parametrize("weights", ["model.safetensors", "pytorch_model.bin"])
def test_a_hub_model(web, tiny, tmp_path, weights, declared):
    folder = tiny("bert", "qa")
    files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    if weights not in files:
        torch.save(safetensors.torch.load(files.pop("model.safetensors")), tmp_path / weights)
        files[weights] = (tmp_path / weights).read_bytes()
    web.put("models/ann/reader", files)

    def answers(model):
        run = czest.evaluate_qa(model, "sample_qa", limit=3, match="squad", out=tmp_path / "run", overwrite=True)
        return json.loads(Path(run["run"], "predictions.json").read_text())

    expected = answers(folder)
    for _ in range(2):
        assert answers("ann/reader") == expected
        assert json.loads((tmp_path / "run/result.json").read_text())["model"]["revision"] == "0" * 40
        for thread in threading.enumerate():
            if "auto_conversion" in thread.name:
                thread.join()
        web.stop(declared)
    # Transformers looks here before it asks a bot to convert a .bin and to open a pull request with it.
    assert not [path for _, path in web.requests if "discussions" in path]

"""What earlier releases wrote must keep opening. The folders come from tiny models and the embedded sample."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

import czest
from czest.translation.cache import Cache


@pytest.fixture(params=sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_run_folders_are_reported_and_rescored(stored):
    czest.report([stored / "qa", stored / "copa"], stored / "report.md")
    page = (stored / "report.md").read_text(encoding="utf-8")
    assert "100.00" in page
    assert "50.00" in page
    (run,) = stored.glob("qa/test-*")
    assert czest.score(run, run / "examples.jsonl")["exact"] == 100


def test_an_export_loads(stored):
    data = czest.load_data(f"{stored}/export:human:train", "copa")
    assert (data.lang, [row["premise"] for row in data.rows]) == (
        "et",
        ["Katuselt hakkas vett tilkuma.", "Saunaahi läks kuumaks."],
    )


def test_a_translation_cache_is_found(stored, monkeypatch):
    monkeypatch.setenv("CZEST_CACHE", str(stored / "cache"))
    cache = Cache(SimpleNamespace(source="en", target="cs", identity={"name": "stored"}))
    assert cache.get(["A bridge."])["A bridge."].text == "Most."

"""Estonian XCOPA (Ponti et al. 2020), which also holds the labels that EstCOPA's test split hides."""

from pathlib import Path

from czest_io.archives import read_member
from czest_io.releases import is_released, warn_if_altered
from morph_squad import InputError
from morph_squad.download import fetch

from .copa_format import Row, read_items

BASE_URL = "https://raw.githubusercontent.com/cambridgeltl/xcopa/e2e9d7f105a758ee869cd13e0fe251ef93a29840"
FOLDERS = {"et": "data/et", "translation-et": "data-gmt/et"}
FILES = {"validation": "val.et.jsonl", "test": "test.et.jsonl"}
SHA256 = {
    "data/et/val.et.jsonl": "c6d8f33c11e968fe519d5ddbb61769a73a5ac58ac889060df2fdf5e8a54d6a3c",
    "data/et/test.et.jsonl": "f670f3f726342fa3ccd6f844b72d378ed5d0a9a71bd152e6b3607d402eaafa92",
    "data-gmt/et/val.et.jsonl": "9c7b07788aafab13ec2ecd927cd93a43308be6c64fcb5e7e4f38a461a2019380",
    "data-gmt/et/test.et.jsonl": "f838ddfcabb8c51bd99807fb33ce025b2443e45af04d4879f7a7783a089c216f",
}


def download(config: str, split: str, hint: str) -> Path:
    """The split's file: `et` is the human translation, and `translation-et` that put back into English."""
    path = f"{FOLDERS[config]}/{FILES[split]}"
    return fetch(f"{BASE_URL}/{path}", f"sha256:{SHA256[path]}", hint=hint)


def read_split(content: bytes, config: str, split: str) -> list[Row]:
    """A file's items. The Estonian and English files have one name, so their checksums must tell them apart."""
    path = f"{FOLDERS[config]}/{FILES[split]}"
    for other, checksum in SHA256.items():
        if other != path and is_released(content, checksum):
            raise InputError(f"The local copy is XCOPA's {other}, but {path} is needed.")
    warn_if_altered(content, SHA256[path], path)
    return read_items(content, f"XCOPA {path}")


def test_items(source: Path | None) -> list[Row]:
    """XCOPA's test items, from the copy of EstCOPA if it holds them."""
    name = FILES["test"]
    content = source and (read_member([source], f"{FOLDERS['et']}/{name}") or read_member([source], name))
    hint = f"EstCOPA's test labels come from this file. To use a local copy, put {name} in the source folder."
    return read_split(content or download("et", "test", hint).read_bytes(), "et", "test")

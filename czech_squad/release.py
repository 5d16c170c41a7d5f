"""The Czech SQuAD release: where it is, what it holds, and its rows."""

import json
import warnings
from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import Any

from czest_io.archives import read_member
from czest_io.reading import check_file, decode, object_without_repeats
from morph_squad import DownloadError, InputError, lindat
from morph_squad.download import fetch
from morph_squad.errors import some_of

from .squad_format import HAS_GOLD, Row, check_offsets, flatten, squad_version

HANDLE = "11234/1-3249"
LICENCE = "cc-by-nc-sa-4.0"
HOMEPAGE = f"https://hdl.handle.net/{HANDLE}"
CITATION = """\
@inproceedings{mackova-straka-2020-reading,
  title     = {Reading Comprehension in {Czech} via Machine Translation and Cross-lingual Transfer},
  author    = {Macková, Kateřina and Straka, Milan},
  booktitle = {Text, Speech, and Dialogue (TSD 2020)},
  year      = {2020}
}"""
QUESTIONS = {
    "v1.1": {"train": 64_164, "validation": 8_739},
    "v2.0": {"train": 107_088, "validation": 10_845},
}
MIRROR = "https://raw.githubusercontent.com/JonasBoi/czech_squad/f43e69095a1bd9bd4011ecb74907aace804b4b88"
MIRRORED = {
    "train-v1.1.json": "gitblob:f04f3a1a184685b6f9f1469521963b3e3338edab",
    "dev-v1.1.json": "gitblob:66013064b0819616989a60ef8d7d7e1e648f4138",
    "train-v2.0.json": "gitblob:1d3fae28740465ef4e47a50d714bb66ccec8e828",
    "dev-v2.0.json": "gitblob:1b2f333b189a627968e876876fba363811e90494",
}
_HINT = (
    f"To use a local copy, get the release from {HOMEPAGE} and pass it as source=PATH in Python, "
    "--source PATH to `czest export`, or czech_squad:CONFIG:SPLIT=PATH to other commands."
)


def file_name(config: str, split: str) -> str:
    """The split's file in the release, as in English SQuAD."""
    return f"{'train' if split == 'train' else 'dev'}-{config}.json"


def find_splits(
    config: str, source: str | PathLike[str] | None = None, splits: Collection[str] = ("train", "validation")
) -> dict[str, bytes]:
    """The content of each of the `splits` that the source has; none, if it holds only the other config."""
    if config not in QUESTIONS:
        raise InputError(f"Czech SQuAD has no config {config!r}; choose {' or '.join(QUESTIONS)}.")
    names = {split: file_name(config, split) for split in splits}
    paths = _download(names.values()) if source is None else [Path(source).expanduser()]
    lone = paths[0]
    if source is not None and lone.suffix.lower() == ".json" and lone.name not in MIRRORED:
        content = check_file(lone).read_bytes()
        split = "train" if "train" in lone.name.lower() else "validation"
        return {split: content} if split in splits and _config_of(content, lone.name) == config else {}
    found = {split: read_member(paths, name) for split, name in names.items()}
    return {split: content for split, content in found.items() if content is not None}


def _download(names: Collection[str]) -> list[Path]:
    try:
        return lindat.fetch_item(HANDLE, hint=_HINT)
    except DownloadError as error:
        try:
            paths = [fetch(f"{MIRROR}/{name}", MIRRORED[name], hint="") for name in names]
        except DownloadError:
            raise error from None
    warnings.warn(
        f"LINDAT did not send Czech SQuAD, so it was read from the unofficial mirror {MIRROR}, "
        "whose text has not been compared with the release.",
        stacklevel=2,
    )
    return paths


def _parse(content: bytes, origin: str) -> Any:
    text = decode(content, origin)
    try:
        return json.loads(text, object_pairs_hook=object_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is not valid JSON: {error}.") from error


def _config_of(content: bytes, origin: str) -> str:
    document = _parse(content, origin)
    return f"v{squad_version(flatten(document, origin), document.get('version'))}"


def read_split(content: bytes, config: str, split: str) -> list[Row]:
    """The split's rows, with every offset checked."""
    origin = f"Czech SQuAD {file_name(config, split)}"
    rows = flatten(document := _parse(content, origin), origin)
    blank = [row["id"] for row in rows if not row.pop(HAS_GOLD, True)]
    if blank and squad_version((), document.get("version")) != "2.0":
        raise InputError(f"{origin} has a blank answer in question {some_of(blank)}. Fill it in, or write [] for none.")
    if not rows:
        raise InputError(f"{origin} has no questions.")
    check_offsets(rows, origin)
    return rows

"""The EstCOPA release: where it is, what it holds, and its rows."""

from os import PathLike
from pathlib import Path

from morph_squad import InputError
from morph_squad.archives import read_member
from morph_squad.download import fetch

from . import xcopa
from .copa_format import HIDDEN, Row, read_items

REPO = "tartuNLP/EstCOPA"
REVISION = "adbc6df096e346af7b3729cdd979e41e972bd94f"
LICENCE = "cc-by-4.0"
HOMEPAGE = f"https://huggingface.co/datasets/{REPO}"
CITATION = """\
@article{kuulmets-etal-2022-estonian,
  title   = {Estonian Language Understanding: a Case Study on the {COPA} Task},
  author  = {Kuulmets, Hele-Andra and Tättar, Andre and Fishel, Mark},
  journal = {Baltic Journal of Modern Computing},
  year    = {2022}
}"""
CONFIGS = ("human", "mtee")
ITEMS = {"train": 400, "validation": 100, "test": 500}
_HINT = (
    f"To use a local copy, get the files from {HOMEPAGE} and pass their folder as source=PATH in Python, "
    "--source PATH to `czest export`, or estcopa:CONFIG:SPLIT=PATH to other commands."
)


def read_split(config: str, split: str, source: str | PathLike[str] | None = None) -> list[Row] | None:
    """The split's rows, test labels included, or None if the source lacks its file."""
    if config not in CONFIGS:
        raise InputError(f"EstCOPA has no config {config!r}; choose {' or '.join(CONFIGS)}.")
    folder = None if source is None else Path(source).expanduser()
    name = f"{config}/{split}.jsonl"
    content = read_member([folder], name) if folder else _download(name, ITEMS[split])
    if content is None:
        return None
    items = read_items(content, f"EstCOPA {name}")
    if split == "test" and any(item["label"] == HIDDEN for item in items):
        return xcopa.join_labels(items, xcopa.test_items(folder), f"EstCOPA {name}")
    return items


def _download(name: str, expected: int) -> bytes:
    from huggingface_hub import hf_hub_url

    def validate(path: Path) -> None:
        # Upstream publishes no checksums, so a whole file is known by its rows.
        found = len(read_items(path.read_bytes(), name))
        if found != expected:
            raise ValueError(f"it has {found} items instead of {expected}, so it may be cut off")

    url = hf_hub_url(REPO, name, repo_type="dataset", revision=REVISION)
    return fetch(url, None, hint=_HINT, validate=validate).read_bytes()

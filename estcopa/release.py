"""The EstCOPA release: where it is, what it holds, and its rows."""

from os import PathLike
from pathlib import Path

from czest_io.archives import read_member
from morph_squad import InputError
from morph_squad.download import fetch

from . import xcopa
from .copa_format import HIDDEN, Row, pair_items, read_items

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
    items = read_upstream(config, split, source)
    return with_test_labels(items, config, source) if items and split == "test" else items


def read_upstream(config: str, split: str, source: str | PathLike[str] | None) -> list[Row] | None:
    """The split's rows as upstream has them, with the test labels hidden."""
    if config not in CONFIGS:
        raise InputError(f"EstCOPA has no config {config!r}; choose {' or '.join(CONFIGS)}.")
    name = f"{config}/{split}.jsonl"
    content = _download(name, ITEMS[split]) if source is None else read_member([Path(source).expanduser()], name)
    return None if content is None else read_items(content, f"EstCOPA {name}")


def with_test_labels(items: list[Row], config: str, source: str | PathLike[str] | None) -> list[Row]:
    if all(item["label"] != HIDDEN for item in items):
        return items
    wanted = {item["idx"] for item in items}
    labelled = xcopa.test_items(None if source is None else Path(source).expanduser())
    labelled = [item for item in labelled if item["idx"] in wanted and item["label"] != HIDDEN]
    pairs = pair_items(items, labelled, f"EstCOPA {config}/test.jsonl", "XCOPA")
    return [item | {"label": other["label"]} for item, other in pairs]


def _download(name: str, expected: int) -> bytes:
    from huggingface_hub import hf_hub_url
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    def validate(path: Path) -> None:
        # Upstream publishes no checksums, so a whole file is known by its rows.
        found = len(read_items(path.read_bytes(), name))
        if found != expected:
            raise ValueError(f"it has {found} items instead of {expected}, so it may be cut off")

    url = hf_hub_url(REPO, name, repo_type="dataset", revision=REVISION)
    return fetch(url, None, hint=_HINT, validate=validate, headers=build_hf_headers()).read_bytes()

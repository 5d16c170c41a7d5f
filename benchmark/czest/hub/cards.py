"""Cards: metadata for the Hub and a filled template, with the credits and the licence that follow from the data."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import CardData, DatasetCard

from czest.analysis.rendering import render
from czest.base.types import Result
from czest.data.catalogue import DATASETS
from czest.data.dataset import DataRecord
from czest.data.files import read_text

from .upload import Remote

CARD = "README.md"
TEMPLATES = Path(__file__).with_name("templates")
_STRICTEST_FIRST = ("cc-by-nc-sa-4.0", "cc-by-sa-4.0", "cc-by-sa-3.0", "cc-by-4.0", "bsd-2-clause", "mit")


class Credit(NamedTuple):
    title: str
    licence: str | None = None
    citation: str = ""


def card(template: str, metadata: CardData, **values: object) -> bytes:
    return f"---\n{metadata.to_yaml()}\n---\n\n{render(TEMPLATES / template, **values)}".encode()


def other_configs(own: list[Result], remote: Remote) -> list[Result]:
    """A dataset repository's configs beside `own`. Those that other tools added exist only in its card."""
    if CARD not in remote.files:
        return []
    names = [config["config_name"] for config in own]
    return [
        {key: value for key, value in config.items() if key != "default"}
        for config in DatasetCard(read_text(remote.fetch(CARD))).data.get("configs") or []
        if config.get("config_name") not in names
    ]


def credits_for(data: Iterable[DataRecord]) -> list[Credit]:
    """One credit for each dataset among these sets. Users' own data has no known licence."""
    return list(dict.fromkeys(map(_credit, data)))


def strictest_licence(credits: list[Credit]) -> str | None:
    """None where data of unknown terms might be stricter than the rest."""
    found = {credit.licence for credit in credits}
    strictest = next((licence for licence in _STRICTEST_FIRST if licence in found), None)
    return strictest if found <= set(_STRICTEST_FIRST) or strictest == _STRICTEST_FIRST[0] else None


def _credit(data: DataRecord) -> Credit:
    dataset = DATASETS.get(data.builtin.dataset) if data.builtin else None
    if dataset is None:
        return Credit(data.label)
    if data.altered:  # its makers are not known, but the release's terms may still bind it
        return Credit(f"Data in the format of {dataset.title}, not its release", dataset.licence)
    return Credit(dataset.credit, dataset.licence, dataset.citation)

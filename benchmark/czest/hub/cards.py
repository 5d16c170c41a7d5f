"""Cards: metadata for the Hub, and then a filled template."""

from pathlib import Path
from typing import Any

from czest.analysis.rendering import render
from czest.analysis.report import TABLES
from czest.data.files import read_text

from .bundle import CARD, Remote

TEMPLATES = Path(__file__).with_name("templates")


def card(template: str, metadata: Any, **values: Any) -> bytes:
    """`metadata` is one of huggingface_hub's `CardData`."""
    return f"---\n{metadata.to_yaml()}\n---\n\n{render(TEMPLATES / template, **TABLES, **values)}".encode()


def other_configs(own: list[dict[str, Any]], remote: Remote) -> list[dict[str, Any]]:
    """A dataset repository's configs beside `own`. Those that other tools added exist only in its card."""
    from huggingface_hub import DatasetCard

    if CARD not in remote.files:
        return []
    names = [config["config_name"] for config in own]
    return [
        {key: value for key, value in config.items() if key != "default"}
        for config in DatasetCard(read_text(remote.fetch(CARD))).data.get("configs") or []
        if config.get("config_name") not in names
    ]

"""Cards: metadata for the Hub, and then a filled template."""

from pathlib import Path
from typing import Any

from czest.reporting.documents import TABLES
from czest.reporting.rendering import render

TEMPLATES = Path(__file__).with_name("templates")


def card(template: str, metadata: Any, **values: Any) -> bytes:
    """`metadata` is one of huggingface_hub's `CardData`."""
    return f"---\n{metadata.to_yaml()}\n---\n\n{render(TEMPLATES / template, **TABLES, **values)}".encode()

"""The page on which a reviewer accepts, drops or re-marks spans."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from importlib.resources import files
from string import Template

from czech_squad.construction.dataset import Span
from czest.base.hashing import digest
from czest.translation.sentences import sentence_starts

from .corrections import Corrections, span_key


def review_page(spans: Sequence[Span], corrections: Corrections, langs: tuple[str, str], min_confidence: float) -> str:
    """`spans` are the locator's own; the page starts with `corrections` as its decisions. Offsets are code points."""
    paragraphs: dict[str, int] = {}  # each is stored once
    starts = cache(lambda text: [*sentence_starts(text, langs[0]), len(text)])
    entries = {}
    for english, translated, query, location in spans:
        key, end, bounds = (
            span_key(english, translated, query),
            query.start + len(query.text),
            starts(english["context"]),
        )
        entries[key] = {
            "key": key,
            "id": english["id"],
            "title": english["title"],
            "questions": [english["question"], translated["question"]],
            "paragraphs": [paragraphs.setdefault(row["context"], len(paragraphs)) for row in (english, translated)],
            "english": [query.start, end],
            "sentence": [max(at for at in bounds if at <= query.start), min(at for at in bounds if at >= end)],
            "alone": query.translated,
            "found": location and location[:2],
            "confidence": round(location.confidence, 4) if location else -1,
        }
    data = {
        "id": digest(list(entries)),
        "langs": langs,
        "minConfidence": min_confidence,
        "paragraphs": list(paragraphs),
        "spans": sorted(entries.values(), key=lambda entry: entry["confidence"]),
        "corrections": list(map(asdict, corrections.values())),
    }
    folder = files("czest.building") / "templates"
    page, style, script = ((folder / f"review.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js"))
    # Without "<", no text can end the script element that holds it.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return Template(page).substitute(style=style, script=script, data=text)

"""The manual's pages, and what is in them."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [
    path.relative_to(ROOT).as_posix()
    for pattern in ("README.md", "CONTRIBUTING.md", "docs/*.md", "metrics/morph_squad/README.md")
    for path in sorted(ROOT.glob(pattern))
]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def _tokens(text):
    return MarkdownIt().enable("table").parse(text)


def _inline(text):
    return [child for token in _tokens(text) for child in token.children or ()]


def steps(text):
    """Each command of the `sh` blocks, and each other block whole, as (language, code)."""
    for token in _tokens(text):
        if token.info == "sh":
            lines = re.sub(r" *\\\n\s*", " ", token.content).splitlines()
            yield from (("sh", line) for line in lines if line.strip() and not line.startswith("#"))
        elif token.type in ("fence", "code_block"):
            yield token.info, token.content


def code_spans(text):
    return [token.content for token in _inline(text) if token.type == "code_inline"]


def links(text):
    return [token.attrs[key] for token in _inline(text) for key in ("href", "src") if key in token.attrs]


def anchors(text):
    """The headings, as GitHub spells them in links."""
    tokens = _tokens(text)
    headings = [tokens[number + 1].content for number, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

"""The links, options and functions that the manual names exist."""

import re
from urllib.parse import urlsplit

import pytest

import czest
from docs import pages
from docs.commands import COMMANDS

# Options of other programs, by page.
FOREIGN = {"docs/evaluation.md": {"--metadata"}}


def broken_links(page, text):
    broken = []
    for link in pages.links(text):
        address, path = urlsplit(link), pages.ROOT / page
        target = path.parent / address.path if address.path else path
        if not address.scheme and not (
            target.exists() and (not address.fragment or address.fragment in pages.anchors(pages.read(target)))
        ):
            broken.append(link)
    return broken


def unknown_options(text):
    """An option after a command's name must be that command's, and any other must be some command's."""
    unknown = set()
    for span in pages.code_spans(text):
        named = [name for name in COMMANDS if f"{span} ".startswith(f"{name} ")]
        commands = [COMMANDS[max(named, key=len)]] if named else COMMANDS.values()
        known = {name for command in commands for each in command.params for name in each.opts + each.secondary_opts}
        unknown |= set(re.findall(r"(?<![\w-])--\w[\w-]*", span)) - known - {"--help"}
    return unknown


@pytest.mark.parametrize("page", [*pages.PAGES, "CHANGELOG.md"])
def test_links_resolve(page):
    assert broken_links(page, pages.read(page)) == []


@pytest.mark.parametrize("page", pages.PAGES)
def test_options_exist(page):
    assert unknown_options(pages.read(page)) == FOREIGN.get(page, set())


@pytest.mark.parametrize("page", pages.PAGES)
def test_functions_exist(page):
    named = {
        found[1] for span in pages.code_spans(pages.read(page)) if (found := re.match(r"czest\.(\w+)(\(|$)", span))
    }
    assert named <= set(czest.__all__)


def test_mistakes_are_found():
    text = "[a](metric.md#languages) [b](metric.md#acuracy) ![c](raport.png) [d](#limits) [e](#exports)"
    assert broken_links("docs/datasets.md", text) == ["metric.md#acuracy", "raport.png", "#exports"]
    text = "`--explain`, `--no-chat`, `--expalin`, `czest report --out x`, `czest report --shots 2`"
    assert unknown_options(text) == {"--expalin", "--shots"}

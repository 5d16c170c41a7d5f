"""Files of an item in the LINDAT repository (DSpace 7), found by handle."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .download import fetch
from .errors import DownloadError

API = "https://lindat.mff.cuni.cz/repository/server/api"


def fetch_item(
    handle: str, wanted: Callable[[str], bool] = lambda name: True, *, checksum: str | None = None, hint: str
) -> list[Path]:
    """Download the item's files whose names are `wanted`, checked by `checksum` or else by the repository's own."""

    def get(url: str, pick: Callable[[Any], Any]) -> Any:
        # A published item never changes, so its records are cached too and a warm cache needs no network.
        def read(path: Path) -> Any:
            try:
                return pick(json.loads(path.read_bytes()))
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise ValueError(f"the reply is not the expected record of item {handle}") from error

        return read(fetch(url, None, hint=hint, name="record.json", validate=read))

    def listed(url: str, pick: Callable[[Any], list[Any]]) -> Iterator[Any]:
        # The server cuts a page down to its own limit, whatever size is asked for.
        seen = set()
        while url and url not in seen:
            seen.add(url)
            entries, url = get(url, lambda page: (pick(page), page.get("_links", {}).get("next", {}).get("href")))
            yield from entries

    item = get(f"{API}/pid/find?id=hdl:{handle}", lambda record: record["uuid"])
    listing = dict(listed(f"{API}/core/items/{item}/bundles", _bundles)).get("ORIGINAL")
    files = list(listed(f"{listing}?size=500", _files)) if listing else []
    chosen = [(name, uuid, published) for name, uuid, published in files if wanted(name)]
    if not chosen:
        names = ", ".join(name for name, _, _ in files) or "no files"
        raise DownloadError(f"LINDAT item {handle} lacks the expected file; it has {names}. {hint}")
    return [
        fetch(f"{API}/core/bitstreams/{uuid}/content", checksum or published, hint=hint, name=name)
        for name, uuid, published in chosen
    ]


def _bundles(page: Any) -> list[tuple[str, str]]:
    return [(bundle["name"], bundle["_links"]["bitstreams"]["href"]) for bundle in _entries(page, "bundles")]


def _files(page: Any) -> list[tuple[str, str, str]]:
    return [
        (file["name"], file["uuid"], "{checkSumAlgorithm}:{value}".format(**file["checkSum"]).lower())
        for file in _entries(page, "bitstreams")
    ]


def _entries(page: Any, kind: str) -> Any:
    if not page["_embedded"][kind]:
        raise LookupError(kind)  # once cached, an empty page would hide the files for good
    return page["_embedded"][kind]

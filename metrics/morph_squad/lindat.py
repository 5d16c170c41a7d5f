"""Files of an item in the LINDAT repository (DSpace 7), found by handle."""

import json
from collections.abc import Callable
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
            except (ValueError, LookupError, TypeError) as error:
                raise ValueError(f"the reply is not the expected record of item {handle}") from error

        return read(fetch(url, None, hint=hint, name="record.json", validate=read))

    item = get(f"{API}/pid/find?id=hdl:{handle}", lambda record: record["uuid"])
    listing = get(f"{API}/core/items/{item}/bundles", _original_bundle)
    files = get(f"{listing}?size=500", _files)
    chosen = [(name, uuid, published) for name, uuid, published in files if wanted(name)]
    if not chosen:
        names = ", ".join(name for name, _, _ in files) or "no files"
        raise DownloadError(f"LINDAT item {handle} lacks the expected file; it has {names}. {hint}")
    return [
        fetch(f"{API}/core/bitstreams/{uuid}/content", checksum or published, hint=hint, name=name)
        for name, uuid, published in chosen
    ]


def _original_bundle(record: Any) -> str:
    links = {bundle["name"]: bundle["_links"]["bitstreams"]["href"] for bundle in record["_embedded"]["bundles"]}
    return str(links["ORIGINAL"])


def _files(record: Any) -> list[tuple[str, str, str]]:
    return [
        (file["name"], file["uuid"], "{checkSumAlgorithm}:{value}".format(**file["checkSum"]).lower())
        for file in record["_embedded"]["bitstreams"]
    ]

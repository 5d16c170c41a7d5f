"""Checked, cached downloads."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from .errors import NO_ROOM, DownloadError

TIMEOUT_SECONDS = 30


def cache_dir() -> Path:
    """Where downloads are kept: `$CZEST_CACHE`, or the platform's cache folder."""
    import platformdirs

    return Path(os.environ.get("CZEST_CACHE") or platformdirs.user_cache_dir("czest")).expanduser()


def fetch(
    url: str,
    checksum: str | None,
    *,
    hint: str,
    name: str | None = None,
    validate: Callable[[Path], object] | None = None,
) -> Path:
    """Return the cached copy of `url`, downloading it first if need be.

    `checksum` is `sha256:…`, `md5:…` or `gitblob:…`. Where none is published, `validate` can reject the file by
    raising `ValueError`. Only a file that passed enters the cache. `hint` tells how to pass a local copy.
    """
    import pooch

    is_blob = checksum is not None and checksum.startswith("gitblob:")

    def download(address: str, target: str, _: object) -> None:
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(address, target, None)
        _reject_web_page(Path(target))
        if is_blob and _git_blob_id(Path(target)) != checksum:
            raise ValueError(f"its content does not match {checksum}")
        if validate:
            validate(Path(target))

    folder = cache_dir() / "downloads" / hashlib.sha256(f"{url} {checksum}".encode()).hexdigest()[:16]
    file_name = Path(name or unquote(urlsplit(url).path)).name
    try:
        return Path(pooch.retrieve(url, None if is_blob else checksum, file_name, folder, downloader=download))
    except (OSError, ValueError) as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise OSError(error.errno, error.strerror, str(folder)) from error  # a local copy would not help
        raise DownloadError(f"Could not download {url}: {reason(error)}. {hint}") from error


def reason(error: Exception) -> str:
    """A network failure in a few words, without the client's nested retry report."""
    import requests

    if isinstance(error, requests.Timeout):
        return "the server did not answer in time"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut off"
    if isinstance(error, requests.exceptions.SSLError):
        return "no trusted connection could be made (TLS)"
    if isinstance(error, requests.ConnectionError):
        return "the server could not be reached"
    return str(error).rstrip(".")


def _reject_web_page(path: Path) -> None:
    # LINDAT's old addresses and most login portals answer with status 200.
    with path.open("rb") as file:
        if file.read(512).lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise ValueError("the server sent a web page (HTML) instead of the file")


def _git_blob_id(path: Path) -> str:
    content = path.read_bytes()
    return "gitblob:" + hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()

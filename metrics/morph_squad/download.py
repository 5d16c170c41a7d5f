"""Checked, cached downloads."""

import hashlib
import os
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from .errors import NO_ROOM, DownloadError

TIMEOUT_SECONDS = 30
PAUSES_SECONDS: tuple[float, ...] = (0.5, 1, 2)  # before each further try
_LONGEST_PAUSE_SECONDS = 60
_BUSY = (408, 429, 500, 502, 503, 504)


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
    headers: Mapping[str, str] | None = None,
) -> Path:
    """Return the cached copy of `url`, downloading it first if need be.

    `checksum` is `sha256:…`, `md5:…` or `gitblob:…`. Where none is published, `validate` can reject the file by
    raising `ValueError`. Only a file that passed enters the cache. `hint` tells how to pass a local copy.
    """
    import pooch

    is_blob = checksum is not None and checksum.startswith("gitblob:")

    def download(address: str, target: str, _: object) -> None:
        _transfer_patiently(address, Path(target), file_name, headers)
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


def _transfer_patiently(url: str, target: Path, title: str, headers: Mapping[str, str] | None) -> None:
    """Try again after a failure that may pass. The HTTP client's own retries do not cover a body that is cut off."""
    import requests

    for pause in PAUSES_SECONDS:
        try:
            return _transfer(url, target, title, headers)
        except requests.HTTPError as error:
            if error.response.status_code not in _BUSY:
                raise
            asked = error.response.headers.get("Retry-After", "")
            time.sleep(min(int(asked), _LONGEST_PAUSE_SECONDS) if asked.isdecimal() else pause)
        except requests.exceptions.SSLError:
            raise
        except (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError):
            time.sleep(pause)
    return _transfer(url, target, title, headers)


def _transfer(url: str, target: Path, title: str, headers: Mapping[str, str] | None) -> None:
    import requests
    from tqdm.auto import tqdm

    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as reply, target.open("wb") as file:
        reply.raise_for_status()
        length = "" if "Content-Encoding" in reply.headers else reply.headers.get("Content-Length", "")
        total, interval = int(length) if length.isdecimal() else None, 0.2 if sys.stderr.isatty() else 10
        with tqdm(desc=title, total=total, unit="B", unit_scale=True, delay=1, mininterval=interval) as bar:
            for chunk in reply.iter_content(1 << 16):
                bar.update(file.write(chunk))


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

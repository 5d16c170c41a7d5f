"""Find a MorphoDiTa tagger: a local file, or one of the named ones, downloaded once and checked."""

import hashlib
import os
import tempfile
import warnings
import zipfile
from pathlib import Path

from .download import cache_dir, fetch
from .errors import DownloadError, InputError
from .lindat import fetch_item

STOCK = "czech-morfflex2.1-pdtc2.0-250909"
STOCK_HANDLE = "11234/1-5985"
STOCK_CHECKSUM = "sha256:4dcc33862cd4a2919c1079cd843d0e68b8ebbe01ea8895bb02179805e03774e7"

AUTHORS = "czech-morfflex-pdt-161115-derinet20"
AUTHORS_URL = (
    "https://raw.githubusercontent.com/kackamac/Czech-Question-Answering/"
    f"c32a338c2068d0b5a0117491f17c0d86bd3ddcc4/{AUTHORS}.tagger"
)
AUTHORS_CHECKSUM = "gitblob:b61b0510a853f830f0649e7a8e6f89ae857d1469"

TAGGERS = {"stock": STOCK, "paper": AUTHORS}
"""The short and the full name of each tagger that can be downloaded."""

_HINT = "Download the tagger yourself and pass its .tagger file as tagger= (--tagger on the command line)."


def find_tagger(tagger: str | os.PathLike[str]) -> Path:
    """Return the file of a tagger given by path or by name."""
    name = TAGGERS.get(tagger, tagger) if isinstance(tagger, str) else None
    if name not in TAGGERS.values():
        return local_file(tagger, "tagger", f"; the taggers known by name are {', '.join(TAGGERS)}")
    warnings.warn(f"the tagger {name} is licensed CC BY-NC-SA: for non-commercial use only", stacklevel=1)
    return _stock_tagger() if name == STOCK else fetch(AUTHORS_URL, AUTHORS_CHECKSUM, hint=_HINT)


def local_file(source: object, what: str, advice: str = "") -> Path:
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"the {what} must be a path, not {source!r:.80}")
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        raise InputError(f"the {what} {os.fspath(source)!r} is not a file{advice}")
    return path.resolve()


def short_hash(path: Path) -> str:
    """Name a file by its content, for signatures."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:12]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _stock_tagger() -> Path:
    target = cache_dir() / "taggers" / f"{STOCK}.tagger"
    if target.is_file():
        return target
    archive, *_ = fetch_item(STOCK_HANDLE, lambda name: name == f"{STOCK}.zip", checksum=STOCK_CHECKSUM, hint=_HINT)
    with zipfile.ZipFile(archive) as zipped:  # its checksum is pinned, so it needs no limits
        member = next((name for name in zipped.namelist() if Path(name).name == target.name), None)
        if member is None:
            raise DownloadError(f"{archive} does not hold {target.name}. {_HINT}")
        content = zipped.read(member)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:  # the file appears whole or not at all
        unfinished = Path(scratch, target.name)
        unfinished.write_bytes(content)
        unfinished.replace(target)
    return target

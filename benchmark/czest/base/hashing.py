"""Short hashes, by which runs record their data and models."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_digests: ContextVar[dict[Path, str]] = ContextVar("digests")


def digest(value: object) -> str:
    """A short hash of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    """A short hash of a file's content."""
    known = _digests.get({})
    if path not in known:
        with path.open("rb") as file:
            known[path] = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return known[path]


@contextmanager
def hashing_once() -> Iterator[None]:
    """Keep each file's hash for the block, in which the files must not change."""
    token = _digests.set({})
    try:
        yield
    finally:
        _digests.reset(token)

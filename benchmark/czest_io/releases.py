"""Telling a dataset's release from other data in its format."""

import hashlib
import warnings

NOT_THE_RELEASE = "This is not the release"


def size_note(name: str, size: int, expected: int) -> str | None:
    """Why a split of this size is not the release, or None if it has the release's size."""
    return None if size == expected else f"{NOT_THE_RELEASE} of {name}: it has {size:,} examples, not {expected:,}."


def is_released(content: bytes, checksum: str) -> bool:
    return hashlib.sha256(content).hexdigest() == checksum.removeprefix("sha256:")


def warn_if_altered(content: bytes, checksum: str, name: str) -> None:
    if not is_released(content, checksum):
        warnings.warn(f"{NOT_THE_RELEASE}'s {name}: the local copy has another checksum.", stacklevel=2)

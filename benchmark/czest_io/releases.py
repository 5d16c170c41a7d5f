"""Telling a dataset's release from other data in its format."""

import hashlib
import warnings

SPEC = "czest_spec"  # the attribute in which a loaded split keeps its name, as czest's commands take it


class AlteredWarning(UserWarning):
    """Data differs from the release that it is named for."""


def warn_if_resized(name: str, size: int, expected: int) -> None:
    if size != expected:
        message = f"This is not the release of {name}: it has {size:,} examples, not {expected:,}."
        warnings.warn(message, AlteredWarning, stacklevel=4)  # the caller of a builder's `load`


def is_released(content: bytes, checksum: str) -> bool:
    return hashlib.sha256(content).hexdigest() == checksum.removeprefix("sha256:")


def warn_if_altered(content: bytes, checksum: str, name: str) -> None:
    if not is_released(content, checksum):
        message = f"This is not the release's {name}: the local copy has another checksum."
        warnings.warn(message, AlteredWarning, stacklevel=2)

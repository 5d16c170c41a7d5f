"""What every file that is read passes through: the limit on its size, and its decoding."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from morph_squad.errors import InputError

MAX_MEMBER_BYTES = 2 * 1024**3

_read: ContextVar[list[Path]] = ContextVar("read")


@contextmanager
def files_read() -> Iterator[list[Path]]:
    """Collect the files that the block reads, so that a command can keep from writing over them."""
    token = _read.set([])
    try:
        yield _read.get()
    finally:
        _read.reset(token)


def mark_read(path: Path) -> Path:
    _read.get([]).append(path.absolute())
    return path


def check_size(size: int, origin: object) -> None:
    if size > MAX_MEMBER_BYTES:
        raise InputError(f"{origin} is over the limit of {MAX_MEMBER_BYTES >> 30} GiB.")


def check_file(path: Path) -> Path:
    """`path`, if it is a file within the limit."""
    if not path.exists() or path.is_dir():
        raise InputError(f"{path} {'is a folder, not a file' if path.exists() else 'does not exist'}.")
    check_size(path.stat().st_size, path)
    return mark_read(path)


def decode(content: bytes, origin: object) -> str:
    """UTF-8 text, with its line ends as they are."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise not_utf8(error, origin) from None
    if "\0" in text:
        raise InputError(f"{origin} is not UTF-8 text (it has NUL bytes, as UTF-16 does). Save it as UTF-8.")
    return text


def object_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` for JSON, which would otherwise keep only the last value of a repeated key."""
    merged = dict(pairs)
    if len(merged) < len(pairs):
        raise ValueError(f"duplicate id or key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r}")
    return merged


def not_utf8(error: UnicodeDecodeError, origin: object, lines_before: int = 0) -> InputError:
    line = lines_before + error.object.count(b"\n", 0, error.start) + 1
    return InputError(f"{origin} is not UTF-8 (in line {line}). Save it as UTF-8.")

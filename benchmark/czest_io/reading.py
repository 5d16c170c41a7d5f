"""What every file that is read passes through: the limit on its size, its decoding, and checks of its texts and ids."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from morph_squad.errors import InputError, some_of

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


def object_without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """An `object_pairs_hook` for JSON, which would otherwise keep only the last value of a repeated key."""
    merged = dict(pairs)
    if len(merged) < len(pairs):
        raise ValueError(f"duplicate id or key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r}")
    return merged


def check_unique(ids: Iterable[object], origin: str) -> None:
    """Refuse repeated ids, which would let one prediction stand for two examples."""
    repeated = [str(key) for key, count in Counter(ids).items() if count > 1]
    if repeated:
        raise InputError(f"{origin} has duplicate ids: {some_of(repeated)}.")


def text_fault(text: str, limit: float = math.inf) -> str | None:
    if len(text) > limit:
        return f"is over the limit of {limit:,} characters"
    try:
        text.encode()
    except UnicodeEncodeError:  # JSON can hold what neither a tokenizer nor a UTF-8 file takes
        return "holds half of a surrogate pair, which is no character"
    return None


def check_characters(texts: Iterable[str]) -> None:
    for text in texts:
        if fault := text_fault(text):
            raise InputError(f"The text {text!a:.80} {fault}.")


def not_utf8(error: UnicodeDecodeError, origin: object, lines_before: int = 0) -> InputError:
    line = lines_before + error.object.count(b"\n", 0, error.start) + 1
    return InputError(f"{origin} is not UTF-8 (in line {line}). Save it as UTF-8.")

"""Named files out of folders and archives. Nothing is unpacked to disk, so no member can land outside one."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from .errors import InputError

MAX_MEMBER_BYTES = 2 * 1024**3

_Member = tuple[str, int, Callable[[], bytes]]


def read_member(sources: list[Path], ending: str) -> bytes | None:
    """The content of the file whose path ends in `ending` (whole names only), or None if no source has it."""
    found: dict[str, bytes] = {}
    for source in sources:
        try:
            for name, size, read in _members(source):
                if PurePosixPath(name).match(ending) and "__MACOSX" not in name:
                    if size > MAX_MEMBER_BYTES:
                        raise InputError(f"{name} in {source} is over the limit of {MAX_MEMBER_BYTES >> 30} GiB.")
                    found[name] = read()
        except (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError) as error:
            raise InputError(f"{source} is damaged or cut off ({error}).") from error
    if len(set(found.values())) > 1:
        raise InputError(f"Several different files could be {ending}: {', '.join(found)}. Pass the folder of one.")
    return next(iter(found.values()), None)


def _members(source: Path) -> Iterator[_Member]:
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    if source.is_dir():
        for path in sorted(source.rglob("*")):
            if path.is_file():
                yield path.absolute().as_posix(), path.stat().st_size, path.read_bytes
    elif zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as zipped:
            for info in zipped.infolist():
                yield info.filename, info.file_size, partial(zipped.read, info)
    elif tarfile.is_tarfile(source):
        with tarfile.open(source) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    yield member.name, member.size, file.read
    elif source.suffix.lower() in {".zip", ".tar", ".gz", ".tgz", ".xz", ".bz2"}:
        raise InputError(f"{source} is damaged, cut off, or not a zip or tar archive.")
    else:
        yield source.absolute().as_posix(), source.stat().st_size, source.read_bytes

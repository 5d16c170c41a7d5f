"""A named file inside folders and archives. Nothing is unpacked, so no member can land outside one."""

import lzma
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from morph_squad.errors import InputError

from .reading import check_size, mark_read

MAX_ARCHIVE_BYTES = 8 * 1024**3
MAX_MEMBERS = 100_000
_MOST_PADDING = 16 * 1024**2
# Besides their own errors, the archive modules let these through from damaged headers and streams.
_DAMAGE = (zlib.error, lzma.LZMAError, struct.error, EOFError, OSError, ValueError, OverflowError, IndexError)

_Member = tuple[str, int, Callable[[], bytes]]


def read_member(sources: list[Path], ending: str) -> bytes | None:
    """The content of the file whose path ends in `ending` (whole names only), or None if no source has it."""
    found: tuple[str, bytes] | None = None
    for source in sources:
        try:
            for name, size, read in _members(source):
                if PurePosixPath(name).match(ending) and "__MACOSX" not in name:
                    check_size(size, f"{name} in {source}")
                    mark_read(Path(name) if source.is_dir() else source)
                    content = read()
                    found = found or (name, content)
                    if content != found[1]:
                        raise InputError(
                            f"Several different files could be {ending}: {found[0]}, {name}. Pass the folder of one."
                        )
        except (InputError, PermissionError):
            raise
        except MemoryError:
            raise InputError(f"{source} asks for more memory than there is; it may be damaged.") from None
        except RuntimeError as error:  # a password, or a method such as the Deflate64 of Windows
            raise InputError(f"{source} cannot be read ({error}). Unpack it and pass the folder.") from error
        except (zipfile.BadZipFile, tarfile.TarError, *_DAMAGE) as error:
            raise InputError(f"{source} is damaged or cut off ({error}).") from error
    return found[1] if found else None


def _members(source: Path) -> Iterator[_Member]:
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    if source.is_dir():
        for path in sorted(source.rglob("*")):
            if path.is_file():
                yield path.absolute().as_posix(), path.stat().st_size, path.read_bytes
    elif tarfile.is_tarfile(source):  # first, since a tar that ends in a zip also passes for that zip
        yield from _tar_members(source)
    elif zipfile.is_zipfile(source):
        yield from _zip_members(source)
    elif source.suffix.lower() in {".zip", ".tar", ".gz", ".tgz", ".xz", ".bz2"}:
        raise InputError(f"{source} is damaged, cut off, or not a zip or tar archive.")
    else:
        yield source.absolute().as_posix(), source.stat().st_size, source.read_bytes


def _zip_members(source: Path) -> Iterator[_Member]:
    def read(info: zipfile.ZipInfo) -> bytes:
        with zipped.open(info) as file:
            return file.read(info.file_size + 1)  # without a size, a member that understates its own is expanded

    with zipfile.ZipFile(source) as zipped:
        infos = zipped.infolist()
        _check_expansion(source, len(infos), sum(info.file_size for info in infos))
        for info in infos:
            # Windows PowerShell writes its own separator.
            yield info.filename.replace("\\", "/"), info.file_size, partial(read, info)


def _tar_members(source: Path) -> Iterator[_Member]:
    with tarfile.open(source) as tar:
        for count, member in enumerate(tar, 1):
            # Passing over a member also expands it.
            _check_expansion(source, count, member.offset_data + member.size)
            if member.isfile() and (file := tar.extractfile(member)):
                yield member.name, member.size, file.read
        # The compression's checksum is at the very end, and tarfile stops short of it.
        tar.fileobj.read(_MOST_PADDING)


def _check_expansion(source: Path, count: int, size: int) -> None:
    if count > MAX_MEMBERS or size > MAX_ARCHIVE_BYTES:
        raise InputError(
            f"{source} is over the limit of {MAX_MEMBERS:,} members or {MAX_ARCHIVE_BYTES >> 30} GiB unpacked. "
            "Unpack the files that are needed and pass their folder."
        )

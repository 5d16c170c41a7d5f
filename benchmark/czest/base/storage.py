"""Writing files so that a reader sees the old one or the whole new one, never a part."""

import json
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from morph_squad.errors import NO_ROOM, InputError

from .types import File

PARTIAL = ".partial"
LOCK = ".czest.lock"


class DiskFull(OSError):
    """A write found no room: on the disk, in a quota or under a limit on file size."""

    def __str__(self) -> str:
        return f"Could not write {self.filename}: {self.strerror}. Make room, and repeat the command."


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """An error and those that led to it. Libraries wrap a failed write, and even Ctrl-C, in errors of their own."""
    while error is not None:
        yield error
        error = error.__context__


def lack_of_room(error: BaseException) -> OSError | None:
    """The system's error, if a full disk is behind this one."""
    for cause in _causes(error):
        if isinstance(cause, OSError) and cause.errno in NO_ROOM:
            return cause
        # safetensors and tokenizers give only Rust's text.
        if (found := re.search(r"\(os error (\d+)\)", str(cause))) and (number := int(found[1])) in NO_ROOM:
            return OSError(number, os.strerror(number))
    return None


def was_interrupted(error: BaseException) -> bool:
    return any(isinstance(cause, KeyboardInterrupt) for cause in _causes(error))


def raise_if_interrupted(error: BaseException) -> None:
    if was_interrupted(error):
        raise KeyboardInterrupt from None


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Report a full disk under `path`'s name, whichever library meets it."""
    try:
        yield
    except Exception as error:
        raise_if_interrupted(error)
        if cause := lack_of_room(error):
            raise DiskFull(cause.errno, cause.strerror, str(path)) from error
        raise


def user_path(name: File) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it leaves a name such as `~nobody` as it is, and does not raise."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def check_absent(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists. Choose another name, or pass --overwrite.")


def new_file(path: File, suffixes: tuple[str, ...], overwrite: bool, inputs: Iterable[Path] = ()) -> Path:
    """Check a file that is to be written, before the work starts."""
    out = Path(path)
    if out.is_dir():
        raise InputError(f"{out} is a folder; name a file ending in {' or '.join(suffixes)}.")
    if out.suffix.lower() not in suffixes:
        raise InputError(f"{out} must end in {' or '.join(suffixes)}, the format that is written.")
    check_not_input(out, inputs)
    if not overwrite:
        check_absent(out)
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
    return out


def check_not_input(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse to replace a file that the command has read, by whatever path or link it is named."""
    for source in inputs if out.exists() else ():
        if source.exists() and any(map(source.samefile, (out, *out.resolve().parents))):
            part = "in the input folder" if source.is_dir() else "the input"
            raise InputError(f"{out} is {part} {source}, which even --overwrite leaves alone. Write elsewhere.")


@contextmanager
def replacing(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """Give a temporary path, which becomes `path` if the block succeeds."""
    temporary = _temporary(path)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            _flush(temporary)
            if not overwrite:
                check_absent(path)  # another process may have finished first
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Give a temporary folder, which becomes `path` if the block succeeds. A full disk is named by the parent."""
    temporary = _temporary(path)
    with writing(path.parent):
        try:
            temporary.mkdir(parents=True)
            yield temporary
            for file in filter(Path.is_file, temporary.rglob("*")):
                _flush(file)
            temporary.rename(path)
        finally:
            shutil.rmtree(temporary, ignore_errors=True)


def _temporary(path: Path) -> Path:
    # Not the process id, which containers that share a folder have in common.
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}{PARTIAL}")


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def locked(folder: Path, stands_for: Path | None = None) -> Iterator[None]:
    """Keep other processes from writing to `folder`, and clear what a killed one left half-written."""
    from filelock import FileLock, Timeout  # a twentieth of the time of `czest --help`

    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(folder / LOCK).acquire(blocking=False)
        except Timeout:
            raise InputError(f"Another czest process is writing to {stands_for or folder}.") from None
    with held:
        remove(folder.glob(f".*{PARTIAL}"))
        yield


def remove(paths: Iterable[Path]) -> None:
    """Delete those of the files and folders that exist."""
    for path in list(paths):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def visible_files(folder: Path) -> list[str]:
    """The names in a folder, apart from hidden ones; none if there is no such folder."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; a folder is needed.")
    return sorted(path.name for path in folder.glob("[!.]*"))


def write_text(path: Path, text: str, *, overwrite: bool = True) -> None:
    with replacing(path, overwrite) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: object, indent: int | None = 2, *, overwrite: bool = True) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=indent, allow_nan=False) + "\n", overwrite=overwrite)


def write_jsonl(path: Path, rows: Iterable[object], *, overwrite: bool = True) -> None:
    lines = (json.dumps(row, ensure_ascii=False, allow_nan=False) + "\n" for row in rows)
    write_text(path, "".join(lines), overwrite=overwrite)

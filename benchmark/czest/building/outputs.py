"""Checks on a file to be written, made before the work starts."""

from os import PathLike
from pathlib import Path

from morph_squad import InputError


def new_file(path: str | PathLike[str], suffixes: tuple[str, ...], overwrite: bool) -> Path:
    out = Path(path).expanduser()
    if out.is_dir():
        raise InputError(f"{out} is a folder; name a file ending in {' or '.join(suffixes)}.")
    if out.suffix.lower() not in suffixes:
        raise InputError(f"{out} must end in {' or '.join(suffixes)}, the format that is written.")
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists. Choose another name, or pass --overwrite.")
    out.parent.mkdir(parents=True, exist_ok=True)
    return out

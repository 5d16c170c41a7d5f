"""Checks on a file to be written, made before the work starts."""

import os.path
import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from czest.data.dataset import Data
from czest.data.spec import Spec
from czest.storage import check_absent, writing
from morph_squad import InputError


def new_file(
    path: str | PathLike[str], suffixes: tuple[str, ...], overwrite: bool, inputs: Iterable[Spec | None] = ()
) -> Path:
    out = Path(path).expanduser()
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


def check_not_input(out: Path, inputs: Iterable[Spec | None]) -> None:
    """Refuse to replace a file that the command reads, by whatever path or link it is named."""
    if not out.exists():
        return
    for spec in filter(None, inputs):
        text = spec.name if isinstance(spec, Data) else str(spec)
        bare = re.sub(r"@[a-z]{2,3}$", "", text)
        for name in filter(None, (text, bare, bare.partition("=")[2])):
            source = Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib's raises for an unknown user)
            if source.exists() and any(map(source.samefile, (out, *out.resolve().parents))):
                part = "in the input folder" if source.is_dir() else "the input"
                raise InputError(f"{out} is {part} {name}, which even --overwrite leaves alone. Write elsewhere.")

"""Progress bars on stderr."""

import os
import sys
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm


def is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def progress(title: str | None, total: int | None, unit: str, done: int = 0) -> "tqdm[NoReturn]":
    """A bar with the time left. It stays hidden without a title, and is redrawn rarely in a log file."""
    from tqdm.auto import tqdm

    return tqdm(
        desc=title,
        total=total,
        initial=done,
        unit=f" {unit}",
        unit_scale=(total or 0) >= 10_000,
        disable=title is None or not is_first_process(),
        mininterval=0.2 if sys.stderr.isatty() else 10,
        smoothing=0.05,
    )

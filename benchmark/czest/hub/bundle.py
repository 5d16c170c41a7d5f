"""What one push sends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

CARD = "README.md"


@dataclass(frozen=True)
class Remote:
    """What the repository holds before the push. `fetch` gives a local copy of one of its `files`."""

    files: Sequence[str] = ()
    fetch: Callable[[str], Path] = Path


@dataclass(frozen=True)
class Bundle:
    """Files by their path in the repository, and the earlier files that they make obsolete."""

    repo_type: str
    files: dict[str, Path | bytes]
    obsolete: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    space_sdk: str | None = None


# A bundle depends on what is there already, since a push keeps other configs and other runs.
Packer = Callable[[Remote], Bundle]

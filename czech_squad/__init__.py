"""Czech SQuAD 1.1 and 2.0 (Macková and Straka 2020)."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from datasets import DatasetDict

__all__ = ["load"]


def load(config: str = "v2.0", source: str | PathLike[str] | None = None) -> "DatasetDict":
    """Load `v1.1` or `v2.0`, with the splits `train` and `validation`.

    `source` is a local copy of the release (an archive or a folder), or one file in its format. Without it, the
    release is downloaded from LINDAT.
    """
    from .builder import CzechSquad  # importing `datasets` takes a second

    return CzechSquad(config, source).load()

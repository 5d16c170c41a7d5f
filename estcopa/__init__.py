"""EstCOPA (Kuulmets, Tättar and Fishel 2022)."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from datasets import DatasetDict

__all__ = ["load"]


def load(config: str = "human", source: str | PathLike[str] | None = None) -> "DatasetDict":
    """Load `human` (post-edited) or `mtee` (machine-translated), with the splits `train`, `validation` and `test`.

    `source` is a local copy of the upstream repository, as a folder or an archive. Test labels come from XCOPA:
    from a `test.et.jsonl` in the source, or else from a download. If they cannot be had, `test` is left out, with a
    warning.
    """
    from .builder import EstCopa  # importing `datasets` takes a second

    return EstCopa(config, source).load()

"""Exact match and F1 for extractive QA that forgive inflection and nothing else."""

from pathlib import Path

from .errors import DownloadError, InputError
from .matchers import MATCHES, load_analyzer
from .scoring import explain, paired_test, score
from .version import __version__
from .words import Word

PATH = str(Path(__file__).resolve().parent)
"""The folder to give to `evaluate.load`."""

__all__ = [
    "MATCHES",
    "PATH",
    "DownloadError",
    "InputError",
    "Word",
    "__version__",
    "explain",
    "load_analyzer",
    "paired_test",
    "score",
]

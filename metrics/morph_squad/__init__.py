"""Exact match and F1 for extractive QA that forgive inflection and nothing else."""

from pathlib import Path

from .analyzers import Analyzer
from .errors import DownloadError, InputError
from .loading import MATCHES, load_analyzer, load_paper_analyzer
from .paper import PaperAnalyzer, RootToken
from .scoring import explain, paired_test, score
from .tagger_files import TAGGERS
from .version import __version__
from .words import Word

PATH = str(Path(__file__).resolve().parent)
"""The folder to give to `evaluate.load`."""

__all__ = [
    "MATCHES",
    "PATH",
    "TAGGERS",
    "Analyzer",
    "DownloadError",
    "InputError",
    "PaperAnalyzer",
    "RootToken",
    "Word",
    "__version__",
    "explain",
    "load_analyzer",
    "load_paper_analyzer",
    "paired_test",
    "score",
]

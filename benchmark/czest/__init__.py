"""Czech SQuAD and EstCOPA: every `czest` command as one function."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from morph_squad import DownloadError, InputError

if TYPE_CHECKING:
    from .copa.evaluate import evaluate_copa
    from .copa.train import train_copa
    from .data.export import export
    from .data.spec import load_data
    from .demonstration import demo
    from .qa.evaluate import evaluate_qa
    from .qa.scoring import score
    from .qa.train import train_qa

__all__ = [
    "DownloadError",
    "InputError",
    "demo",
    "evaluate_copa",
    "evaluate_qa",
    "export",
    "load_data",
    "score",
    "train_copa",
    "train_qa",
]

# Imported on first use, since torch and Transformers take seconds.
_MODULES = {
    "demo": "demonstration",
    "evaluate_copa": "copa.evaluate",
    "evaluate_qa": "qa.evaluate",
    "export": "data.export",
    "load_data": "data.spec",
    "score": "qa.scoring",
    "train_copa": "copa.train",
    "train_qa": "qa.train",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'czest' has no attribute {name!r}")
    return getattr(import_module(f"czest.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

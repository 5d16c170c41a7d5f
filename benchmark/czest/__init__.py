"""Czech SQuAD and EstCOPA: every `czest` command as one function."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from morph_squad import DownloadError, InputError

from .collector import collector_paused

if TYPE_CHECKING:
    from .building.locating import locate
    from .building.post_editing import export_sheet, import_sheet, ter
    from .building.translating import translate
    from .copa.evaluate import evaluate_copa
    from .copa.train import train_copa
    from .data.export import export
    from .data.spec import load_data
    from .demonstration import demo
    from .lm.train import train_lm
    from .publishing.upload import push
    from .qa.evaluate import evaluate_qa
    from .qa.scoring import score
    from .qa.train import train_qa
    from .recipes.running import run_recipe
    from .reporting.documents import report
    from .results.comparison import compare

__all__ = [
    "DownloadError",
    "InputError",
    "compare",
    "demo",
    "evaluate_copa",
    "evaluate_qa",
    "export",
    "export_sheet",
    "import_sheet",
    "load_data",
    "locate",
    "push",
    "report",
    "run_recipe",
    "score",
    "ter",
    "train_copa",
    "train_lm",
    "train_qa",
    "translate",
]

# Imported on first use, since torch and Transformers take seconds.
_MODULES = {
    "compare": "results.comparison",
    "demo": "demonstration",
    "evaluate_copa": "copa.evaluate",
    "evaluate_qa": "qa.evaluate",
    "export": "data.export",
    "export_sheet": "building.post_editing",
    "import_sheet": "building.post_editing",
    "load_data": "data.spec",
    "locate": "building.locating",
    "push": "publishing.upload",
    "report": "reporting.documents",
    "run_recipe": "recipes.running",
    "score": "qa.scoring",
    "ter": "building.post_editing",
    "train_copa": "copa.train",
    "train_lm": "lm.train",
    "train_qa": "qa.train",
    "translate": "building.translating",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'czest' has no attribute {name!r}")
    with collector_paused():
        return getattr(import_module(f"czest.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""Every command: its options, and how its result is printed."""

from collections.abc import Callable
from typing import NamedTuple

from czest.analysis.options import CompareOptions, ReportOptions
from czest.base.types import Result
from czest.building.options import ExportSheetOptions, ImportSheetOptions, LocateOptions, TerOptions, TranslateOptions
from czest.hub.options import ExportOptions, PushOptions
from czest.options.record import Command
from czest.recipes.options import DemoOptions, RecipeOptions
from czest.tasks.options import ScoreOptions
from czest.tasks.table import TASK_COMMANDS

from . import show_building, show_results, show_scores


class Entry(NamedTuple):
    options: type[Command]
    show: Callable[[Result], None]


GROUPS = {
    "eval": "Run a model on a dataset, and score it.",
    "train": "Train a model. Repeat a killed command to resume it.",
    "sheet": "Hand COPA items to a post-editor, and take them back.",
}
_BY_GROUP = {"eval": show_scores.evaluation, "train": show_scores.training}
COMMANDS = {
    "demo": Entry(DemoOptions, show_scores.demo),
    "score": Entry(ScoreOptions, show_scores.scoring),
    **{words: Entry(options, _BY_GROUP[words.split()[0]]) for words, options in TASK_COMMANDS.items()},
    "translate": Entry(TranslateOptions, show_building.translation),
    "locate": Entry(LocateOptions, show_building.location),
    "sheet export": Entry(ExportSheetOptions, show_building.sheet),
    "sheet import": Entry(ImportSheetOptions, show_building.edits),
    "ter": Entry(TerOptions, show_building.edits),
    "compare": Entry(CompareOptions, show_results.comparisons),
    "report": Entry(ReportOptions, show_results.report),
    "run": Entry(RecipeOptions, show_results.recipe),
    "export": Entry(ExportOptions, show_results.export),
    "push": Entry(PushOptions, show_results.push),
}

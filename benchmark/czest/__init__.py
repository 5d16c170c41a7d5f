"""Czech SQuAD and EstCOPA: every `czest` command as one function, with its options as keywords."""

from morph_squad import DownloadError, InputError

from .analysis.frame import frame
from .analysis.options import CompareOptions, ReportOptions
from .building.options import ExportSheetOptions, ImportSheetOptions, LocateOptions, TerOptions, TranslateOptions
from .hub.options import ExportOptions, PushOptions
from .options.record import keyword_function
from .recipes.options import DemoOptions, RecipeOptions
from .tasks.copa.options import CopaEvalOptions, CopaTrainOptions
from .tasks.options import ScoreOptions
from .tasks.pretraining.options import PretrainOptions
from .tasks.qa.options import QaEvalOptions, QaTrainOptions
from .tasks.table import load_data

compare = keyword_function(CompareOptions)
demo = keyword_function(DemoOptions)
evaluate_copa = keyword_function(CopaEvalOptions)
evaluate_qa = keyword_function(QaEvalOptions)
export = keyword_function(ExportOptions)
export_sheet = keyword_function(ExportSheetOptions)
import_sheet = keyword_function(ImportSheetOptions)
locate = keyword_function(LocateOptions)
push = keyword_function(PushOptions)
report = keyword_function(ReportOptions)
run_recipe = keyword_function(RecipeOptions)
score = keyword_function(ScoreOptions)
ter = keyword_function(TerOptions)
train_copa = keyword_function(CopaTrainOptions)
train_lm = keyword_function(PretrainOptions)
train_qa = keyword_function(QaTrainOptions)
translate = keyword_function(TranslateOptions)

__all__ = [
    "DownloadError",
    "InputError",
    "compare",
    "demo",
    "evaluate_copa",
    "evaluate_qa",
    "export",
    "export_sheet",
    "frame",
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

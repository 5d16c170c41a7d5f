"""The options of `score`, which serves every task."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from czest.base.types import File, Result
from czest.data.dataset import DataSource
from czest.data.objects import Table
from czest.options.record import Argument, Command, Option, Options
from czest.options.shared import DATA_HELP, LangOption, LimitOption, NameOption, OverwriteOption

from .copa.options import Norm
from .qa.options import QaScoreOptions

TASK_OPTIONS: dict[str, type[Options] | str] = {"qa": QaScoreOptions, "copa": "norm"}  # that only this task takes


@dataclass(frozen=True)
class ScoreOptions(QaScoreOptions, Command):
    """Score predictions, raw replies or lm-evaluation-harness's sample logs, for QA or COPA.

    Returns the scores that an evaluation gives, with `data`, `lang`, `notes` and, if it is saved, the `run`.
    """

    examples = (
        "predictions.json czech_squad:v2.0:validation",
        "predictions.csv gold.json --explain --against baseline.csv",
        "replies.jsonl estcopa:human:test --replies --out runs/chat --name chat",
    )
    predictions: Annotated[
        File | Table,
        Argument("{id: prediction} JSON, rows with id and prediction, a sample log or a run's folder.", "PREDICTIONS"),
    ]
    gold: Annotated[DataSource, Argument(DATA_HELP, "GOLD")]
    _: KW_ONLY
    lang: LangOption = None
    limit: LimitOption = None
    replies: Annotated[bool, Option("The predictions are a model's raw replies, to read the answers from.")] = False
    norm: Annotated[Norm | None, Option("COPA: which of a log's accuracies. Default: token, or else sum.")] = None
    per_question: Annotated[bool, Option("Give each example's prediction and scores.")] = False
    out: Annotated[File | Literal[False] | None, Option("Save a run here, for compare, report and push.", "DIR")] = None
    overwrite: OverwriteOption = False
    name: NameOption = None

    @property
    def saves(self) -> bool:
        return bool(self.name if self.out is None else self.out)

    def run(self) -> Result:
        from .scoring import score

        return score(self)

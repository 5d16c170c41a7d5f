"""The options of `compare` and `report`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from czest.base.types import File, Result
from czest.data.dataset import DataSource
from czest.options.record import Argument, Command, Option
from czest.options.shared import Match, TaggerOption

FigureName = Literal["scores", "curves", "seeds"]


@dataclass(frozen=True)
class AnalysisOptions(Command):
    runs: Annotated[File | Sequence[File], Argument("Evaluations, trainings, or folders of them.", "RUN")]
    _: KW_ONLY
    match: Annotated[Match | None, Option("Score the saved QA predictions anew under this match.")] = None
    tagger: TaggerOption = None
    by: Annotated[str | None, Option("Also give the scores for each value of this column of the data.", "COLUMN")] = (
        None
    )
    data: Annotated[
        DataSource | Sequence[DataSource],
        Option("The examples of pushed runs, unless they are built in or another RUN has them.", "DATA"),
    ] = ()


@dataclass(frozen=True, kw_only=True)
class CompareOptions(AnalysisOptions):
    """Test whether systems differ, with intervals and paired tests.

    Returns `systems` (each with `name`, `runs`, `mean` and `sd`), `comparisons` (one for each pair and measure),
    `breakdown` and `notes`.
    """

    examples = ("runs/baseline runs/mine",)
    shared: Annotated[bool, Option("Compare runs on different data by their shared ids.")] = False
    all_pairs: Annotated[bool, Option("Test every pair, not each system against the first.")] = False

    def run(self) -> Result:
        from .comparison import compare

        return compare(self)


@dataclass(frozen=True)
class ReportOptions(AnalysisOptions):
    """Write a leaderboard with tables, figures, or a page with an error browser.

    Returns `out`, the `runs` read, the tables' `rows` and `notes`.
    """

    examples = ("runs --out report.html", "runs --figure curves --out curves.pdf")
    out: Annotated[File, Option(".html, .md, .tex or .csv; or .pdf, .svg or .png for a figure.", "FILE")]
    _: KW_ONLY
    figure: Annotated[FigureName | None, Option("Which figure. Default: scores.")] = None
    title: Annotated[str, Option("The report's heading.")] = "Results"

    def run(self) -> Result:
        from .report import report

        return report(self)

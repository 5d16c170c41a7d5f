"""The papers' published figures, and which of them a run may stand beside."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from czest.data.catalogue import is_release
from czest.data.dataset import DataRecord
from czest.runs.record import base_name
from czest.runs.run import EvalRun
from czest.tasks.table import MEASURES, SCORED_TASKS
from morph_squad import TAGGERS


@dataclass(frozen=True)
class Published:
    """One row of a paper's table. In `trained_on`, a plus joins mixed sets and a space separates stages."""

    source: str
    data: str
    model: str
    hub_id: str
    setting: str
    trained_on: str
    validation: str
    translated: str
    shots: str
    tagged: str
    remark: str
    scores: dict[str, float]

    def is_repeated_by(self, run: EvalRun) -> bool:
        """Whether the run has this row's model, training data and way of asking."""
        method = SCORED_TASKS[run.record.task].method(run.record)
        stages = [training.record.data["train"] for training in run.trainings]
        validation = [data.label for last in run.trainings[-1:] for data in last.record.data["validation"]]
        return (
            # The oldest Hub models also answer to their bare names.
            run.base_model.hub_id in (self.hub_id, base_name(self.hub_id))
            and all(is_release(data) for stage in stages for data in stage)
            and " ".join("+".join(sorted(data.label for data in stage)) for stage in stages) == self.trained_on
            and (not self.validation or validation == [self.validation])
            and method.is_translated == bool(self.translated)
            and method.shots == int(self.shots or 0)
            and (bool(self.tagged) or not method.has_prefix)
            and method.is_papers
        )


def published_on(data: DataRecord) -> list[Published]:
    """The figures published for this data, if it is the whole release."""
    return [row for row in _rows() if row.data == data.label] if is_release(data) else []


def is_authors_tagger(tagger: object) -> bool:
    return not tagger or base_name(str(tagger)).removesuffix(".tagger") in ("paper", TAGGERS["paper"])


@cache
def _rows() -> list[Published]:
    with Path(__file__).with_name("papers.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [
        Published(scores={name: float(value) for name in MEASURES if (value := row.pop(name))}, **row) for row in rows
    ]

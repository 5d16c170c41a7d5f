"""The papers' published figures, and which of them a run may stand beside."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from czest.runs.public import hub_id, last_part
from czest.runs.run import MEASURES, Run, is_release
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

    def is_repeated_by(self, run: Run) -> bool:
        """Whether the run has this row's model, training data and way of asking."""
        settings, model = run.result["settings"], hub_id(run.base_model)
        stages = [training.result["data"]["train"] for training in run.trainings]
        validation = [each["name"] for last in run.trainings[-1:] for each in last.result["data"]["validation"]]
        return (
            # The oldest Hub models also answer to their bare names.
            bool(model and model in (self.hub_id, last_part(self.hub_id)))
            and all(is_release(each) for stage in stages for each in stage)
            and " ".join("+".join(sorted(each["name"] for each in stage)) for stage in stages) == self.trained_on
            and (not self.validation or validation == [self.validation])
            and bool(settings.get("translator")) == bool(self.translated)
            and (settings.get("shots") or 0) == int(self.shots or 0)
            and bool(self.tagged or not settings.get("prefix"))
            and not run.is_made_to_answer
            and settings.get("prompt", "paper") == "paper"
            and settings.get("norm") in (None, "token")
        )


def published_on(run: Run) -> list[Published]:
    """The figures published for the run's data, if that is the whole release."""
    data = run.result["data"]
    return [row for row in _rows() if row.data == data["name"]] if is_release(data) else []


def published_match(run: Run) -> str:
    """The match that the Czech paper used on a QA run's language."""
    return "paper" if run.result["data"]["lang"] == "cs" else "squad"


def is_authors_tagger(tagger: object) -> bool:
    return not tagger or last_part(str(tagger)).removesuffix(".tagger") in ("paper", TAGGERS["paper"])


@cache
def _rows() -> list[Published]:
    with Path(__file__).with_name("papers.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [
        Published(scores={name: float(value) for name in MEASURES if (value := row.pop(name))}, **row) for row in rows
    ]

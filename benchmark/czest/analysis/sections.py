"""What every kind of report shows: evaluations, grouped so that the scores in a group are comparable."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from czest.base.storage import File
from czest.data.catalogue import BUILTINS
from czest.runs.run import (
    MEASURES,
    Run,
    is_release,
    mixed_revisions,
    model_label,
    revision_notes,
    setting_label,
    signature_fields,
)
from czest.tasks.qa.grading import Grades, check_applied, grade, scoring_signature

from .papers import Published, is_authors_tagger, published_match, published_on


@dataclass
class Entry:
    """One evaluation, and the paper's row that it repeats."""

    run: Run
    scores: dict[str, Any]
    grades: Grades | None
    model: str
    setting: str
    paper: Published | None = None

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.model, self.setting)))

    @property
    def signature(self) -> str:
        return str((self.scores if self.run.result["task"] == "qa" else self.run.public)["signature"])

    @property
    def notes(self) -> list[str]:
        own = [*self.run.public["notes"], *(self.grades.notes if self.grades else [])]
        if self.run.result["task"] == "qa" and self.signature != self.run.result["signature"]:
            own.append("Scored anew from the saved predictions.")
        for training in self.run.trainings:
            stage = "training" if training is self.run.trainings[-1] else "an earlier training"
            own += [f"In {stage}: {note}" for note in training.public["notes"] if note not in own]
        return list(dict.fromkeys(own))


@dataclass
class Section:
    """Evaluations on the same examples under the same scoring, with the papers' figures for those."""

    entries: list[Entry]
    published: list[Published]
    notes: list[str]

    @property
    def data(self) -> dict[str, Any]:
        return dict(self.entries[0].run.public["data"])

    @property
    def title(self) -> str:
        """The data's name. A part or an imitation of a built-in dataset never passes for it."""
        name = str(self.data["name"])
        return f"{name}, not the full release" if name.split(":")[0] in BUILTINS and not is_release(self.data) else name

    @property
    def match(self) -> str | None:
        return signature_fields(self.entries[0].signature).get("match")

    @property
    def measures(self) -> list[str]:
        return [measure for measure in MEASURES if measure in self.entries[0].scores]

    @property
    def baseline(self) -> tuple[str, float] | None:
        """What a system that reads nothing would score."""
        scores = self.entries[0].scores
        if "chance" in scores:
            return "Chance", scores["chance"]
        return ("Always abstaining", scores["always_abstain"]) if scores["always_abstain"] else None

    @property
    def description(self) -> str:
        match = f", {self.match} match" if self.match else ""
        return f"{self.data['total']:,} examples, language {self.data['lang']}{match}"

    @property
    def not_repeated(self) -> list[Published]:
        return [row for row in self.published if all(entry.paper is not row for entry in self.entries)]

    @property
    def remarks(self) -> list[str]:
        """What to know about the published figures that no run repeats."""
        return list(dict.fromkeys(row.remark for row in self.not_repeated if row.remark not in ("", *self.notes)))


def make_sections(
    runs: list[Run], notes: list[str], match: str | None = None, tagger: File | None = None, *, graded: bool = False
) -> list[Section]:
    """Group the evaluations among `runs`. With `match` or `graded`, their predictions are scored again."""
    groups = defaultdict(list)
    used = {each.folder.resolve() for run in runs for each in run.trainings if each is not run}
    notes += [
        f"The training {run.name} has no evaluation here."
        for run in runs
        if run.is_training and run.folder.resolve() not in used
    ]
    evaluations = [run for run in runs if not run.is_training]
    mixed = mixed_revisions(evaluations)
    notes += revision_notes(evaluations)
    for run in evaluations:
        if MEASURES.keys().isdisjoint(run.result["scores"]):
            notes.append(f"{run.name} has no exact match, F1 or accuracy, and was left out.")
            continue
        grades = grade(run, match, tagger) if match or graded else None
        model = model_label(run)
        if model in mixed:
            model += f"@{run.base_model['revision']:.7}"
        entry = Entry(run, grades.scores if grades else run.result["scores"], grades, model, setting_label(run))
        scoring = scoring_signature(entry.signature) if run.result["task"] == "qa" else None
        groups[run.result["data"]["hash"], scoring].append(entry)
    check_applied((entry.grades for entries in groups.values() for entry in entries), match, tagger)
    return [_section(entries, match, tagger) for entries in groups.values()]


def _section(entries: list[Entry], match: str | None, tagger: File | None) -> Section:
    alike = defaultdict(list)
    for entry in entries:
        alike[entry.label].append(entry)
    for group in (group for group in alike.values() if len(group) > 1):
        for entry, name in zip(group, _distinct_names([entry.run for entry in group]), strict=True):
            entry.setting = f"{entry.setting} ({name})".strip()
    # The same examples may have been read by name in one run, and from a file in another.
    named = max((entry.run for entry in entries), key=lambda run: len(published_on(run)))
    section = Section(entries, published_on(named), _notes(entries))
    if section.published and section.match:
        wanted = published_match(named)
        used = tagger if match else named.result["settings"].get("tagger")
        if section.match != wanted or (wanted == "paper" and not is_authors_tagger(used)):
            section.published = []
            tagged = " with its authors' tagger" if wanted == "paper" else ""
            section.notes.append(f"The paper's figures are not shown: it scored by --match {wanted}{tagged}.")
    for entry in entries:
        entry.paper = next((row for row in section.published if row.is_repeated_by(entry.run)), None)
    section.notes += dict.fromkeys(entry.paper.remark for entry in entries if entry.paper and entry.paper.remark)
    return section


def _distinct_names(runs: list[Run]) -> list[str]:
    """The runs' names, or as many of their folders' last parts as tell them apart."""
    names, depth = [run.name for run in runs], 1
    while len(set(names)) < len(names):
        depth += 1
        names = ["/".join(run.folder.resolve().parts[-depth:]) for run in runs]
    return names


def _notes(entries: list[Entry]) -> list[str]:
    """Each note once, saying which entries it is about unless that is all of them."""
    about = defaultdict(list)
    for entry in entries:
        for note in entry.notes:
            about[note].append(entry.label)
    return [note if len(labels) == len(entries) else f"{'; '.join(labels)}: {note}" for note, labels in about.items()]

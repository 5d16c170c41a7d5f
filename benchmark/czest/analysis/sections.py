"""What every kind of report shows: evaluations, grouped so that the scores in a group are comparable."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from czest.base.notes import note
from czest.base.types import File, Result
from czest.data.catalogue import is_release
from czest.data.dataset import DataRecord
from czest.options.shared import Match
from czest.runs.run import EvalRun, Run, TrainingRun
from czest.tasks.table import MEASURES, SCORED_TASKS
from czest.tasks.task import Grades, Method, ScoredTask
from morph_squad import InputError

from .labels import distinct_names, model_label, note_mixed_revisions, setting_label
from .papers import Published, is_authors_tagger, published_on


@dataclass
class Entry:
    """A row of a table: one evaluation, and the paper's row that it repeats."""

    run: EvalRun
    grades: Grades | None
    signature: str
    model: str
    setting: str
    paper: Published | None = None

    @property
    def scores(self) -> Result:
        return (self.grades or self.run.record).scores

    @property
    def method(self) -> Method:
        return SCORED_TASKS[self.run.record.task].method(self.run.record)

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.model, self.setting)))

    @property
    def notes(self) -> list[str]:
        own = [*self.run.record.notes, *(self.grades.notes if self.grades else [])]
        if self.signature != self.run.record.signature:
            own.append("Scored anew from the saved predictions.")
        for training in self.run.trainings:
            stage = "training" if training is self.run.trainings[-1] else "an earlier training"
            own += [f"In {stage}: {text}" for text in training.record.notes if text not in own]
        return list(dict.fromkeys(own))


@dataclass
class Section:
    """Evaluations on the same examples under the same scoring, with the papers' figures for those."""

    task: ScoredTask
    data: DataRecord
    match: str | None
    entries: list[Entry] = field(default_factory=list)
    published: list[Published] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        """The data's name. A part or an imitation of a built-in dataset never passes for it."""
        is_partial = self.data.builtin and not is_release(self.data)
        return f"{self.data.label}, not the full release" if is_partial else self.data.label

    @property
    def description(self) -> str:
        match = f", {self.match} match" if self.match else ""
        return f"{self.data.total:,} examples, language {self.data.lang}{match}"

    @property
    def measures(self) -> list[str]:
        return list(self.task.measures)

    @property
    def baseline(self) -> tuple[str, float] | None:
        return self.task.baseline(self.entries[0].scores)

    @property
    def signatures(self) -> list[str]:
        return list(dict.fromkeys(entry.signature for entry in self.entries))

    @property
    def not_repeated(self) -> list[Published]:
        return [row for row in self.published if all(entry.paper is not row for entry in self.entries)]

    @property
    def remarks(self) -> list[str]:
        """What to know about the published figures that no run repeats."""
        return list(dict.fromkeys(row.remark for row in self.not_repeated if row.remark not in ("", *self.notes)))


def make_sections(
    runs: Sequence[Run],
    match: Match | None = None,
    tagger: File | None = None,
    *,
    graded: bool = False,
) -> list[Section]:
    """Group the evaluations among `runs`. With `match` or `graded`, their predictions are scored again."""
    used = {each.folder.resolve() for run in runs for each in run.trainings if each is not run}
    for run in runs:
        if isinstance(run, TrainingRun) and run.folder.resolve() not in used:
            note(f"The training {run.name} has no evaluation here.")
    evaluations = [run for run in runs if isinstance(run, EvalRun)]
    mixed = note_mixed_revisions(evaluations)
    sections: dict[object, Section] = {}
    for run in evaluations:
        if not has_scores(run):
            note(f"{run.name} has no exact match, F1 or accuracy, and was left out.")
            continue
        task, data = SCORED_TASKS[run.record.task], run.record.data
        grades = task.grade(run, match, tagger) if match or graded else None
        scorer = grades.scorer if grades else task.scorer(run.record)
        model = model_label(run)
        if model in mixed:
            model += f"@{run.base_model.revision:.7}"
        section = sections.setdefault((data.hash, *scorer.items()), Section(task, data, scorer.get("match")))
        signature = grades.signature if grades and match else run.record.signature
        section.entries.append(Entry(run, grades, signature, model, setting_label(run)))
    check_applied([entry.grades for each in sections.values() for entry in each.entries if entry.grades], match, tagger)
    for section in sections.values():
        _tell_apart(section.entries)
        section.notes += _notes(section.entries)
        _add_published(section, match, tagger)
    return list(sections.values())


def has_scores(run: EvalRun) -> bool:
    return not MEASURES.keys().isdisjoint(run.record.scores)


def check_applied(graded: Sequence[Grades], match: Match | None, tagger: File | None) -> None:
    """Refuse a match or tagger that no run was scored with."""
    if match and not any(each.scorer for each in graded):
        raise InputError("--match is for reading comprehension runs.")
    if tagger and not any(each.tagger for each in graded):
        raise InputError("--tagger would change nothing here: it needs Czech runs, and --match.")


def _tell_apart(entries: list[Entry]) -> None:
    alike = defaultdict(list)
    for entry in entries:
        alike[entry.label].append(entry)
    for group in (group for group in alike.values() if len(group) > 1):
        for entry, name in zip(group, distinct_names([entry.run for entry in group]), strict=True):
            entry.setting = f"{entry.setting} ({name})".strip()


def _notes(entries: list[Entry]) -> list[str]:
    """Each note once, saying which entries it is about unless that is all of them."""
    about = defaultdict(list)
    for entry in entries:
        for text in entry.notes:
            about[text].append(entry.label)
    return [text if len(labels) == len(entries) else f"{'; '.join(labels)}: {text}" for text, labels in about.items()]


def _add_published(section: Section, match: Match | None, tagger: File | None) -> None:
    # The same examples may have been read by name in one run, and from a file in another.
    named = max((entry.run.record for entry in section.entries), key=lambda record: len(published_on(record.data)))
    published, wanted = published_on(named.data), section.task.papers_match(named.data.lang)
    used = tagger if match else named.settings.get("tagger")
    if published and (section.match != wanted or (wanted == "paper" and not is_authors_tagger(used))):
        tagged = " with its authors' tagger" if wanted == "paper" else ""
        section.notes.append(f"The paper's figures are not shown: it scored by --match {wanted}{tagged}.")
        return
    section.published = published
    for entry in section.entries:
        entry.paper = next((row for row in published if row.is_repeated_by(entry.run)), None)
    section.notes += dict.fromkeys(
        entry.paper.remark for entry in section.entries if entry.paper and entry.paper.remark
    )

"""What every kind of report shows: evaluations, grouped so that the scores in a group are comparable."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PureWindowsPath

from czest.base.notes import note
from czest.base.types import File, Result
from czest.data.catalogue import DATASETS, is_release
from czest.data.dataset import DataRecord
from czest.options.shared import Match
from czest.runs.run import EvalRun, Run, TrainingRun
from czest.tasks.table import MEASURES, SCORED_TASKS
from czest.tasks.task import Grades, Method, ScoredTask
from morph_squad import InputError

from .labels import distinct_endings, distinct_names, grouped, model_labels, setting_label
from .papers import Published, is_authors_tagger, published_on
from .systems import find_systems


@dataclass(eq=False)
class Entry:
    """One evaluation, and the paper's row that it repeats."""

    run: EvalRun
    grades: Grades | None
    signature: str
    model: str
    setting: str
    paper: Published | None = None
    system: str = ""
    label: str = ""  # its system's name, and its own where that has several runs

    @property
    def scores(self) -> Result:
        return (self.grades or self.run.record).scores

    @property
    def method(self) -> Method:
        return SCORED_TASKS[self.run.record.task].method(self.run.record)

    @property
    def precision(self) -> str:
        settings = self.run.record.settings
        settled = settings.get("settled_in_float32") and "close cases in float32"
        parts = settings.get("precision"), settled, settings.get("quantisation")
        return ", ".join(str(part) for part in parts if part and part != "auto")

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
class SystemRow:
    """A row of a table: a system's evaluations on one dataset."""

    name: str
    entries: list[Entry]

    @property
    def names(self) -> tuple[str, str]:
        """Its model and setting; or the name that it was given, and those two."""
        model, setting = self.entries[0].model, setting_label(self.entries[0].run)
        if self.name.startswith(", ".join(filter(None, (model, setting)))):
            return model, self.name.removeprefix(model).lstrip(", ")
        return self.name, ", ".join(filter(None, (model if model != self.name else "", setting)))

    @property
    def paper(self) -> Published | None:
        first, *others = (entry.paper for entry in self.entries)
        return first if all(each is first for each in others) else None

    @cached_property
    def grades(self) -> list[Grades]:
        return [each.grades or SCORED_TASKS[each.run.record.task].grade(each.run, None, None) for each in self.entries]

    def values(self, score: str) -> list[float]:
        """Each run's; none unless all have it."""
        values = [entry.scores[score] for entry in self.entries if entry.scores.get(score) is not None]
        return values if len(values) == len(self.entries) else []


@dataclass(eq=False)
class Section:
    """Evaluations on the same examples under the same scoring, with the papers' figures for those."""

    task: ScoredTask
    data: DataRecord
    scorer: Mapping[str, str]
    name: str  # of its data, with the folders that tell it from another file of that name
    title: str = ""  # with whatever else tells it from the other sections
    entries: list[Entry] = field(default_factory=list)
    systems: list[SystemRow] = field(default_factory=list)
    published: list[Published] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def match(self) -> str | None:
        return self.scorer.get("match")

    @property
    def heading(self) -> str:
        return f"{self.title} – {self.task.title}"

    @property
    def short_title(self) -> str:
        """For a paper: a release goes by its own name."""
        if not ((split := self.data.builtin) and is_release(self.data)) or DATASETS[split.dataset].is_sample:
            return self.title
        return self.title.replace(self.name, f"{DATASETS[split.dataset].title} {split.config}, {split.split}", 1)

    @property
    def description(self) -> str:
        match = f", {self.match} match" if self.match else ""
        return f"{self.size}, language {self.data.lang}{match}"

    @property
    def size(self) -> str:
        return f"{self.data.total:,} example{'s' * (self.data.total != 1)}"

    @property
    def titles(self) -> dict[str, str]:
        """Of the measures that any of its systems has."""
        every = {**self.task.measures, **self.task.extra_measures}
        return {key: title for key, title in every.items() if any(system.values(key) for system in self.systems)}

    @property
    def baseline(self) -> tuple[str, float] | None:
        return self.task.baseline(self.entries[0].scores)

    @property
    def signatures(self) -> list[str]:
        return list(dict.fromkeys(entry.signature for entry in self.entries))

    @property
    def not_repeated(self) -> list[Published]:
        return [row for row in self.published if all(system.paper is not row for system in self.systems)]

    @property
    def remarks(self) -> list[str]:
        """What to know about the published figures that no run repeats."""
        return list(dict.fromkeys(row.remark for row in self.not_repeated if row.remark not in ("", *self.notes)))


def make_sections(
    runs: Sequence[Run], match: Match | None = None, tagger: File | None = None, *, graded: bool = False
) -> list[Section]:
    """Group the evaluations among `runs`. With `match` or `graded`, their predictions are scored again."""
    used = {each.folder.resolve() for run in runs for each in run.trainings if each is not run}
    for run in runs:
        if isinstance(run, TrainingRun) and run.folder.resolve() not in used:
            note(f"The training {run.name} has no evaluation here.")
    evaluations = [run for run in runs if isinstance(run, EvalRun)]
    models = model_labels(evaluations)
    sections: dict[object, Section] = {}
    for run in evaluations:
        if not has_scores(run):
            note(f"{run.name} has no exact match, F1 or accuracy, and was left out.")
            continue
        task, data = SCORED_TASKS[run.record.task], run.record.data
        grades = task.grade(run, match, tagger) if match or graded else None
        scorer = grades.scorer if grades else task.scorer(run.record)
        section = sections.setdefault((data.hash, *scorer.items()), Section(task, data, scorer, data.label))
        signature = grades.signature if grades and match else run.record.signature
        section.entries.append(Entry(run, grades, signature, models[run], setting_label(run)))
    check_applied([entry.grades for each in sections.values() for entry in each.entries if entry.grades], match, tagger)
    _add_titles(list(sections.values()))
    found = find_systems([[entry.run for entry in section.entries] for section in sections.values()])
    for section, systems in zip(sections.values(), found, strict=True):
        entries = {entry.run: entry for entry in section.entries}
        section.systems = [SystemRow(system.name, [entries[run] for run in system.runs]) for system in systems]
        _add_labels(section)
        section.notes += _notes(section)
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


def _add_titles(sections: list[Section]) -> None:
    """A part or an imitation of a built-in dataset never passes for it."""
    for files in grouped((each for each in sections if not each.data.builtin), lambda section: section.data.label):
        paths = [(path := PureWindowsPath(each.data.name)).parts[path.is_absolute() :] for each in files]
        for section, name in zip(files, distinct_endings([each.data.label for each in files], paths), strict=True):
            section.name = name.lstrip("\\/")
    for section in sections:
        is_partial = section.data.builtin and not is_release(section.data)
        section.title = section.name + (", not the full release" if is_partial else "")
    details = {section: _details(section) for section in sections}
    for name in dict.fromkeys(name for own in details.values() for name in own):
        for group in grouped(sections, lambda section: section.heading):
            if len({details[section].get(name) for section in group}) > 1:
                for section in (section for section in group if name in details[section]):
                    section.title += f", {details[section][name]}"


def _details(section: Section) -> dict[str, str]:
    """What may tell it from another of its name, the plainest first."""
    own = {"lang": section.data.lang, "match": f"{section.match} match", "size": section.size}
    others = {"hash": section.data.hash, **section.scorer}
    return own | {name: f"{name} {value}" for name, value in others.items() if name not in own}


def _add_labels(section: Section) -> None:
    names = dict(zip(section.entries, distinct_names([each.run for each in section.entries]), strict=True))
    for entry in section.entries:
        entry.label = names[entry]  # a repeat, which is in no system, keeps this
    for system in section.systems:
        for entry in system.entries:
            entry.system = system.name
            entry.label = f"{system.name} ({entry.label})" if len(system.entries) > 1 else system.name
    for group in grouped(section.entries, lambda entry: (entry.model, entry.setting)):
        for entry in group if len(group) > 1 else ():
            entry.setting = f"{entry.setting} ({names[entry]})".strip()


def _notes(section: Section) -> list[str]:
    """Each note once, saying which systems or runs it is about unless that is all of them."""
    about: dict[str, list[str]] = defaultdict(list)
    for system in section.systems:
        for text in dict.fromkeys(text for entry in system.entries for text in entry.notes):
            labels = [entry.label for entry in system.entries if text in entry.notes]
            about[text] += [system.name] if len(labels) == len(system.entries) else labels
    every = [system.name for system in section.systems]
    return [text if labels == every else f"{'; '.join(labels)}: {text}" for text, labels in about.items()]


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
        if entry.paper and entry.paper.remark not in ("", *section.notes):
            section.notes.append(entry.paper.remark)

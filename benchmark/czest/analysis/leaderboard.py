"""Systems by datasets, ranked, with the best score of each column and those that are not told apart from it."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from czest.base.notes import note
from czest.tasks.task import ScoredTask
from morph_squad import DownloadError, InputError

from .sections import Section
from .significance import LEVEL, Points, holm, system_test
from .tables import Cell, mean_cell


class Leaderboard(NamedTuple):
    task: ScoredTask
    sections: list[Section]
    rows: list[list[Cell]]  # a name, then a cell for each section and measure
    caption: str


def leaderboards(sections: Sequence[Section]) -> list[Leaderboard]:
    """One for each task."""
    tasks = dict.fromkeys(section.task for section in sections)
    return [_leaderboard(task, [each for each in sections if each.task is task]) for task in tasks]


def _leaderboard(task: ScoredTask, sections: list[Section]) -> Leaderboard:
    main = list(task.measures)[-1]
    behind: dict[str, list[float]] = {}  # each system's distance from the best, on the datasets that it has
    columns = []
    for section in sections:
        means = {system.name: fmean(system.values(main)) for system in section.systems}
        for name, mean in means.items():
            behind.setdefault(name, []).append(max(means.values()) - mean)
        for measure in section.titles:
            scores = {system.name: values for system in section.systems if (values := system.values(measure))}
            marks = _marks(section, measure, scores)
            columns.append({name: mean_cell(each)._replace(mark=marks.get(name, "")) for name, each in scores.items()})
    ranked = sorted(behind, key=lambda name: (-len(behind[name]), fmean(behind[name])))
    rows = [[Cell(name), *(column.get(name, Cell("–")) for column in columns)] for name in ranked]
    return Leaderboard(task, sections, rows, _caption(task, sections, rows, task.measures[main]))


def _marks(section: Section, measure: str, scores: Mapping[str, list[float]]) -> dict[str, str]:
    """Every other system is tested against the best, with Holm's correction within the column."""
    if len(scores) < 2:
        return {}
    try:
        graded = {system.name: system.grades for system in section.systems if system.name in scores}
    except (InputError, DownloadError):  # the recorded scores can still be shown
        note(f"Nothing is marked on {section.title}: its runs cannot be tested here. `czest compare` says why.")
        return {}
    means = {name: round(fmean(values), 9) for name, values in scores.items()}
    best = max(means, key=means.__getitem__)
    examples = graded[best][0].examples
    points = {name: Points.of(each, examples, measure) for name, each in graded.items()}
    others, rows = [name for name in scores if name != best], list(examples.values())
    adjusted = holm([system_test(section.task, points[best], points[name], rows).p_value for name in others])
    tied = {name: "tied" for name, p_value in zip(others, adjusted, strict=True) if p_value >= LEVEL}
    return tied | {name: "best" for name, mean in means.items() if mean == means[best]}


def _caption(task: ScoredTask, sections: list[Section], rows: list[list[Cell]], main: str) -> str:
    counts = sorted({len(system.entries) for section in sections for system in section.systems})
    several = [count for count in counts if count > 1]
    matches = " or ".join(dict.fromkeys(section.match for section in sections if section.match))
    ranking = f"{'mean ' if len(sections) > 1 else ''}{main if main.isupper() else main.lower()}"
    sizes = ", ".join(f"{section.data.total:,}" for section in sections[:-1])
    on = f"{sizes} and {sections[-1].size}" if sizes else sections[0].size
    if sizes and len({section.size for section in sections}) == 1:
        on = f"{sections[0].size} each"
    parts = [f"{task.title}, ranked by {ranking}, on {on}{f' ({matches} match)' if matches else ''}."]
    if several:
        runs = f"{several[0]} to {several[-1]}" if len(several) > 1 else several[0]
        parts.append(f"Mean ± standard deviation over {runs} runs{', or a single run' if 1 in counts else ''}.")
    if any(cell.mark for row in rows for cell in row):
        parts.append(
            f"Bold: the best, and with † those not significantly worse (paired test over "
            f"{'seeds and ' if several else ''}examples, Holm-corrected in each column, 5% level)."
        )
        if 1 in counts:
            parts.append("A test between two single runs does not cover seeds.")
    return " ".join(parts)

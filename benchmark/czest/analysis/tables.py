"""A report's tables as plain text cells, before any format."""

from typing import NamedTuple

from czest.base.types import Result, Row
from czest.tasks.table import MEASURES

from .papers import Published
from .sections import Entry, Section


class Cell(NamedTuple):
    """A text, and a lesser one that follows it."""

    text: str = ""
    aside: str = ""


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]
    numeric: list[bool]


def our_table(section: Section) -> Table:
    """The runs' scores with their intervals, the paper's beside them, and the baseline."""
    measures = section.measures
    beside = any(entry.paper for entry in section.entries)
    setting = "Setting" if any(entry.setting for entry in section.entries) else ""
    header = ["Model", setting, *(MEASURES[measure] for measure in measures)]
    rows = []
    for entry in section.entries:
        row = [Cell(entry.model), Cell(entry.setting), *(_score(entry.scores, measure) for measure in measures)]
        if entry.paper:
            row += _published(entry.paper, section)
        rows.append(row)
    if baseline := section.baseline:
        rows.append([Cell(baseline[0]), Cell("baseline"), *[Cell(f"{baseline[1]:.2f}")] * len(measures)])
    numeric = [False, False, *[True] * len(measures)]
    if beside:
        header += [*(f"Published: {MEASURES[measure]}" for measure in measures), "Published by"]
        numeric += [*[True] * len(measures), False]
    return Table(header, [row + [Cell()] * (len(header) - len(row)) for row in rows], numeric)


def papers_table(section: Section) -> Table:
    """The published figures that no run repeats."""
    measures = section.measures
    rows = [[Cell(row.model), Cell(row.setting), *_published(row, section)] for row in section.not_repeated]
    header = ["Model", "Setting", *(MEASURES[measure] for measure in measures), "Published by"]
    return Table(header, rows, [False, False, *[True] * len(measures), False])


TABLES = {"our_table": our_table, "papers_table": papers_table}  # for templates


def flat_rows(section: Section) -> list[Row]:
    """One row for each run, baseline and published figure. `source` tells them apart."""
    rows = [measured_row(section, entry) for entry in section.entries]
    if baseline := section.baseline:
        rows.append(_flat_row(section, "baseline", baseline[0], "", dict.fromkeys(section.measures, baseline[1])))
    for paper in section.published:
        rows.append(
            _flat_row(section, paper.source, paper.model, paper.setting, paper.scores) | {"notes": paper.remark}
        )
    return rows


def measured_row(section: Section, entry: Entry) -> Row:
    row = _flat_row(section, "measured", entry.model, entry.setting, entry.scores)
    return row | {"signature": entry.signature, "run": entry.run.name, "notes": " ".join(entry.notes)}


def _flat_row(section: Section, source: str, model: str, setting: str, scores: Result) -> Row:
    row: Row = {"source": source, "model": model, "setting": setting}
    row |= {"data": section.data.label, "lang": section.data.lang, "total": section.data.total, "match": section.match}
    for measure in MEASURES:
        low, high = scores.get("ci", {}).get(measure) or (None, None)
        row |= {measure: scores.get(measure), f"{measure}_low": low, f"{measure}_high": high}
    return row | dict.fromkeys(("signature", "run", "notes"))


def _score(scores: Result, measure: str) -> Cell:
    bounds = scores["ci"].get(measure)
    return Cell(f"{scores[measure]:.2f}", "({:.1f}–{:.1f})".format(*bounds) if bounds else "")


def _published(paper: Published, section: Section) -> list[Cell]:
    """The scores with as many digits as the paper prints, and the paper's name."""
    digits = section.task.published_digits
    return [*(Cell(f"{paper.scores[measure]:.{digits}f}") for measure in section.measures), Cell(paper.source)]

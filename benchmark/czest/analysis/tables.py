"""A report's tables as plain text cells, before any format."""

from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from czest.base.types import Result, Row
from czest.tasks.table import MEASURES
from czest.tasks.task import Id

from .papers import Published
from .sections import Entry, Section, SystemRow
from .significance import Points

_WORDS = "reply_words"  # a long reply contains much, so its length is shown too


class Cell(NamedTuple):
    """A text, and a lesser one that follows it."""

    text: str = ""
    aside: str = ""
    mark: str = ""  # in a leaderboard: best or tied


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]


def mean_cell(values: Sequence[float]) -> Cell:
    return Cell(f"{fmean(values):.2f}", f"± {stdev(values):.2f}" if len(values) > 1 else "") if values else Cell()


def our_table(section: Section) -> Table:
    """The systems' scores with their intervals or their spread, the paper's beside them, and the baseline."""
    measures, systems, titles = section.task.measures, section.systems, section.titles
    if any(system.values(_WORDS) for system in systems):
        titles[_WORDS] = "Words in a reply"
    counted = any(len(system.entries) > 1 for system in systems)
    precisions = ["; ".join(dict.fromkeys(filter(None, (e.precision for e in each.entries)))) for each in systems]
    setting = "Setting" if any(system.names[1] for system in systems) else ""
    header = ["Model", setting, *titles.values(), *["Runs"] * counted, *["Precision"] * any(precisions)]
    rows = []
    for system, precision in zip(systems, precisions, strict=True):
        row = [*map(Cell, system.names), *(_score(system, key) for key in titles)]
        row += [Cell(str(len(system.entries)))] * counted + [Cell(precision)] * any(precisions)
        rows.append(row + (_published(system.paper, section) if system.paper else []))
    if baseline := section.baseline:
        rows.append([Cell(baseline[0]), Cell("baseline"), *[Cell(f"{baseline[1]:.2f}")] * len(measures)])
    if any(system.paper for system in systems):
        header += [*(f"Published: {title}" for title in measures.values()), "Published by"]
    return Table(header, [row + [Cell()] * (len(header) - len(row)) for row in rows])


def papers_table(section: Section) -> Table:
    """The published figures that no run repeats."""
    rows = [[Cell(row.model), Cell(row.setting), *_published(row, section)] for row in section.not_repeated]
    return Table(["Model", "Setting", *section.task.measures.values(), "Published by"], rows)


TABLES = {"our_table": our_table, "papers_table": papers_table}  # for templates


def breakdown(section: Section, column: str, groups: Mapping[str, list[Id]]) -> tuple[dict[str, Table], list[Row]]:
    """Each system's scores for each value of the column: a table for each measure, and the same as flat rows."""
    header = [column, "Examples", *(system.name for system in section.systems)]
    tables = {key: Table(header, []) for key in section.titles}
    rows = []
    for value, ids in groups.items():
        scores = [
            {key: Points.of(system.grades, ids, key).by_run for key in tables if system.values(key)}
            for system in section.systems
        ]
        for key, table in tables.items():
            table.rows.append([Cell(value), Cell(f"{len(ids):,}"), *(mean_cell(each.get(key, ())) for each in scores)])
        rows += [
            _mean_row(section, "breakdown", system, own) | {"total": len(ids), "by": column, "value": value}
            for system, own in zip(section.systems, scores, strict=True)
        ]
    return {f"{title} by {column}": tables[key] for key, title in section.titles.items()}, rows


def flat_rows(section: Section) -> list[Row]:
    """One row for each run, system of several runs, baseline and published figure. `source` tells them apart."""
    rows = [measured_row(section, entry) for entry in section.entries]
    for system in (system for system in section.systems if len(system.entries) > 1):
        rows.append(_mean_row(section, "mean", system, {key: system.values(key) for key in section.titles}))
    if baseline := section.baseline:
        rows.append(_flat_row(section, "baseline", baseline[0], "", dict.fromkeys(section.task.measures, baseline[1])))
    for each in section.published:
        rows.append(_flat_row(section, each.source, each.model, each.setting, each.scores) | {"notes": each.remark})
    return rows


def measured_row(section: Section, entry: Entry) -> Row:
    row = _flat_row(section, "measured", entry.model, entry.setting, entry.scores) | {"system": entry.system}
    return row | {"signature": entry.signature, "run": entry.run.name, "notes": " ".join(entry.notes)}


def _mean_row(section: Section, source: str, system: SystemRow, scores: Mapping[str, list[float]]) -> Row:
    row = _flat_row(section, source, *system.names, {key: fmean(values) for key, values in scores.items() if values})
    spread = {f"{key}_sd": stdev(values) for key, values in scores.items() if len(values) > 1}
    return row | {"system": system.name, "runs": len(system.entries), **spread}


def _flat_row(section: Section, source: str, model: str, setting: str, scores: Result) -> Row:
    def columns(measure: str) -> Row:
        low, high = scores.get("ci", {}).get(measure) or (None, None)
        return {measure: scores.get(measure), f"{measure}_low": low, f"{measure}_high": high}

    row: Row = {"source": source, "model": model, "setting": setting}
    row |= {"data": section.name, "lang": section.data.lang, "total": section.data.total, "match": section.match}
    for measure in MEASURES:
        row |= columns(measure)
    row |= dict.fromkeys(("signature", "run", "notes", "system"))
    for measure in filter(scores.__contains__, section.task.extra_measures):
        row |= columns(measure)
    return row | ({_WORDS: scores[_WORDS]} if _WORDS in scores else {})


def _score(system: SystemRow, measure: str) -> Cell:
    cell = mean_cell(values := system.values(measure))
    bounds = len(values) == 1 and system.entries[0].scores["ci"].get(measure)
    return cell._replace(aside="({:.1f}–{:.1f})".format(*bounds)) if bounds else cell


def _published(paper: Published, section: Section) -> list[Cell]:
    """The scores with as many digits as the paper prints, and the paper's name."""
    digits = section.task.published_digits
    return [*(Cell(f"{paper.scores[measure]:.{digits}f}") for measure in section.task.measures), Cell(paper.source)]

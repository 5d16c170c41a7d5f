"""A report's tables as plain text cells, before any format."""

from typing import Any, NamedTuple

from czest.runs.run import MEASURES

from .sections import Section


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
            row += [*(_published(entry.paper.scores, measure) for measure in measures), Cell(entry.paper.source)]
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
    rows = [
        [Cell(row.model), Cell(row.setting), *(_published(row.scores, each) for each in measures), Cell(row.source)]
        for row in section.not_repeated
    ]
    header = ["Model", "Setting", *(MEASURES[measure] for measure in measures), "Published by"]
    return Table(header, rows, [False, False, *[True] * len(measures), False])


def signatures(section: Section) -> list[str]:
    return list(dict.fromkeys(entry.signature for entry in section.entries))


def records(sections: list[Section]) -> list[dict[str, Any]]:
    """One flat row for each run, baseline and published figure. `source` tells them apart."""
    found = []
    for section in sections:
        data = section.data
        about = {"data": data["name"], "lang": data["lang"], "total": data["total"], "match": section.match}

        def add(source: str, model: str, setting: str, scores: dict[str, Any], about: Any = about, **more: str) -> None:
            row = {"source": source, "model": model, "setting": setting, **about}
            for measure in MEASURES:
                low, high = scores.get("ci", {}).get(measure) or (None, None)
                row |= {measure: scores.get(measure), f"{measure}_low": low, f"{measure}_high": high}
            found.append(row | {key: more.get(key) for key in ("signature", "run", "notes")})

        for entry in section.entries:
            more = {"signature": entry.signature, "run": entry.run.name, "notes": " ".join(entry.notes)}
            add("measured", entry.model, entry.setting, entry.scores, **more)
        if baseline := section.baseline:
            add("baseline", baseline[0], "", dict.fromkeys(section.measures, baseline[1]))
        for row in section.published:
            add(row.source, row.model, row.setting, row.scores, notes=row.remark)
    return found


def _score(scores: dict[str, Any], measure: str) -> Cell:
    bounds = scores["ci"].get(measure)
    return Cell(f"{scores[measure]:.2f}", "({:.1f}–{:.1f})".format(*bounds) if bounds else "")


def _published(scores: dict[str, float], measure: str) -> Cell:
    """With as many digits as the paper prints."""
    return Cell(f"{scores[measure]:.{1 if measure == 'accuracy' else 2}f}")

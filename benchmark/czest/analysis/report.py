"""`czest report`."""

import base64
import csv
import io
from pathlib import Path
from typing import Any

from czest.base.gc import gc_paused
from czest.base.outputs import new_file
from czest.base.storage import File, replacing
from czest.runs.run import Folders, Run, find_runs
from morph_squad import InputError

from . import escaping, tables
from .browser import browser_data
from .rendering import render
from .sections import Section, make_sections

DOCUMENTS = (".html", ".md", ".tex", ".csv")
PICTURES = (".pdf", ".svg", ".png")
TABLES = {"our_table": tables.our_table, "papers_table": tables.papers_table, "signatures": tables.signatures}
_TEMPLATES = Path(__file__).with_name("templates")


@gc_paused()
def report(
    runs: Folders,
    out: File,
    *,
    figure: str | None = None,
    title: str = "Results",
    match: str | None = None,
    tagger: File | None = None,
) -> dict[str, Any]:
    """Write the runs in or under some folders to `out`, in the format that its extension names.

    A .pdf, .svg or .png holds one `figure`: `scores` (the default), `curves` or `seeds`. `match` and `tagger` score
    the saved QA predictions anew. Returns `out`, the `runs` read, the tables' `rows` and `notes`.
    """
    path = new_file(out, (*DOCUMENTS, *PICTURES), overwrite=True)
    kind = path.suffix.lower()
    if figure and kind not in PICTURES:
        raise InputError(f"--figure is for {', '.join(PICTURES)} files.")
    notes: list[str] = []
    found = find_runs(runs, notes)
    sections = make_sections(found, notes, match, tagger, graded=kind == ".html")
    trainings = list({each.folder.resolve(): each for run in found for each in run.trainings}.values())
    if kind in PICTURES:
        from .figures import picture

        content = picture(figure or "scores", sections, trainings, kind)
    elif not sections and not (kind == ".html" and trainings):
        raise InputError(f"There are no scores to report in {', '.join(str(run.folder) for run in found)}.")
    elif kind == ".csv":
        content = _csv(tables.records(sections)).encode("utf-8-sig")  # the mark makes Excel read UTF-8
    else:
        more = _page_parts(sections, trainings) if kind == ".html" else {}
        values = {"title": title, "sections": sections, "notes": notes, **TABLES, **more}
        content = render(_TEMPLATES / f"report{kind}", **values).encode()
    with replacing(path) as temporary:
        temporary.write_bytes(content)
    return {
        "out": str(path),
        "runs": [str(run.folder) for run in found],
        "rows": tables.records(sections),
        "notes": notes,
    }


def _csv(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow(escaping.spreadsheet(cell) if isinstance(cell, str) else cell for cell in row.values())
    return text.getvalue()


def _page_parts(sections: list[Section], trainings: list[Run]) -> dict[str, Any]:
    from .figures import FIGURES, draw

    drawn = {name: draw(name, sections, trainings, ".svg") for name in (*FIGURES, "narrow_scores")}
    return {
        "figures": {name: base64.b64encode(svg).decode() for name, svg in drawn.items() if svg},
        "examples": [browser_data(section) for section in sections],
    }

"""`czest report`."""

import base64

from czest.base.gc import gc_paused
from czest.base.notes import collecting_notes
from czest.base.storage import new_file, replacing
from czest.base.types import Result
from czest.runs.run import TrainingRun, find_runs
from morph_squad import InputError

from .breakdown import group_examples
from .leaderboard import leaderboards
from .options import FigureName, ReportOptions
from .rendering import TEMPLATES, render, render_csv
from .sections import Section, make_sections
from .tables import TABLES, breakdown, flat_rows

DOCUMENTS = (".html", ".md", ".tex", ".csv")
PICTURES = (".pdf", ".svg", ".png")
_NEEDS: dict[FigureName, str] = {
    "scores": "an evaluation",
    "curves": "a training",
    "seeds": "a COPA training with several seeds",
}


@gc_paused()
def report(options: ReportOptions) -> Result:
    path = new_file(options.out, (*DOCUMENTS, *PICTURES), overwrite=True)
    kind = path.suffix.lower()
    if kind not in PICTURES:
        options.refuse(f"it is for {', '.join(PICTURES)} files", "figure")
    else:
        options.refuse(f"it is for {', '.join(DOCUMENTS)} files", "by")
    with collecting_notes() as notes:
        runs = find_runs(options.runs, options.data)
        sections = make_sections(runs, options.match, options.tagger, graded=kind == ".html")
        boards = leaderboards(sections) if kind in DOCUMENTS and kind != ".csv" else []
        rows, breakdowns = [row for section in sections for row in flat_rows(section)], {}
        if options.by:
            found = group_examples([[entry.run for entry in section.entries] for section in sections], options.by)
            for section, groups in zip(sections, found, strict=True):
                if groups:
                    breakdowns[section], own = breakdown(section, options.by, groups)
                    rows += own
    trainings = list({each.folder.resolve(): each for run in runs for each in run.trainings}.values())
    if kind in PICTURES:
        from .figures import draw

        if not (content := draw(figure := options.figure or "scores", sections, trainings, kind)):
            raise InputError(f"The figure {figure!r} needs {_NEEDS[figure]}, and these runs have none.")
    elif not sections and not (kind == ".html" and trainings):
        raise InputError(f"There are no scores to report in {', '.join(str(run.folder) for run in runs)}.")
    elif kind == ".csv":
        content = render_csv(rows).encode()
    else:
        values = {"title": options.title, "sections": sections, "notes": notes, **TABLES}
        values |= {"leaderboards": boards, "breakdowns": breakdowns}
        page = _page_parts(sections, trainings) if kind == ".html" else {}
        content = render(TEMPLATES / f"report{kind}", **values, **page).encode()
    with replacing(path) as temporary:
        temporary.write_bytes(content)
    return {"out": str(path), "runs": [str(run.folder) for run in runs], "rows": rows, "notes": notes}


def _page_parts(sections: list[Section], trainings: list[TrainingRun]) -> dict[str, object]:
    """The page's figures, and the data of its error browser."""
    from .figures import draw

    figures = {
        "narrow_" * narrow + name: base64.b64encode(svg).decode()
        for name in _NEEDS
        for narrow in (False, True)
        if (svg := draw(name, sections, trainings, ".svg", narrow=narrow))
    }
    examples = [
        {
            "systems": [entry.label for entry in section.entries],
            **section.task.browser_examples([entry.grades for entry in section.entries if entry.grades]),
        }
        for section in sections
    ]
    return {"figures": figures, "examples": examples}

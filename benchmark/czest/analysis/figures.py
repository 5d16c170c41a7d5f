"""Scores by model and setting, training curves, and the spread over seeds."""

import io
import math
import textwrap
from collections import defaultdict
from functools import partial
from itertools import accumulate
from statistics import fmean
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from czest.base.types import Row
from czest.runs.run import TrainingRun
from czest.tasks.table import MEASURES
from czest.tasks.task import PICKED_ON_TEST

from .labels import model_label, setting_label
from .options import FigureName
from .sections import Section, SystemRow

_INK, _MUTED, _GRID = "#1c2430", "#5d6877", "#e3e7ec"
# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_WIDTH, _NARROW, _ROW = 10.0, 4.4, 0.27  # inches
_CURVE_POINTS = 100
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a dollar in a name is a dollar
    "text.usetex": False,
    "font.size": 9,
    "text.color": _INK,
    "axes.titlesize": 9.5,
    "axes.edgecolor": _GRID,
    "axes.labelcolor": _MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": _GRID,
    "xtick.color": _MUTED,
    "ytick.color": _MUTED,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "czest",
}


def draw(
    name: FigureName, sections: list[Section], trainings: list[TrainingRun], suffix: str, *, narrow: bool = False
) -> bytes | None:
    """A figure as an .svg, .pdf or .png, or None if the runs hold nothing for it. A `narrow` one suits a phone."""
    with matplotlib.rc_context(_STYLE):
        if name == "scores":
            figure = _scores(sections, narrow=narrow)
        else:
            figure = {"curves": _curves, "seeds": _seeds}[name](trainings, narrow=narrow)
        if figure is None:
            return None
        file = io.BytesIO()
        undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(suffix)
        figure.savefig(file, format=suffix[1:], dpi=200, metadata=undated)
    return file.getvalue()


class _Row(NamedTuple):
    """A line of the scores figure: a model's name, a system, or both in one."""

    label: str
    is_model: bool
    section: Section
    system: SystemRow | None

    @property
    def height(self) -> float:
        return 1 + 0.55 * self.label.count("\n")


def _scores(sections: list[Section], *, narrow: bool) -> Figure | None:
    """A panel for each SQuAD version or COPA test set, with a row for each setting under its model."""
    groups = defaultdict(list)
    for section in sections:
        groups[section.data.version or section.data.hash].append(section)
    bands = []  # each is a row of panels that share their labels
    for group in groups.values():
        title = f"SQuAD {group[0].data.version} format" if len(group) > 1 else _about(group[0])
        measures = list(group[0].task.measures)
        side_by_side = [[each] for each in measures] if narrow else [measures]
        bands += [(title, _rows(group, 26 if narrow else 56), each) for each in side_by_side]
    if not bands:
        return None
    heights = [sum(row.height for row in rows) + 0.4 for _, rows, _ in bands]
    margins = 0.9 * len(bands) + 0.7 if narrow else 0.65 * len(bands) + 0.4
    layout = ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08)
    figure = Figure((_NARROW if narrow else _WIDTH, _ROW * sum(heights) + margins), layout=layout)
    grid = figure.add_gridspec(len(bands), 2, height_ratios=heights)
    for number, (title, rows, measures) in enumerate(bands):
        for column, measure in enumerate(measures):
            axes = figure.add_subplot(grid[number, column] if len(measures) > 1 else grid[number, :])
            heading = MEASURES[measure] if column else f"{MEASURES[measure]}, {title}"
            axes.set_title(_wrapped(heading, 32 if narrow else 56), loc="left", pad=8)
            _score_panel(axes, rows, measure, named=column == 0)
    key = [Line2D([], [], color=_COLOURS[0], marker="o", label="measured, with its 95% interval")]
    if any(len(system.entries) > 1 for section in sections for system in section.systems):
        key.append(Line2D([], [], color=_COLOURS[0], marker="|", linestyle="", label="each run of a mean"))
    if any(system.paper for section in sections for system in section.systems):
        key.append(Line2D([], [], color=_INK, marker="D", fillstyle="none", linestyle="", label="as published"))
    if baselines := dict.fromkeys(section.baseline[0].lower() for section in sections if section.baseline):
        key.append(Line2D([], [], color=_MUTED, linestyle=":", label=" or ".join(baselines)))
    figure.legend(handles=key, loc="outside lower right", ncols=1 if narrow else 4)
    return figure


def _rows(sections: list[Section], width: int) -> list[_Row]:
    by_model = defaultdict(list)
    for section in sections:
        for system in section.systems:
            (model, setting), method = system.names, system.entries[0].method
            # The paper's name for a setting is shorter, and says what the data is too.
            if system.paper and sum(each.paper is system.paper for each in section.systems) == 1:
                parts = [system.paper.setting, PICKED_ON_TEST if method.is_picked_on_test else ""]
            else:
                parts = [setting, f"on {_about(section)}" if len(sections) > 1 else ""]
            label = "\n".join(_wrapped(part, width) for part in parts if part)
            by_model[model].append(_Row(label, False, section, system))
    rows = []
    for model, own in by_model.items():
        name = own[0]._replace(label=_wrapped(model, width - 4), is_model=True)
        rows += [name] if len(own) == 1 and not own[0].label else [name._replace(system=None), *own]
    return rows


def _about(section: Section) -> str:
    return f"{section.title} ({section.data.lang}, {section.match})" if section.match else section.title


def _score_panel(axes: Axes, rows: list[_Row], measure: str, *, named: bool) -> None:
    edges = [0, *accumulate(row.height for row in rows)]
    middles = [top + row.height / 2 + (0 if row.system else 0.15) for top, row in zip(edges, rows, strict=False)]
    settings = list(dict.fromkeys(row.label for row in rows if not row.is_model))
    for row, middle in zip(rows, middles, strict=True):
        if baseline := row.section.baseline:
            axes.vlines(baseline[1], middle - row.height / 2, middle + row.height / 2, color=_MUTED, linestyle=":")
        if not row.system:
            continue
        values, paper = row.system.values(measure), row.system.paper
        score = fmean(values)
        colour = _COLOURS[0 if row.is_model else settings.index(row.label) % len(_COLOURS)]
        if len(values) > 1:
            axes.plot(values, [middle] * len(values), "|", color=colour, markersize=8)
        else:
            low, high = row.system.entries[0].scores["ci"].get(measure) or (score, score)
            axes.plot([low, high], [middle, middle], color=colour, linewidth=2, alpha=0.55, solid_capstyle="butt")
        axes.plot(score, middle, "o", color=colour, markersize=6)
        if paper:
            axes.plot(paper.scores[measure], middle, "D", color=_INK, fillstyle="none", markersize=5)
        # Above the point, where it cannot be taken for the published figure's.
        axes.annotate(f"{score:.1f}", (score, middle), (0, 4.5), textcoords="offset points", ha="center", fontsize=7.5)
    low, high = axes.get_xlim()
    axes.set(xlim=(low - 2, high + 2), ylim=(edges[-1] + 0.1, -0.3))
    axes.set_xticks([tick for tick in axes.get_xticks() if max(0, low - 2) <= tick <= min(100, high + 2)])
    axes.set_yticks(middles if named else [], [row.label for row in rows] if named else [])
    for text, row in zip(axes.get_yticklabels(), rows, strict=False):
        text.set(color=_INK if row.is_model else _MUTED, fontweight="bold" if row.is_model else "normal")
    axes.tick_params(length=0, pad=6)
    axes.grid(axis="x")


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=4, placeholder="…")


def _curves(trainings: list[TrainingRun], *, narrow: bool) -> Figure | None:
    """Each training's loss and, where it was watched, its validation accuracy; a line for each seed."""
    panels = []
    for run in trainings:
        selection = run.record.details.get("selection", {})
        kept = f"sweep/lr{selection['learning_rate']:g}-batch{selection['batch_size']}-seed*/" if selection else ""
        files = sorted(run.folder.glob(f"{kept}losses.jsonl"))
        if losses := [_smoothed(run.rows(str(path.relative_to(run.folder)))) for path in files]:
            panels.append((run, "training loss", "step", losses))
        if by_seed := selection.get("validation_by_seed"):
            accuracies: list[list[tuple[float, float]]] = [list(enumerate(each, 1)) for each in by_seed.values()]
            panels.append((run, "validation accuracy", "epoch", accuracies))
    if not panels:
        return None
    columns = 1 if narrow else len(panels) if len(panels) == 3 else 2 if len(panels) < 3 else 4
    rows = math.ceil(len(panels) / columns)
    width = _NARROW if narrow else _WIDTH
    figure = Figure((width, 2.3 * rows))
    # Fixed margins: working out a layout for dozens of panels takes longer than everything else.
    figure.subplots_adjust(0.7 / width, 0.21 / rows, 0.98, 1 - 0.19 / rows, wspace=0.11 * columns, hspace=0.75)
    for number, (run, measure, unit, lines) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        for line in lines:
            marker = "o" if len(line) <= 12 else ""
            colour, alpha = _COLOURS[unit == "epoch"], 1 if len(lines) == 1 else 0.5
            axes.plot(*zip(*line, strict=True), marker=marker, markersize=3, linewidth=1.3, color=colour, alpha=alpha)
        if unit == "epoch":
            axes.axvline(run.record.details["selection"]["epoch"], color=_MUTED, linestyle=":")
        title = "\n".join(_short(text, int(12 * width / columns)) for text in (model_label(run), f"run {run.name}"))
        axes.set_title(title, loc="left", fontsize=8.5, y=1)
        axes.set(xlabel="epoch (dotted: the chosen one)" if unit == "epoch" else unit, ylabel=measure)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        axes.grid(axis="y")
    return figure


def _smoothed(history: list[Row]) -> list[tuple[float, float]]:
    size = math.ceil(len(history) / _CURVE_POINTS) or 1
    parts = [history[start : start + size] for start in range(0, len(history), size)]
    return [(part[-1]["step"], fmean(step["loss"] for step in part)) for part in parts]


def _seeds(trainings: list[TrainingRun], *, narrow: bool) -> Figure | None:
    """Every seed's accuracy, with their mean and the score of the model that was kept."""
    rows = [
        (run, spread, run.public()["evaluations"].get(name, {"data": name}))
        for run in trainings
        for name, spread in run.record.details.get("selection", {}).get("spread", {}).items()
    ]
    if not rows:
        return None
    width, lines = (_NARROW, 3) if narrow else (_WIDTH, 1.7)
    figure = Figure((width, lines * _ROW * len(rows) + 1), layout="constrained")
    axes = figure.add_subplot()
    for row, (_, spread, kept) in enumerate(rows):
        values = list(spread["by_seed"].values())
        # Spread over the row's height, so that equal seeds do not hide each other.
        heights = [row + 0.4 * (number / (len(values) - 1) - 0.5) for number in range(len(values))]
        axes.plot(values, heights, "o", color=_COLOURS[0], alpha=0.6, markersize=4.5, label="a seed")
        axes.plot(spread["mean"], row, "|", color=_INK, markersize=16, label="their mean")
        if "accuracy" in kept:
            axes.plot(kept["accuracy"], row, "*", color=_COLOURS[1], markersize=9, label="the saved model")
            axes.plot([kept["chance"]] * 2, [row - 0.5, row + 0.5], ":", color=_MUTED, label="chance")
    fit = partial(_wrapped, width=26) if narrow else partial(_short, width=64)
    labels = [
        "\n".join(map(fit, (f"{model_label(run)}, {setting_label(run)}", f"on {kept['data']}")))
        for run, _, kept in rows
    ]
    axes.set_yticks(range(len(rows)), labels)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="accuracy")
    axes.tick_params(length=0)
    axes.grid(axis="x")
    key = list({line.get_label(): line for line in axes.lines}.values())
    figure.legend(handles=key, loc="outside lower right", ncols=2 if narrow else 4)
    return figure


def _short(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"

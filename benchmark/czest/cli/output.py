"""Results on the terminal."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout
from typing import Any

from czest.runtime.progress import is_first_process
from czest.storage import writing

Result = dict[str, Any]


def report(work: Callable[..., Result], show: Callable[[Result], None], /, *, as_json: bool, **arguments: Any) -> None:
    """Call a command's function, with whatever libraries print sent to stderr, and then print its result once."""
    with redirect_stdout(sys.stderr):
        result = work(**arguments)
    if not is_first_process():
        return
    with writing("the standard output"):
        if as_json:
            print(json.dumps(result, indent=2))
        else:
            show(result)


def show_table(rows: Sequence[Sequence[str]], indent: str = "  ") -> None:
    """Left-aligned columns of plain text, so that users' strings are never read as markup."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print((indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))).rstrip())


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}")


def interval(bounds: Sequence[float] | None, unit: str | None = None) -> str:
    return f"95% interval {bounds[0]:.1f} to {bounds[1]:.1f}{f' by {unit}' if unit else ''}" if bounds else ""


def show_scores(result: Result) -> None:
    """A QA or COPA result."""
    model = f"{result['model']} on " if "model" in result else ""
    print(f"{model}{result['data']} ({result['lang']}, {result['total']:,} examples)")
    rows = [
        [title, f"{result[key]:6.2f}", interval(result["ci"].get(key), result.get("ci_unit"))]
        for key, title in (("exact", "Exact match"), ("f1", "F1"), ("accuracy", "Accuracy"))
        if key in result
    ]
    if "NoAns_total" in result:
        for part, title in (("HasAns", "Answerable"), ("NoAns", "Unanswerable")):
            if f"{part}_total" in result:
                detail = f"exact {result[f'{part}_exact']:.2f}, of {result[f'{part}_total']:,}"
                rows.append([f"{title} F1", f"{result[f'{part}_f1']:6.2f}", detail])
        rows.append(["Always abstaining", f"{result['always_abstain']:6.2f}", "baseline"])
    if "best_f1" in (tuned := result.get("tuned_on_this_set", result)):
        rows.append(["Best F1", f"{tuned['best_f1']:6.2f}", "with the no-answer threshold tuned on this very set"])
    for match, scores in result.get("by_match", {}).items():
        rows.append([f"F1 by {match}", f"{scores['f1']:6.2f}", f"exact {scores['exact']:.2f}"])
    if "accuracy" in result:
        rows.append(["Chance", f"{result['chance']:6.2f}", "baseline"])
    if result.get("missing"):
        rows.append(
            ["Missing", f"{result['missing']:6,}", "predictions, each scored 0" if "f1" in result else "predictions"]
        )
    show_table(rows)
    print(f"Signature: {result['signature']}")
    show_notes(result["notes"])
    if "run" in result:
        print(f"Saved in {result['run']}")

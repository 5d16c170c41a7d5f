"""Results on the terminal."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout

from czest.base.progress import is_first_process
from czest.base.storage import writing
from czest.base.types import Result
from czest.options.record import Command


def run_and_print(command: Command, show: Callable[[Result], None], as_json: bool) -> Result:
    """Whatever libraries print goes to stderr, and only one process prints the result."""
    with redirect_stdout(sys.stderr):
        result = command.run()
    if is_first_process():
        with writing("the standard output"):
            if as_json:
                print(json.dumps(result, indent=2))
            else:
                show(result)
    return result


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

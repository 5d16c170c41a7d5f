"""`czest export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import czest

from .options import Json
from .output import Result, report, show_notes, show_table


def export(
    dataset: Annotated[str, Argument(metavar="DATASET", help="czech_squad or estcopa.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="Where the Parquet files and the card go.")],
    source: Annotated[Path | None, Option(help="A local copy of the release: an archive or a folder.")] = None,
    as_json: Json = False,
) -> None:
    """Write a dataset as a folder that plain load_dataset reads."""
    report(czest.export, _show, **locals())


def _show(result: Result) -> None:
    entries = [(config, *pair) for config, splits in result["configs"].items() for pair in splits.items()]
    show_table([[config, split, f"{entry['rows']:,} rows"] for config, split, entry in entries])
    show_notes(note for _, _, entry in entries for note in entry["notes"])
    print(f"Load it with load_dataset({result['folder']!r}, {entries[0][0]!r})")

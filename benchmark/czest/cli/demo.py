"""`czest demo`."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import czest

from .options import Json, Overwrite
from .output import Result, report, show_scores, show_table

_REAL_RUNS = (
    "eval qa deepset/xlm-roberta-large-squad2 czech_squad:v2.0:validation",
    "eval copa facebook/xglm-564M estcopa:human:test",
    "eval copa tartuNLP/gpt-for-est-base estcopa:human:test",
)


def demo(
    out: Annotated[Path | None, Option(help="A folder for the two runs. Default: new ones under runs/.")] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Try the metric and two small models on the embedded sample. No dataset is downloaded."""
    report(czest.demo, _show, **locals())


def _show(result: Result) -> None:
    matches = result["matches"]
    print("\n1. What morphology changes: the same 30 Czech answers, three of them wrong, under three matches\n")
    scores = [[match, f"{each['exact']:.1f}", f"{each['f1']:.1f}"] for match, each in matches.items()]
    show_table([["Match", "Exact", "F1"], *scores])
    print()
    seen: dict[tuple[str, ...], list[list[str]]] = {}
    for verdicts in zip(*(each["explanations"] for each in matches.values()), strict=True):
        pattern = tuple("right" if verdict["exact"] else "wrong" for verdict in verdicts)
        if "wrong" in pattern:
            seen.setdefault(pattern, []).append([verdicts[0]["gold"], verdicts[0]["prediction"], *pattern])
    show_table([["Gold", "Answer", *matches], *(row for rows in seen.values() for row in rows[:2])])

    print("\n2. Two real models. Both are small English-only stand-ins, so expect poor scores in Czech and Estonian.\n")
    for task in ("qa", "copa"):
        show_scores(result[task])
        print()

    print("3. The real datasets, with models that know these languages\n")
    command = "czest" if shutil.which("czest") or Path(sys.argv[0]).stem != "czest" else sys.argv[0]
    show_table([[f"{command} {arguments}"] for arguments in _REAL_RUNS])

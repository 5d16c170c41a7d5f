"""Scoring English answers, beside `evaluate`'s `squad_v2`."""

from pathlib import Path

import czest
from czest.base.types import Result
from timing import Contender, Job

from .common import CZEST, printed, script


def job(predictions: str, gold: str, stock: str, folder: Path) -> Job:
    files = [Path(predictions).resolve(), Path(gold).resolve()]

    def agreement(ours: Result, theirs: Result) -> str:
        if abs(ours["f1"] - theirs["f1"]) > 2:
            raise SystemExit(f"Lemmas should change little in English, but F1 is {ours['f1']} against {theirs['f1']}.")
        return f"F1 {theirs['f1']:.1f}; by lemma {ours['f1']:.1f}"

    def exactly(ours: Result, theirs: Result) -> str:
        official = czest.score(files[0], files[1], match="squad", lang="en")["f1"]
        if abs(official - theirs["f1"]) > 1e-6:
            raise SystemExit(f"With --match squad, F1 is {official} against {theirs['f1']}.")
        return agreement(ours, theirs)

    contenders = [
        Contender("czest", [*CZEST, "score", *files, "--lang", "en", "--json"], printed),
        Contender("czest-czech", [*CZEST, "score", *files, "--lang", "cs", "--json"], printed),
        Contender("squad_v2", [*script("stock_metric.py"), stock, *files], printed, exactly),
    ]
    return Job(folder, contenders, agreement)

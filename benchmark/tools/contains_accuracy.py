"""Measure how well `contains` agrees with a grading model on real replies.

    python benchmark/tools/contains_accuracy.py replies.jsonl.gz [--half fit|report] [--misses]

Rows have `system`, `question`, `answer`, `reply` and `grade`. The questions are split in two by a hash. Change the
rules by the `fit` half alone, and publish the `report` half, whose misses are never shown.
"""

import argparse
import gzip
import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import morph_squad


class Reply(NamedTuple):
    system: str
    question: str
    answer: str
    reply: str
    grade: str

    @property
    def half(self) -> str:
        return "report" if zlib.crc32(self.question.encode()) % 2 else "fit"


def agreement(replies: Sequence[Reply], accepted: Sequence[bool]) -> str:
    """Precision, recall, Cohen's kappa, and the largest gap in one system's score."""
    correct = [reply.grade == "correct" for reply in replies]
    pairs = list(zip(accepted, correct, strict=True))
    both, ours, theirs = fmean(a and b for a, b in pairs), fmean(accepted), fmean(correct)
    chance = ours * theirs + (1 - ours) * (1 - theirs)
    kappa = (fmean(a == b for a, b in pairs) - chance) / (1 - chance)
    gap = max(
        abs(fmean(a - b for reply, (a, b) in zip(replies, pairs, strict=True) if reply.system == system))
        for system in {reply.system for reply in replies}
    )
    return f"precision {both / ours:6.1%}  recall {both / theirs:6.1%}  kappa {kappa:.3f}  gap {100 * gap:4.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("replies", type=Path)
    parser.add_argument("--lang", default="cs")
    parser.add_argument("--half", choices=("fit", "report"), default="fit")
    parser.add_argument("--misses", action="store_true", help="show the fit half's disagreements")
    arguments = parser.parse_args()
    with gzip.open(arguments.replies, "rt", encoding="utf-8") as lines:
        every = [Reply(**json.loads(line)) for line in lines]

    half = arguments.half
    replies = [reply for reply in every if reply.half == half]
    references = [{"id": i, "answers": [each.answer], "question": each.question} for i, each in enumerate(replies)]
    predictions = {i: each.reply for i, each in enumerate(replies)}
    rows = morph_squad.explain(predictions, references, lang=arguments.lang, contains=True)
    print(f"{half}: {len(replies):,} replies to {len({reply.question for reply in replies}):,} questions")
    print("  exact    ", agreement(replies, [row["exact"] > 0 for row in rows]))
    print("  substring", agreement(replies, [each.answer.lower() in each.reply.lower() for each in replies]))
    print("  contains ", agreement(replies, [row["contains"] > 0 for row in rows]))
    for reply, row in zip(replies, rows, strict=True):
        if arguments.misses and half == "fit" and bool(row["contains"]) != (reply.grade == "correct"):
            print(f"    {reply.grade} | {reply.answer} | {row['contains_reason']} | {reply.reply[:200]!r}")


if __name__ == "__main__":
    main()

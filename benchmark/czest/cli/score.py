"""`czest score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import czest

from .options import DATA_HELP, Blanks, Json, Lang, Match, Tagger
from .output import Result, interval, report, show_scores, show_table


def score(
    predictions: Annotated[
        Path,
        Argument(metavar="PREDICTIONS", help="{id: text} JSON, rows with id and prediction_text, or a run's folder."),
    ],
    gold: Annotated[str, Argument(metavar="GOLD", help=DATA_HELP)],
    match: Match = "lemma",
    lang: Lang = None,
    abstain: Blanks = None,
    tagger: Tagger = None,
    derinet: Annotated[Path | None, Option(help="A DeriNet 2.x TSV to replace the tagger's derivations.")] = None,
    version: Annotated[str | None, Option("--squad-version", help="The official script to follow: 1.1 or 2.0.")] = None,
    no_answer_probabilities: Annotated[Path | None, Option("--na-probs", help="{id: number} JSON, or rows.")] = None,
    no_answer_threshold: Annotated[float, Option(help="Abstain above this no_answer_probability.")] = 1.0,
    per_question: Annotated[bool, Option("--per-question", help="Give each question's scores.")] = False,
    explain: Annotated[bool, Option("--explain", help="Show why each answer matched or not, word by word.")] = False,
    against: Annotated[Path | None, Option(help="A baseline's predictions, for a paired test.")] = None,
    seed: Annotated[int | None, Option(help="Seeds the intervals and the test.")] = None,
    as_json: Json = False,
) -> None:
    """Score QA predictions against gold answers."""
    report(czest.score, _show, **locals())


def _show(result: Result) -> None:
    for each in result.get("explanations", ()):
        print(f"{each['id']}: exact {each['exact']:.0f}, F1 {each['f1']:.1f}; {each['verdict']}")
        if each["exact"] and each["prediction"] == each["gold"]:
            continue  # nothing to explain
        rows = [[" ", repr(each["prediction"]), repr(each["gold"]), "(prediction, gold)"]]
        rows += [
            ["=" if word["matched"] else "x", word["prediction"] or "", word["gold"] or "", word["reason"]]
            for word in each["words"]
        ]
        show_table(rows)
        print()
    if questions := result.get("per_question"):
        show_table(
            [["id", "exact", "f1"], *([row["id"], f"{row['exact']:.0f}", f"{row['f1']:.2f}"] for row in questions)]
        )
    show_scores(result)
    if test := result.get("paired_test"):
        print("Against the baseline:")
        show_table(
            [
                [
                    title,
                    f"{test[key]['difference']:+6.2f}",
                    interval(test[key]["ci"]),
                    f"p = {test[key]['p_value']:.4f}",
                ]
                for key, title in (("exact", "Exact match"), ("f1", "F1"))
            ]
        )

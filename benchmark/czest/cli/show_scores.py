"""What `eval`, `score`, `train` and `demo` print."""

import shutil
import sys
from pathlib import Path

from czest.base.types import Result
from czest.tasks.table import SCORED_TASKS

from .output import interval, show_notes, show_table

_PARTS = {"YesNo": "Yes/no questions'", "Other": "Other questions'", "HasAns": "Answerable", "NoAns": "Unanswerable"}
_REAL_RUNS = (
    "eval qa deepset/xlm-roberta-large-squad2 czech_squad:v2.0:validation",
    "eval copa facebook/xglm-564M estcopa:human:test",
    "eval copa tartuNLP/gpt-for-est-base estcopa:human:test",
)


def _measures(scores: Result) -> dict[str, str]:
    return {key: title for task in SCORED_TASKS.values() for key, title in task.measures_of(scores).items()}


def evaluation(result: Result) -> None:
    """A QA or COPA result."""
    model = f"{result['model']} on " if "model" in result else ""
    print(f"{model}{result['data']} ({result['lang']}, {result['total']:,} examples)")
    rows = [
        [title, f"{result[key]:6.2f}", interval(result["ci"].get(key), result.get("ci_unit"))]
        for key, title in _measures(result).items()
    ]
    if "reply_words" in result:
        rows.append(["Words in a reply", f"{result['reply_words']:6.1f}", "on average"])
    for part, title in _PARTS.items():
        if f"{part}_total" in result and (part != "HasAns" or "NoAns_total" in result):
            detail = f"exact {result[f'{part}_exact']:.2f}, of {result[f'{part}_total']:,}"
            rows.append([f"{title} F1", f"{result[f'{part}_f1']:6.2f}", detail])
    if "NoAns_total" in result:
        rows.append(["Always abstaining", f"{result['always_abstain']:6.2f}", "baseline"])
    if "best_f1" in (tuned := result.get("tuned_on_this_set", result)):
        rows.append(["Best F1", f"{tuned['best_f1']:6.2f}", "with the no-answer threshold tuned on this very set"])
    for match, scores in result.get("by_match", {}).items():
        rows.append([f"F1 by {match}", f"{scores['f1']:6.2f}", f"exact {scores['exact']:.2f}"])
    if "accuracy" in result:
        rows.append(["Chance", f"{result['chance']:6.2f}", "baseline"])
    if "unreadable" in result:
        rows.append(["Unreadable", f"{result['unreadable']:6,}", "replies"])
    if result.get("missing"):
        fate = ", each scored 0" if "ci" in result else ""
        rows.append(["Missing", f"{result['missing']:6,}", f"predictions{fate}"])
    show_table(rows)
    print(f"Signature: {result['signature']}")
    show_notes(result["notes"])
    if result.get("run"):
        print(f"Saved in {result['run']}")


def scoring(result: Result) -> None:
    for each in result.get("explanations", ()):
        print(f"{each['id']}: exact {each['exact']:.0f}, F1 {each['f1']:.1f}; {each['verdict']}")
        if "contains" in each and not each["exact"]:
            print(f"  contains {each['contains']:.0f}: {each['contains_reason']}")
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
        names = list(_measures(questions[0]))
        rows = [[str(row["id"]), *(f"{row[name]:.{2 * (name == 'f1')}f}" for name in names)] for row in questions]
        show_table([["id", *names], *rows])
    evaluation(result)
    if test := result.get("paired_test"):
        print("Against the baseline:")
        show_table([[title, *_difference(test[key])] for key, title in _measures(test).items()])


def _difference(test: Result) -> list[str]:
    return [f"{test['difference']:+6.2f}", interval(test["ci"]), f"p = {test['p_value']:.4f}"]


def training(result: Result) -> None:
    if "runs" in result:  # several seeds
        for each in result["runs"]:
            training(each)
            print()
        for name, spread in result["spread"].items():
            print(f"{name}, mean ± sd over {len(result['runs'])} seeds")
            means, sds = spread["mean"], spread["sd"]
            show_table([[title, f"{means[key]:.2f} ± {sds[key]:.2f}"] for key, title in _measures(means).items()])
        return
    for scores in result["evaluations"].values():
        evaluation(scores)
        print()
    if scores := result.get("scores"):
        print(
            f"Held-out perplexity {scores['perplexity']:.1f} on {scores['held_out_tokens']:,} tokens "
            f"(unigram baseline {scores['unigram_perplexity']:.1f})"
        )
    if chosen := result.get("selection"):
        print(
            f"Learning rate {chosen['learning_rate']:g}, batch {chosen['batch_size']}, epoch {chosen['epoch']}, "
            f"seed {', '.join(map(str, chosen['members']))}"
        )
        if spreads := chosen.get("spread"):
            columns = ("mean", "sd", "min", "max")
            rows = [[name, *(f"{spread[key]:.2f}" for key in columns)] for name, spread in spreads.items()]
            show_table([["Accuracy over all seeds", *columns], *rows])
    show_notes(result["notes"])
    print(f"The model is in {result['run']}")


def demo(result: Result) -> None:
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
        evaluation(result[task])
        print()

    print("3. The real datasets, with models that know these languages\n")
    command = "czest" if shutil.which("czest") or Path(sys.argv[0]).stem != "czest" else sys.argv[0]
    show_table([[f"{command} {arguments}"] for arguments in _REAL_RUNS])
    print("\n4. A report of the two runs, with every answer. Open it in a browser:\n")
    print(f"  {Path(result['report']).resolve()}")

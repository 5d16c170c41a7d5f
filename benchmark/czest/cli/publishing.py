"""`czest compare`, `report`, `push` and `run`."""

from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import czest
from morph_squad import InputError

from . import output
from .examples import examples
from .options import Json, Tagger
from .output import Result, show_notes, show_table

app = Typer()

Runs = Annotated[list[Path], Argument(metavar="RUN", help="Evaluations, trainings, or folders of them.")]
Rescore = Annotated[str | None, Option("--match", help="Score the saved QA predictions anew under this match.")]


@app.command(epilog=examples("compare"))
def compare(
    runs: Runs,
    match: Rescore = None,
    tagger: Tagger = None,
    shared: Annotated[bool, Option("--shared", help="Compare runs on different data by their shared ids.")] = False,
    all_pairs: Annotated[bool, Option("--all-pairs", help="Test every pair, not each run against the first.")] = False,
    as_json: Json = False,
) -> None:
    """Test whether runs differ, with intervals and paired tests."""
    output.report(czest.compare, _show_comparisons, **locals())


@app.command(epilog=examples("report"))
def report(
    runs: Runs,
    out: Annotated[Path, Option(help=".html, .md, .tex or .csv; or .pdf, .svg or .png for a figure.", metavar="FILE")],
    figure: Annotated[str | None, Option(help="Which figure: scores (the default), curves or seeds.")] = None,
    title: Annotated[str, Option(help="The report's heading.")] = "Results",
    match: Rescore = None,
    tagger: Tagger = None,
    as_json: Json = False,
) -> None:
    """Write tables, figures, or a page with an error browser."""
    output.report(czest.report, _show_report, **locals())


@app.command(epilog=examples("push"))
def push(
    what: Annotated[
        str, Argument(metavar="WHAT", help="czech_squad, estcopa, metric, an exported folder, or a run's folder.")
    ],
    repo: Annotated[str, Argument(metavar="REPO", help="OWNER/NAME on the Hugging Face Hub.")],
    public: Annotated[bool, Option("--public", help="Let everyone see the repository.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List the files, and send nothing.")] = False,
    results: Annotated[bool, Option("--results", help="Of a training, push the results and not the model.")] = False,
    source: Annotated[Path | None, Option(help="A local copy of the dataset's release.")] = None,
    static: Annotated[bool, Option("--static", help="Push the metric without its Gradio try-it page.")] = False,
    as_json: Json = False,
) -> None:
    """Publish a dataset, the metric, a model or results on the Hub."""
    output.report(czest.push, _show_push, **locals())


@app.command(epilog=examples("run"))
def run(
    recipe: Annotated[
        str, Argument(metavar="RECIPE", help="A TOML file, czech_table2, or estcopa_table4 to estcopa_table7.")
    ],
    out: Annotated[Path | None, Option(help="The folder for the runs and the report.", metavar="DIR")] = None,
    only: Annotated[list[str] | None, Option(help="Only the runs with such a name.", metavar="PATTERN")] = None,
    model: Annotated[list[str] | None, Option(help="Swap one of the recipe's models.", metavar="NAME=MODEL")] = None,
    data: Annotated[list[str] | None, Option(help="A local copy of a dataset.", metavar="NAME=PATH")] = None,
    values: Annotated[list[str] | None, Option("--set", help="Change a value or option.", metavar="NAME=VALUE")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Check the recipe and list its runs.")] = False,
    smoke: Annotated[bool, Option("--smoke", help="Run the plan on tiny models and the sample, offline.")] = False,
    as_json: Json = False,
) -> None:
    """Run a recipe's experiments, and report them. Repeat the command to resume."""
    failed = []

    def work() -> Result:
        changes = {
            "models": _pairs("--model", model),
            "data": _pairs("--data", data),
            "values": _pairs("--set", values),
        }
        result: Result = czest.run_recipe(recipe, out, only=only or (), dry_run=dry_run, smoke=smoke, **changes)
        failed.extend(result["failed"])
        return result

    output.report(work, _show_recipe, as_json=as_json)
    if failed:
        raise Exit(1)


def _pairs(option: str, arguments: list[str] | None) -> dict[str, str]:
    for argument in arguments or ():
        if "=" not in argument:
            raise InputError(f"{option} takes NAME=VALUE, not {argument!r}.")
    return dict(argument.split("=", 1) for argument in arguments or ())


def _show_comparisons(result: Result) -> None:
    for (a, b), group in groupby(result["comparisons"], lambda each: (each["a"]["run"], each["b"]["run"])):
        first, *_ = measures = list(group)
        for side, folder in (("a", a), ("b", b)):
            print(f"{side.upper()}: {folder} on {first[side]['data']}")
        rows = [
            [
                each["measure"],
                *(f"{each[side]['score']:.2f}" for side in "ab"),
                f"{each['difference']:+.2f}",
                "{:+.2f} to {:+.2f}".format(*each["ci"]) if each["ci"] else "",
                *(f"{each[key]:.4f}" if each[key] >= 1e-4 else "<0.0001" for key in ("p_value", "p_adjusted")),
                "significant" if each["significant"] else "not significant",
            ]
            for each in measures
        ]
        show_table([["", "A", "B", "B - A", "95% interval", "p", "adjusted p", ""], *rows])
        print(f"  {first['total']:,} examples; test: {first['test']}")
        for signature in dict.fromkeys(first[side]["signature"] for side in "ab"):
            print(f"  Signature: {signature}")
        print()
    if (count := len(result["comparisons"])) > 1:
        print(f"p is adjusted for {count} comparisons by Holm's method; the intervals are not.")
    show_notes(result["notes"])


def _show_report(result: Result) -> None:
    show_notes(result["notes"])
    print(f"Wrote {result['out']} from {len(result['runs']):,} runs.")


def _show_push(result: Result) -> None:
    rows = [[path, f"{size:,} bytes"] for path, size in result["files"].items()]
    show_table(rows + [[path, "deleted"] for path in result["deleted"]])
    show_notes(result["notes"])
    target = f"the {'private' if result['private'] else 'public'} {result['repo_type']} {result['repo']}"
    if result["dry_run"]:
        print(f"Would push to {target}. Nothing was sent.")
    else:
        print(f"{'Pushed to' if result['changed'] else 'Nothing changed in'} {target}: {result['url']}")


def _show_recipe(result: Result) -> None:
    show_table([[each["name"], each["status"], each["command"], each["summary"]] for each in result["runs"]])
    for each in result["runs"]:
        if "error" in each:
            print(f"{each['name']}: {each['error']}")
    show_notes(result["notes"])
    if result["reports"]:
        print(f"Reports: {', '.join(result['reports'])}")

"""What `translate`, `locate`, `sheet` and `ter` print."""

from czest.base.types import Result
from czest.building.options import REVIEWED

from .output import show_notes, show_table


def translation(result: Result) -> None:
    print(f"{result['data']}, {result['from']} to {result['to']} by {result['translator']['name']}")
    print(f"  {result['total']:,} examples, {result['sentences']:,} distinct sentences, {result['cached']:,} cached")
    _show_end(result)


def location(result: Result) -> None:
    print(f"{result['data']}, located by the method {result['method']}, --min-confidence {result['min_confidence']:g}")
    show_table(
        [
            ["Dataset", "English questions", f"Questions in {result['lang']}", "Percentage kept"],
            [
                f"SQuAD {result['version']}",
                f"{result['total']:,}",
                f"{result['kept']:,}",
                _percent(result["kept_percent"]),
            ],
        ]
    )
    titles = {"kept_percent": "Kept", "exact_of_kept": "Gold span, of kept", "exact_of_all": "Gold span, of all"}
    keys = [key for key in titles if key in result]
    rows = [[f"{row['min_confidence']:.1f}", *(_percent(row[key]) for key in keys)] for row in result["by_confidence"]]
    print()
    show_table([["--min-confidence", *(titles[key] for key in keys)], *rows])
    if counts := result["corrections"]:
        print(f"\n{REVIEWED.format(**counts)}")
    _show_end(result)
    if result["review"]:
        print(f"Review the spans in {result['review']}, then repeat this command with --corrections FILE --overwrite.")


def sheet(result: Result) -> None:
    print(f"{result['total']:,} items. The editor corrects premise, choice1 and choice2, and may fill likelier_choice.")
    _show_end(result)


def edits(result: Result) -> None:
    if "machine" in result:
        print(f"{', '.join(result['machine'])} against {', '.join(result['edited'])}")
    edits = f"{result['ter'] / 100:.2f} as a fraction: {result['edits']:,} edits in {result['words']:,} words"
    rows = [
        ["TER", f"{result['ter']:6.2f}", edits],
        ["Changed", f"{result['changed']:6,}", f"of {result['sentences']:,} sentences"],
    ]
    if result.get("annotated"):
        rows.append(["Label agreement", f"{result['agreement']:6.2f}", f"on {result['annotated']:,} items"])
    show_table(rows)
    print(f"Signature: {result['signature']}")
    _show_end(result)


def _show_end(result: Result) -> None:
    show_notes(result["notes"])
    if "out" in result:
        print(f"Saved in {result['out']}")


def _percent(value: float | None) -> str:
    return "–" if value is None else f"{value:.1f}%"

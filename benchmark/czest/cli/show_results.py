"""What `compare`, `report`, `run`, `export` and `push` print."""

from collections import defaultdict
from itertools import groupby

from czest.base.types import Result

from .output import show_notes, show_table

_TEST = ("A", "B", "B - A", "95% interval", "p", "adjusted p", "")


def comparisons(result: Result) -> None:
    if any(len(each["runs"]) > 1 for each in result["systems"]):
        for (data, total), systems in groupby(result["systems"], lambda each: (each["data"], each["total"])):
            print(f"Systems on {data} ({total:,} examples), mean ± sd")
            show_table([[each["name"], _runs(each), _means(each)] for each in systems])
            print()
    for _, group in groupby(result["comparisons"], lambda each: (each["a"]["run"], each["b"]["run"])):
        first, *_ = measures = list(group)
        for side in "ab":
            own = first[side]
            name = f"{own['system']} ({_runs(own) if len(own['runs']) > 1 else own['run']})"
            print(f"{side.upper()}: {own['run'] if own['run'].endswith(own['system']) else name} on {own['data']}")
        show_table([["", *_TEST], *([each["measure"], *_test(each)] for each in measures)])
        print(f"  {first['total']:,} examples; test: {first['test']}")
        for signature in dict.fromkeys(first[side]["signature"] for side in "ab"):
            print(f"  Signature: {signature}")
        print()
    tables = defaultdict(list)
    for part in result["breakdown"]:
        for each in part["comparisons"]:
            title = f"{each['measure']} by {part['by']} on {part['data']}"
            about = f"{title}\nA: {each['a']['system']}\nB: {each['b']['system']}"
            tables[about, each["a"]["run"]].append(
                [" ".join(part["value"].split()), f"{part['total']:,}", *_test(each)]
            )
    for (about, _), rows in tables.items():
        print(about)
        show_table([["", "examples", *_TEST], *rows])
        print()
    if (count := len(result["comparisons"])) > 1:
        print(f"p is adjusted for {count} comparisons by Holm's method; the intervals are not.")
    if tables:
        print(f"The breakdown's {sum(map(len, tables.values())):,} comparisons are adjusted among themselves.")
    show_notes(result["notes"])


def _runs(system: Result) -> str:
    return f"{len(system['runs'])} run{'s' * (len(system['runs']) > 1)}"


def _means(system: Result) -> str:
    spread = {key: "" if sd is None else f" ± {sd:.2f}" for key, sd in system["sd"].items()}
    return "  ".join(f"{key} {mean:5.2f}{spread[key]:7}" for key, mean in system["mean"].items()).rstrip()


def _test(each: Result) -> list[str]:
    return [
        *(f"{each[side]['score']:.2f}" for side in "ab"),
        f"{each['difference']:+.2f}",
        "{:+.2f} to {:+.2f}".format(*each["ci"]) if each["ci"] else "",
        *(f"{each[key]:.4f}" if each[key] >= 1e-4 else "<0.0001" for key in ("p_value", "p_adjusted")),
        "significant" if each["significant"] else "not significant",
    ]


def report(result: Result) -> None:
    show_notes(result["notes"])
    print(f"Wrote {result['out']} from {len(result['runs']):,} runs.")


def push(result: Result) -> None:
    rows = [[path, f"{size:,} bytes"] for path, size in result["files"].items()]
    show_table(rows + [[path, "deleted"] for path in result["deleted"]])
    if result["dry_run"]:
        print(f"\nThe card, before any edits on the Hub are merged into it:\n\n{result['card']}")
    show_notes(result["notes"])
    target = f"the {'private' if result['private'] else 'public'} {result['repo_type']} {result['repo']}"
    if result["dry_run"]:
        print(f"Would push to {target}. Nothing was sent.")
    else:
        print(f"{'Pushed to' if result['changed'] else 'Nothing changed in'} {target}: {result['url']}")


def recipe(result: Result) -> None:
    show_table([[each["name"], each["status"], each["command"], each["summary"]] for each in result["runs"]])
    for each in result["runs"]:
        if "error" in each:
            print(f"{each['name']}: {each['error']}")
    show_notes(result["notes"])
    if result["reports"]:
        print(f"Reports: {', '.join(result['reports'])}")


def export(result: Result) -> None:
    entries = [(config, *pair) for config, splits in result["configs"].items() for pair in splits.items()]
    show_table([[config, split, f"{entry['rows']:,} rows"] for config, split, entry in entries])
    show_notes(result["notes"])
    print(f"Load it with load_dataset({result['folder']!r}, {entries[0][0]!r})")

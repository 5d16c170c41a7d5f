"""Print the docs' table of how many right and wrong answer pairs a match accepts.

    python benchmark/tools/metric_accuracy.py FOLDER [--match lemma] [--tagger FILE]

FOLDER holds `LANG-SOURCE.tsv` files, unquoted, with the columns `gold`, `prediction`, `same` (1 or 0) and `kind`.
Only totals are printed, so that a held-out folder stays unseen.
"""

import argparse
import csv
from pathlib import Path

import morph_squad


def table_row(path: Path, match: str, tagger: str | None) -> str:
    with path.open(encoding="utf-8") as file:
        pairs = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    result = morph_squad.score(
        {str(number): pair["prediction"] for number, pair in enumerate(pairs)},
        [{"id": str(number), "answers": [pair["gold"]]} for number, pair in enumerate(pairs)],
        match,
        lang=path.name.partition("-")[0],
        tagger=tagger,
        per_question=True,
    )

    def accepted(column: str, value: str) -> list[bool]:
        rows = zip(pairs, result["per_question"], strict=True)
        return [row["exact"] == 100 for pair, row in rows if pair[column] == value]

    shares = [accepted("same", value) for value in ("1", "0")]
    counts = [accepted("kind", value) for value in ("degree", "negation")]
    cells = [f"{sum(each) / len(each):.1%} of {len(each):,}" if each else "" for each in shares]
    cells += [f"{sum(each)} of {len(each)}" if each else "" for each in counts]
    return f"| `{path.stem}` | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--match", default="lemma", choices=morph_squad.MATCHES)
    parser.add_argument("--tagger", help="a Czech tagger; only the Czech files are then read")
    options = parser.parse_args()
    paths = sorted(options.folder.glob("cs-*.tsv" if options.tagger else "*-*.tsv"))
    if not paths:
        parser.error(f"{options.folder} holds no LANG-SOURCE.tsv file")
    print(
        "| Pairs | Right pairs accepted | Wrong pairs accepted | Of those, degree | Negation |\n|---|--:|--:|--:|--:|"
    )
    for path in paths:
        print(table_row(path, options.match, options.tagger), flush=True)


if __name__ == "__main__":
    main()

"""`czest translate`, `czest locate`, `czest sheet` and `czest ter`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import czest

from .examples import examples
from .options import DataSpec, Json, Limit, Precision
from .output import Result, report, show_notes, show_table

app = Typer()
sheets = Typer(
    help="Hand COPA items to a post-editor, and take them back.",
    epilog=examples("sheet"),
    no_args_is_help=True,
)
app.add_typer(sheets, name="sheet")

English = Annotated[str, Argument(metavar="ENGLISH", help="The English data: a built-in name or a file.")]
Translated = Annotated[str, Argument(metavar="TRANSLATED", help="Its translation, as czest translate writes it.")]
OutFile = Annotated[Path, Argument(metavar="OUT", help="The file to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an existing file.")]


@app.command(epilog=examples("translate"))
def translate(
    data: DataSpec,
    out: OutFile,
    translator: Annotated[
        str, Option(metavar="T", help="A Marian, NLLB or T5 model; or lindat or tartunlp, which get the text online.")
    ],
    source: Annotated[str | None, Option("--from", help="The data's language. Default: en.")] = None,
    target: Annotated[str, Option("--to", help="The language to translate into.")] = "cs",
    beams: Annotated[int | None, Option(help="A local model's beam size. Default: the model's own.")] = None,
    precision: Precision = "float32",
    limit: Limit = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Translate SQuAD-shaped or COPA-shaped data. Repeat the command to resume."""
    report(czest.translate, _show_translation, **locals())


@app.command(epilog=examples("locate"))
def locate(
    english: English,
    translated: Translated,
    out: OutFile,
    method: Annotated[str, Option(help="best (word alignment and lemmas) or paper (DeriNet roots).")] = "best",
    lang: Annotated[str | None, Option(help="The translation's language. Default: its own, or else cs.")] = None,
    tagger: Annotated[str | None, Option(help="A MorphoDiTa tagger's file or name. best needs none.")] = None,
    min_confidence: Annotated[
        float | None, Option(help="Drop answers below this confidence, from 0 to 1. Default: 0.3, or 0 with paper.")
    ] = None,
    encoder: Annotated[str | None, Option(help="The encoder that aligns words. Default: mBERT.")] = None,
    precision: Precision = "auto",
    ignore_answers: Annotated[bool, Option("--ignore-answers", help="Use no translated answers.")] = False,
    review: Annotated[Path | None, Option(help="Write an HTML page of the spans, least sure first.")] = None,
    gold: Annotated[str | None, Option(help="The same questions with known spans, to measure against.")] = None,
    limit: Limit = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Find the answers in translated paragraphs. Writes the dataset."""
    report(czest.locate, _show_location, **locals())


@sheets.command("export", epilog=examples("sheet export"))
def export_sheet(
    english: English, translated: Translated, out: OutFile, overwrite: Overwrite = False, as_json: Json = False
) -> None:
    """Write a CSV or TSV sheet for a post-editor, without labels."""
    report(czest.export_sheet, _show_sheet, **locals())


@sheets.command("import", epilog=examples("sheet import"))
def import_sheet(
    sheet: Annotated[Path, Argument(metavar="SHEET", help="The edited sheet, saved as CSV or TSV in UTF-8.")],
    translated: Annotated[str, Argument(metavar="TRANSLATED", help="The translation that the sheet was made from.")],
    out: OutFile,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Read an edited sheet back, and report TER and label agreement."""
    report(czest.import_sheet, _show_edits, **locals())


@app.command(epilog=examples("ter"))
def ter(
    machine: Annotated[str | None, Argument(metavar="MACHINE", help="Machine-translated COPA items.")] = None,
    edited: Annotated[str | None, Argument(metavar="EDITED", help="The same items, post-edited.")] = None,
    source: Annotated[Path | None, Option(help="A local copy of EstCOPA: an archive or a folder.")] = None,
    case_sensitive: Annotated[bool, Option("--case-sensitive", help="Count a change of case as an edit.")] = False,
    normalized: Annotated[bool, Option("--normalized", help="Count punctuation marks as words.")] = False,
    as_json: Json = False,
) -> None:
    """Measure post-editing. Without arguments, compare EstCOPA's mtee and human over all splits."""
    report(czest.ter, _show_edits, **locals())


def _show_translation(result: Result) -> None:
    print(f"{result['data']}, {result['from']} to {result['to']} by {result['translator']['name']}")
    print(f"  {result['total']:,} examples, {result['sentences']:,} distinct sentences, {result['cached']:,} cached")
    _show_end(result)


def _show_location(result: Result) -> None:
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
    _show_end(result)
    if result["review"]:
        print(f"Review the spans in {result['review']}")


def _show_sheet(result: Result) -> None:
    print(f"{result['total']:,} items. The editor corrects premise, choice1 and choice2, and may fill likelier_choice.")
    _show_end(result)


def _show_edits(result: Result) -> None:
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

"""The options of `translate`, `locate`, `sheet` and `ter`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Le

from czest.base.types import File, Result
from czest.data.dataset import DataSource
from czest.options.record import Argument, Command, Option
from czest.options.shared import Count, DataArgument, LimitOption, OverwriteOption, Precision, RuntimeOptions

English = Annotated[DataSource, Argument("The English data: a built-in name or a file.", "ENGLISH")]
Translated = Annotated[DataSource, Argument("Its translation, as czest translate writes it.", "TRANSLATED")]
OutFile = Annotated[File, Argument("The file to write.", "OUT")]
REVIEWED = (
    "A review changed {changed:,} of the spans ({accepted:,} accepted, {remarked:,} re-marked, {dropped:,} dropped)."
)


@dataclass(frozen=True)
class TranslateOptions(RuntimeOptions, Command):
    """Translate SQuAD-shaped or COPA-shaped data. Repeat the command to resume.

    Returns the counts of examples and sentences, and under `flawed` those whose translation may be incomplete.
    """

    examples = ("squad:v1.1:train translated.json --translator Helsinki-NLP/opus-mt-en-cs --to cs",)
    data: DataArgument
    out: OutFile
    translator: Annotated[
        File, Option("A Marian, NLLB or T5 model; or lindat or tartunlp, which get the text online.", "T")
    ]
    source: Annotated[str | None, Option("The data's language. Default: en.", "CODE", ("--from",))] = None
    target: Annotated[str, Option("The language to translate into.", "CODE", ("--to",))] = "cs"
    _: KW_ONLY
    beams: Annotated[Count | None, Option("A local model's beam size. Default: the model's own.")] = None
    precision: Annotated[Precision, Option("A local model's arithmetic.")] = "float32"
    limit: LimitOption = None
    overwrite: OverwriteOption = False

    def run(self) -> Result:
        from .translating import translate

        return translate(self)


@dataclass(frozen=True)
class LocateOptions(RuntimeOptions, Command):
    """Find the answers in translated paragraphs, and write the dataset as SQuAD JSON.

    Returns `kept` and `total`, and how many questions each confidence would keep.
    """

    examples = (
        "squad:v1.1:train translated.json train-v1.1.json --review spans.html",
        "squad:v1.1:train translated.json train-v1.1.json --corrections spans.corrections.json --overwrite",
    )
    english: English
    translated: Translated
    out: OutFile
    method: Annotated[Literal["best", "paper"], Option("Word alignment and lemmas, or DeriNet roots.")] = "best"
    lang: Annotated[str | None, Option("The translation's language. Default: its own, or else cs.", "CODE")] = None
    tagger: Annotated[File | None, Option("A MorphoDiTa tagger's file or name. best needs none.", "FILE")] = None
    _: KW_ONLY
    min_confidence: Annotated[
        float | None, Ge(0), Le(1), Option("Drop answers below this confidence. Default: 0.3, or 0 with paper.")
    ] = None
    encoder: Annotated[File | None, Option("The encoder that aligns words. Default: mBERT.", "MODEL")] = None
    ignore_answers: Annotated[bool, Option("Use no translated answers.")] = False
    review: Annotated[File | None, Option("Write an HTML page on which to check and correct the spans.", "FILE")] = None
    corrections: Annotated[File | None, Option("Apply the file that the review page saved.", "FILE")] = None
    gold: Annotated[DataSource | None, Option("The same questions with known spans, to measure against.", "DATA")] = (
        None
    )
    limit: LimitOption = None
    overwrite: OverwriteOption = False

    def run(self) -> Result:
        from .locating import locate

        return locate(self)


@dataclass(frozen=True)
class ExportSheetOptions(Command):
    """Write a CSV or TSV sheet for a post-editor, without labels."""

    examples = ("copa:en:validation machine.jsonl sheet.csv",)
    english: English
    translated: Translated
    out: OutFile
    _: KW_ONLY
    overwrite: OverwriteOption = False

    def run(self) -> Result:
        from .post_editing import export_sheet

        return export_sheet(self)


@dataclass(frozen=True)
class ImportSheetOptions(Command):
    """Read an edited sheet back, and report TER and label agreement."""

    examples = ("sheet.csv machine.jsonl edited.jsonl",)
    sheet: Annotated[File, Argument("The edited sheet, saved as CSV or TSV in UTF-8.", "SHEET")]
    translated: Annotated[DataSource, Argument("The translation that the sheet was made from.", "TRANSLATED")]
    out: OutFile
    _: KW_ONLY
    overwrite: OverwriteOption = False

    def run(self) -> Result:
        from .post_editing import import_sheet

        return import_sheet(self)


@dataclass(frozen=True)
class TerOptions(Command):
    """Measure post-editing. Without arguments, compare EstCOPA's mtee and human over all splits."""

    examples = ("machine.jsonl edited.jsonl",)
    machine: Annotated[DataSource | None, Argument("Machine-translated COPA items.", "MACHINE")] = None
    edited: Annotated[DataSource | None, Argument("The same items, post-edited.", "EDITED")] = None
    _: KW_ONLY
    source: Annotated[File | None, Option("A local copy of EstCOPA: an archive or a folder.", "PATH")] = None
    case_sensitive: Annotated[bool, Option("Count a change of case as an edit.")] = False
    normalized: Annotated[bool, Option("Count punctuation marks as words.")] = False

    def run(self) -> Result:
        from .post_editing import ter

        return ter(self)

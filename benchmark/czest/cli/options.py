"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

DATA_HELP = (
    "A file, or NAME[:CONFIG][:SPLIT] of a Hub dataset, an exported folder or a built-in one: czech_squad, squad, "
    "sqad, sample_qa; estcopa, xcopa, copa, social_iqa, sample_copa."
)

ModelName = Annotated[str, Argument(metavar="MODEL", help="A Hub id, a folder, or the --out of a training run.")]
DataSpec = Annotated[str, Argument(metavar="DATA", help=DATA_HELP)]
Match = Annotated[str, Option(help="When two answers are the same: squad, surface, lemma, root or paper.")]
Lang = Annotated[
    str | None, Option(help="The language of data that does not know its own. Default: cs for QA, et for COPA.")
]
Blanks = Annotated[
    bool | None,
    Option(
        "--abstain/--no-abstain",
        help="Take a table's few blank answers as unanswerable, or leave their rows out.",
        show_default=False,
    ),
]
Tagger = Annotated[str | None, Option(help="A MorphoDiTa tagger's file or name, for lemma, root and paper.")]
Limit = Annotated[int | None, Option(help="Use only the first N examples.", metavar="N")]
Out = Annotated[Path | None, Option(help="The run's folder. Default: a new one under runs/.", metavar="DIR")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a finished run in --out.")]
Precision = Annotated[str, Option(help="auto, float32 or bf16.")]
MaxLength = Annotated[
    int | None, Option("--max-length", "--max-seq-length", help="Tokens in a window. Default: 384.", show_default=False)
]
Stride = Annotated[
    int | None,
    Option("--stride", "--doc-stride", help="Tokens by which windows overlap. Default: 128.", show_default=False),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object on stdout, and nothing else there.")]

"""The options of `export` and `push`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from czest.base.types import File, Result
from czest.data.catalogue import DATASETS
from czest.options.record import Argument, Command, Option

EXPORTABLE = {name: dataset.export for name, dataset in DATASETS.items() if dataset.export}
LocalCopy = Annotated[File | None, Option("A local copy of the dataset's release: an archive or a folder.", "PATH")]


@dataclass(frozen=True)
class ExportOptions(Command):
    """Write a dataset as a folder that plain load_dataset reads.

    Returns the folder, and each split's file, size and notes.
    """

    examples = ("czech_squad data/czech_squad",)
    dataset: Annotated[str, Argument(f"{' or '.join(EXPORTABLE)}.", "DATASET")]
    folder: Annotated[File, Argument("Where the Parquet files and the card go.", "DIR")]
    source: LocalCopy = None

    def run(self) -> Result:
        from .dataset import export

        return export(self)


@dataclass(frozen=True)
class PushOptions(Command):
    """Publish a dataset, the metric, a model or results on the Hub, in one commit.

    Returns `files` (sizes by path), `deleted`, `changed`, `url` and `notes`, among others.
    """

    examples = ("runs/qa you/xlm-r-czech-qa --dry-run", "metric you/morph_squad --public")
    what: Annotated[File, Argument(f"{', '.join(EXPORTABLE)}, metric, an exported folder, or a run's folder.", "WHAT")]
    repo: Annotated[str, Argument("OWNER/NAME on the Hugging Face Hub.", "REPO")]
    _: KW_ONLY
    public: Annotated[bool, Option("Let everyone see the repository.")] = False
    dry_run: Annotated[bool, Option("List the files, and send nothing.")] = False
    results: Annotated[bool, Option("Of a training, push the results and not the model.")] = False
    source: LocalCopy = None
    static: Annotated[bool, Option("Push the metric without its Gradio try-it page.")] = False

    def run(self) -> Result:
        from .push import push

        return push(self)

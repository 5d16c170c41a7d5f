"""The options of `export` and `push`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from czest.base.types import File, Result
from czest.data.catalogue import DATASETS
from czest.data.dataset import DataSource
from czest.options.record import Argument, Command, Option

EXPORTABLE = {name: dataset.export for name, dataset in DATASETS.items() if dataset.export}
LocalCopy = Annotated[File | None, Option("A local copy of the dataset's release: an archive or a folder.", "PATH")]


@dataclass(frozen=True)
class ExportOptions(Command):
    """Write a dataset as a folder that plain load_dataset reads.

    Returns `folder`, `lang`, `license`, `notes`, and under `configs` each split's file and size.
    """

    examples = ("czech_squad data/czech_squad", "train.json dev.json data/german_squad --name german_squad")
    dataset: Annotated[
        DataSource | Sequence[DataSource],
        Argument(
            f"{' or '.join(EXPORTABLE)}; or with --name, QA or COPA data for each split, as [SPLIT=]DATA.", "FILE"
        ),
    ]
    folder: Annotated[File, Argument("Where the Parquet files and the card go.", "DIR")]
    source: LocalCopy = None
    _: KW_ONLY
    name: Annotated[str | None, Option("What your own dataset is called.", "NAME")] = None
    license: Annotated[str | None, Option("Its licence, as the Hub's id. Default: its source's.", "ID")] = None
    lang: Annotated[str | None, Option("The language of files that do not declare theirs.", "CODE")] = None

    def run(self) -> Result:
        from .dataset import export

        return export(self)


@dataclass(frozen=True)
class PushOptions(Command):
    """Publish a dataset, the metric, a model or results on the Hub, in one commit.

    Returns `files` (sizes by path), `card`, `deleted`, `changed`, `url` and `notes`, among others.
    """

    examples = ("runs/qa you/xlm-r-czech-qa --dry-run", "metric you/morph_squad --public")
    what: Annotated[File, Argument(f"{', '.join(EXPORTABLE)}, metric, an exported folder, or a run's folder.", "WHAT")]
    repo: Annotated[str, Argument("OWNER/NAME on the Hugging Face Hub.", "REPO")]
    _: KW_ONLY
    public: Annotated[bool, Option("Let everyone see the repository.")] = False
    dry_run: Annotated[bool, Option("Show the files and the card, and send nothing.")] = False
    results: Annotated[bool, Option("Of a training, push the results and not the model.")] = False
    source: LocalCopy = None
    static: Annotated[bool, Option("Push the metric without its Gradio try-it page.")] = False
    license: Annotated[str | None, Option("A model's licence, as the Hub's id. Default: its data's.", "ID")] = None
    replace_card: Annotated[bool, Option("Drop the edits that the card has on the Hub.")] = False

    def run(self) -> Result:
        from .push import push

        return push(self)

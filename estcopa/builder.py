"""The `datasets` builder of EstCOPA."""

import hashlib
import json
import warnings
from collections.abc import Iterator
from os import PathLike
from typing import Any, ClassVar

import datasets

from czest_io.releases import warn_if_resized
from morph_squad import DownloadError, InputError

from . import release
from .copa_format import Row

FEATURES = datasets.Features(
    {
        **{name: datasets.Value("string") for name in ("premise", "choice1", "choice2", "question")},
        "label": datasets.ClassLabel(names=["choice1", "choice2"]),
        "idx": datasets.Value("int32"),
    }
)


class EstCopa(datasets.GeneratorBasedBuilder):
    """Builds one config from the release on the Hub, or from `source`."""

    BUILDER_CONFIGS: ClassVar = [datasets.BuilderConfig(name=name, version="1.0.0") for name in release.CONFIGS]

    def __init__(self, config_name: str = "human", source: str | PathLike[str] | None = None, **options: Any) -> None:
        self._rows = {
            split: rows for split in release.ITEMS if (rows := release.read_upstream(config_name, split, source))
        }
        if not self._rows:
            raise InputError(f"{source} holds none of {config_name}/{{{','.join(release.ITEMS)}}}.jsonl.")
        if "test" in self._rows:
            try:
                self._rows["test"] = release.with_test_labels(self._rows["test"], config_name, source)
            except (DownloadError, InputError) as error:
                # The labels come from a second host, which the other splits do not need.
                del self._rows["test"]
                if not self._rows:
                    raise
                warnings.warn(f"EstCOPA is loaded without its test split. {error}", stacklevel=3)
        for split, rows in self._rows.items():
            warn_if_resized(f"estcopa {config_name} {split}", len(rows), release.ITEMS[split])
        # The cache key follows the content, or a changed source would be served from the old rows.
        config_id = f"{config_name}-{hashlib.sha256(json.dumps(self._rows).encode()).hexdigest()[:16]}"
        super().__init__(dataset_name="estcopa", config_name=config_name, config_id=config_id, **options)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description="COPA in Estonian: machine-translated (`mtee`), and then post-edited (`human`).",
            features=FEATURES,
            homepage=release.HOMEPAGE,
            license=release.LICENCE,
            citation=release.CITATION,
        )

    def _split_generators(self, dl_manager: object) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(split, {"split": split}) for split in self._rows]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, Row]]:
        yield from enumerate(self._rows[split])

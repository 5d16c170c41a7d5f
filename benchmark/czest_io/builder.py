"""What the `datasets` builders of both releases share."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import datasets

from .releases import SPEC, warn_if_resized

Row = dict[str, Any]
Source = str | PathLike[str] | None


class ReleaseBuilder(datasets.GeneratorBasedBuilder):
    """Builds one config from the content of each split's file."""

    NAME: ClassVar[str]
    INFO: ClassVar[datasets.DatasetInfo]
    SIZES: ClassVar[Mapping[str, Mapping[str, int]]]  # of the release, by config and split

    def __init__(self, config_name: str, source: Source, files: dict[str, bytes], **options: Any) -> None:
        self._files = files
        self._copy = "" if source is None else f"={Path(source).expanduser().absolute()}"
        # The cache key follows the content, or a changed source would be served from the old rows.
        digest = hashlib.sha256(b"".join(split.encode() + content for split, content in files.items()))
        config_id = f"{config_name}-{digest.hexdigest()[:16]}"
        super().__init__(dataset_name=self.NAME, config_name=config_name, config_id=config_id, **options)

    def load(self) -> datasets.DatasetDict:
        self.download_and_prepare()
        splits, config = self.as_dataset(), self.config.name
        for split, rows in splits.items():
            warn_if_resized(f"{self.NAME} {config} {split}", len(rows), self.SIZES[config][split])
            setattr(rows, SPEC, f"{self.NAME}:{config}:{split}{self._copy}")
        return splits

    @abstractmethod
    def _read(self, content: bytes, split: str) -> list[Row]: ...

    def _info(self) -> datasets.DatasetInfo:
        return self.INFO.copy()

    def _split_generators(self, dl_manager: object) -> list[datasets.SplitGenerator]:
        # Rows are read here because `datasets` hides errors from `_generate_examples` behind its own.
        return [
            datasets.SplitGenerator(split, {"rows": tuple(self._read(content, split))})
            for split, content in self._files.items()
        ]

    def _generate_examples(self, rows: tuple[Row, ...]) -> Iterator[tuple[int, Row]]:
        yield from enumerate(rows)

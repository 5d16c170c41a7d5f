"""The `datasets` builder of Czech SQuAD."""

import hashlib
from collections.abc import Iterator
from os import PathLike
from typing import Any, ClassVar

import datasets

from czest_io.releases import warn_if_resized
from morph_squad import InputError

from . import release
from .squad_format import Row

_TEXT = datasets.Value("string")
FEATURES = datasets.Features(
    {
        "id": _TEXT,
        "title": _TEXT,
        "context": _TEXT,
        "question": _TEXT,
        "answers": {"text": datasets.List(_TEXT), "answer_start": datasets.List(datasets.Value("int32"))},
        "answers_translated": datasets.List(_TEXT),
    }
)


class CzechSquad(datasets.GeneratorBasedBuilder):
    """Builds one config from the release on LINDAT, or from `source`."""

    BUILDER_CONFIGS: ClassVar = [datasets.BuilderConfig(name=name, version="1.0.0") for name in release.QUESTIONS]

    def __init__(self, config_name: str = "v2.0", source: str | PathLike[str] | None = None, **options: Any) -> None:
        self._files = release.find_splits(config_name, source)
        if not self._files:
            names = " nor ".join(release.file_name(config_name, split) for split in release.QUESTIONS[config_name])
            raise InputError(f"{source or 'The download'} holds neither {names}, nor is it one {config_name} file.")
        # The cache key follows the content, or a changed source would be served from the old rows.
        digest = hashlib.sha256()
        for split, content in self._files.items():
            digest.update(split.encode())
            digest.update(content)
        config_id = f"{config_name}-{digest.hexdigest()[:16]}"
        super().__init__(dataset_name="czech_squad", config_name=config_name, config_id=config_id, **options)

    def as_dataset(self, *args: Any, **options: Any) -> Any:
        config = self.config.name
        for split, info in self.info.splits.items():
            warn_if_resized(f"czech_squad {config} {split}", info.num_examples, release.QUESTIONS[config][split])
        return super().as_dataset(*args, **options)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description="SQuAD machine-translated into Czech, with its answers located in the translated paragraphs.",
            features=FEATURES,
            homepage=release.HOMEPAGE,
            license=release.LICENCE,
            citation=release.CITATION,
        )

    def _split_generators(self, dl_manager: object) -> list[datasets.SplitGenerator]:
        # Rows are read here because `datasets` hides errors from `_generate_examples` behind its own.
        return [
            datasets.SplitGenerator(split, {"rows": tuple(release.read_split(content, self.config.name, split))})
            for split, content in self._files.items()
        ]

    def _generate_examples(self, rows: tuple[Row, ...]) -> Iterator[tuple[int, Row]]:
        yield from enumerate(rows)

"""The `datasets` builder of Czech SQuAD."""

from typing import Any, ClassVar

import datasets

from czest_io.builder import ReleaseBuilder, Row, Source
from morph_squad import InputError

from . import release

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


class CzechSquad(ReleaseBuilder):
    """Builds one config from the release on LINDAT, or from `source`."""

    NAME, SIZES = "czech_squad", release.QUESTIONS
    BUILDER_CONFIGS: ClassVar = [datasets.BuilderConfig(name=name, version="1.0.0") for name in SIZES]
    INFO = datasets.DatasetInfo(
        description="SQuAD machine-translated into Czech, with its answers located in the translated paragraphs.",
        features=FEATURES,
        homepage=release.HOMEPAGE,
        license=release.LICENCE,
        citation=release.CITATION,
    )

    def __init__(self, config_name: str = "v2.0", source: Source = None, **options: Any) -> None:
        if not (files := release.find_splits(config_name, source)):
            names = " nor ".join(release.file_name(config_name, split) for split in self.SIZES[config_name])
            raise InputError(f"{source or 'The download'} holds neither {names}, nor is it one {config_name} file.")
        super().__init__(config_name, source, files, **options)

    def _read(self, content: bytes, split: str) -> list[Row]:
        return release.read_split(content, self.config.name, split)

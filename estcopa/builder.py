"""The `datasets` builder of EstCOPA."""

import json
import warnings
from typing import Any, ClassVar

import datasets

from czest_io.builder import ReleaseBuilder, Row, Source
from morph_squad import DownloadError, InputError

from . import release

FEATURES = datasets.Features(
    {
        **{name: datasets.Value("string") for name in ("premise", "choice1", "choice2", "question")},
        "label": datasets.ClassLabel(names=["choice1", "choice2"]),
        "idx": datasets.Value("int32"),
    }
)


class EstCopa(ReleaseBuilder):
    """Builds one config from the release on the Hub, or from `source`."""

    NAME, SIZES = "estcopa", dict.fromkeys(release.CONFIGS, release.ITEMS)
    BUILDER_CONFIGS: ClassVar = [datasets.BuilderConfig(name=name, version="1.0.0") for name in SIZES]
    INFO = datasets.DatasetInfo(
        description="COPA in Estonian: machine-translated (`mtee`), and then post-edited (`human`).",
        features=FEATURES,
        homepage=release.HOMEPAGE,
        license=release.LICENCE,
        citation=release.CITATION,
    )

    def __init__(self, config_name: str = "human", source: Source = None, **options: Any) -> None:
        splits = {split: rows for split in release.ITEMS if (rows := release.read_upstream(config_name, split, source))}
        if not splits:
            raise InputError(f"{source} holds none of {config_name}/{{{','.join(release.ITEMS)}}}.jsonl.")
        if test := splits.pop("test", None):
            try:
                splits["test"] = release.with_test_labels(test, config_name, source)
            except (DownloadError, InputError) as error:
                # The labels come from a second host, which the other splits do not need.
                if not splits:
                    raise
                warnings.warn(f"EstCOPA is loaded without its test split. {error}", stacklevel=3)
        files = {split: json.dumps(rows).encode() for split, rows in splits.items()}
        super().__init__(config_name, source, files, **options)

    def _read(self, content: bytes, split: str) -> list[Row]:
        return list(json.loads(content))

"""What stands for DATA: `NAME[:CONFIG][:SPLIT][=LOCAL_COPY][@LANG]`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from czest.base.storage import user_path
from czest.base.types import File
from morph_squad import InputError

from .catalogue import DATASETS, Dataset
from .dataset import Schema, Split
from .files import SUFFIXES, WrongKind
from .language import CODE, language_code
from .manifest import read_manifest

_SPLITS = ("train", "validation", "dev", "test")


class NoSuchSplit(InputError):
    """The dataset exists, but not this split of it."""


@dataclass(frozen=True)
class Spec:
    name: str  # a built-in dataset, a file, a folder or a Hub id
    config: str | None = None
    split: str | None = None
    source: Path | None = None  # a local copy of a built-in dataset
    lang: str | None = None

    @classmethod
    def parse(cls, written: File) -> Self:
        """A file or folder that exists keeps its whole name, whatever signs are in it."""
        tagged = None if _path(written).exists() else re.fullmatch(rf"(.+)@({CODE.pattern})", str(written))
        text, lang = (tagged[1], language_code(tagged[2])) if tagged else (str(written), None)
        if _path(text).is_file():
            return cls(text, lang=lang)
        head, _, source = text.partition("=")
        if head.partition(":")[0] not in DATASETS:
            head, source = text, ""
        # At most two trailing parts, none with a slash, so that a Windows drive or an odd folder name stays whole.
        name, *rest = [head] if _path(head).exists() else re.split(r":(?=[^:/\\]+(?::[^:/\\]+)?$)", head)
        split = rest.pop() if len(rest) == 2 or (rest and rest[0] in _SPLITS) else None
        return cls(name, rest[0] if rest else None, split, _path(source) if source else None, lang)

    def __str__(self) -> str:
        head = ":".join(filter(None, (self.name, self.config, self.split)))
        return head + (f"={self.source}" if self.source else "") + (f"@{self.lang}" if self.lang else "")

    @property
    def path(self) -> Path:
        return _path(self.name)

    @property
    def builtin(self) -> Dataset | None:
        """The built-in dataset of this name, unless an exported folder has the name."""
        return DATASETS[self.name] if self.name in DATASETS and (self.source or not read_manifest(self.path)) else None

    @property
    def is_hub_id(self) -> bool:
        is_path = self.path.exists() or self.path.suffix.lower() in SUFFIXES
        return not is_path and bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", self.name))

    @property
    def is_local(self) -> bool:
        """Whether it is read without a download."""
        return bool(self.source or dataset.is_sample) if (dataset := self.builtin) else not self.is_hub_id

    def builtin_split(self, schema: Schema, default: str | None = None) -> Split | None:
        """The built-in split that is meant, if any. Refuses a wrong task, config or split without reading data."""
        if not (dataset := self.builtin):
            return None
        check_task(self.name, dataset.schema.task, schema)
        configs = {config: dataset.sizes[config] for config in dataset.langs}
        # A sample's one split serves in any role.
        return Split(self.name, *self.choose(configs, None if dataset.is_sample else default))

    def choose(self, configs: Mapping[str, Collection[str]], default_split: str | None) -> tuple[str, str]:
        """The config and the split that are meant, among the splits of each config."""
        config = self.config or next(iter(configs))
        if config not in configs:
            raise InputError(f"{self.name} has no config {config!r}; it has {', '.join(configs)}.")
        splits = configs[config]
        split = self.split or default_split or ("test" if "test" in splits else "validation")
        if split in ("dev", "validation") and split not in splits:
            split = "dev" if "dev" in splits else "validation"
        if split not in splits:
            raise NoSuchSplit(f"{Spec(self.name, config)} has no split {split!r}; it has {', '.join(splits)}.")
        return config, split


def check_task(name: str, task: str, wanted: Schema) -> None:
    if task != wanted.task:
        titles = {dataset.schema.task: dataset.schema.title for dataset in DATASETS.values()}
        raise WrongKind(f"{name} is {titles.get(task, task)} data, but {wanted.title} data is needed here.")


def _path(name: File) -> Path:
    """The path that `name` would be, such that asking the file system about it cannot fail."""
    if not str(name) or "\0" in str(name):  # an empty one would be the current folder
        raise InputError("The name of the data is empty, or holds a NUL.")
    path = user_path(name)
    try:
        path.exists()
    except OSError as error:
        raise InputError(f"{name!s:.100} cannot be read: {error.strerror}.") from None
    return path

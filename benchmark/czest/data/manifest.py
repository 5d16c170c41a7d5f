"""The file by which an exported dataset tells its task, language and files, in a folder or on the Hub."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NotRequired, TypedDict

from czest.base.storage import write_json
from czest.base.types import Row
from morph_squad import InputError

from .files import read_json
from .hub import hub_file
from .provenance import Provenance, read_provenance

NAME = "czest_export.json"
FORMAT, OWN_FORMAT = 1, 2  # a czest that knows only the first would take users' own data for a built-in dataset
OWN_CONFIG = "default"


class ExportedSplit(TypedDict):
    file: str
    rows: int
    notes: list[str]
    altered: bool
    local_copy: NotRequired[bool]
    version: NotRequired[str | None]  # these three are of users' own data
    provenance: NotRequired[Row]
    columns: NotRequired[list[str]]


@dataclass(frozen=True)
class Manifest:
    location: Path | str  # a folder, or a Hub id
    dataset: str
    task: str
    lang: str
    configs: dict[str, dict[str, ExportedSplit]]
    is_own: bool = False  # users' own data, and so no built-in dataset
    licence: str | None = None  # that its user gave it

    @property
    def description(self) -> str:
        return f"{self.dataset} ({self.task}, {self.lang})" if self.is_own else self.dataset

    def entries(self) -> list[ExportedSplit]:
        return [entry for splits in self.configs.values() for entry in splits.values()]

    def files(self) -> list[str]:
        return [entry["file"] for entry in self.entries()]

    def provenance(self, entry: ExportedSplit) -> Provenance:
        return read_provenance([entry.get("provenance")], self.location) or Provenance()

    def path_of(self, config: str, split: str) -> Path:
        path = _local(self.location, self.configs[config][split]["file"])
        if path is None:
            or_offline = "" if isinstance(self.location, Path) else " Or the Hub is out of reach, and it is not cached."
            raise InputError(f"{self.location} lacks the file of {config}:{split}; export it again.{or_offline}")
        return path

    def write(self) -> None:
        fields = {name: value for name, value in vars(self).items() if value and name not in ("location", "is_own")}
        write_json(Path(self.location) / NAME, {"format": OWN_FORMAT if self.is_own else FORMAT, **fields})


def read_manifest(location: Path | str) -> Manifest | None:
    """The manifest of a folder (a `Path`) or a Hub dataset (a `str`), if czest exported it."""
    path = _local(location, NAME)
    if path is None:
        return None
    match written := read_json(path):
        case {"format": number, "dataset": str(name), "task": str(task), "lang": str(lang), "configs": dict(configs)}:
            with suppress(AttributeError, LookupError, TypeError):
                if (number == FORMAT and configs) or (number == OWN_FORMAT and list(configs) == [OWN_CONFIG]):
                    configs = {config: _splits(splits) for config, splits in configs.items()}
                    return Manifest(location, name, task, lang, configs, number == OWN_FORMAT, written.get("licence"))
    raise InputError(f"{path} is damaged, or from a newer czest.")


def _splits(written: dict[str, ExportedSplit]) -> dict[str, ExportedSplit]:
    # 0.2.0 wrote no `altered`, and had notes only on altered data.
    return {name: split | {"altered": split.get("altered", bool(split["notes"]))} for name, split in written.items()}


def _local(location: Path | str, name: str) -> Path | None:
    if isinstance(location, Path):
        return location / name if (location / name).is_file() else None
    return hub_file(location, name)

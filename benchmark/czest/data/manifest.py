"""The file by which an exported dataset tells its task, language and files, in a folder or on the Hub."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from czest.base.storage import write_json
from morph_squad import InputError

from .dataset import Task
from .files import read_json
from .hub import hub_file

NAME = "czest_export.json"
FORMAT = 1
_FIELDS = {"dataset", "task", "lang", "configs"}


@dataclass(frozen=True)
class Manifest:
    """An export. `configs[config][split]` has the split's `file`, `rows` and `notes`, and may say `local_copy`."""

    location: Path | str  # a folder, or a Hub id
    dataset: str
    task: Task
    lang: str
    configs: dict[str, dict[str, dict[str, Any]]]

    def files(self) -> list[str]:
        return [split["file"] for splits in self.configs.values() for split in splits.values()]

    def path_of(self, config: str, split: str) -> Path:
        path = _local(self.location, self.configs[config][split]["file"])
        if path is None:
            or_offline = "" if isinstance(self.location, Path) else " Or the Hub is out of reach, and it is not cached."
            raise InputError(f"{self.location} lacks the file of {config}:{split}; export it again.{or_offline}")
        return path

    def write(self) -> None:
        fields = {name: value for name, value in vars(self).items() if name != "location"}
        write_json(Path(self.location) / NAME, {"format": FORMAT, **fields})


def read_manifest(location: Path | str) -> Manifest | None:
    """The manifest of a folder (a `Path`) or a Hub dataset (a `str`), if czest exported it."""
    path = _local(location, NAME)
    if path is None:
        return None
    fields = read_json(path)
    if not isinstance(fields, dict) or fields.pop("format", None) != FORMAT or fields.keys() != _FIELDS:
        raise InputError(f"{path} is damaged, or from a newer czest.")
    return Manifest(location, **fields)


def _local(location: Path | str, name: str) -> Path | None:
    if isinstance(location, Path):
        return location / name if (location / name).is_file() else None
    return hub_file(location, name)

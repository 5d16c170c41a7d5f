"""The file by which an exported dataset tells its task, language and files, in a folder or on the Hub."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NotRequired, TypedDict

from czest.base.storage import write_json
from morph_squad import InputError

from .files import read_json
from .hub import hub_file

NAME = "czest_export.json"
FORMAT = 1


class ExportedSplit(TypedDict):
    file: str
    rows: int
    notes: list[str]
    altered: bool
    local_copy: NotRequired[bool]


@dataclass(frozen=True)
class Manifest:
    location: Path | str  # a folder, or a Hub id
    dataset: str
    task: str
    lang: str
    configs: dict[str, dict[str, ExportedSplit]]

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
    match read_json(path):
        case {"format": number, "dataset": str(name), "task": str(task), "lang": str(lang), "configs": dict(configs)}:
            with suppress(AttributeError, LookupError, TypeError):
                if number == FORMAT and configs:
                    configs = {config: _splits(splits) for config, splits in configs.items()}
                    return Manifest(location, name, task, lang, configs)
    raise InputError(f"{path} is damaged, or from a newer czest.")


def _splits(written: dict[str, ExportedSplit]) -> dict[str, ExportedSplit]:
    # 0.2.0 wrote no `altered`, and had notes only on altered data.
    return {name: split | {"altered": split.get("altered", bool(split["notes"]))} for name, split in written.items()}


def _local(location: Path | str, name: str) -> Path | None:
    if isinstance(location, Path):
        return location / name if (location / name).is_file() else None
    return hub_file(location, name)

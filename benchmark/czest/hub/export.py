"""A dataset as Parquet files and a card, which plain `load_dataset` reads."""

import hashlib
import io
import re
from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import Any

import czech_squad.release
import estcopa.release
from czest.base.gc import gc_paused
from czest.base.notes import warnings_as_notes
from czest.base.storage import PARTIAL, locked, remove, replacing, user_path, write_text
from czest.data.catalogue import BUILTINS
from czest.data.manifest import Manifest, read_manifest
from czest_io.releases import size_note
from morph_squad import InputError

from .dataset_card import MARK, dataset_card

_RELEASES: dict[str, Any] = {"czech_squad": czech_squad.release, "estcopa": estcopa.release}
_OWN_FILE = re.compile(r"(train|validation|test)-[0-9a-f]{16}\.parquet")


@gc_paused()
def export(dataset: str, folder: str | PathLike[str], source: str | PathLike[str] | None = None) -> dict[str, Any]:
    """Write every config of `czech_squad` or `estcopa` to `folder`, replacing only an earlier export of it.

    `source` is a local copy of the release. Returns the folder, and each split's file, size and notes.
    """
    if dataset not in _RELEASES:
        raise InputError(f"Cannot export {dataset!r}; choose {' or '.join(_RELEASES)}.")
    folder, builtin = user_path(folder), BUILTINS[dataset]
    copy = None if source is None else user_path(source)
    tables = _read_tables(dataset, copy)
    manifest = Manifest(folder, dataset, builtin.task, next(iter(builtin.langs.values())), {})
    files = {}
    for (config, split), (table, notes) in tables.items():
        content = io.BytesIO()
        table.to_parquet(content)
        # The name follows the content: `load_dataset` would serve old rows for a changed file under an old name.
        name = f"{config}/{split}-{hashlib.sha256(content.getvalue()).hexdigest()[:16]}.parquet"
        files[name] = content.getvalue()
        entry = {"file": name, "rows": len(table), "notes": notes}
        manifest.configs.setdefault(config, {})[split] = entry | ({"local_copy": True} if copy else {})
    with locked(folder):
        _check_replaceable(folder, dataset, tables.keys())
        # Without a card, `load_dataset` takes whatever files it finds for the whole, and mixes the configs.
        if not read_manifest(folder):
            _describe(manifest, folder)
        for name, parquet in files.items():
            with replacing(folder / name) as temporary:
                temporary.write_bytes(parquet)
        _describe(manifest, folder)
        for config in builtin.langs:
            for path in (folder / config).glob("*.parquet"):
                if _OWN_FILE.fullmatch(path.name) and f"{config}/{path.name}" not in manifest.files():
                    path.unlink()
            remove((folder / config).glob(f".*{PARTIAL}"))
    return {"folder": str(folder), "dataset": dataset, "configs": manifest.configs}


def _check_replaceable(folder: Path, dataset: str, splits: Collection[tuple[str, str]]) -> None:
    earlier, card = read_manifest(folder), folder / "README.md"
    if earlier and earlier.dataset != dataset:
        raise InputError(f"{folder} holds an export of {earlier.dataset}; choose another folder.")
    had = [(config, split) for config, names in earlier.configs.items() for split in names] if earlier else []
    if lost := [":".join(pair) for pair in had if pair not in splits]:
        raise InputError(f"{folder} holds {', '.join(lost)}, which this source lacks; choose another folder.")
    if card.exists() and MARK.encode() not in card.read_bytes():
        raise InputError(f"{card} is not a card that czest wrote, and would be replaced; choose another folder.")


def _read_tables(dataset: str, source: Path | None) -> dict[tuple[str, str], tuple[Any, list[str]]]:
    """Each split that the source has, with its notes."""
    from datasets import Dataset

    from czech_squad.builder import FEATURES as QA_FEATURES
    from estcopa.builder import FEATURES as COPA_FEATURES

    builtin = BUILTINS[dataset]
    features = QA_FEATURES if builtin.task == "qa" else COPA_FEATURES
    tables = {}
    for config in builtin.langs:
        for split, expected in builtin.sizes[config].items():
            notes: list[str] = []
            with warnings_as_notes(notes):
                rows = builtin.rows(config, split, source)
            if rows:
                notes += filter(None, [size_note(f"{dataset} {config} {split}", len(rows), expected)])
                tables[config, split] = Dataset.from_list(rows, features), notes
    if not tables:
        raise InputError(f"{source} holds none of the files of {dataset}.")
    return tables


def _describe(manifest: Manifest, folder: Path) -> None:
    write_text(folder / "README.md", dataset_card(manifest, _RELEASES[manifest.dataset]))
    manifest.write()

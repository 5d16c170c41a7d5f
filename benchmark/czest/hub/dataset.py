"""A dataset as Parquet files and a card, which plain `load_dataset` reads: in a folder, or in a repository."""

import hashlib
import io
import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from huggingface_hub import DatasetCardData

from czest.base.gc import gc_paused
from czest.base.notes import note
from czest.base.storage import PARTIAL, locked, remove, replacing
from czest.base.types import Result
from czest.data.catalogue import DATASETS, read_builtin
from czest.data.dataset import Split
from czest.data.manifest import NAME, ExportedSplit, Manifest, read_manifest
from morph_squad import InputError

from .cards import CARD, card, other_configs
from .options import EXPORTABLE, ExportOptions
from .results import TABLE
from .upload import Bundle, Remote

_MARK = "<!-- Written by czest export, which replaces this file. -->"
_OWN_FILE = re.compile(r"(train|validation|test)-[0-9a-f]{16}\.parquet")


@gc_paused()
def export(options: ExportOptions) -> Result:
    """Write every config of the dataset, replacing only an earlier export of it."""
    name, folder = options.dataset, Path(options.folder)
    if name not in EXPORTABLE:
        raise InputError(f"Cannot export {name!r}; choose {' or '.join(EXPORTABLE)}.")
    manifest, files = _as_parquet(name, folder, Path(options.source) if options.source else None)
    description = {CARD: _card(manifest, Remote())}
    with locked(folder):
        _check_replaceable(folder, manifest)
        # Without a card, `load_dataset` takes whatever files it finds for the whole, and mixes the configs.
        if not read_manifest(folder):
            _write(folder, description)
            manifest.write()
        _write(folder, files | description)
        manifest.write()
        for config in DATASETS[name].langs:
            own = (path for path in (folder / config).glob("*.parquet") if _OWN_FILE.fullmatch(path.name))
            remove([path for path in own if f"{config}/{path.name}" not in files])
            remove((folder / config).glob(f".*{PARTIAL}"))
    return {"folder": str(folder), "dataset": name, "configs": manifest.configs}


def pack_dataset(local: Manifest, scratch: Path, remote: Remote) -> Bundle:
    """The export's splits, under a card and a manifest that also keep the splits pushed earlier."""
    if TABLE in remote.files:
        raise InputError("The repository holds results, whose card would be lost; choose another.")
    if local.dataset not in EXPORTABLE:
        raise InputError(f"{local.location} holds {local.dataset}, which this czest does not export.")
    earlier = read_manifest(remote.fetch(NAME).parent) if NAME in remote.files else None
    if earlier and earlier.dataset != local.dataset:
        raise InputError(f"The repository holds {earlier.dataset}, not {local.dataset}; choose another.")
    before = earlier.configs if earlier else {}
    configs = {
        config: splits
        for config in DATASETS[local.dataset].langs
        if (splits := before.get(config, {}) | local.configs.get(config, {}))
    }
    merged = replace(local, location=scratch, configs=configs)
    merged.write()
    files: dict[str, Path | bytes] = {NAME: (scratch / NAME).read_bytes(), CARD: _card(merged, remote)}
    for config, splits in local.configs.items():
        for split, entry in splits.items():
            path = Path(entry["file"])
            if path.parent != Path(config) or path.suffix != ".parquet":
                raise InputError(
                    f"{Path(local.location) / NAME} names {path}, which no export writes; export it again."
                )
            files[entry["file"]] = local.path_of(config, split)
            note(*entry["notes"])
    return Bundle("dataset", files, [path for path in earlier.files() if path not in merged.files()] if earlier else [])


def _as_parquet(name: str, folder: Path, source: Path | None) -> tuple[Manifest, dict[str, bytes]]:
    """Each split that the source has, by its file's name."""
    from datasets import Dataset

    dataset, files = DATASETS[name], {}
    features = import_module(EXPORTABLE[name].builder).FEATURES
    manifest = Manifest(folder, name, dataset.schema.task, next(iter(dataset.langs.values())), {})
    for config, split in [(each, split) for each in dataset.langs for split in dataset.sizes[each]]:
        data = read_builtin(Split(name, config, split), source)
        if not data or not data.rows:
            continue
        content = io.BytesIO()
        Dataset.from_list(data.rows, features).to_parquet(content)
        # The name follows the content: `load_dataset` would serve old rows for a changed file under an old name.
        file = f"{config}/{split}-{hashlib.sha256(content.getvalue()).hexdigest()[:16]}.parquet"
        files[file] = content.getvalue()
        entry = ExportedSplit(file=file, rows=len(data.rows), notes=list(data.notes), altered=data.altered)
        if source:
            entry["local_copy"] = True
        manifest.configs.setdefault(config, {})[split] = entry
    if not files:
        raise InputError(f"{source} holds none of the files of {name}.")
    return manifest, files


def _check_replaceable(folder: Path, new: Manifest) -> None:
    if earlier := read_manifest(folder):
        if earlier.dataset != new.dataset:
            raise InputError(f"{folder} holds an export of {earlier.dataset}; choose another folder.")
        had = [(config, split) for config, splits in earlier.configs.items() for split in splits]
        if lost := [f"{config}:{split}" for config, split in had if split not in new.configs.get(config, {})]:
            raise InputError(f"{folder} holds {', '.join(lost)}, which this source lacks; choose another folder.")
    if (folder / CARD).exists() and _MARK.encode() not in (folder / CARD).read_bytes():
        raise InputError(
            f"{folder / CARD} is not a card that czest wrote, and would be replaced; choose another folder."
        )


def _write(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        with replacing(folder / name) as temporary:
            temporary.write_bytes(content)


def _card(manifest: Manifest, remote: Remote) -> bytes:
    dataset = DATASETS[manifest.dataset]
    entries = [entry for splits in manifest.configs.values() for entry in splits.values()]
    altered = any(entry["altered"] for entry in entries)
    title = f"Data in the format of {dataset.title}" if altered else dataset.title
    configs: list[Result] = [
        {"config_name": config, "data_files": [{"split": name, "path": each["file"]} for name, each in splits.items()]}
        for config, splits in manifest.configs.items()
    ]
    configs += other_configs(configs, remote)
    if all(config["config_name"] != "default" for config in configs):  # `datasets` refuses two defaults
        configs[0]["default"] = True
    metadata = DatasetCardData(
        pretty_name=title,
        language=[manifest.lang],
        license=dataset.licence,
        task_categories=[EXPORTABLE[manifest.dataset].task_category],
        configs=configs,
    )
    return card(
        "dataset.md",
        metadata,
        mark=_MARK,
        title=title,
        dataset=dataset,
        configs=manifest.configs,
        altered=altered,
        local_copy=any("local_copy" in entry for entry in entries),
        notes=dict.fromkeys(text for entry in entries for text in entry["notes"]),
    )

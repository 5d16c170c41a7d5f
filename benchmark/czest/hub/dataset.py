"""A dataset as Parquet files and a card, which plain `load_dataset` reads: in a folder, or in a repository."""

import re
from dataclasses import replace
from pathlib import Path

from huggingface_hub import DatasetCardData

from czest.base.gc import gc_paused
from czest.base.notes import collecting_notes, note
from czest.base.storage import PARTIAL, locked, remove, replacing
from czest.base.types import Result
from czest.data.catalogue import DATASETS
from czest.data.dataset import listed_sources
from czest.data.manifest import NAME, OWN_CONFIG, Manifest, read_manifest
from czest.data.provenance import Credit
from czest.tasks.table import TASKS
from morph_squad import InputError

from .cards import CARD, Card, is_czests
from .licences import note_licence, strictest_licence
from .options import EXPORTABLE, ExportOptions
from .results import TABLE
from .upload import Bundle, Remote

_OWN_FILE = re.compile(r"(train|validation|test)-[0-9a-f]{16}\.parquet")


@gc_paused()
def export(options: ExportOptions) -> Result:
    """Write every config of the dataset, replacing only an earlier export of it."""
    folder = Path(options.folder)
    manifest, files = _as_parquet(options)
    with locked(folder), collecting_notes() as notes:
        _check_replaceable(folder, manifest)
        note(*(text for entry in manifest.entries() for text in entry["notes"]))
        card = _card(manifest).keeping_edits(folder / CARD, str(folder / CARD), "Or delete the file.")
        note_licence(card.licence, _credits(manifest))
        description = {CARD: str(card).encode()}
        # Without a card, `load_dataset` takes whatever files it finds for the whole, and mixes the configs.
        if not read_manifest(folder):
            _write(folder, description)
            manifest.write()
        _write(folder, files | description)
        manifest.write()
        for config in _configs(manifest):
            own = (path for path in (folder / config).glob("*.parquet") if _OWN_FILE.fullmatch(path.name))
            remove([path for path in own if f"{config}/{path.name}" not in files])
            remove((folder / config).glob(f".*{PARTIAL}"))
    about = {"folder": str(folder), "dataset": manifest.dataset, "lang": manifest.lang, "license": card.licence}
    return {**about, "configs": manifest.configs, "notes": notes}


def pack_dataset(local: Manifest, scratch: Path, remote: Remote) -> Bundle:
    """The export's splits, under a card and a manifest that also keep the splits pushed earlier."""
    if TABLE in remote.files:
        raise InputError("The repository holds results, whose card would be lost; choose another.")
    if local.task not in TASKS or not (local.is_own or local.dataset in EXPORTABLE):
        raise InputError(f"{local.location} holds {local.dataset}, which this czest does not export.")
    earlier = read_manifest(remote.fetch(NAME).parent) if NAME in remote.files else None
    if earlier and earlier.description != local.description:
        raise InputError(f"The repository holds {earlier.description}, not {local.description}; choose another.")
    before = earlier.configs if earlier else {}
    configs = {
        config: splits
        for config in _configs(local)
        if (splits := before.get(config, {}) | local.configs.get(config, {}))
    }
    merged = replace(local, location=scratch, configs=configs, licence=local.licence or (earlier or local).licence)
    if len({frozenset(entry.get("columns", ())) for entry in merged.entries()}) > 1:
        raise InputError(
            "The repository keeps a split with other columns, so load_dataset could not read it. "
            "Export all splits together, or choose another repository."
        )
    merged.write()
    files: dict[str, Path | bytes] = {NAME: (scratch / NAME).read_bytes()}
    for config, splits in local.configs.items():
        for split, entry in splits.items():
            path = Path(entry["file"])
            if path.parent != Path(config) or path.suffix != ".parquet":
                raise InputError(
                    f"{Path(local.location) / NAME} names {path}, which no export writes; export it again."
                )
            files[entry["file"]] = local.path_of(config, split)
            note(*entry["notes"])
    obsolete = [path for path in earlier.files() if path not in merged.files()] if earlier else []
    return Bundle("dataset", files, _card(merged), obsolete, Path(local.location) / CARD, _credits(merged))


def _as_parquet(options: ExportOptions) -> tuple[Manifest, dict[str, bytes]]:
    from .splits import builtin_splits, own_splits  # imports datasets

    sources = listed_sources(options.dataset)
    if options.name is not None and sources:
        options.refuse("with --name, write a local copy as NAME:CONFIG:SPLIT=PATH", "source")
        return own_splits(options.name, sources, options)
    if len(sources) != 1 or (name := str(sources[0])) not in EXPORTABLE:
        raise InputError(f"Export {' or '.join(EXPORTABLE)}, or give other data a name of its own with --name.")
    options.refuse(f"{name} has its own; they go with --name", "license", "lang")
    return builtin_splits(name, Path(options.folder), Path(options.source) if options.source else None)


def _check_replaceable(folder: Path, new: Manifest) -> None:
    if earlier := read_manifest(folder):
        if (earlier.dataset, earlier.is_own) != (new.dataset, new.is_own):
            raise InputError(f"{folder} holds an export of {earlier.dataset}; choose another folder.")
        had = [(config, split) for config, splits in earlier.configs.items() for split in splits]
        if lost := [f"{config}:{split}" for config, split in had if split not in new.configs.get(config, {})]:
            raise InputError(f"{folder} holds {', '.join(lost)}, which this source lacks; choose another folder.")
    elif (folder / CARD).exists() and not is_czests(folder / CARD):
        raise InputError(
            f"{folder / CARD} is not a card that czest wrote, and would be changed; choose another folder."
        )


def _write(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        with replacing(folder / name) as temporary:
            temporary.write_bytes(content)


def _configs(manifest: Manifest) -> list[str]:
    """All that it may have, the default first."""
    return [OWN_CONFIG] if manifest.is_own else list(DATASETS[manifest.dataset].langs)


def _credits(manifest: Manifest) -> list[Credit]:
    if not manifest.is_own:
        return [Credit(DATASETS[manifest.dataset].title, DATASETS[manifest.dataset].licence)]
    own = (Credit(manifest.dataset),)
    return [credit for entry in manifest.entries() for credit in manifest.provenance(entry).sources or own]


def _card(manifest: Manifest) -> Card:
    entries = manifest.entries()
    values: Result
    if manifest.is_own:
        made = {split: manifest.provenance(entry) for split, entry in manifest.configs[OWN_CONFIG].items()}
        sources = dict.fromkeys(source for each in made.values() for source in each.sources)
        title, template, values = manifest.dataset, "own_dataset.md", {"made": made, "credits": sources}
    else:
        dataset, altered = DATASETS[manifest.dataset], any(entry["altered"] for entry in entries)
        title, template = f"Data in the format of {dataset.title}" if altered else dataset.title, "dataset.md"
        values = {"dataset": dataset, "altered": altered, "local_copy": any("local_copy" in each for each in entries)}
    metadata = DatasetCardData(
        pretty_name=title,
        language=[manifest.lang],
        license=manifest.licence or strictest_licence(_credits(manifest)),
        task_categories=[TASKS[manifest.task].pipeline_tag],
        configs=[
            {"config_name": config, "data_files": [{"split": name, "path": at["file"]} for name, at in splits.items()]}
            for config, splits in manifest.configs.items()
        ],
    )
    notes = dict.fromkeys(text for entry in entries for text in entry["notes"])
    return Card.of(template, metadata, title=title, manifest=manifest, notes=notes, **values)

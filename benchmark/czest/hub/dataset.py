"""An exported dataset as a dataset repository."""

from dataclasses import replace
from pathlib import Path

import czech_squad.release
import estcopa.release
from czest.data.catalogue import BUILTINS
from czest.data.manifest import NAME, Manifest, read_manifest
from morph_squad import InputError

from .bundle import CARD, Bundle, Remote
from .cards import other_configs
from .dataset_card import dataset_card
from .results import TABLE

RELEASES = {"czech_squad": czech_squad.release, "estcopa": estcopa.release}


def pack_dataset(local: Manifest, scratch: Path, remote: Remote) -> Bundle:
    """The export's splits, under a card and a manifest that also keep the splits pushed earlier."""
    if TABLE in remote.files:
        raise InputError("The repository holds results, whose card would be lost; choose another.")
    earlier = read_manifest(remote.fetch(NAME).parent) if NAME in remote.files else None
    if earlier and earlier.dataset != local.dataset:
        raise InputError(f"The repository holds {earlier.dataset}, not {local.dataset}; choose another.")
    before = earlier.configs if earlier else {}
    configs = {
        config: splits
        for config in BUILTINS[local.dataset].langs
        if (splits := before.get(config, {}) | local.configs.get(config, {}))
    }
    merged = replace(local, location=scratch, configs=configs)
    merged.write()
    files: dict[str, Path | bytes] = {
        entry["file"]: _inside(local, config, split)
        for config, splits in local.configs.items()
        for split, entry in splits.items()
    }
    files |= {NAME: (scratch / NAME).read_bytes(), CARD: _card(merged, remote).encode()}
    obsolete = [path for path in earlier.files() if path not in merged.files()] if earlier else []
    notes = [note for splits in local.configs.values() for entry in splits.values() for note in entry["notes"]]
    return Bundle("dataset", files, obsolete, notes)


def _inside(manifest: Manifest, config: str, split: str) -> Path:
    name = Path(manifest.configs[config][split]["file"])
    if name.parent != Path(config) or name.suffix != ".parquet":
        raise InputError(f"{Path(manifest.location) / NAME} names {name}, which no export writes; export it again.")
    return manifest.path_of(config, split)


def _card(manifest: Manifest, remote: Remote) -> str:
    from huggingface_hub import DatasetCard

    card = DatasetCard(dataset_card(manifest, RELEASES[manifest.dataset]))
    card.data["configs"] += other_configs(card.data["configs"], remote)
    if any(config["config_name"] == "default" for config in card.data["configs"]):
        card.data["configs"][0].pop("default")  # `datasets` refuses two defaults
    return str(card)

"""The dataset card of an export."""

from typing import Any

from .manifest import Manifest

MARK = "<!-- Written by czest export, which replaces this file. -->"
_TITLES = {"czech_squad": "Czech SQuAD", "estcopa": "EstCOPA"}
_DESCRIPTIONS = {
    "czech_squad": (
        "SQuAD (Rajpurkar et al. 2016, 2018) machine-translated into Czech by Macková and Straka (2020). Answerable "
        "questions were kept only where the translated answer was found in the translated paragraph.\n\n"
        "Rows have the columns of `rajpurkar/squad_v2`. `answers_translated` holds each answer as it was translated "
        "on its own. `validation` is SQuAD's dev set, on which the paper reports."
    ),
    "estcopa": (
        "COPA (Roemmele et al. 2011) in Estonian, by Kuulmets, Tättar and Fishel (2022). `mtee` is the machine "
        "translation, and `human` its post-edited version.\n\n"
        "Rows have SuperGLUE's columns, and `label` counts from 0. Upstream hides the test labels; these are joined "
        "by `idx` from XCOPA (Ponti et al. 2020, CC BY 4.0)."
    ),
}


def dataset_card(manifest: Manifest, release: Any) -> str:
    """The card's text. `release` is the dataset's module with its `LICENCE`, `HOMEPAGE` and `CITATION`."""
    from huggingface_hub import DatasetCardData

    configs = [
        {
            "config_name": config,
            "data_files": [{"split": split, "path": entry["file"]} for split, entry in splits.items()],
            **({"default": True} if position == 0 else {}),
        }
        for position, (config, splits) in enumerate(manifest.configs.items())
    ]
    metadata = DatasetCardData(
        pretty_name=_TITLES[manifest.dataset],
        language=[manifest.lang],
        license=release.LICENCE,
        task_categories=["question-answering" if manifest.task == "qa" else "multiple-choice"],
        configs=configs,
    )
    entries = [(config, split, entry) for config, splits in manifest.configs.items() for split, entry in splits.items()]
    sizes = "\n".join(f"| `{config}` | `{split}` | {entry['rows']:,} |" for config, split, entry in entries)
    sections = [
        f"---\n{metadata.to_yaml()}\n---",
        MARK,
        f"# {_TITLES[manifest.dataset]}",
        *(f"> **{note}**" for _, _, entry in entries for note in entry["notes"]),
        _DESCRIPTIONS[manifest.dataset],
        f"| Config | Split | Rows |\n|---|---|---:|\n{sizes}",
        f"## Licence and citation\n\nThe data is under {release.LICENCE.upper()}, as at <{release.HOMEPAGE}>.",
        f"```bibtex\n{release.CITATION}\n```",
    ]
    return "\n\n".join(sections) + "\n"

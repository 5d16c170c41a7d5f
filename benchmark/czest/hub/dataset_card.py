"""The dataset card of an export."""

from typing import Any

from czest.data.manifest import Manifest
from czest_io.releases import NOT_THE_RELEASE

MARK = "<!-- Written by czest export, which replaces this file. -->"
_TITLES = {"czech_squad": "Czech SQuAD", "estcopa": "EstCOPA"}
_ORIGINS = {
    "czech_squad": (
        "SQuAD (Rajpurkar et al. 2016, 2018) machine-translated into Czech by Macková and Straka (2020). Answerable "
        "questions were kept only where the translated answer was found in the translated paragraph. `validation` is "
        "SQuAD's dev set, on which the paper reports."
    ),
    "estcopa": (
        "COPA (Roemmele et al. 2011) in Estonian, by Kuulmets, Tättar and Fishel (2022). `mtee` is the machine "
        "translation, and `human` its post-edited version. Upstream hides the test labels; these are joined by `idx` "
        "from XCOPA (Ponti et al. 2020, CC BY 4.0)."
    ),
}
_COLUMNS = {
    "qa": (
        "Rows have the columns of `rajpurkar/squad_v2`. `answers_translated` holds each answer as it was translated "
        "on its own."
    ),
    "copa": "Rows have SuperGLUE's columns, and `label` counts from 0.",
}
_UNVERIFIED = (
    "These files come from a local copy that has the release's sizes. Its text was not compared with the release, "
    "of which the following holds."
)


def dataset_card(manifest: Manifest, release: Any) -> str:
    """The card's text. `release` is the dataset's module with its `LICENCE`, `HOMEPAGE` and `CITATION`."""
    from huggingface_hub import DatasetCardData

    entries = [(config, split, entry) for config, splits in manifest.configs.items() for split, entry in splits.items()]
    notes = list(dict.fromkeys(note for _, _, entry in entries for note in entry["notes"]))
    title, licence = _TITLES[manifest.dataset], release.LICENCE.upper()
    if any(note.startswith(NOT_THE_RELEASE) for note in notes):
        origin = [f"Whoever exported these files supplied them. The authors of {title} did not publish them."]
        terms = [f"## Licence\n\nWhatever is taken from <{release.HOMEPAGE}> stays under its licence, {licence}."]
        title = f"Data in the format of {title}"
    else:
        origin = [_UNVERIFIED] * any("local_copy" in entry for _, _, entry in entries) + [_ORIGINS[manifest.dataset]]
        terms = [
            f"## Licence and citation\n\nThe data is under {licence}, as at <{release.HOMEPAGE}>.",
            f"```bibtex\n{release.CITATION}\n```",
        ]
    configs = [
        {
            "config_name": config,
            "data_files": [{"split": split, "path": entry["file"]} for split, entry in splits.items()],
            **({"default": True} if position == 0 else {}),
        }
        for position, (config, splits) in enumerate(manifest.configs.items())
    ]
    metadata = DatasetCardData(
        pretty_name=title,
        language=[manifest.lang],
        license=release.LICENCE,
        task_categories=["question-answering" if manifest.task == "qa" else "multiple-choice"],
        configs=configs,
    )
    sizes = "\n".join(f"| `{config}` | `{split}` | {entry['rows']:,} |" for config, split, entry in entries)
    sections = [
        f"---\n{metadata.to_yaml()}\n---",
        MARK,
        f"# {title}",
        *(f"> **{note}**" for note in notes),
        *origin,
        _COLUMNS[manifest.task],
        f"| Config | Split | Rows |\n|---|---|---:|\n{sizes}",
        *terms,
    ]
    return "\n\n".join(sections) + "\n"

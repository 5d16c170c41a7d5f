"""Runs' records and predictions as a dataset repository. The scored examples stay at home."""

import json
from pathlib import Path
from typing import Any

from czest.analysis.sections import make_sections
from czest.analysis.tables import records
from czest.data.files import read_json
from czest.runs.folder import RESULT, slug
from czest.runs.run import Run, model_label
from morph_squad import InputError

from .bundle import CARD, Bundle, Remote
from .cards import card, other_configs
from .credits import credits_for, strictest_licence

TABLE = "results.jsonl"
_PREDICTIONS = ("predictions.json", "predictions.jsonl")


def pack_results(runs: list[Run], notes: list[str], remote: Remote) -> Bundle:
    """A folder for each evaluation, and one table of these and of those pushed earlier."""
    from huggingface_hub import DatasetCardData

    notes = list(notes)
    earlier = read_json(remote.fetch(TABLE)) if TABLE in remote.files else []
    earlier = earlier if isinstance(earlier, list) else [earlier]
    if not all(isinstance(row, dict) and "folder" in row for row in earlier):
        raise InputError(f"The repository has a {TABLE} that czest did not write; choose another.")
    if not earlier and any(not path.startswith(".") and path != CARD for path in remote.files):
        raise InputError("The repository holds something other than results, whose card would be lost; choose another.")
    rows = {row["folder"]: row for row in earlier}
    files: dict[str, Path | bytes] = {}
    data: dict[str, dict[str, Any]] = {}
    for section in make_sections(runs, notes):
        # A section's first records are those of its entries.
        for entry, row in zip(section.entries, records([section]), strict=False):
            run = entry.run
            folder = f"runs/{slug(model_label(run))}/{slug(row['data'])}/{slug(run.name.replace('/', '-'))}"
            if f"{folder}/{RESULT}" in files:
                raise InputError(f"{run.folder} and another run would both go to {folder}; rename one's folder.")
            files[f"{folder}/{RESULT}"] = as_json({**run.public, "trainings": [each.public for each in run.trainings]})
            files |= {f"{folder}/{name}": run.folder / name for name in _PREDICTIONS if (run.folder / name).exists()}
            pushed = {**row, "folder": folder}
            if rows.get(folder, pushed) != pushed:
                notes.append(f"{folder} held another result, which is replaced. To keep both, rename the run's folder.")
            rows[folder], data[folder] = pushed, section.data
    if not files:
        raise InputError(f"There are no scores to push in {runs[0].folder}.")
    table = [rows[folder] for folder in sorted(rows)]
    credits = credits_for(data.get(row["folder"], {"name": row["data"]}) for row in table)
    configs = [{"config_name": "default", "data_files": [{"split": "train", "path": TABLE}]}]
    metadata = DatasetCardData(
        license=strictest_licence(credits),
        language=sorted({row["lang"] for row in table}),
        tags=["czest", "evaluation"],
        configs=configs + other_configs(configs, remote),
    )
    files[TABLE] = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in table).encode()
    files[CARD] = card("results.md", metadata, rows=table, credits=credits)
    return Bundle("dataset", files, notes=notes)


def as_json(value: Any) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode()

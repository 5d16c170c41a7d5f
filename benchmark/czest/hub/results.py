"""Runs' records and predictions as a dataset repository. The scored examples stay at home."""

import json
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import DatasetCardData

from czest.analysis.labels import model_label
from czest.analysis.sections import make_sections
from czest.analysis.tables import measured_row
from czest.base.notes import note
from czest.base.types import Row
from czest.data.catalogue import DATASETS
from czest.data.dataset import DataRecord, Split
from czest.data.files import read_json
from czest.runs.folder import RESULT, slug
from czest.runs.run import Run
from czest.tasks.table import MEASURES
from morph_squad import InputError

from .cards import CARD, card, credits_for, other_configs, strictest_licence
from .upload import Bundle, Remote, json_file

TABLE = "results.jsonl"
_PREDICTIONS = ("predictions.json", "predictions.jsonl")


def pack_results(runs: Sequence[Run], remote: Remote) -> Bundle:
    """A folder for each evaluation, and one table of these and of those pushed earlier."""
    rows = _earlier_rows(remote)
    data = {folder: _data_of(row) for folder, row in rows.items()}
    files: dict[str, Path | bytes] = {}
    for section in make_sections(runs):
        for entry in section.entries:
            run = entry.run
            folder = f"runs/{slug(model_label(run))}/{slug(section.data.label)}/{slug(run.name.replace('/', '-'))}"
            if f"{folder}/{RESULT}" in files:
                raise InputError(f"{run.folder} and another run would both go to {folder}; rename one's folder.")
            trainings = [each.public() for each in run.trainings]
            files[f"{folder}/{RESULT}"] = json_file({**run.public(), "trainings": trainings})
            files |= {f"{folder}/{name}": run.folder / name for name in _PREDICTIONS if (run.folder / name).exists()}
            row = {**measured_row(section, entry), "folder": folder}
            if rows.get(folder, row) != row:
                note(f"{folder} held another result, which is replaced. To keep both, rename the run's folder.")
            rows[folder], data[folder] = row, section.data
    if not files:
        raise InputError(f"There are no scores to push in {runs[0].folder}.")
    table = [rows[folder] for folder in sorted(rows)]
    credits = credits_for(data[row["folder"]] for row in table)
    configs = [{"config_name": "default", "data_files": [{"split": "train", "path": TABLE}]}]
    metadata = DatasetCardData(
        license=strictest_licence(credits),
        language=sorted({row["lang"] for row in table}),
        tags=["czest", "evaluation"],
        configs=configs + other_configs(configs, remote),
    )
    files[TABLE] = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in table).encode()
    files[CARD] = card("results.md", metadata, rows=table, measures=MEASURES, credits=credits)
    return Bundle("dataset", files)


def _earlier_rows(remote: Remote) -> dict[str, Row]:
    """The repository's table, by each run's folder."""
    rows = read_json(remote.fetch(TABLE)) if TABLE in remote.files else []
    rows = rows if isinstance(rows, list) else [rows]
    if not all(isinstance(row, dict) and "folder" in row for row in rows):
        raise InputError(f"The repository has a {TABLE} that czest did not write; choose another.")
    if not rows and any(not path.startswith(".") and path != CARD for path in remote.files):
        raise InputError("The repository holds something other than results, whose card would be lost; choose another.")
    return {row["folder"]: row for row in rows}


def _data_of(row: Row) -> DataRecord:
    """As much as the table tells of an earlier push's data."""
    splits = {
        f"{name}:{config}:{split}": Split(name, config, split)
        for name, dataset in DATASETS.items()
        for config, sizes in dataset.sizes.items()
        for split in sizes
    }
    return DataRecord(row["data"], row["lang"], builtin=splits.get(row["data"]), label=row["data"])

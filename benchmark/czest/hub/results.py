"""Runs' records and predictions as a dataset repository. The scored examples stay at home."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from huggingface_hub import DatasetCardData

from czest.analysis.labels import model_label, note_mixed_revisions
from czest.analysis.sections import make_sections
from czest.analysis.tables import measured_row
from czest.base.notes import note
from czest.base.types import Row
from czest.data.files import read_json
from czest.runs.folder import RESULT, slug
from czest.runs.run import EvalRun, Run, read_run
from czest.tasks.table import SCORED_TASKS
from morph_squad import InputError
from morph_squad.errors import some_of

from .cards import CARD, Card
from .licences import credits_for, strictest_licence
from .upload import Bundle, Remote, json_file

TABLE = "results.jsonl"
_PREDICTIONS = ("predictions.json", "predictions.jsonl")


def pack_results(runs: Sequence[Run], remote: Remote) -> Bundle:
    """A folder for each evaluation, and one table of these and of those pushed earlier."""
    rows = _earlier_rows(remote)
    pushed: dict[str, EvalRun] = {}
    files: dict[str, Path | bytes] = {}
    for section in make_sections(runs):
        for entry in section.entries:
            run = entry.run
            folder = f"runs/{slug(model_label(run))}/{slug(section.data.label)}/{slug(run.name.replace('/', '-'))}"
            if f"{folder}/{RESULT}" in files:
                raise InputError(f"{run.folder} and another run would both go to {folder}; rename one's folder.")
            trainings = [each.public() for each in run.trainings]
            files[f"{folder}/{RESULT}"] = json_file({**run.public(), "trainings": trainings})
            # Whole replies go only where a score cannot be worked out again without them.
            names = (*_PREDICTIONS, *(["outputs.jsonl"] if "contains" in run.record.scores else ()))
            files |= {f"{folder}/{name}": run.folder / name for name in names if (run.folder / name).exists()}
            row = {**measured_row(section, entry), "folder": folder}
            if folder in rows and not _is_same(rows[folder], row):
                note(f"{folder} held another result, which is replaced. To keep both, rename the run's folder.")
            rows[folder], pushed[folder] = row, run
    if not files:
        raise InputError(f"There are no scores to push in {runs[0].folder}.")
    earlier = _earlier_runs(remote, [folder for folder in rows if folder not in pushed])
    every = dict(sorted((earlier | pushed).items()))
    mixed = note_mixed_revisions(list(every.values()))
    table = [
        rows[folder]
        | ({"model": f"{label}@{run.base_model.revision:.7}"} if (label := model_label(run)) in mixed else {})
        for folder, run in every.items()
    ]
    credits = credits_for(run.record.data for run in every.values())
    configs = [{"config_name": "default", "data_files": [{"split": "train", "path": TABLE}]}]
    metadata = DatasetCardData(
        license=strictest_licence(credits),
        language=sorted({row["lang"] for row in table}),
        tags=["czest", "evaluation"],
        configs=configs,
    )
    files[TABLE] = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in table).encode()
    measures = {
        key: title
        for run in every.values()
        for key, title in SCORED_TASKS[run.record.task].measures_of(run.record.scores).items()
    }
    return Bundle("dataset", files, Card.of("results.md", metadata, rows=table, measures=measures, credits=credits))


def _is_same(earlier: Row, row: Row) -> bool:
    """Another czest may have other columns, and a model's label depends on the other rows."""
    return all(earlier[name] == row[name] for name in earlier.keys() & row.keys() - {"model"})


def _earlier_rows(remote: Remote) -> dict[str, Row]:
    """The repository's table, by each run's folder."""
    rows = read_json(remote.fetch(TABLE)) if TABLE in remote.files else []
    rows = rows if isinstance(rows, list) else [rows]
    if not all(isinstance(row, dict) and "folder" in row for row in rows):
        raise InputError(f"The repository has a {TABLE} that czest did not write; choose another.")
    if not rows and any(not path.startswith(".") and path != CARD for path in remote.files):
        raise InputError("The repository holds something other than results, whose card would be lost; choose another.")
    return {row["folder"]: row for row in rows}


def _earlier_runs(remote: Remote, folders: Sequence[str]) -> dict[str, EvalRun]:
    """Their records tell what the table does not: the model's revision, and what the data is."""
    paths = [f"{folder}/{RESULT}" for folder in folders]
    if lacking := sorted(set(paths) - set(remote.files)):
        note(f"The table loses the rows whose records were deleted from the repository: {some_of(lacking)}.")
    paths = [path for path in paths if path not in lacking]
    with ThreadPoolExecutor(8) as pool:
        copies = list(pool.map(remote.fetch, paths))
    runs = {path.rpartition("/")[0]: read_run(copy.parent) for path, copy in zip(paths, copies, strict=True)}
    return {folder: run for folder, run in runs.items() if isinstance(run, EvalRun)}

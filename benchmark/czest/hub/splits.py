"""The rows of an export, split by split: of a built-in dataset, or of users' own data."""

import hashlib
import io
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib import import_module
from pathlib import Path

import pyarrow.parquet
from datasets import Dataset

from czech_squad.squad_format import check_offsets
from czest.base.types import Row
from czest.data.catalogue import DATASETS, read_builtin
from czest.data.credits import credits_of
from czest.data.dataset import Data, DataSource, Split
from czest.data.files import read_json
from czest.data.manifest import OWN_CONFIG, ExportedSplit, Manifest
from czest.data.objects import splits_of
from czest.data.provenance import Provenance
from czest.data.qa import QA
from czest.tasks.table import load_any
from morph_squad import InputError

from .licences import licence_id
from .options import EXPORTABLE, ExportOptions

Files = dict[str, bytes]

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    "test": "test",
}


def builtin_splits(name: str, folder: Path, source: Path | None) -> tuple[Manifest, Files]:
    """Each split that the source has."""
    dataset, files = DATASETS[name], Files()
    features = import_module(EXPORTABLE[name].builder).FEATURES
    manifest = Manifest(folder, name, dataset.schema.task, next(iter(dataset.langs.values())), {})
    for config, split in [(each, split) for each in dataset.langs for split in dataset.sizes[each]]:
        if (data := read_builtin(Split(name, config, split), source)) and data.rows:
            data = data.schema.finish(data, None).require_gold()
            entry = _add(manifest, files, config, split, data, Dataset.from_list(data.rows, features))
            if source:
                entry["local_copy"] = True
    if not files:
        raise InputError(f"{source} holds none of the files of {name}.")
    return manifest, files


def own_splits(name: str, sources: Sequence[DataSource], options: ExportOptions) -> tuple[Manifest, Files]:
    """One split for each source, or for each split of a `DatasetDict`."""
    if not re.fullmatch(r"\w[\w .()+-]{0,95}", name):
        raise InputError(f"--name cannot be {name!r:.100}: use up to 96 letters, digits, spaces and _ . ( ) + -.")
    if _letters(name) in {_letters(each) for key, dataset in DATASETS.items() for each in (key, dataset.title)}:
        raise InputError(f"--name cannot be {name}: the data would pass for that built-in dataset.")
    licence = None if options.license is None else licence_id(options.license)
    splits: dict[str, Data] = {}
    for split, data in (_split(*part, options.lang) for source in sources for part in _parts(source)):
        first = next(iter(splits.values()), data)
        if split in splits:
            raise InputError(
                f"{splits[split].name} and {data.name} would both be the {split} split. "
                "Write train=FILE, validation=FILE or test=FILE."
            )
        if (data.task, data.lang) != (first.task, first.lang):
            kinds = (f"{each.name} is {each.schema.title} data in {each.lang!r}" for each in (first, data))
            raise InputError(f"{', but '.join(kinds)}. Export them apart.")
        splits[split] = data
    # `load_dataset` needs the same columns and types in every split, so all rows are typed together.
    rows = [row for data in splits.values() for row in _with_answer_columns(data)]
    try:
        table = Dataset(pyarrow.Table.from_struct_array(pyarrow.array(rows)), fingerprint="export")
        pyarrow.parquet.ParquetWriter(io.BytesIO(), table.data.schema).close()
    except (pyarrow.ArrowException, OverflowError) as error:
        raise InputError(f"Parquet cannot hold a column's values. Give them one type, or drop it: {error}") from None
    manifest = Manifest(Path(options.folder), name, first.task, first.lang, {}, is_own=True, licence=licence)
    files, start = Files(), 0
    for split, data in splits.items():
        part = table.select(range(start, start := start + len(data.rows)))
        entry = _add(manifest, files, OWN_CONFIG, split, data, part)
        provenance = Provenance(credits_of(data)) if data.builtin else data.provenance or Provenance()
        entry.update({"version": data.version, "provenance": asdict(provenance), "columns": table.column_names})
    return manifest, files


def _add(manifest: Manifest, files: Files, config: str, split: str, data: Data, table: Dataset) -> ExportedSplit:
    table.to_parquet(content := io.BytesIO())
    # The name follows the content: `load_dataset` would serve old rows for a changed file under an old name.
    file = f"{config}/{split}-{hashlib.sha256(content.getvalue()).hexdigest()[:16]}.parquet"
    files[file] = content.getvalue()
    entry = ExportedSplit(file=file, rows=len(data.rows), notes=list(data.notes), altered=data.altered)
    manifest.configs.setdefault(config, {})[split] = entry
    return entry


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _parts(source: DataSource) -> list[tuple[str | None, DataSource]]:
    """The source's splits, each with the name that it was given, if any."""
    if tables := splits_of(source):
        if unknown := sorted(map(str, tables.keys() - _SPLITS.keys())):
            raise InputError(f"The DatasetDict has a split {unknown[0]!r}. Call it train, validation or test.")
        return [(_SPLITS[name], rows) for name, rows in tables.items()]
    name, _, rest = source.partition("=") if isinstance(source, str) else ("", "", "")
    return [(_SPLITS[name], rest) if rest and name in _SPLITS else (None, source)]


def _split(given: str | None, source: DataSource, lang: str | None) -> tuple[str, Data]:
    """The split that is given, or stands in the data's name, or that the data was made from."""
    data = load_any(source, lang, default_lang=None)
    if data.schema is QA:
        try:
            check_offsets(data.rows, data.label)
        except InputError as error:
            data = replace(data, notes=(*data.notes, f"{error} Such answers can be scored, but not trained on."))
    named = {_SPLITS[word] for word in re.findall("[a-z]+", data.label.lower()) if word in _SPLITS}
    made_from = _SPLITS.get(str(data.provenance and data.provenance.split))
    return given or (named.pop() if len(named) == 1 else made_from) or data.schema.default_split, data


def _with_answer_columns(data: Data) -> list[Row]:
    """The rows with their user's columns, and with what `locate` tells of each answer, `text_en` as `answers_en`."""
    rows = data.table()
    is_json = data.schema is QA and data.files and data.files[0].suffix.lower() == ".json"
    match read_json(data.files[0]) if is_json else None:
        case {"locator": _, "data": list(articles)}:
            questions = (each for article in articles for part in article["paragraphs"] for each in part["qas"])
            answers = {str(each["id"]).strip(): each.get("answers") or [] for each in questions}
            keys = dict.fromkeys(key for each in answers.values() for answer in each for key in answer)
            names = {key: f"answers_{key.removeprefix('text_')}" for key in keys if key not in ("text", "answer_start")}
            return [
                row | {name: [answer.get(key) for answer in answers[row["id"]]] for key, name in names.items()}
                for row in rows
            ]
    if any(any(row.get("answers_translated") or ()) for row in rows):
        return rows
    return [{name: value for name, value in row.items() if name != "answers_translated"} for row in rows]

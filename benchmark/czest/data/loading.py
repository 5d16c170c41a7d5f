"""A spec, resolved to rows: those that are scored, and those that are used beside them."""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from czest.base.gc import gc_paused
from czest_io.reading import files_read
from czest_io.releases import SPEC
from morph_squad import DownloadError, InputError
from morph_squad.rows import table_rows

from .catalogue import DATASETS, read_builtin
from .dataset import Data, DataSource, Schema, Split, listed_sources
from .files import SUFFIXES, read_json
from .hub import read_hub
from .language import CODE, UNDETERMINED, check_language, language_code
from .manifest import Manifest, read_manifest
from .objects import Table, read_table, splits_of
from .provenance import Credit
from .spec import NoSuchSplit, Spec, check_task

Roles = dict[str, list[Data]]

SHOT_SPLITS = ("train", "validation")


@gc_paused()
def load(
    source: DataSource,
    schema: Schema,
    lang: str | None = None,
    *,
    split: str | None = None,
    abstain: bool | None = None,
    default_lang: str | None = None,
    lang_option: str | None = "--lang",
) -> Data:
    """Read one split of a built-in dataset, a Hub dataset, an exported folder, a file or a table in memory.

    `lang` is for data that does not know its language. Without it such data is in `default_lang`, or else in the
    schema's, and is refused if its text clearly is not; the message then names `lang_option`.
    `split` is used if the spec names none; by default that is `test`, or `validation` where there is no test split.
    `abstain` says whether a few blank answers in a table are unanswerable questions, or rows to leave out.
    """
    if isinstance(source, Data):
        check_task(source.name, source.task, schema)
        return source
    if isinstance(source, str | PathLike):
        spec = Spec.parse(source)
        data, run_lang = _as_scored(_read(spec, schema, split), spec.path)
        cure = f"Write {replace(spec, lang=None)}@{{lang}}"
    else:
        data, run_lang = _read(source, schema, split), None
        spec, cure = Spec(data.name), "Give the rows a column `lang` with {lang}"
    cure += f", or pass {lang_option} {{lang}}." if lang_option else "."
    lang, notes, declared = lang and language_code(lang), data.notes, data.lang
    if declared and not CODE.fullmatch(declared):
        if not (spec.lang or lang or default_lang == UNDETERMINED):
            cure = cure.replace("{lang}", "CODE")
            raise InputError(f"`lang` in {data.name} holds {declared:.60}, not one language code. {cure}")
        declared = ""
    if declared and spec.lang and spec.lang != declared:
        raise InputError(f"{data.name} is in the language {declared!r}, not {spec.lang!r}.")
    if declared and lang and lang != declared:
        notes += (f"{data.label} is in the language {declared!r}, so {lang!r} was not applied to it.",)
    if not (lang := declared or spec.lang or lang or run_lang):
        lang = default_lang or schema.default_lang
        check_language(data, lang, cure)
    return schema.finish(replace(data, lang=lang, notes=notes), abstain).checked()


def load_auxiliary(
    source: DataSource | None,
    scored_source: DataSource,
    scored: Data,
    splits: Sequence[str],
    option: str,
    abstain: bool | None = None,
) -> Data:
    """Data with gold values to use beside the `scored`: `source`, or else the first of `splits` that it also has."""
    schema = scored.schema
    if source is not None:
        data = load(source, schema, split=splits[0], abstain=abstain, default_lang=scored.lang, lang_option=None)
        return data.require_gold()
    whole: Spec | Table = splits_of(scored_source)
    if isinstance(scored_source, str | PathLike):
        spec = Spec.parse(scored_source)
        is_one_file = spec.path.is_file() or (spec.source and spec.source.suffix.lower() in SUFFIXES)
        whole = {} if is_one_file else spec
    for split in splits if whole else ():
        with suppress(NoSuchSplit):
            beside = replace(whole, split=split) if isinstance(whole, Spec) else whole
            if (data := _read(beside, schema, split)).name != scored.name:
                return schema.finish(replace(data, lang=scored.lang), abstain).checked().require_gold()
    raise InputError(f"{scored.name} has no {' or '.join(splits)} split beside it. Name other data with {option}.")


def pick_shots(
    count: int,
    source: DataSource | None,
    scored_source: DataSource,
    scored: Data,
    seed: int,
    abstain: bool | None = None,
) -> Data | None:
    """`count` few-shot examples, never among the scored ones: of `source`, or else of a split beside the scored."""
    if count < 0 or (source is not None and not count):
        raise InputError("--shots must be 0 or more, and at least 1 with --shots-from.")
    if not count:
        return None
    pool = load_auxiliary(source, scored_source, scored, SHOT_SPLITS, "--shots-from", abstain).without(scored)
    if len(pool.rows) < count:
        raise InputError(
            f"{pool.name} has {len(pool.rows)} examples that are not being scored, in this or another wording; "
            f"{count} are needed. Name other data with --shots-from."
        )
    return replace(pool, rows=random.Random(seed).sample(pool.rows, count))


def load_roles(
    schema: Schema,
    train: DataSource | Sequence[DataSource],
    validation: DataSource | None,
    test: DataSource | Sequence[DataSource],
    lang: str | None,
    limit: int | None,
    abstain: bool | None = None,
) -> Roles:
    """The sets of a training run under `train`, `validation` and `test`. A spec without a split gets its role's."""

    def load_all(given: DataSource | Sequence[DataSource] | None, split: str | None) -> list[Data]:
        return [load(each, schema, lang, split=split, abstain=abstain).head(limit) for each in listed_sources(given)]

    if not (training := [data.require_gold() for data in load_all(train, "train")]):
        raise InputError("There is no training data.")
    return {"train": training, "validation": load_all(validation, "validation"), "test": load_all(test, None)}


def _read(source: Spec | Table, schema: Schema, default_split: str | None = None) -> Data:
    with files_read() as files:
        data = (
            _find(source, schema, default_split)
            if isinstance(source, Spec)
            else _in_memory(source, schema, default_split)
        )
    if not data.rows:
        raise InputError(f"{data.name} has no examples.")
    return replace(data, files=tuple(files))


def _in_memory(table: Table, schema: Schema, default_split: str | None) -> Data:
    split = None
    if splits := splits_of(table):
        # `load_dataset` calls any lone file `train`.
        _, split = Spec("The DatasetDict").choose({"": splits}, "train" if list(splits) == ["train"] else default_split)
        table = splits[split]
    # A split that `czech_squad.load` or `estcopa.load` gave is the built-in one, as long as it has the same rows.
    if spec := getattr(table, SPEC, None):
        with suppress(InputError, DownloadError):
            if (data := _find(Spec.parse(spec), schema, None)).rows == table_rows(table, spec):
                return data
    name, records = read_table(table, schema.columns, split)
    return replace(schema.from_records(records, name), label=name)


def _find(spec: Spec, schema: Schema, default_split: str | None) -> Data:
    if builtin := spec.builtin_split(schema, default_split):
        if (data := read_builtin(builtin, spec.source)) is None:
            raise InputError(f"{spec.source or 'The download'} does not hold the file of {builtin}.")
        return data
    path = spec.path
    if path.is_file():
        if spec.config or spec.split:
            raise InputError(f"{path} is one file, so it has no configs or splits.")
        return replace(schema.from_file(path), label=path.name)
    if not (path.is_dir() or spec.is_hub_id):
        if path.suffix.lower() in SUFFIXES:
            raise InputError(f"{path} does not exist.")
        raise InputError(f"{spec.name} is not a file, a folder, a Hub id or a built-in name ({', '.join(DATASETS)}).")
    if manifest := read_manifest(path if path.is_dir() else spec.name):
        return _exported(manifest, spec, schema, default_split)
    whole = Spec(spec.name, spec.config, split := spec.split or default_split or schema.default_split)
    data = schema.from_records(read_hub(spec.name, spec.config, split, schema.columns), str(whole))
    return replace(data, label=str(replace(whole, name=_folder_label(path)) if path.is_dir() else whole))


def _folder_label(folder: Path) -> str:
    """With its config and split, a user's folder `xcopa` would pass for the built-in dataset."""
    name = folder.resolve().name
    return f"…/{name}" if name.partition(":")[0] in DATASETS else name


def _exported(manifest: Manifest, spec: Spec, schema: Schema, default_split: str | None) -> Data:
    check_task(spec.name, manifest.task, schema)
    config, split = spec.choose(manifest.configs, default_split)
    builtin, entry = Split(manifest.dataset, config, split), manifest.configs[config][split]
    read = schema.from_file(manifest.path_of(config, split))
    name, notes = str(builtin), tuple(entry["notes"])
    if manifest.is_own:
        made = manifest.provenance(entry)
        if manifest.licence:  # its user vouches for the sources that czest does not know
            known = (source for source in made.sources if source.licence)
            made = replace(made, sources=(Credit(manifest.dataset, manifest.licence), *known))
        data = replace(read, name=f"{spec.name}:{split}", lang=manifest.lang, version=entry.get("version"), notes=notes)
        return replace(data, label=f"{manifest.dataset}:{split}", provenance=replace(made, split=split))
    data = Data(name, schema, read.rows, manifest.lang, config, notes)
    return replace(data, builtin=builtin, altered=entry["altered"], label=name)


def _as_scored(data: Data, path: Path) -> tuple[Data, str | None]:
    """A run's examples get the version and the language of its result, since 0.2.0 wrote neither on the rows."""
    if path.name == "examples.jsonl" and (result := path.with_name("result.json")).is_file():
        match read_json(result):
            case {"data": {"lang": str(lang), "version": version}}:
                return replace(data, version=version), lang
    return data, None

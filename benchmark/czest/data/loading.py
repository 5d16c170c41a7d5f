"""`NAME[:CONFIG][:SPLIT][=LOCAL_COPY][@LANG]`, resolved to rows."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

from czest.base.gc import gc_paused
from czest.base.notes import warnings_as_notes
from czest.base.storage import user_path
from czest_io.reading import files_read
from czest_io.releases import size_note
from morph_squad import InputError

from .catalogue import BUILTINS, Builtin
from .copa_rows import ITEM_COLUMNS, item_rows
from .dataset import Data, Row, Task
from .files import SUFFIXES, Record, read_json, read_records
from .hub import read_hub
from .language import CODE, UNDETERMINED, check_language, declared_language, language_code
from .manifest import Manifest, read_manifest
from .qa_rows import QUESTION_COLUMNS, questions_in, read_questions, require_gold, settle_blanks
from .texts import checked

Spec = str | PathLike[str] | Data
Roles = dict[str, list[Data]]

DEFAULT_LANG = {"qa": "cs", "copa": "et"}
_SPLITS = ("train", "validation", "dev", "test")
_TASK_NAMES = {"qa": "reading comprehension", "copa": "COPA"}


class NoSuchSplit(InputError):
    """The dataset exists, but not this split of it."""


class Parts(NamedTuple):
    name: str
    config: str | None = None
    split: str | None = None
    source: Path | None = None


class _Found(NamedTuple):
    name: str
    rows: list[Row]
    lang: str | None = None
    version: str | None = None
    notes: tuple[str, ...] = ()
    scored_as: str | None = None  # the language of the run whose examples these are


@gc_paused()
def load_data(
    spec: Spec,
    task: Task,
    lang: str | None = None,
    *,
    split: str | None = None,
    abstain: bool | None = None,
    default_lang: str | None = None,
    lang_option: str | None = "--lang",
) -> Data:
    """Read one split of a built-in dataset, a Hub dataset, an exported folder or a file.

    `lang` is for data that does not know its language. Without it such data is in `default_lang`, or else Czech for
    QA and Estonian for COPA, and is refused if its text clearly is not; the message then names `lang_option`.
    `split` is used if the spec names none; by default that is `test`, or `validation` where there is no test split.
    `abstain` says whether a few blank answers in a table are unanswerable questions, or rows to leave out.
    """
    if isinstance(spec, Data):
        _check_task(spec.name, spec.task, task)
        return spec
    text, suffix = _split_lang(spec)
    with files_read() as files:
        found = _find(_parse(text), task, split)
    if not found.rows:
        raise InputError(f"{found.name} has no examples.")
    lang, notes, declared = lang and language_code(lang), found.notes, found.lang
    cure = f"Write {text}@{{lang}}" + (f", or pass {lang_option} {{lang}}." if lang_option else ".")
    if declared and not CODE.fullmatch(declared):
        if not (suffix or lang or default_lang == UNDETERMINED):
            cure = cure.replace("{lang}", "CODE")
            raise InputError(f"`lang` in {found.name} holds {declared:.60}, not one language code. {cure}")
        declared = None
    if declared and suffix and suffix != declared:
        raise InputError(f"{found.name} is in the language {declared!r}, not {suffix!r}.")
    if declared and lang and lang != declared:
        notes += (f"{found.name} is in the language {declared!r}, so {lang!r} was not applied to it.",)
    if not (lang := declared or suffix or lang or found.scored_as):
        lang = default_lang or DEFAULT_LANG[task]
        check_language(found.rows, lang, found.name, cure)
    return _settled(Data(found.name, task, found.rows, lang, found.version, notes, tuple(files)), abstain)


def _settled(data: Data, abstain: bool | None) -> Data:
    return checked(settle_blanks(data, abstain) if data.task == "qa" else replace(data, version=None))


def load_helping(
    source: Spec | None, spec: Spec, scored: Data, splits: Sequence[str], option: str, abstain: bool | None = None
) -> Data:
    """Data that is used beside the `scored`: `source`, or else the first of `splits` that `spec` also has."""
    if source is not None:
        return require_gold(
            load_data(source, scored.task, split=splits[0], abstain=abstain, default_lang=scored.lang, lang_option=None)
        )
    if not isinstance(spec, Data):
        parts = parse_spec(spec)
        one_file = _path(parts.name).is_file() or (parts.source and parts.source.suffix.lower() in SUFFIXES)
        for split in () if one_file else splits:
            with suppress(NoSuchSplit), files_read() as files:
                found = _find(parts._replace(split=split), scored.task, None)
                if found.name != scored.name:
                    data = Data(
                        found.name, scored.task, found.rows, scored.lang, found.version, found.notes, tuple(files)
                    )
                    return require_gold(_settled(data, abstain))
    raise InputError(f"{scored.name} has no {' or '.join(splits)} split beside it. Name other data with {option}.")


def parse_spec(spec: str | PathLike[str]) -> Parts:
    return _parse(_split_lang(spec)[0])


def builtin_named(spec: str | PathLike[str]) -> Builtin | None:
    """The built-in dataset that the spec names, unless a file or folder has that name."""
    name = parse_spec(spec).name
    return None if _path(name).exists() else BUILTINS.get(name)


def _path(name: str | PathLike[str]) -> Path:
    """The path that `name` would be, such that asking the file system about it cannot fail."""
    if not str(name) or "\0" in str(name):  # an empty one would be the current folder
        raise InputError("The name of the data is empty, or holds a NUL.")
    path = user_path(name)
    try:
        path.exists()
    except OSError as error:
        raise InputError(f"{name!s:.100} cannot be read: {error.strerror}.") from None
    return path


def _split_lang(spec: str | PathLike[str]) -> tuple[str, str | None]:
    tagged = None if _path(spec).exists() else re.fullmatch(rf"(.+)@({CODE.pattern})", str(spec))
    return (tagged[1], language_code(tagged[2])) if tagged else (str(spec), None)


def load_roles(
    task: Task,
    train: Spec | Sequence[Spec],
    validation: Spec | None,
    test: Spec | Sequence[Spec],
    lang: str | None,
    limit: int | None,
    abstain: bool | None = None,
) -> Roles:
    """The sets of a training run under `train`, `validation` and `test`. A spec without a split gets its role's."""

    def load(specs: Spec | Sequence[Spec], split: str | None) -> list[Data]:
        listed = [specs] if isinstance(specs, str | PathLike | Data) else specs
        return [load_data(spec, task, lang, split=split, abstain=abstain).head(limit) for spec in listed]

    roles = {
        "train": list(map(require_gold, load(train, "train"))),
        "validation": load(validation or (), "validation"),
        "test": load(test, None),
    }
    if not roles["train"]:
        raise InputError("There is no training data.")
    return roles


def _parse(text: str) -> Parts:
    if _path(text).is_file():
        return Parts(text)
    head, _, source = text.partition("=")
    if head.partition(":")[0] not in BUILTINS:
        head, source = text, ""
    # At most two trailing parts, none with a slash, so that a Windows drive or an odd folder name stays whole.
    name, *rest = [head] if _path(head).exists() else re.split(r":(?=[^:/\\]+(?::[^:/\\]+)?$)", head)
    split = rest.pop() if len(rest) == 2 or (rest and rest[0] in _SPLITS) else None
    return Parts(name, rest[0] if rest else None, split, _path(source) if source else None)


def _find(parts: Parts, task: Task, default_split: str | None) -> _Found:
    path = _path(parts.name)
    if parts.name in BUILTINS and (parts.source or not read_manifest(path)):
        return _builtin(parts, task, default_split)
    if path.is_file():
        if parts.config or parts.split:
            raise InputError(f"{path} is one file, so it has no configs or splits.")
        return _file(path, task)
    if path.suffix.lower() in SUFFIXES and not path.is_dir():
        raise InputError(f"{path} does not exist.")
    if not path.is_dir() and not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", parts.name):
        raise InputError(f"{parts.name} is not a file, a folder, a Hub id or a built-in name ({', '.join(BUILTINS)}).")
    if manifest := read_manifest(path) if path.is_dir() else read_manifest(parts.name):
        return _exported(manifest, parts, task, default_split)
    split = parts.split or default_split or ("validation" if task == "qa" else "test")
    name = ":".join(filter(None, (parts.name, parts.config, split)))
    records = read_hub(parts.name, parts.config, split, QUESTION_COLUMNS if task == "qa" else ITEM_COLUMNS)
    return _records(name, records, task)


def _records(name: str, records: list[Record], task: Task) -> _Found:
    if task == "copa":
        return _Found(name, item_rows(records, name), declared_language(record.first("lang") for record in records))
    questions = questions_in(records, name)
    return _Found(name, questions.rows, questions.lang)


def _file(path: Path, task: Task) -> _Found:
    if task == "copa":
        found = _records(str(path), read_records(path, ITEM_COLUMNS), task)
    else:
        questions = read_questions(path)
        found = _Found(str(path), questions.rows, questions.lang, questions.version)
    # A run's result says how it read its examples, which in older runs do not say so themselves.
    if path.name == "examples.jsonl" and (result := path.with_name("result.json")).is_file():
        match read_json(result):
            case {"data": {"lang": str(lang), "version": version}}:
                return found._replace(version=version, scored_as=lang)
    return found


def _builtin(parts: Parts, task: Task, default_split: str | None) -> _Found:
    dataset = BUILTINS[parts.name]
    _check_task(parts.name, dataset.task, task)
    config, split = _choose(parts, {config: dataset.sizes[config] for config in dataset.langs}, default_split)
    name = f"{parts.name}:{config}:{split}"
    notes = [dataset.note] if dataset.note else []
    try:
        with warnings_as_notes(notes):
            rows = dataset.rows(config, split, parts.source)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError, ParseError) as error:
        raise InputError(
            f"{parts.source or 'The download'} is not in the upstream format of {name}: {error}"
        ) from error
    if rows is None:
        raise InputError(f"{parts.source or 'The download'} does not hold the file of {name}.")
    if note := size_note(f"{parts.name} {config} {split}", len(rows), dataset.sizes[config][split]):
        notes.append(note)
    return _Found(name, rows, dataset.langs[config], config, tuple(notes))


def _exported(manifest: Manifest, parts: Parts, task: Task, default_split: str | None) -> _Found:
    _check_task(parts.name, manifest.task, task)
    config, split = _choose(parts, manifest.configs, default_split)
    rows = _file(manifest.path_of(config, split), task).rows
    notes = tuple(manifest.configs[config][split]["notes"])
    return _Found(f"{manifest.dataset}:{config}:{split}", rows, manifest.lang, config, notes)


def _choose(parts: Parts, configs: Mapping[str, Collection[str]], default_split: str | None) -> tuple[str, str]:
    config = parts.config or next(iter(configs))
    if config not in configs:
        raise InputError(f"{parts.name} has no config {config!r}; it has {', '.join(configs)}.")
    splits = configs[config]
    split = parts.split or default_split or ("test" if "test" in splits else "validation")
    split = "validation" if split == "dev" else split
    if not parts.split and len(splits) == 1 and parts.name.startswith("sample_"):
        split = next(iter(splits))
    if split not in splits:
        raise NoSuchSplit(f"{parts.name}:{config} has no split {split!r}; it has {', '.join(splits)}.")
    return config, split


def _check_task(name: str, found: Task, wanted: Task) -> None:
    if found != wanted:
        raise InputError(f"{name} is {_TASK_NAMES[found]} data, but {_TASK_NAMES[wanted]} data is needed here.")

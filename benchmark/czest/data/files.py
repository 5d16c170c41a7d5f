"""The one reading layer: a user's JSON, JSON Lines, CSV, TSV or Parquet file, as records."""

import csv
import io
import json
import re
import tomllib
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from czest.base.types import Row
from czest_io.reading import check_file, decode, not_utf8, object_without_repeats
from morph_squad import InputError

MAX_DEPTH = 100
MAX_LINE_CHARACTERS = 20_000_000
MAX_FIELD_CHARACTERS = 2**31 - 1  # the most that `csv` takes on Windows
HEADER_SEARCH_ROWS = 20
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
SUFFIXES = (*JSON_SUFFIXES, *TABLE_SUFFIXES, ".parquet")
_UNPACK = "is compressed. Unpack it first."
_SAVE_AS_CSV = "is a spreadsheet. Save it as CSV UTF-8."
_CURES = {
    **dict.fromkeys((".gz", ".tgz", ".tar", ".zip", ".xz", ".zst", ".bz2", ".7z", ".rar"), _UNPACK),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"), _SAVE_AS_CSV),
}
_WHOLE = re.compile(r"([-+]?\d{1,18})([.,]0{1,2})?")
# Files that were joined keep their byte order marks.
_BLANK = re.compile(r"[\s\ufeff]*")
# tomllib's time and memory grow with the square of a key's parts.
_DEEP_KEY = re.compile(rf"(?:\.[^.,=#\n]++){{{MAX_DEPTH}}}")

# Each wanted column, as the names that it may have.
Columns = Collection[tuple[str, ...]]


class WrongKind(InputError):
    """The data may be sound, but it is not of the kind that was asked for."""


class Record(NamedTuple):
    """One row with lower-case column names, and where it stands, for messages."""

    place: str
    values: Row
    written: Mapping[str, str] = {}  # each column's name as it was given

    def others(self, known: Container[str]) -> Row:
        """The columns that are not among the `known`, under their names as they were given."""
        return {self.written[name]: value for name, value in self.values.items() if name and name not in known}

    def first(self, *names: str) -> object:
        """The value under the first of `names` that the row has."""
        for name in names:
            if name in self.values:
                return self.values[name]
        return None

    def text(self, name: str, default: str | None = None) -> str:
        value = self.values.get(name)
        return self.as_text(default if value is None else value, name)

    def integer(self, name: str, default: int, cure: str = "") -> int:
        return self.as_integer(self.values.get(name), name, default, cure)

    def as_text(self, value: object, name: str) -> str:
        """Whole numbers count as text, since ids and years are often stored so."""
        if isinstance(value, str) or type(value) is int:
            return str(value)
        raise self.error(f"`{name}` is {'missing' if value is None else f'{value!r:.40}, not text'}")

    def as_integer(self, value: object, name: str, default: int, cure: str = "") -> int:
        """A whole number, also as spreadsheets and data frames write one (`1.0`)."""
        text = "" if value is None else str(value).strip().replace("−", "-")
        if not text:
            return default
        if whole := _WHOLE.fullmatch(text):
            return int(whole[1])
        raise self.error(f"`{name}` is {text!r:.40}, not a whole number{cure and f'; {cure}'}")

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}.")


def read_text(path: Path) -> str:
    """A UTF-8 file's text, with its line ends as they are."""
    return decode(check_file(path).read_bytes(), path)


def stream_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered, non-blank lines of a UTF-8 file of any size."""
    number = 0
    with path.open(encoding="utf-8-sig") as file:
        try:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
                if "\0" in line:
                    raise InputError(f"{path}, line {number}, has NUL bytes, as UTF-16 does. Save it as UTF-8.")
                if len(line) > MAX_LINE_CHARACTERS and not line.endswith("\n"):
                    raise InputError(f"{path}, line {number}, is over {MAX_LINE_CHARACTERS:,} characters.")
                if line.strip():
                    yield number, line.strip()
        except UnicodeDecodeError as error:
            raise not_utf8(error, path, number) from None


def stream_records(path: Path, columns: Columns) -> Iterator[Record]:
    """A file's records. JSON Lines may have any size; the other formats are read whole."""
    if path.suffix.lower() not in JSON_SUFFIXES or _opens_a_list(path):
        yield from read_records(path, columns)
        return
    for number, line in stream_lines(path):
        yield from as_records(parse_json(line, path, number), str(path), columns, number)


def _opens_a_list(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(1024).removeprefix(BOM_UTF8).lstrip().startswith(b"[")


def read_json(path: Path) -> Any:
    """A file's one JSON value or, for JSON Lines, the list of its values."""
    values = parse_json(read_text(path), path)
    return values[0] if len(values) == 1 else values


def parse_json(text: str, origin: object, first_line: int = 1) -> list[Any]:
    """The JSON values that follow one another in a text."""
    values, large, position = [], [], 0
    try:
        while (position := _BLANK.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            value, end = _JSON.raw_decode(text, position)
            values.append(value)
            if text.count("[", position, end) + text.count("{", position, end) > MAX_DEPTH:
                large.append(value)  # only these can be too deep
            position = end
    except json.JSONDecodeError as error:
        raise InputError(f"{origin}, line {first_line + error.lineno - 1}, is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise too_deep(origin) from None
    except ValueError as error:
        line = first_line + text.count("\n", 0, position)
        raise InputError(f"{origin}, from line {line}: {error}.") from None
    check_depth(large, origin)
    return values


def read_toml(path: Path, most_characters: int) -> Row:
    if len(text := read_text(path)) > most_characters:
        raise InputError(f"{path} is over the limit of {most_characters:,} characters.")
    if _DEEP_KEY.search(text):
        raise too_deep(path)
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise too_deep(path) from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    check_depth([document], path)
    return document


def check_depth(values: Iterable[object], origin: object) -> None:
    """Refuse values that the parser could still read, but that would overflow the stack of whatever prints them."""
    level: list[Any] = [list(values)]
    for _ in range(MAX_DEPTH + 1):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) is dict or type(inner) is list
        ]
        if not level:
            return
    raise too_deep(origin)


def too_deep(origin: object) -> InputError:
    return InputError(f"{origin} is nested too deeply; the limit is {MAX_DEPTH} levels.")


def read_document(path: Path, columns: Columns, suffix: str | None = None) -> Row | list[Record]:
    """A file's records with `columns` or, for a JSON file that holds one object of another kind, that object."""
    suffix = suffix or path.suffix.lower()
    if suffix in JSON_SUFFIXES:
        value = read_json(path)
        if isinstance(value, dict) and _lacking(map(_column_name, value), columns):
            return value
        return as_records(value if isinstance(value, list) else [value], str(path), columns)
    if suffix == ".parquet":
        from .parquet import read_parquet  # imports pyarrow

        names, rows, features = read_parquet(path)
        name_classes(rows, features)
        _column_names(names, str(path))  # the rows hold only one of two columns with the same name
        return as_records(rows, str(path), columns)
    if suffix in TABLE_SUFFIXES:
        limit = csv.field_size_limit(MAX_FIELD_CHARACTERS)  # a setting of the whole process
        try:
            return list(_table_records(path, columns))
        finally:
            csv.field_size_limit(limit)
    refuse_packed(path)
    raise InputError(f"{path} is not a .json, .jsonl, .csv, .tsv or .parquet file. Save or rename it as one.")


def name_classes(rows: list[Row], features: Row) -> None:
    """Put names for the numbers of each `ClassLabel` among the features of `datasets`."""
    for column, feature in features.items():
        match feature:
            case {"_type": "ClassLabel", "names": [*names]} if not (column == "label" and _are_choices(names)):
                by_number = dict(enumerate(names))
                for row in rows:
                    if type(row.get(column)) is int:
                        row[column] = by_number.get(row[column])


def _are_choices(names: list[object]) -> bool:
    """Whether the classes are COPA's choices in order, such as A and B or 1 and 2, and not labels written as text."""
    texts = list(map(str, names))
    return len(texts) > 1 and texts == sorted(texts) and texts[0] not in ("-1", "0")


def refuse_packed(path: Path) -> None:
    if cure := _CURES.get(path.suffix.lower()):
        raise InputError(f"{path} {cure}")


def read_records(path: Path, columns: Columns) -> list[Record]:
    """A file's records, each with all of `columns`."""
    document = read_document(path, columns)
    return as_records([document], str(path), columns) if isinstance(document, dict) else document


def as_records(rows: Iterable[object], origin: str, columns: Columns, first: int = 1) -> list[Record]:
    """Records from dictionaries, leaving out the empty ones."""
    records = []
    keys: tuple[str, ...] = ()
    names: list[str] = []
    written: dict[str, str] = {}
    for number, row in enumerate(rows, first):
        place = f"{origin}, row {number}"
        if not isinstance(row, dict):
            raise InputError(f"{place}: expected an object with {_listed(columns)}, found {row!r:.40}.")
        if all(value is None or value == "" for value in row.values()):
            continue
        if tuple(row) != keys:
            keys, names = tuple(row), _column_names(row, place)
            written = dict(zip(names, keys, strict=True))
            if lacking := _lacking(names, columns):
                raise WrongKind(f"{place}: no {_listed(lacking)}; it has {', '.join(names):.200}.")
        records.append(Record(place, dict(zip(names, row.values(), strict=True)), written))
    return records


def _table_records(path: Path, columns: Columns) -> Iterator[Record]:
    lines = io.StringIO(read_text(path), newline="").readlines()
    header_line, delimiter, titles = _find_header(lines, path, columns)
    header = _column_names(titles, f"{path}, line {header_line}")
    written = dict(zip(header, map(str.strip, titles), strict=True))
    spaced = f"{delimiter} " in lines[header_line - 1]  # typed as `id, answer`
    reader = csv.reader(lines[header_line:], delimiter=delimiter, strict=True, skipinitialspace=spaced)
    width = max(number for number, name in enumerate(header, 1) if name)
    while True:
        place = f"{path}, line {header_line + reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise InputError(f'{place}: a quote is out of place ({error}). Quote the cell and write " as "".') from None
        if cells is None:
            return
        if not "".join(cells).strip():
            continue
        if len(cells) == len(header) > 1 and _repeats(header, cells):
            raise InputError(f"{place}: the header comes again, as where files were joined. Delete the line.")
        if delimiter == "\t" and any("\t" in cell and re.search(r"[\r\n][^\r\n]*\t", cell) for cell in cells):
            raise InputError(f'{place}: a quote runs over the next row. Quote the cell and write " as "".')
        if len(cells) < width or "".join(cells[width:]).strip():
            raise InputError(
                f"{place}: {len(cells)} cells under {width} columns. A cell that holds {delimiter!r} needs quotes."
            )
        yield Record(place, dict(zip(header, cells, strict=False)), written)


def _repeats(header: list[str], cells: list[str]) -> bool:
    for name, cell in zip(header, cells, strict=True):
        # Rows are many, so the cheap test comes first.
        if cell.strip('\ufeff" ')[:1].lower() != name[:1] or _column_name(cell.replace('"', "")) != name:
            return False
    return True


def _find_header(lines: list[str], path: Path, columns: Columns) -> tuple[int, str, list[str]]:
    """The header is the first line that names the columns, which also tells the separator."""
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for number, line in islice(filled, HEADER_SEARCH_ROWS):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            if not _lacking(map(_column_name, cells), columns):
                return number, delimiter, cells
    start = next((line.strip() for line in lines if line.strip()), "")
    raise WrongKind(f"{path} has no header row with {_listed(columns)}; it starts with {start!r:.100}.")


_JSON = json.JSONDecoder(object_pairs_hook=object_without_repeats)


@lru_cache(maxsize=256)
def _column_name(name: str) -> str:
    return re.sub(r"_(?=\d{1,3}$)", "", re.sub(r"[\s-]+", "_", re.sub("[\u200b\ufeff]", "", name).strip().lower()))


def _column_names(names: Iterable[str], place: str) -> list[str]:
    folded = [_column_name(name) for name in names]
    if repeated := [name for name, count in Counter(folded).items() if name and count > 1]:
        raise InputError(f"{place}: two columns are called `{repeated[0]}`.")
    return folded


def _lacking(present: Iterable[str], columns: Columns) -> list[tuple[str, ...]]:
    names = set(present)
    return [aliases for aliases in columns if names.isdisjoint(aliases)]


def _listed(columns: Columns) -> str:
    return " and ".join(f"`{aliases[0]}`" for aliases in columns)

"""A Parquet file's rows, once it is known how far they expand."""

import json
from pathlib import Path

import pyarrow
import pyarrow.compute
import pyarrow.parquet

from czest.base.types import Row
from czest_io.reading import check_file, check_size
from morph_squad import InputError

_BYTES_PER_VALUE = 32  # the least that a number takes in a Python list


def read_parquet(path: Path) -> tuple[list[str], list[Row], Row]:
    """The column names, repeated ones too, the rows, and the features if `datasets` wrote the file."""
    try:
        with pyarrow.parquet.ParquetFile(check_file(path), page_checksum_verification=True) as file:
            _check_expansion(path, file)
            table = file.read()
        table.validate(full=True)
        match json.loads((table.schema.metadata or {}).get(b"huggingface", "null")):
            case {"info": {"features": dict(features)}}:
                return table.column_names, table.to_pylist(), features
        return table.column_names, table.to_pylist(), {}
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {str(error).strip()}") from None


def _check_expansion(path: Path, file: pyarrow.parquet.ParquetFile) -> None:
    """A value that repeats is stored once, so a few kilobytes can stand for more than fits in memory."""
    origin = f"{path}, unpacked,"
    every = enumerate(map(file.metadata.row_group, range(file.num_row_groups)))
    groups = {number: group for number, group in every if group.num_rows}
    check_size(sum(group.total_byte_size for group in groups.values()), origin)
    for number in groups:
        # Damage to a column's description is an error here, whereas `group.column` would abort the process.
        next(file.iter_batches(1, [number], use_threads=False), None)
    chunks = [group.column(number) for group in groups.values() for number in range(group.num_columns)]
    size = sum(chunk.total_uncompressed_size + _BYTES_PER_VALUE * chunk.num_values for chunk in chunks)
    check_size(size, origin)
    texts = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page]
    columns = sorted({chunk.path_in_schema for chunk in texts})
    with pyarrow.parquet.ParquetFile(path, read_dictionary=columns) as coded:
        for number in groups:
            table = coded.read_row_group(number, columns)
            size += sum(_text_bytes(array) for column in table.columns for array in column.chunks)
            check_size(size, origin)


def _text_bytes(array: pyarrow.Array) -> int:
    """The length of the texts that an array's dictionaries stand for."""
    if isinstance(array, pyarrow.DictionaryArray):
        return int(pyarrow.compute.binary_length(array.dictionary).take(array.indices).sum().as_py() or 0)
    if isinstance(array, pyarrow.StructArray):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if hasattr(array, "values") else 0

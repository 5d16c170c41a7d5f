"""`--by`: a dataset's examples, grouped by a column."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from czest.base.notes import note
from czest.runs.run import EvalRun
from czest.tasks.table import SCORED_TASKS
from czest.tasks.task import Id
from morph_squad import InputError

_MOST_VALUES = 500
_BLANK = "(blank)"


def group_examples(datasets: Sequence[Sequence[EvalRun]], column: str) -> list[dict[str, list[Id]]]:
    """For each dataset's runs, the examples' ids by the column's value. Empty for a dataset without the column."""
    known: dict[str, None] = {}
    grouped = []
    for runs in datasets:
        schema = SCORED_TASKS[runs[0].record.task].schema
        found: dict[str | None, dict[Id, str]] = {}  # by the data's hash
        # A user's own columns are in no hash, so runs on the same examples may lack them or disagree.
        for data, run in {id(each := run.examples(schema)): (each, run) for run in runs}.values():
            rows = data.table()
            known |= dict.fromkeys(name for row in rows for name in row)
            values = {row[schema.key]: _text(row.get(column), column) for row in rows}
            if set(values.values()) != {_BLANK} and found.setdefault(run.record.data.hash, values) != values:
                raise InputError(f"--by {column}: {run.folder} has other values there than another run on its data.")
        grouped.append(_by_value(next(iter(found.values()), {}), column))
        if not found:
            note(f"{runs[0].record.data.label} has no column {column}.")
    if not any(grouped):
        raise InputError(f"--by {column}: the data has no values in such a column. It has {', '.join(known)}.")
    return grouped


def _text(value: object, column: str) -> str:
    if isinstance(value, list | dict):
        raise InputError(f"--by {column}: the column holds lists or tables; choose one with a single value in a row.")
    return _BLANK if value is None else str(value).strip() or _BLANK


def _by_value(values: dict[Id, str], column: str) -> dict[str, list[Id]]:
    groups = defaultdict(list)
    for key, value in values.items():
        groups[value].append(key)
    if len(groups) > _MOST_VALUES:
        raise InputError(f"--by {column}: it has {len(groups):,} values, and a table takes {_MOST_VALUES}.")
    return {value: groups[value] for value in _in_order(groups)}


def _in_order(values: Collection[str]) -> list[str]:
    try:
        return sorted(values, key=lambda value: float("inf" if value == _BLANK else value))
    except ValueError:
        return sorted(values, key=lambda value: (value == _BLANK, value))

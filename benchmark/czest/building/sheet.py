"""The post-editor's sheet: one COPA item a row, without its label."""

import csv
import io
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import permutations
from pathlib import Path

from czest.base.types import Row
from czest.data.files import Record, read_records
from estcopa.copa_format import sentence_keys
from morph_squad import InputError
from morph_squad.words import normalize

CHOSEN = "likelier_choice"
# What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_TEXT = re.compile(r"'*+\s*+(?:[-=+@#＝＋－＠]|\W*\d|\w+\W+\d+$|true$|false$)", re.IGNORECASE)
_FORMULA_ERROR = re.compile(r"#[\w/]+[?!]|#N/A|Err:\d+")
# An edit may match another item's sentence by chance. This many in one column, within this many rows, is a shift.
_SHIFTED_CELLS, _SHIFTED_WITHIN = 3, 10
# By how much each of two edited choices must be more like the other's old text than like its own to be a swap.
_SWAP_MARGIN = 0.25
_COMPARED_CHARACTERS = 500
_COUNT_FROM_ONE = "write 1 for choice1 and 2 for choice2"


def sheet_text(pairs: Sequence[tuple[Row, Row]], delimiter: str) -> str:
    """English and machine-translated items as CSV. The byte order mark tells Excel that it is UTF-8."""
    keys = max((sentence_keys(item) for item, _ in pairs), key=len)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["idx", "question", *(f"english_{key}" for key in keys), *keys, CHOSEN])
    for pair in pairs:
        sentences = [_guarded(_folded(item.get(key, ""))) for item in pair for key in keys]
        writer.writerow([pair[0]["idx"], pair[0]["question"], *sentences, ""])
    return "\ufeff" + text.getvalue()


def read_sheet(path: Path, machine: Sequence[Row]) -> tuple[list[Row], dict[int, int]]:
    """The items of `machine` with the sheet's sentences, and by `idx` the choices that the editor made, from 0."""
    by_idx = {item["idx"]: item for item in machine}
    shifts = _Shifts(machine)
    edited: dict[int, Row] = {}
    chosen = {}
    for record in read_records(path, [(name,) for name in ("idx", "question", "premise", "choice1", "choice2")]):
        if not record.text("idx", default="").strip():
            raise record.error("`idx` is empty")
        idx = record.integer("idx", 0)
        if idx not in by_idx or idx in edited:
            raise record.error(f"idx {idx} {'comes twice' if idx in edited else 'is not in the translated data'}")
        item = by_idx[idx]
        if (question := record.text("question").strip().lower()) != item["question"]:
            raise record.error(
                f"`question` is {question!r:.40}, not {item['question']}; it may be another split's sheet"
            )
        edited[idx] = item | {key: _sentence(record, key, item[key]) for key in sentence_keys(item)}
        if fault := shifts.find(item, edited[idx], len(edited)):
            raise record.error(fault)
        if str(record.first(CHOSEN) if record.first(CHOSEN) is not None else "").strip():
            chosen[idx] = record.integer(CHOSEN, 0, _COUNT_FROM_ONE) - 1
            if chosen[idx] not in range(len(sentence_keys(item)) - 1):
                raise record.error(f"`{CHOSEN}` is {chosen[idx] + 1}; {_COUNT_FROM_ONE}")
    if missing := [idx for idx in by_idx if idx not in edited]:
        raise InputError(f"{path} lacks {len(missing):,} of {len(by_idx):,} items; the first is idx {missing[0]}.")
    return [edited[idx] for idx in by_idx], chosen


class _Shifts:
    """Finds sentences that have left their cells, and so no longer go with their labels."""

    def __init__(self, machine: Sequence[Row]) -> None:
        self._owners = {_sentences(item): item["idx"] for item in machine}
        self._cells = {(key, _folded(item[key])) for item in machine for key in sentence_keys(item)}
        self._suspect_rows: dict[str, list[int]] = {}

    def find(self, item: Row, edited: Row, row: int) -> str | None:
        before, after = _sentences(item), _sentences(edited)
        if after != before and after in self._owners:
            return f"idx {item['idx']} has the sentences of idx {self._owners[after]}, so rows have shifted"
        if after[1:] != before[1:] and _are_swapped(before[1:], after[1:]):
            return "the choices have changed places, which would make the label wrong. Put each back in its own column"
        for key in sentence_keys(item):
            if edited[key] != item[key] and (key, edited[key]) in self._cells:
                rows = self._suspect_rows.setdefault(key, [])
                rows.append(row)
                if len(rows) >= _SHIFTED_CELLS and row - rows[-_SHIFTED_CELLS] < _SHIFTED_WITHIN:
                    return f"`{key}` has the sentences of other items here and just above, so the column has shifted"
        return None


def _are_swapped(before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether a choice has become another's old text, or two edited ones are each much more like the other's."""
    old, new = ([_folded(text).casefold().rstrip(".") for text in texts] for texts in (before, after))

    def drift(one: int, other: int) -> float:
        return _likeness(new[one], old[other]) - _likeness(new[one], old[one])

    return any(
        new[one] == old[other] != old[one] or min(drift(one, other), drift(other, one)) > _SWAP_MARGIN
        for one, other in permutations(range(len(old)), 2)
    )


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:_COMPARED_CHARACTERS], other[:_COMPARED_CHARACTERS]).ratio()


def _sentences(item: Row) -> tuple[str, ...]:
    return tuple(item[key] for key in sentence_keys(item))


def _guarded(text: str) -> str:
    return f"'{text}" if _NOT_TEXT.match(text) else text


def _sentence(record: Record, key: str, exported: str) -> str:
    text = record.text(key).strip()
    if _folded(text) == _folded(exported):
        return exported
    # Some spreadsheets drop the guarding apostrophe and others keep it.
    if text.startswith("'") and (_guarded(exported) != exported or _NOT_TEXT.match(text)):
        text = text[1:].strip()
    if not text or _FORMULA_ERROR.fullmatch(text):
        raise record.error(f"`{key}` is {text or 'empty'}, where a sentence is needed")
    return exported if _folded(text) == _folded(exported) else _folded(text)


def _folded(text: str) -> str:
    """Without what an editor cannot see, and TER would count: Unicode form and spacing."""
    return " ".join(normalize("NFC", text).split())

"""SuperGLUE's JSON Lines, the format of both EstCOPA and XCOPA."""

import io
import json
from collections.abc import Sequence
from typing import Any

from czest_io.reading import decode, object_without_repeats
from morph_squad import InputError

Row = dict[str, Any]

QUESTIONS = ("cause", "effect")
HIDDEN = -1
SENTENCES = ("premise", "choice1", "choice2", "choice3")  # Social IQa has a third choice


def sentence_keys(item: Row) -> list[str]:
    return [key for key in SENTENCES if key in item]


def pair_items(left: Sequence[Row], right: Sequence[Row], left_name: str, right_name: str) -> list[tuple[Row, Row]]:
    """Two versions of each item, joined by `idx`. Every split counts from 0, so all else they share must agree."""
    by_idx = {item["idx"]: item for item in right}
    if unpaired := sorted(by_idx.keys() ^ {item["idx"] for item in left}):
        lacking = left_name if unpaired[0] in by_idx else right_name
        raise InputError(f"{left_name} and {right_name} have different items: {lacking} lacks idx {unpaired[0]}.")
    for item in left:
        other = by_idx[item["idx"]]
        if item["question"] != other["question"]:
            fault = f"one asks for the {item['question']}, and the other for the {other['question']}"
        elif len({item["label"], other["label"]} - {HIDDEN}) > 1:
            fault = "the labels differ"
        elif sentence_keys(item) != sentence_keys(other):
            fault = "the numbers of choices differ"
        else:
            continue
        raise InputError(f"{left_name} does not line up with {right_name} at idx {item['idx']}: {fault}.")
    return [(item, by_idx[item["idx"]]) for item in left]


def read_items(content: bytes, origin: str) -> list[Row]:
    """The file's items with exactly SuperGLUE's columns. A missing label is `HIDDEN`."""
    items: dict[int, Row] = {}
    for number, line in enumerate(io.StringIO(decode(content, origin), newline=None), 1):
        if not line.strip():
            continue
        try:
            item = _item(json.loads(line.removeprefix("\ufeff"), object_pairs_hook=object_without_repeats))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{origin}, line {number}, is not a COPA item: {error}.") from error
        if items.setdefault(item["idx"], item) is not item:
            raise InputError(f"{origin}, line {number}: duplicate idx {item['idx']}.")
    if not items:
        raise InputError(f"{origin} has no items.")
    return list(items.values())


def _item(record: object) -> Row:
    if not isinstance(record, dict):
        raise ValueError("it is not a JSON object")
    item = {key: record.get(key) for key in ("premise", "choice1", "choice2", "question")}
    for key, text in item.items():
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"`{key}` has no text")
        text.encode()  # refuses half of a surrogate pair
    if item["question"] not in QUESTIONS:
        raise ValueError(f"`question` is {item['question']!r:.40}, not cause or effect")
    label = record.get("label", HIDDEN)
    if label not in (HIDDEN, 0, 1):
        raise ValueError(f"`label` is {label!r:.40}, not 0, 1 or -1")
    if type(record.get("idx")) is not int or abs(record["idx"]) >= 2**31:
        raise ValueError("`idx` is not a whole number of 32 bits")
    return {**item, "label": int(label), "idx": record["idx"]}

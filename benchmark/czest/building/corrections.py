"""A reviewer's decisions on spans, as the review page saves them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from czech_squad.construction.dataset import Span, queries
from czech_squad.construction.locator import Location, Query
from czest.base.hashing import digest
from czest.base.types import Row
from czest.data.files import read_json
from czest_io.reading import check_unique
from morph_squad.errors import InputError, some_of


@dataclass(frozen=True)
class Correction:
    """It gives the span itself, so that it holds whatever the locator finds next time."""

    key: str
    id: str
    text: str | None  # None drops the answer
    answer_start: int = -1  # in code points
    time: int = 0  # when the page merges two decisions, the later one holds

    @property
    def place(self) -> tuple[int, int] | None:
        return None if self.text is None else (self.answer_start, self.answer_start + len(self.text))


class _File(BaseModel):
    format: Literal[1]
    spans: list[Correction]


Corrections = dict[str, Correction]  # by key


def span_key(english: Row, translated: Row, query: Query) -> str:
    """A hash of the texts on which a decision rests. A question's identical answers share it."""
    texts = [row[key] for row in (english, translated) for key in ("context", "question")]
    return digest([english["id"], query.text, query.start, *texts])


def read_corrections(path: Path, pairs: Sequence[tuple[Row, Row]]) -> Corrections:
    try:
        entries = _File.model_validate(read_json(path)).spans
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"])) or "the top level"
        raise InputError(f"{path} is not a file that the review page saved (see {place}). Save it again.") from None
    check_unique((entry.key for entry in entries), str(path))
    contexts = {span_key(*pair, query): pair[1]["context"] for pair in pairs for query in queries(*pair)}
    if other := [entry.id for entry in entries if entry.key not in contexts]:
        raise InputError(
            f"{path} was made for other text: question {some_of(other)} is missing here, or reads differently. "
            "Give the data and --limit that were reviewed, or delete those entries from the file."
        )
    if wrong := [entry.id for entry in entries if not _fits(entry, contexts[entry.key])]:
        raise InputError(f"{path}: `answer_start` does not point at the answer's text in question {some_of(wrong)}.")
    return {entry.key: entry for entry in entries}


def _fits(entry: Correction, context: str) -> bool:
    start = entry.answer_start
    return entry.text is None or (start >= 0 and bool(entry.text.strip()) and context.startswith(entry.text, start))


def apply_corrections(spans: Sequence[Span], corrections: Corrections, min_confidence: float) -> tuple[list[Span], Row]:
    """The spans after review, and counts of the decisions. `changed` counts those that alter the dataset."""
    corrected, actions, changed = [], {}, set()
    for span in spans:
        if corrections and (entry := corrections.get(span_key(*span[:3]))):
            found, place = span.location, entry.place
            is_same = found is not None and found[:2] == place
            actions[entry.key] = "dropped" if place is None else "accepted" if is_same else "remarked"
            if place != (found[:2] if found and found.confidence >= min_confidence else None):
                changed.add(entry.key)
            method = "reviewer-accepted" if is_same else "reviewer-marked"
            span = span._replace(location=Location(*place, method, 1.0) if place else None)
        corrected.append(span)
    counts = {action: list(actions.values()).count(action) for action in ("accepted", "remarked", "dropped")}
    return corrected, counts | {"changed": len(changed)}

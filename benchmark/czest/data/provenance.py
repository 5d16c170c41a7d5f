"""What built data is made from, and how. It travels in the data's own file, up to the card of its export."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from czest.base.types import Row
from morph_squad import InputError

KEY = "czest_provenance"  # at the top of SQuAD's JSON, or on each row


@dataclass(frozen=True)
class Credit:
    title: str
    licence: str | None = None  # the Hub's id, if it is known
    citation: str = ""


@dataclass(frozen=True)
class Provenance:
    sources: tuple[Credit, ...] = ()
    steps: tuple[str, ...] = ()  # sentences without local paths
    split: str | None = None  # of the source

    def as_field(self) -> Row:
        return {KEY: asdict(self)}


def joined(parts: Iterable[Provenance]) -> Provenance:
    """Each source and step once."""
    parts = list(parts)
    splits = {part.split for part in parts} - {None}
    return Provenance(
        tuple(dict.fromkeys(source for part in parts for source in part.sources)),
        tuple(dict.fromkeys(step for part in parts for step in part.steps)),
        splits.pop() if len(splits) == 1 else None,
    )


def read_provenance(values: Iterable[object], origin: object) -> Provenance | None:
    """Of the values under `KEY`, if there are any."""
    if not (distinct := {str(value): value for value in values if value}):
        return None
    from pydantic import TypeAdapter, ValidationError

    adapter = TypeAdapter(Provenance)
    try:
        return joined(map(adapter.validate_python, distinct.values()))
    except ValidationError:
        raise InputError(f"{origin}: `{KEY}` is not as czest wrote it. Delete it.") from None

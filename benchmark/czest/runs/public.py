"""Names and records without the local paths in them, for anything that leaves the machine."""

import re
from collections.abc import Iterator
from typing import Any

from czest.data.catalogue import BUILTINS

_PATH_IN_PROSE = re.compile(r"[^\s'\"`(]*[/\\][^\s'\"`)]*")
_SHOWN_TO_THE_MODEL = ("prefix", "instruction", "template", "no_answer")  # a slash in these is not a path


def last_part(name: str) -> str:
    """A path's, id's or address's last part. A built-in dataset keeps its name and loses its local copy."""
    if copy := re.match(r"(\w+(?::[\w.-]+)*)=.*[/\\]", name):
        return copy[1]
    name = re.sub(r"(?<=://)[^/]*@|(?<=\S)\?\S+=\S*$", "", name)  # an address's credentials and query
    return re.split(r"[/\\]", name.rstrip("/\\"))[-1] or "unnamed"


def hub_id(model: dict[str, Any]) -> str | None:
    """The id of a recorded model if it came from the Hub, whose revisions are commits rather than short hashes."""
    return str(model["name"]).partition("@")[0] if re.fullmatch(r"[0-9a-f]{40}", model["revision"] or "") else None


def without_paths(record: dict[str, Any]) -> dict[str, Any]:
    """A copy of a run's record with every path cut to its last part. Hub models keep their id."""
    # A path with spaces is only recognised in a sentence if the record also holds it whole.
    known = sorted(set(_paths(record)), key=len, reverse=True)

    def in_prose(text: str) -> str:
        for path in known:
            text = text.replace(path, last_part(path))
        return _PATH_IN_PROSE.sub(lambda found: last_part(found[0]), text)

    def clean(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            kept = {"name": value["name"]} if {"name", "revision"} <= value.keys() and hub_id(value) else {}
            return {name: clean(each, name) for name, each in value.items()} | kept
        if isinstance(value, list):
            return [clean(each, key) for each in value]
        if not isinstance(value, str) or key in _SHOWN_TO_THE_MODEL or not _PATH_IN_PROSE.search(value):
            return value
        if key == "signature":
            fields = (field.partition(":") for field in value.split("|"))
            return "|".join(clean(name, "") + colon + clean(each, name) for name, colon, each in fields)
        if key == "notes":
            return in_prose(value)
        # Cut short, `someone/xcopa:et:test` would take the built-in dataset's name, and with it its licence.
        dataset, colon, _ = (cut := last_part(value)).partition(":")
        return f"…/{cut}" if key in ("name", "data") and colon and dataset in BUILTINS else cut

    return dict(clean(record, ""))


def _paths(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _paths(
            [each for key, each in value.items() if key not in (*_SHOWN_TO_THE_MODEL, "notes", "signature")]
        )
    elif isinstance(value, list):
        for each in value:
            yield from _paths(each)
    elif isinstance(value, str) and _PATH_IN_PROSE.search(value):
        yield value

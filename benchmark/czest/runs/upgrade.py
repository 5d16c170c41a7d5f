"""Records of 0.2.0 and earlier lack origins and labels, and their text may hold paths and passwords.

This is the only module that infers anything from the shape of a string.
"""

import re
from collections.abc import Iterator
from dataclasses import asdict

from czest.base.types import Result
from czest.data.catalogue import DATASETS
from czest.data.dataset import Split

from .record import base_name

_PATH = re.compile(r"[^\s'\"`(]*[/\\][^\s'\"`)]*")
_SECRETS = re.compile(r"(?<=://)[^/?#]*@|[?#].*", re.DOTALL)
_TRANSLATORS = ("translator", "back_translator")


def upgraded(stored: Result) -> Result:
    """A `result.json` or `czest_training.json` as this release would have written it."""
    model, data, settings = stored["model"], stored["data"], stored["settings"]
    if "origin" in model:
        return stored
    is_eval = stored.get("kind") == "eval"
    # A path with spaces is only recognised in a sentence if the record also holds it whole.
    paths = sorted({text for text in _strings(stored) if _PATH.search(text)}, key=len, reverse=True)
    translators = {name: settings[name] for name in _TRANSLATORS if settings.get(name)}

    def cleaned(value: object, key: str = "") -> object:
        match key, value:
            case "shots", {"data": str(name), **rest}:
                return {"data": _label(name), **rest}
            case "notes", list(notes):
                return [_without_paths(note, paths) for note in notes]
            case "signature", str(signature):
                for translator in translators.values():
                    signature = signature.replace(translator, _translator(translator))
                return signature
            case _, dict(mapping):
                return {name: cleaned(each, name) for name, each in mapping.items()}
        return value

    return {name: cleaned(value, name) for name, value in stored.items()} | {
        "model": {**model, "origin": _origin(model["revision"] or "")},
        "data": _data(data) if is_eval else {role: list(map(_data, sets)) for role, sets in data.items()},
        "settings": settings | {name: _translator(value) for name, value in translators.items()},
    }


def _origin(revision: str) -> str:
    return "hub" if re.fullmatch("[0-9a-f]{40}", revision) else "preset" if revision.startswith("preset-") else "folder"


def _data(stored: Result) -> Result:
    parts = stored["name"].split(":")
    builtin = asdict(Split(*parts)) if len(parts) == 3 and parts[0] in DATASETS else None
    return {**stored, "builtin": builtin, "label": _label(stored["name"])}


def _label(name: str) -> str:
    """Cut short, `someone/xcopa:et:test` would pass for the built-in dataset."""
    short = re.split(r"[/\\]", name.rstrip("/\\"))[-1]
    return f"…/{short}" if short != name and ":" in short and short.partition(":")[0] in DATASETS else short


def _translator(name: str) -> str:
    return _SECRETS.sub("", name) if "://" in name else base_name(name)


def _without_paths(note: str, paths: list[str]) -> str:
    def short(path: str) -> str:
        copy = re.match(r"(\w+(?::[\w.-]+)*)=.*[/\\]", path)  # NAME=PATH or NAME=ADDRESS
        return copy[1] if copy else base_name(_translator(path))

    for path in paths:
        note = note.replace(path, short(path))
    return _PATH.sub(lambda found: short(found[0]), note)


def _strings(value: object) -> Iterator[str]:
    """The names in a record. Its prose and prompts are left out."""
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key not in ("notes", "signature", "prompt", "prefix")]
    if isinstance(value, list):
        yield from (text for each in value for text in _strings(each))
    elif isinstance(value, str):
        yield value

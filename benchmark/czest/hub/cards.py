"""A card as czest writes it, merged with what its user has changed.

A mark in the card holds a hash of each metadata key and of czest's text, which tells later who changed what.
"""

import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import yaml
from huggingface_hub import CardData
from huggingface_hub.repocard import REGEX_YAML_BLOCK
from pydantic import TypeAdapter

from czest.analysis.rendering import render
from czest.base.hashing import digest
from czest.base.notes import note
from czest.base.types import Result
from czest.data.files import read_text
from morph_squad import InputError

CARD = "README.md"
TEMPLATES = Path(__file__).with_name("templates")
_ABOVE, _TEXT, _BELOW = "the text above czest's", "czest's text", "the text below czest's"
_BEGIN, _END = "<!-- czest's text begins. Write your own above it or below its end.", "<!-- czest's text ends. -->"
_MARKED = re.compile(rf"(.*?){re.escape(_BEGIN)} (\{{[^\n]*\}}) -->(.*?)(?:{re.escape(_END)}(.*))?", re.DOTALL)
_MARKS, _CONFIGS = TypeAdapter(dict[str, list[str]]), TypeAdapter(list[Result])
_BEFORE_MARKS = re.compile(r"Written by czest export|Trained with czest from|Measured with czest\.|\A# morph_squad\n")


@dataclass(frozen=True)
class Card:
    parts: Result  # the metadata's keys, and the pieces of text
    marks: dict[str, list[str]]  # by part, the hashes of what czest wrote and of the local edit that it pushed, if any
    decided: Result = field(default_factory=dict)  # by an option, which goes before any edit

    @classmethod
    def of(cls, template: str, metadata: CardData, **values: object) -> Self:
        parts = {**yaml.safe_load(metadata.to_yaml()), _TEXT: render(TEMPLATES / template, **values).strip()}
        return cls(parts, {name: [_hash(value)] for name, value in parts.items()})

    @property
    def licence(self) -> object:
        return (self.parts | self.decided).get("license")

    def __str__(self) -> str:
        metadata = {name: value for name, value in (self.parts | self.decided).items() if value is not None}
        above, text, below = (metadata.pop(name, "") for name in (_ABOVE, _TEXT, _BELOW))
        head = f"---\n{yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)}---"
        begin = f"{_BEGIN} {json.dumps(self.marks, sort_keys=True)} -->"
        return "\n\n".join(filter(None, (head, above, begin, text, _END, below))) + "\n"

    def keeping_edits(self, path: Path | None, where: str, cure: str, *, only_configs: bool = False) -> Self:
        """This card with the edits in the one at `path`. A part that both have changed is an error."""
        other = self._read(path, where) if path and path.is_file() else self
        parts, marks, kept, clashes = dict(self.parts), {}, [], []
        for name in self.parts | other.parts:
            mine, theirs = _hash(self.parts.get(name)), _hash(other.parts.get(name))
            mine_written, earlier = (card.marks.get(name, [_hash(None)]) for card in (self, other))
            marks[name] = list(dict.fromkeys([mine_written[0], mine]))
            # A local edit that was pushed gives way only to a later local edit.
            is_unedited = theirs in (earlier[:1] if mine == mine_written[0] else earlier)
            if mine == theirs or is_unedited or only_configs or name in ("configs", *self.decided):
                continue
            if mine in earlier and (name in other.parts or name != _TEXT):
                parts[name] = other.parts.get(name)
                kept.append(name)
            elif name in other.parts:
                clashes.append(name)
        if clashes:
            raise InputError(
                f"{where} has edits in {', '.join(clashes)}, which would now be replaced. Move what should stay above "
                f"or below czest's text, and delete the rest of what is named here. {cure}"
            )
        if kept:
            note(f"The card keeps the edits that {where} has in {', '.join(kept)}.")
        if "configs" in parts:
            parts["configs"] = _with_other_configs(parts["configs"], other.parts.get("configs") or [])
            marks["configs"] = [_hash(parts["configs"])]
            if _hash(other.parts.get("configs")) not in (*other.marks.get("configs", ()), *marks["configs"]):
                note(f"Of the configs in {where}, those of czest's files are written anew. The others stay.")
        return replace(self, parts=parts, marks={name: each for name, each in marks.items() if each != [_hash(None)]})

    def _read(self, path: Path, where: str) -> "Card":
        content = read_text(path).replace("\r\n", "\n")
        head = REGEX_YAML_BLOCK.search(content)
        text = content[head.end() if head else 0 :].strip()
        marked = _MARKED.fullmatch(text)
        try:
            metadata = {**((head and yaml.safe_load(head[2])) or {})}
            marks = _MARKS.validate_json(marked[2]) if marked else {}
            _CONFIGS.validate_python(metadata.get("configs") or [])
        except (yaml.YAMLError, ValueError, TypeError):
            raise InputError(f"The metadata or czest's mark in {where} cannot be read; mend it.") from None
        if marked:
            pieces = {_ABOVE: marked[1], _TEXT: marked[3], _BELOW: marked[4] or ""}
            return Card(metadata | {name: each.strip() for name, each in pieces.items() if each.strip()}, marks)
        if _BEFORE_MARKS.search(text):
            note(f"The new card leaves out the text of {where}, by an earlier czest, and any edits in it.")
            return Card(metadata, {name: [_hash(metadata.get(name))] for name in (*self.parts, "model-index")})
        return Card(self.parts | metadata | ({_ABOVE: text} if text else {}), self.marks)  # all of it is the user's


def is_czests(path: Path) -> bool:
    text = path.read_text("utf-8", "replace")
    return _BEGIN in text or bool(_BEFORE_MARKS.search(text))


def _hash(value: object) -> str:
    return digest(yaml.safe_dump(value))[:8]


def _with_other_configs(own: list[Result], earlier: list[Result]) -> list[Result]:
    """Those that other tools added exist only in the card. `datasets` refuses two defaults."""
    names = [config["config_name"] for config in own]
    every = [*own, *(config for config in earlier if config.get("config_name") not in names)]
    configs = [{key: value for key, value in config.items() if key != "default"} for config in every]
    if all(config.get("config_name") != "default" for config in configs):
        configs[0]["default"] = True
    return configs

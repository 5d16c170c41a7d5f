"""Read derivation trees from a DeriNet 2.x TSV file."""

import json
from collections import defaultdict
from pathlib import Path

from .errors import InputError
from .tagger_files import short_hash

_COLUMNS = 10


class DeriNet:
    """Each lexeme's line of descent, found by MorphoDiTa's lemma."""

    def __init__(self, path: Path) -> None:
        self.name = f"derinet-{short_hash(path)}"
        self._path = path
        self._lexemes: dict[str, tuple[str, str]] = {}  # id: lemma and parent's id
        self._by_technical_lemma: dict[str, str] = {}
        self._by_lemma: dict[str, list[str]] = defaultdict(list)
        with path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if line.strip():
                        self._add(line.decode("utf-8-sig").rstrip("\r\n").split("\t"))
                except (ValueError, AttributeError) as error:
                    raise InputError(f"{path}, line {number} is not DeriNet 2.x: {error}") from error
        if not self._lexemes:
            raise InputError(f"{path} holds no lexemes")
        for key, (_, parent) in self._lexemes.items():
            if parent and parent not in self._lexemes:
                raise InputError(f"{path}: lexeme {key} has the parent {parent}, which is not in the file")

    def ancestry(self, full_lemma: str, raw_lemma: str) -> list[str]:
        """Return the plain lemmas from this one up to its root.

        A tagger of another release may mark homonyms differently. Then the plain lemma decides, unless its
        homonyms have different roots: such a word, like one that is not listed, is its own root.
        """
        if key := self._by_technical_lemma.get(_lemma_id(full_lemma)):
            return self._climb(key)
        lines = [self._climb(key) for key in self._by_lemma.get(raw_lemma, ())]
        return lines[0] if len({line[-1] for line in lines}) == 1 else [raw_lemma]

    def _add(self, fields: list[str]) -> None:
        if len(fields) != _COLUMNS:
            raise ValueError(f"it has {len(fields)} columns, not {_COLUMNS}")
        key, lemma, parent = fields[0], fields[2], fields[6]
        if key in self._lexemes:
            raise ValueError(f"the id {key} occurs twice")
        self._lexemes[key] = lemma, parent
        self._by_lemma[lemma].append(key)
        if technical := json.loads(fields[9] or "{}").get("techlemma"):
            self._by_technical_lemma.setdefault(_lemma_id(technical), key)

    def _climb(self, key: str) -> list[str]:
        line: dict[str, str] = {}
        while key:
            if key in line:
                raise InputError(f"{self._path}: lexeme {key} is its own ancestor")
            line[key], key = self._lexemes[key][0], self._lexemes[key][1]
        return list(line.values())


def _lemma_id(full_lemma: str) -> str:
    """Drop the comments, which change between releases, and keep the homonym's number: `stát-1`."""
    return full_lemma.partition("_")[0].partition("`")[0]

"""The only code that touches the MorphoDiTa binding, which crashes the process when it is misused.

Nothing native leaves this module: results are copied to Python strings, and the tagger outlives its parts.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from .derinet import DeriNet
from .errors import InputError
from .tagger_files import short_hash

# The binding stops reading at a NUL and refuses lone surrogates.
_UNREADABLE = re.compile("[\0\ud800-\udfff]")
# Its tokenizer takes quadratic time on a long run without spaces, so such a run is fed to it in pieces.
_LONG_RUN = re.compile(r"[^ \t\r\n]{500}")


class Analysis(NamedTuple):
    full_lemma: str
    """With its markers, such as `stát-1_^(státní_útvar)`; derivations are looked up by this."""
    tag: str


class Tagger:
    """A loaded tagger. Threads may share it."""

    def __init__(self, path: Path) -> None:
        from ufal import morphodita

        self.path = path
        self.name = f"morphodita-{short_hash(path)}"
        self._binding = morphodita
        loaded = None if _UNREADABLE.search(str(path)) else morphodita.Tagger.load(str(path))
        if loaded is None:
            raise InputError(f"{path} is not a MorphoDiTa tagger: it is cut short, damaged, or another kind of file")
        self._tagger = loaded
        self._morpho = loaded.getMorpho()
        self._derivator = self._morpho.getDerivator()
        if self._tagger.newTokenizer() is None:
            raise InputError(f"the tagger {path} has no tokenizer")

    @property
    def has_derivations(self) -> bool:
        return self._derivator is not None

    def tag(self, text: str) -> Iterator[tuple[int, int, Analysis]]:
        """Yield each token's start, end and likeliest analysis in its sentence."""
        forms, ranges, tagged = self._binding.Forms(), self._binding.TokenRanges(), self._binding.TaggedLemmas()
        tokenizer = self._tagger.newTokenizer()
        text = _UNREADABLE.sub(" ", text)
        for start, end in pairwise([0, *(run.end() for run in _LONG_RUN.finditer(text)), len(text)]):
            tokenizer.setText(text[start:end])
            while tokenizer.nextSentence(forms, ranges):
                self._tagger.tag(forms, tagged)
                for place, best in zip(ranges, tagged, strict=True):
                    yield start + place.start, start + place.start + place.length, Analysis(best.lemma, best.tag)

    def analyses(self, form: str) -> list[Analysis]:
        """Return all that the dictionary knows of `form`, without guessing."""
        found = self._binding.TaggedLemmas()
        if self._morpho.analyze(_UNREADABLE.sub(" ", form), self._morpho.NO_GUESSER, found) < 0:
            return []
        return [Analysis(each.lemma, each.tag) for each in found]

    def raw_lemma(self, full_lemma: str) -> str:
        return str(self._morpho.rawLemma(full_lemma))

    def ancestry(self, full_lemma: str, derinet: DeriNet | None) -> list[str]:
        """Return the plain lemmas from this one up to its root, by `derinet` or else by the tagger's derivator."""
        if derinet is not None:
            return derinet.ancestry(full_lemma, self.raw_lemma(full_lemma))
        line, parent = [full_lemma], self._binding.DerivatedLemma()
        while self._derivator is not None and self._derivator.parent(line[-1], parent) and parent.lemma not in line:
            line.append(parent.lemma)
        return [self.raw_lemma(lemma) for lemma in line]

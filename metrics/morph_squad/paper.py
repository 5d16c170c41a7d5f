"""The analysis of the Czech SQuAD paper, faults included: every token becomes its DeriNet root."""

from typing import NamedTuple

from .derinet import DeriNet
from .tagging import Tagger


class RootToken(NamedTuple):
    """A token, punctuation included. `form` and `root` keep their case; the paper compares them in lower case."""

    start: int
    end: int
    form: str
    root: str


class PaperAnalyzer:
    def __init__(self, tagger: Tagger, derinet: DeriNet | None) -> None:
        self.name = f"{tagger.name}+{derinet.name}" if derinet else tagger.name
        self._tagger = tagger
        self._derinet = derinet

    def tokens(self, text: str) -> list[RootToken]:
        """Return the tokens of `text`, with offsets into it. As in the paper, an en dash reads as a hyphen."""
        return [
            RootToken(start, end, "-", "-")
            if text[start:end] == "–"
            else RootToken(start, end, text[start:end], self._tagger.ancestry(best.full_lemma, self._derinet)[-1])
            for start, end, best in self._tagger.tag(text)
        ]

    def rewrite(self, text: str) -> str:
        """Return `text` with each token replaced by its root in lower case, and the gaps as they were."""
        pieces: list[str] = []
        position = 0
        for token in self.tokens(text):
            pieces += text[position : token.start], token.root.lower()
            position = token.end
        return "".join(pieces) + text[position:]

"""The units that an answer's span is made of: words, numbers and single marks."""

import numpy as np
import regex

Span = tuple[int, int]

# Scripts without spaces go by character.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = rf"[\p{{L}}--{_UNSPACED}][[\p{{L}}\p{{M}}\u00ad]--{_UNSPACED}]*"
_TOKEN = regex.compile(rf"\d+(?:[.,]\d+)*|{_WORD}|[^\s\p{{C}}]\p{{M}}*", regex.V1)
# Tokens that read as one: Rhine-Meuse, B52, 22 000, and an ordinal or abbreviation with its dot.
_COMPOUND = regex.compile(r"(?:\d{1,3}(?:\s\d{3})+\b|\w+)(?:[-‑–'’/:]\w+)*(?:\.(?=\s?[\p{Ll},)]))?")


class Paragraph:
    """A text's tokens. Gap `n` lies before token `n`, so there is one more gap than there are tokens."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.spans: list[Span] = [found.span() for found in _TOKEN.finditer(text)]
        self.starts, self.ends = np.array(self.spans, dtype=int).reshape(-1, 2).T
        self.tokens = [text[start:end] for start, end in self.spans]
        self.is_word = np.array([token[0].isalnum() for token in self.tokens], dtype=bool)
        # Mostly prepositions, conjunctions and articles.
        self.is_short = np.array([len(token) <= 3 and token.islower() for token in self.tokens], dtype=bool)
        self.is_inner_gap = np.zeros(len(self.tokens) + 1, dtype=bool)
        for found in _COMPOUND.finditer(regex.sub(_UNSPACED, " ", text)):
            if not found[0].isalpha():
                tokens = self.covering(*found.span())
                self.is_inner_gap[tokens.start + 1 : tokens.stop] = True

    def covering(self, start: int, end: int) -> slice:
        """The tokens that a stretch of characters touches."""
        return slice(int(self.ends.searchsorted(start, "right")), int(self.starts.searchsorted(end)))

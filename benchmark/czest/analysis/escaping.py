"""Users' text, made to stay text in Markdown, LaTeX and spreadsheets."""

import re

from morph_squad.words import normalize

_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~#$@]|_(?![^\W_])|(?<![^\W_])_|:(?=//)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )")
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # after a row's end these would be read as its arguments
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}\allowbreak{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "–": "--",
    "→": r"$\rightarrow$",
}
_KNOWN_TO_PDFLATEX = "ßæÆøØłŁđĐ„“”‘’—…"


def markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def latex(text: str) -> str:
    """A character that would stop pdfLaTeX is shown as its code point."""

    def escaped(character: str) -> str:
        accented = ord(character) < 0x180 and normalize("NFD", character)[0].isascii()
        if character in _LATEX or (character.isprintable() and (accented or character in _KNOWN_TO_PDFLATEX)):
            return _LATEX.get(character, character)
        return f"{{[}}U+{ord(character):04X}{{]}}"

    # Doubled, these marks would join into a dash or a quotation mark.
    pieces = re.split(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)", _one_line(normalize("NFC", text)))
    return "{}".join("".join(map(escaped, piece)) for piece in pieces)


def spreadsheet(text: str) -> str:
    """An apostrophe keeps a cell from being run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _one_line(text: str) -> str:
    return " ".join(text.split())

"""Templates and spreadsheets in which users' text stays text."""

import csv
import io
import re
from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from czest.base.types import Row
from morph_squad.words import normalize

TEMPLATES = Path(__file__).with_name("templates")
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
    "±": r"$\pm$",
    "†": r"$\dagger$",
    "→": r"$\rightarrow$",
}
_KNOWN_TO_PDFLATEX = "ßæÆøØłŁđĐ„“”‘’—…"


def render(template: Path, **values: object) -> str:
    """Fill an .html, .md or .tex template. Every value is escaped for the format, unless it is marked as safe."""
    loader = FileSystemLoader([template.parent, TEMPLATES])
    environment = Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    if template.suffix == ".tex":  # LaTeX is full of Jinja's usual braces
        environment = environment.overlay("<%", "%>", "<<", ">>", "<#", "#>", finalize=_escaping(latex))
    elif template.suffix == ".md":
        environment.finalize = _escaping(markdown)
    else:
        environment.autoescape = True
    return environment.get_template(template.name).render(values)


def render_csv(rows: list[Row]) -> str:
    """With a byte order mark, which makes Excel read UTF-8."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}))
    writer.writeheader()
    for row in rows:
        writer.writerow({name: spreadsheet(cell) if isinstance(cell, str) else cell for name, cell in row.items()})
    return f"\N{BYTE ORDER MARK}{text.getvalue()}"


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


def _escaping(escape: Callable[[str], str]) -> Callable[[object], str]:
    return lambda value: value if isinstance(value, Markup) else escape(str(value))

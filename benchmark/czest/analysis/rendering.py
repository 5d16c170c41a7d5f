"""Templates in which every value is escaped for the format, unless it is marked as safe."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from . import escaping

# LaTeX is full of Jinja's usual braces.
_LATEX_SYNTAX = {
    "block_start_string": "<%",
    "block_end_string": "%>",
    "variable_start_string": "<<",
    "variable_end_string": ">>",
    "comment_start_string": "<#",
    "comment_end_string": "#>",
}


def render(template: Path, **values: Any) -> str:
    """Fill an .html, .md or .tex template."""
    formats: dict[str, dict[str, Any]] = {
        ".html": {"autoescape": True},
        ".md": {"finalize": _escaping(escaping.markdown)},
        ".tex": {"finalize": _escaping(escaping.latex), **_LATEX_SYNTAX},
    }
    environment = Environment(
        loader=FileSystemLoader([template.parent, Path(__file__).with_name("templates")]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **formats[template.suffix],
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template(template.name).render(values)


def _escaping(escape: Callable[[str], str]) -> Callable[[Any], str]:
    return lambda value: value if isinstance(value, Markup) else escape(str(value))

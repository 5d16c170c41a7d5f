"""Write docs/options.md from the commands' option records."""

import inspect
from collections.abc import Iterator
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Literal, get_args, get_origin

import czest
from czest.cli.commands import COMMANDS
from czest.options.record import AnyField, Argument, Command, PythonOnly, alternatives, flag, option_of

PAGE = Path(__file__).parents[2] / "docs" / "options.md"
_HEAD = """\
# Options

<!-- Written by benchmark/tools/option_reference.py from the option records. -->

Each option is also a keyword of the command's Python function and, for `eval` and `train`, a key of a
[recipe](reproducing.md). The keyword is the flag with underscores, unless it is given in brackets. Every
command takes `--json`, which prints one object.
"""


def reference() -> str:
    return "\n".join([_HEAD, *(line for words, entry in COMMANDS.items() for line in _section(words, entry.options))])


def _section(words: str, command: type[Command]) -> Iterator[str]:
    doc = inspect.getdoc(command)
    (function,) = (name for name in czest.__all__ if str(getattr(czest, name).__doc__).startswith(f"{doc}\n\nArgs:"))
    yield f"## `czest {words}`\n\n{doc}\n\nIn Python: `czest.{function}`.\n"
    yield "| Option | Default | Meaning |\n|---|---|---|"
    declared = {field.name: field for field in fields(command)}
    yield from (_row(declared[name]) for name in inspect.signature(command).parameters)
    yield ""


def _row(field: AnyField) -> str:
    option, kinds = option_of(field.type), alternatives(field.type)
    if isinstance(option, PythonOnly):
        name = f"`{field.name}=`, in Python"
    else:
        flags = [flag(field), *option.flags[1:]]
        if kinds[0] is bool and field.default is not False:
            flags.append(f"--no-{flags[0][2:]}")
        is_plain = flags[0].lstrip("-").replace("-", "_").lower() == field.name
        name = ", ".join(f"`{each}`" for each in flags) + ("" if is_plain else f" (`{field.name}`)")
    if field.default is MISSING:
        default = "" if isinstance(option, Argument) else "required"
    else:
        default = {"None": "", "False": "", "()": "", "True": "on"}.get(str(field.default), str(field.default))
    literals = [each for kind in kinds if get_origin(kind) is Literal for each in get_args(kind)]
    choices = ", ".join(f"`{each}`" for each in literals if isinstance(each, str))
    meaning = option.help.replace("|", "\\|").replace("<", "\\<") + (f" One of {choices}." if choices else "")
    return f"| {name} | {default} | {meaning} |"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")

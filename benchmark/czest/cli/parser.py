"""The command line, made from the commands' option records."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Annotated, Literal, get_args, get_origin

import typer

from czest.options.record import AnyField, Argument, Command, PythonOnly, alternatives, flag, option_of
from morph_squad import InputError

from .commands import COMMANDS, GROUPS, Entry
from .output import run_and_print

_JSON = Annotated[bool, typer.Option("--json", help="Print one JSON object on stdout, and nothing else there.")]


def make_app(arguments: Sequence[str] | None = None) -> typer.Typer:
    """Given the `arguments`, only a command that they name gets its options, which is quicker."""
    app = typer.Typer(
        help="Czech reading comprehension and Estonian causal reasoning.",
        epilog=_examples("demo", "score", "eval", "report"),
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.callback()(_common_options)
    groups = {"": app}
    for name, help in GROUPS.items():
        groups[name] = typer.Typer(help=help, epilog=_examples(name), no_args_is_help=True)
        app.add_typer(groups[name], name=name)
    for words, entry in COMMANDS.items():
        group, _, name = words.rpartition(" ")
        summary = str(entry.options.__doc__).partition("\n")[0]
        callback = _callback(entry) if arguments is None or name in arguments else lambda: None
        groups[group].command(name, help=summary, epilog=_examples(words))(callback)
    return app


def with_repeated_options(arguments: Sequence[str]) -> Iterator[str]:
    """Turn `train qa MODEL --train A B` into `--train A --train B`, the only form that the parser has."""
    model_came_first = len(arguments) > 2 and arguments[0] == "train" and not arguments[2].startswith("-")
    option, previous = None, None
    for argument in arguments:
        if argument.startswith("-"):
            option = argument if model_came_first and argument in ("--train", "--test") else None
        elif option and previous != option:
            yield option
        yield argument
        previous = argument


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"czest {version('czest')}")
        raise typer.Exit


def _common_options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def _examples(*commands: str) -> str:
    """`\\b` keeps the lines from being wrapped, so that they can be pasted."""
    chosen = [words for command in commands for words in COMMANDS if f"{words} ".startswith(f"{command} ")]
    lines = [f"  czest {words} {each}".rstrip() for words in chosen for each in COMMANDS[words].options.examples]
    return "\n".join(["\b", "Examples:", *lines])


def _callback(entry: Entry) -> Callable[..., None]:
    """A function whose signature tells Typer the record's fields."""
    declared = {field.name: field for field in fields(entry.options)}

    def callback(as_json: bool, **given: object) -> None:
        make: Callable[..., Command] = entry.options
        command = make(**{name: _from_text(declared[name], value) for name, value in given.items()})
        if run_and_print(command, entry.show, as_json).get("failed"):
            raise typer.Exit(1)

    parameters = [
        each.replace(kind=each.KEYWORD_ONLY, annotation=_parsed_as(declared[name]), default=_default(each))
        for name, each in inspect.signature(entry.options).parameters.items()
        if not isinstance(option_of(each.annotation), PythonOnly)
    ]
    as_json = inspect.Parameter("as_json", inspect.Parameter.KEYWORD_ONLY, annotation=_JSON, default=False)
    callback.__dict__["__signature__"] = inspect.Signature([*parameters, as_json])
    callback.__annotations__ = {}
    return callback


def _default(parameter: inspect.Parameter) -> object:
    return None if parameter.default in ((), "") else parameter.default


def _parsed_as(field: AnyField) -> object:
    """Typer reads only numbers, switches and lists. The record checks the rest, for Python's callers too."""
    option, kinds = option_of(field.type), alternatives(field.type)
    is_list = any(get_origin(kind) in (Sequence, Mapping) for kind in kinds)
    plain = list[str] if is_list else next((kind for kind in (bool, float, int) if kind in kinds), str)
    choices = "|".join(each for kind in kinds if get_origin(kind) is Literal for each in get_args(kind) if each)
    if isinstance(option, Argument):
        return Annotated[plain, typer.Argument(metavar=option.metavar, help=option.help)]
    name = flag(field)
    flags = [f"{name}/--no-{name[2:]}"] if plain is bool and field.default is not False else option.flags or [name]
    return Annotated[plain, typer.Option(*flags, metavar=choices or option.metavar, help=option.help)]


def _from_text(field: AnyField, value: object) -> object:
    """A mapping is written as repeated NAME=VALUE."""
    if not isinstance(value, list) or Mapping not in map(get_origin, alternatives(field.type)):
        return value
    if wrong := [pair for pair in value if "=" not in pair]:
        raise InputError(f"{flag(field)} takes NAME=VALUE, not {wrong[0]!r}.")
    return dict(pair.split("=", 1) for pair in value)

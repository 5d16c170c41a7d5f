"""A command's options as one frozen record. Its command line, keyword function and recipe keys all come from it."""

import inspect
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence, Set, ValuesView
from dataclasses import MISSING, Field, dataclass, fields
from functools import cache
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, ParamSpec, Union, get_args, get_origin

from czest.base.types import Json, Result
from morph_squad import InputError

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Arguments = ParamSpec("Arguments")
AnyField = Field[Any]


@dataclass(frozen=True)
class Option:
    """In a field's `Annotated` type: its help, and its flags where they are not its name."""

    help: str
    metavar: str | None = None
    flags: tuple[str, ...] = ()


class Argument(Option):
    """An option that the command line takes by position."""


class PythonOnly(Option):
    """An option that neither the command line nor a recipe has."""


@dataclass(frozen=True)
class Options:
    """Checks each field against its type, and expands `~` in paths. None stands for a field's default.

    A field that cannot change a result is declared with `compare=False`, and is no part of a run's identity.
    """

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is None and field.default is not MISSING:
                value = field.default
            if not _is_default(field, value):
                value = _validated(field, value)
            object.__setattr__(self, field.name, value)

    def changed(self, *groups: "type[Options] | str") -> list[str]:
        """Those of the named fields, or of the groups' fields, that differ from their defaults."""
        return [field.name for field in self._fields(groups) if not _is_default(field, getattr(self, field.name))]

    def refuse(self, reason: str, *groups: "type[Options] | str") -> None:
        """An option that would be ignored is an error, since its user believes that it shaped the score."""
        if flags := [flag(self.__dataclass_fields__[name]) for name in self.changed(*groups)]:
            raise InputError(f"{', '.join(flags)} cannot be used here: {reason}.")

    def settings(self, *groups: "type[Options] | str") -> dict[str, Json]:
        """These fields as a run records them. Models and data are recorded apart, by their content."""
        values = {field.name: getattr(self, field.name) for field in self._fields(groups) if field.compare}
        return {name: value for name, value in values.items() if isinstance(value, str | int | float | None)}

    def _fields(self, groups: "Sequence[type[Options] | str]") -> list[AnyField]:
        own = {field.name: field for field in fields(self)}
        names = [[each] if isinstance(each, str) else [field.name for field in fields(each)] for each in groups]
        return [own[name] for group in names or [list(own)] for name in group]


@dataclass(frozen=True)
class Command(Options, ABC):
    """All the options of one command. The docstring's first line is its help."""

    examples: ClassVar[tuple[str, ...]]

    @abstractmethod
    def run(self) -> Result:
        """Do the work. It imports its modules only now, which keeps `--help` instant."""


def keyword_function(command: Callable[Arguments, Command]) -> Callable[Arguments, Result]:
    """The command as a function of its options, with their signature and help."""
    assert isinstance(command, type) and issubclass(command, Command)

    def function(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return command(*args, **kwargs).run()

    parameters = inspect.signature(command).parameters.values()
    described = "".join(f"\n    {each.name}: {option_of(each.annotation).help}" for each in parameters)
    function.__doc__ = f"{inspect.getdoc(command)}\n\nArgs:{described}"
    function.__dict__["__signature__"] = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    return function


def option_of(hint: object) -> Option:
    """The last `Option` in a field's type, so that a command can give a shared type its own help."""
    return [each for each in get_args(hint) if isinstance(each, Option)][-1]


def flag(field: AnyField) -> str:
    """What the command line calls a field."""
    option = option_of(field.type)
    if isinstance(option, PythonOnly):
        return f"{field.name}="
    return (
        str(option.metavar) if isinstance(option, Argument) else (*option.flags, f"--{field.name}")[0].replace("_", "-")
    )


def alternatives(hint: object) -> list[object]:
    """The members of a union, without annotations."""
    if get_origin(hint) is Annotated:
        return alternatives(get_args(hint)[0])
    if get_origin(hint) in (Union, UnionType):
        return [member for each in get_args(hint) for member in alternatives(each)]
    return [hint]


def _is_default(field: AnyField, value: object) -> bool:
    return type(value) is type(field.default) and value == field.default


def _validated(field: AnyField, value: object) -> object:
    kinds = alternatives(field.type)
    if isinstance(value, bool) and bool not in kinds and Literal[False] not in kinds:  # pydantic would read True as 1
        raise InputError(f"{flag(field)} cannot be {value}: it is not a switch.")
    if isinstance(value, tuple | Set | Iterator | ValuesView):  # such as what `Path.glob` gives
        value = list(value)
    if os.PathLike[str] in kinds:
        value = [_expanded(each) for each in value] if isinstance(value, list) else _expanded(value)
    if isinstance(value, str) and str in kinds:
        return value  # spares `czest score` the import
    from pydantic import ValidationError

    try:
        return _adapter(field).validate_python(value)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].replace("Input", "it", 1)
        raise InputError(f"{flag(field)} cannot be {value!r:.80}: {cause}.") from None


def _expanded(value: object) -> object:
    return os.path.expanduser(value) if isinstance(value, str | os.PathLike) else value  # noqa: PTH111 (keeps ./)


@cache
def _adapter(field: AnyField) -> "TypeAdapter[object]":
    from pydantic import ConfigDict, TypeAdapter

    hint: Any = field.type
    return TypeAdapter(hint, config=ConfigDict(arbitrary_types_allowed=True))

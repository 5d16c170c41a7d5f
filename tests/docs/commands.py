"""Every command and group of commands, by its full name."""

from typer.main import get_command

from czest.cli.parser import make_app


def _named(name, command):
    yield name, command
    for inner, each in getattr(command, "commands", {}).items():
        yield from _named(f"{name} {inner}", each)


COMMANDS = dict(_named("czest", get_command(make_app())))

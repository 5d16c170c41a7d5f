"""Running a page's steps in this process, which saves importing torch for each command."""

import argparse
import ast
import os
import re
import runpy
import subprocess
import sys
from contextlib import suppress
from functools import partialmethod
from pathlib import Path
from unittest.mock import patch

import pytest

from czest.cli.main import main
from docs import pages
from docs.stand_ins import NOT_CODE, NOT_RUN, SHORTENED


def run_steps(steps):
    """Run the steps in the current folder. Python blocks share their names, as in a notebook."""
    names = {}
    for language, code in steps:
        print(f"$ {code}")
        if language == "sh":
            run_command(code)
        elif language == "python":
            _run_python(code, names)
        elif language == "toml":
            name = re.match(r"# (\S+\.toml)\n", code)
            assert name, "A recipe starts with its file's name, as a comment."
            Path(name[1]).write_text(code, encoding="utf-8")
            _czest(["run", name[1], "--dry-run"])
        else:
            assert language in NOT_CODE, f"A block in {language!r} cannot be run. Mark output as `text`."


def run_command(line):
    if line.startswith(tuple(NOT_RUN)):
        return _check(*words(line))
    for text, shorter in SHORTENED.items():
        line = line.replace(text, shorter)
    program, *arguments = words(line)
    assert program in _PROGRAMS, f"`{line}` cannot be run. Add it to _PROGRAMS, or with a reason to NOT_RUN."
    return _PROGRAMS[program](arguments)


def words(line):
    """The line as a shell splits and expands it."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.check_output(["bash", "-c", rf"printf '%s\0' {line}"], env={**os.environ, "PATH": path})
    return printed.decode().split("\0")[:-1]


def _run_python(code, names):
    """An expression with a literal in its comment must have that value."""
    for statement in ast.parse(code).body:
        comment = code.splitlines()[statement.end_lineno - 1].partition("  # ")[2]
        if isinstance(statement, ast.Expr) and re.fullmatch(r"[\d.,() ]+", comment):
            assert eval(ast.unparse(statement), names) == ast.literal_eval(comment)
        else:
            exec(ast.unparse(statement), names)


def _czest(arguments):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert not stop.value.code, f"czest {' '.join(arguments)} exits with {stop.value.code}"


def _lm_eval(arguments):
    from lm_eval.tasks import TaskManager

    # Indexing the harness's own thousands of tasks would take most of the time.
    only_ours = partialmethod(TaskManager.__init__, include_defaults=False)
    with patch.object(TaskManager, "__init__", only_ours), patch("sys.argv", ["lm_eval", *arguments]):
        runpy.run_module("lm_eval", run_name="__main__")


def _launch(parser, arguments):
    """One process does the work; tests/training/test_processes.py starts several."""
    parsed = parser.parse_args(arguments)
    assert parsed.module and parsed.training_script == "czest"
    _czest(parsed.training_script_args)


def _accelerate(arguments):
    from accelerate.commands.launch import launch_command_parser

    assert arguments[0] == "launch"
    _launch(launch_command_parser(), arguments[1:])


def _torchrun(arguments):
    from torch.distributed.run import get_args_parser

    _launch(get_args_parser(), arguments)


_PROGRAMS = {"czest": _czest, "lm_eval": _lm_eval, "accelerate": _accelerate, "torchrun": _torchrun}


class _Parsed(Exception):
    pass


def _check(program, *arguments):
    """As much as can be known of a command without running it."""
    if program == "make":
        subprocess.run(["make", "--dry-run", *arguments], cwd=pages.ROOT, check=True)
    elif program == "python":
        script, parse = pages.ROOT / arguments[0], argparse.ArgumentParser.parse_args

        def parse_and_stop(parser):
            parse(parser, arguments[1:])
            raise _Parsed

        with (
            patch.object(argparse.ArgumentParser, "parse_args", parse_and_stop),
            patch("sys.path", [str(script.parent), *sys.path]),
            suppress(_Parsed),
        ):
            runpy.run_path(str(script), run_name="__main__")

import configparser
import subprocess
import sys
from unittest.mock import patch

import pytest
from typer.core import TyperCommand

from docs import pages
from docs.commands import COMMANDS
from docs.running import run_command


@pytest.mark.parametrize("name", COMMANDS)
def test_help_ends_with_examples_that_parse(name, cli):
    examples = cli(*name.split()[1:], "--help").out.partition("Examples:\n")[2]
    lines = [line.strip() for _, line in pages.steps(f"```sh\n{examples}```")]
    assert lines and all(line.startswith(name) for line in lines)
    with patch.object(TyperCommand, "invoke") as invoke:
        for line in lines:
            run_command(line)
    assert invoke.call_count == len(lines)


def test_help_imports_no_slow_library():
    command = [sys.executable, "-X", "importtime", "-m", "czest", "train", "qa", "--help"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert imported & {"typer", "torch", "transformers", "datasets", "matplotlib"} == {"typer"}


def test_version(cli):
    setup = configparser.ConfigParser()
    setup.read(pages.ROOT / "setup.cfg")
    assert cli("--version").out == f"czest {setup['metadata']['version']}\n"

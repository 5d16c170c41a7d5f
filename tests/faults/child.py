"""`czest` in a process of its own, with a fault at an exact point. Children are forked with torch already imported."""

import io
import multiprocessing
import os
import resource
import shutil
import signal as signals
import sys
import traceback
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from czest.cli.main import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "pytest",
        "pydantic.main",
        "czest.cli.main",
        "czest.building.locating",
        "czest.tasks.copa.train",
        "czest.tasks.pretraining.train",
        "czest.tasks.qa.train",
        "czest.recipes.running",
        "czest.recipes.smoke",
        "czech_squad.builder",
        "estcopa.builder",
        "transformers.models.auto.tokenization_auto",
        "transformers.models.bert.modeling_bert",
        "transformers.models.gpt2.modeling_gpt2",
        "transformers.models.t5.modeling_t5",
    ]
)
_PATIENCE = 300  # only so that a hang fails


def run(arguments, folder):
    """Run a command in this process, or a function as if it were one. Gives the exit `code` and stderr as `err`."""
    one_report = patch("czest.recipes.running._REPORTS", ("report.md",))  # the page's figures take seconds
    with chdir(folder), one_report, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as err:
        code = 0
        try:
            if callable(arguments):
                with patch("czest.cli.main.make_app", lambda _: lambda *_, **__: arguments()):
                    main([])
            else:
                main(list(map(str, arguments)))
        except SystemExit as stop:
            code = stop.code
        except Exception:
            code = 1
            traceback.print_exc()
    return SimpleNamespace(code=code, err=err.getvalue())


def run_apart(arguments, folder, **fault):
    with started(arguments, folder, **fault) as child:
        return child.wait()


@contextmanager
def started(arguments, folder, **fault):
    """A child, whose faults count the moments just before it renames or deletes something in its folder.

    `room`: no file grows past so many bytes. `signal` and `at`: it gets the signal at that moment. `pause`: it stands
    still at that moment from the start of the block until `wait`. `copies`: a folder that gets a copy of the child's
    at each moment, which is what `kill -9` would leave then. `moment="drafting"` counts instead the moments at which it
    opens a temporary file.
    """
    ours, theirs = _FORKS.Pipe()
    process = _FORKS.Process(target=_child, args=(arguments, folder, dict(os.environ), theirs), kwargs=fault)
    process.start()
    theirs.close()

    def receive():
        assert ours.poll(_PATIENCE)
        return ours.recv()

    def wait():
        if "pause" in fault:
            ours.send("go on")
        try:
            return receive()
        except EOFError:
            process.join()
            return SimpleNamespace(code=process.exitcode, err="")

    try:
        if "pause" in fault:
            assert receive() == "paused"
        yield SimpleNamespace(wait=wait)
    finally:
        process.kill()
        process.join()


def _child(arguments, folder, environment, pipe, room=None, signal=None, at=None, pause=None, copies=None, moment=None):
    import torch

    torch.set_num_threads(1)
    signals.signal(signals.SIGINT, signals.default_int_handler)  # a shell's background job inherits it as ignored
    os.environ.update(environment)
    sys.dont_write_bytecode = True
    moments = []

    def before(event, details):
        if moment == "drafting":
            if event != "open" or not str(details[0]).endswith(".partial"):
                return
        elif event not in ("os.rename", "os.remove") or not os.path.lexists(details[0]):
            return
        path = Path(details[1 if event == "os.rename" else 0]).absolute()
        if not path.is_relative_to(folder) or path.suffix == ".lock":
            return
        number = len(moments)
        moments.append(str(path.relative_to(folder)))
        if copies:
            shutil.copytree(folder, copies / f"{number:03}")
        if number == at:
            os.kill(os.getpid(), signal)
        if number == pause:
            pipe.send("paused")
            pipe.recv()

    sys.addaudithook(before)
    if room is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    pipe.send(SimpleNamespace(**vars(run(arguments, folder)), moments=moments))

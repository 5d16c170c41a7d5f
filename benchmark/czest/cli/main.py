"""The `czest` command."""

import atexit
import gc
import io
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated

from typer import Exit, Option, Typer

from czest.storage import DiskFull, lack_of_room, was_interrupted, writing
from morph_squad import InputError

from . import building, demo, evaluate, export, publishing, score, train
from .examples import examples

app = Typer(
    help="Czech reading comprehension and Estonian causal reasoning.",
    epilog=examples("demo", "score", "eval", "report"),
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
app.command(epilog=examples("demo"))(demo.demo)
app.command(epilog=examples("score"))(score.score)
app.command(epilog=examples("export"))(export.export)
app.add_typer(evaluate.app, name="eval")
app.add_typer(train.app, name="train")
app.add_typer(building.app)
app.add_typer(publishing.app)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"czest {version('czest')}")
        raise Exit


@app.callback()
def _common_options(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version and exit.")] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A fault that the user can mend exits with 2 and one message, and Ctrl-C with 130."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a redirect on Windows cannot spell Czech
    atexit.register(gc.freeze)  # or Python spends half a second on taking torch and Transformers apart
    try:
        try:
            with _showing_log():
                app(list(_with_repeated_options(sys.argv[1:] if arguments is None else arguments)), prog_name="czest")
        finally:
            _flush_output()
    except (Exception, KeyboardInterrupt) as error:
        if was_interrupted(error):
            sys.exit(130)
        if (message := _message(error)) is None:
            raise
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(2)


@contextmanager
def _showing_log() -> Iterator[None]:
    log, handler = logging.getLogger("czest"), logging.StreamHandler()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _flush_output() -> None:
    """A redirected result may not fit on the disk, which Python would find only as it exits."""
    try:
        with writing("the standard output"):
            sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()  # or it is tried again then
        raise


def _message(error: BaseException) -> str | None:
    """What to tell the user; None for a bug, which keeps its traceback."""
    if not isinstance(error, DiskFull) and (cause := lack_of_room(error)):
        # A library's own write, which it or czest has wrapped in advice on something else.
        where = cause.filename or "to a cache ($CZEST_CACHE, $HF_HOME), a temporary folder or the standard output"
        return str(DiskFull(cause.errno, cause.strerror, where))
    if isinstance(error, InputError | OSError):
        return str(error)
    if isinstance(error, RuntimeError) and "out of memory" in str(error):
        return "The model does not fit in the GPU's memory. For a generator, try --precision bf16."
    return None


def _with_repeated_options(arguments: Sequence[str]) -> Iterator[str]:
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

"""The `czest` command."""

import atexit
import gc
import io
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from czest.base.storage import DiskFull, lack_of_room, was_interrupted, writing
from morph_squad import InputError

from .parser import make_app, with_repeated_options
from .process import tune_process


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A fault that the user can mend exits with 2 and one message, and Ctrl-C with 130."""
    if arguments is None:  # the process is the command's own
        arguments = sys.argv[1:]
        tune_process()
        atexit.register(gc.freeze)  # or Python spends half a second on taking torch and Transformers apart
        atexit.register(_leave_process_group)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a redirect on Windows cannot spell Czech
    try:
        try:
            with _showing_log():
                make_app(arguments)(list(with_repeated_options(arguments)), prog_name="czest")
        finally:
            _flush_output()
    except (Exception, KeyboardInterrupt) as error:
        if was_interrupted(error):
            sys.exit(130)
        if (message := _message(error)) is None:
            raise
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(2)


def _leave_process_group() -> None:
    if (
        (distributed := sys.modules.get("torch.distributed"))
        and distributed.is_available()
        and distributed.is_initialized()
    ):
        distributed.destroy_process_group()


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
        return "The model does not fit in the GPU's memory. Free some, or use --device cpu or a smaller model."
    if isinstance(error, RuntimeError) and "no kernel image is available" in str(error):
        return "This build of PyTorch lacks your GPU. For a V100 or P100, install its CUDA 12.6 build."
    return None

"""`--report-to`: losses sent to TensorBoard and the like, through Accelerate's trackers."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from czest.base.storage import lack_of_room, writing
from morph_squad import InputError

from .loop import Log


@contextmanager
def tracking(names: Sequence[str], folder: Path, settings: Mapping[str, object]) -> Iterator[Log]:
    """Give a function that logs values at a step. Trackers that write files do so under `folder/logs`."""
    from accelerate import PartialState
    from accelerate.tracking import LOGGER_TYPE_TO_CLASS, GeneralTracker, get_available_trackers

    PartialState()  # trackers ask it whether this is the main process
    available = [str(name) for name in get_available_trackers()]
    if unusable := [name for name in names if name not in available]:
        raise InputError(
            f"Cannot report to {unusable[0]!r}; the installed trackers are: {', '.join(available) or 'none'}."
        )
    kinds = [LOGGER_TYPE_TO_CLASS[name] for name in names]
    trackers = [kind("logs", str(folder)) if kind.requires_logging_directory else kind("czest") for kind in kinds]

    def log(values: dict[str, float], step: int) -> None:
        with writing(folder / "logs"):
            for tracker in trackers:
                tracker.log(values, step=step)

    def finish(tracker: GeneralTracker) -> None:
        with writing(folder / "logs"):
            tracker.finish()

    with _without_thread_reports_of_a_full_disk(), ExitStack() as started:
        with writing(folder / "logs"):
            for tracker in trackers:
                tracker.start()
                started.callback(finish, tracker)
                tracker.store_init_configuration({name: str(value) for name, value in settings.items()})
        yield log


@contextmanager
def _without_thread_reports_of_a_full_disk() -> Iterator[None]:
    """TensorBoard's writing thread prints a traceback, and then hands the same error to the next call."""
    usual = threading.excepthook
    threading.excepthook = lambda died: None if died.exc_value and lack_of_room(died.exc_value) else usual(died)
    try:
        yield
    finally:
        threading.excepthook = usual

"""`--report-to`: losses sent to TensorBoard and the like, through Accelerate's trackers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from morph_squad import InputError

from .training import Log


@contextmanager
def tracking(names: Sequence[str], folder: Path, settings: dict[str, Any]) -> Iterator[Log]:
    """Give a function that logs values at a step. Trackers that write files do so under `folder/logs`."""
    from accelerate import PartialState
    from accelerate.tracking import LOGGER_TYPE_TO_CLASS, get_available_trackers

    PartialState()  # trackers ask it whether this is the main process
    available = [str(name) for name in get_available_trackers()]
    if unusable := [name for name in names if name not in available]:
        raise InputError(
            f"Cannot report to {unusable[0]!r}; the installed trackers are: {', '.join(available) or 'none'}."
        )
    kinds = [LOGGER_TYPE_TO_CLASS[name] for name in names]
    trackers = [kind("logs", str(folder)) if kind.requires_logging_directory else kind("czest") for kind in kinds]
    for tracker in trackers:
        tracker.start()
        tracker.store_init_configuration({name: str(value) for name, value in settings.items()})

    def log(values: dict[str, float], step: int) -> None:
        for tracker in trackers:
            tracker.log(values, step=step)

    try:
        yield log
    finally:
        for tracker in trackers:
            tracker.finish()

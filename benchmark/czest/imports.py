"""Importing torch and Transformers a quarter faster."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Pause the garbage collector, which would search the same million long-lived objects again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if not gc.get_freeze_count():  # this pair counts the new objects as old, without a search
                gc.freeze()
                gc.unfreeze()
            gc.enable()

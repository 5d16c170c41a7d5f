"""Importing torch, and reading large data, without repeated passes of Python's garbage collector."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_MODULES = 100


@contextmanager
def gc_paused() -> Iterator[None]:
    """For work that makes many long-lived objects and few cycles."""
    was_enabled, modules = gc.isenabled(), len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            # After a large import, move all objects to the oldest generation, so that young collections skip them.
            if len(sys.modules) > modules + _MANY_MODULES and not gc.get_freeze_count():
                gc.freeze()
                gc.unfreeze()
            gc.enable()

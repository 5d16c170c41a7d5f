"""Importing torch, and reading large data, without Python's garbage collector searching them again and again."""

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
            # This pair counts all objects as old without a search. Done in every call, it would put off collections.
            if len(sys.modules) > modules + _MANY_MODULES and not gc.get_freeze_count():
                gc.freeze()
                gc.unfreeze()
            gc.enable()

"""Warnings, kept as a result's notes."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def warnings_as_notes(notes: list[str]) -> Iterator[None]:
    """Keep warnings with the result, where they cannot scroll away."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    notes.extend(dict.fromkeys(str(each.message) for each in caught if issubclass(each.category, UserWarning)))

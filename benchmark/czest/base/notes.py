"""Notes: what a user should know about a result. They name no local path, since they are published with it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_notes: ContextVar[list[str]] = ContextVar("notes")


@contextmanager
def collecting_notes() -> Iterator[list[str]]:
    """Gather the block's notes, each once. An enclosing block does not get them."""
    token = _notes.set([])
    try:
        yield _notes.get()
    finally:
        _notes.reset(token)


def note(*texts: str) -> None:
    notes = _notes.get([])
    notes += [text for text in dict.fromkeys(texts) if text not in notes]


@contextmanager
def warnings_as_notes() -> Iterator[list[warnings.WarningMessage]]:
    """For the metric and the builders, which warn. Only a `UserWarning` becomes a note."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield caught
    for each in caught:
        if issubclass(each.category, UserWarning):
            note(str(each.message))
        else:
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)

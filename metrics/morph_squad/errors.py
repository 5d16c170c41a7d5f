"""The two failures that a user can mend. The command line prints either as one message."""

import errno
from collections.abc import Sequence

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class InputError(ValueError):
    """A file, row or setting cannot be used; the message names it and the cause."""


class DownloadError(OSError):
    """Something could not be fetched; the message says what, and how to pass a local copy."""


def some_of(names: Sequence[str], shown: int = 5) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")

"""The two failures that a user can mend. The command line prints either as one message."""


class InputError(ValueError):
    """A file, row or setting cannot be used; the message names it and the cause."""


class DownloadError(OSError):
    """Something could not be fetched; the message says what, and how to pass a local copy."""

"""Settings of the whole process, which only the command makes. The user's own environment variables win."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    """Call this before torch runs anything, since oneDNN reads its settings once. None of it changes a result."""
    # oneDNN keeps a kernel for each of 1,024 shapes. Ours seldom repeat, and those kernels fragment the heap.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "32")
    # glibc would return each step's gradients to the system, and fault them in again page by page.
    if platform.libc_ver()[0] == "glibc" and not any(name.startswith(("MALLOC_", "GLIBC_TUN")) for name in os.environ):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, 2**30)
        mallopt(_M_MMAP_THRESHOLD, 2**25)

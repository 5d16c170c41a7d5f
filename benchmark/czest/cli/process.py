"""Settings of the whole process for running models on a CPU. The user's own environment variables win."""

import ctypes
import os
import platform

import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    """Call this before the first product, when oneDNN reads its settings."""
    # oneDNN keeps a kernel for each of 1,024 shapes. Ours seldom repeat, and those kernels pinned gigabytes of heap.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "32")
    # glibc would return each step's gradients to the system, and fault them in again page by page.
    if platform.libc_ver()[0] == "glibc" and not any(name.startswith(("MALLOC_", "GLIBC_TUN")) for name in os.environ):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, 2**30)
        mallopt(_M_MMAP_THRESHOLD, 2**25)
    # This stops MKL from choosing its own count. `in_lanes` would do so later, and a resumed run must not differ.
    torch.set_num_threads(torch.get_num_threads())

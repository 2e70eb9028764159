"""This module gives the memory of finished work back to the system."""

import ctypes
import platform


def release_freed_memory() -> None:
    """Have glibc return the freed pages that it would keep. After a job, those are a gigabyte."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)

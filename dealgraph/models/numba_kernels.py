"""This module compiles functions with numba, and runs them on all cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

from dealgraph.runtime.parallel import cores

_SHARES_PER_CORE = 8
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function on its first use, and cache it on disk. It then releases the GIL."""
    compiler = partial(njit, function, nogil=True, error_model="numpy", **options)
    try:
        return cast(Function, compiler(cache=True))
    except RuntimeError:  # the user can write neither to the package's folder nor to a home
        return cast(Function, compiler())


def summing_kernel(function: Function) -> Function:
    """Compile a kernel that may reorder its sums, so that they are vectorised."""
    return kernel(function, fastmath={"reassoc", "contract"})


def inner_kernel(function: Function, **options: Any) -> Function:
    """Let kernels call this function, which must allocate nothing. It then counts no references to its arrays.

    Those counts are atomic, so threads would wait for each other in a function that is called millions of times.
    """
    return cast(Function, register_jitable(_nrt=False, error_model="numpy", **options)(function))


def run_on_all_cores(work: Callable[..., None], *arguments: Any) -> None:
    """Call `work(*arguments, share, shares)` once for each `share` from 0 up to `shares`.

    `work` decides which rows a share has. A core that is slow to start just takes fewer shares.
    """
    threads = cores()
    shares = iter(range(_SHARES_PER_CORE * threads))

    def take_shares() -> None:
        for share in shares:
            work(*arguments, share, _SHARES_PER_CORE * threads)

    with ThreadPoolExecutor(threads) as pool:
        others = [pool.submit(take_shares) for _ in range(1, threads)]
        take_shares()
        for other in others:
            other.result()

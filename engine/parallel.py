"""Kernels, and the one thread pool that runs their chunks.

Kernels are serial and release the GIL. numba's own `parallel=True` aborts the process when two
threads call it under the workqueue layer, which a server does.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba

T = TypeVar("T")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_POOL = ThreadPoolExecutor(max(THREADS - 1, 1), thread_name_prefix="kernel")

# Every fastmath flag but the two that assume there is no NaN or infinity.
_FASTMATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: F) -> F:
    """Compile a hot loop on first use, and keep the code on disk.

    The disk cache does not notice an edit to a callee in another file, so a kernel calls only
    kernels that stand beside it.
    """
    compile_ = numba.njit(cache=True, nogil=True, fastmath=_FASTMATH, error_model="numpy")
    return cast(F, compile_(function))


def spans(count: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(count)` into (start, stop) pairs. The cuts never depend on the thread count."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]


def each(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Map over the pool, in order.

    The caller takes back any item that no thread has begun. So a small job never queues behind a
    large one, and a nested call cannot deadlock.
    """
    if THREADS == 1 or len(items) < 2:
        return [work(item) for item in items]
    futures = [_POOL.submit(work, item) for item in items]
    try:
        own = {i: work(items[i]) for i in reversed(range(len(items))) if futures[i].cancel()}
        return [own[i] if i in own else future.result() for i, future in enumerate(futures)]
    finally:
        for future in futures:
            future.cancel()

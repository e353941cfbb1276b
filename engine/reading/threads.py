"""Reading on every core. The kernels' pool would cost a reader the import of numba."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

import pyarrow as pa

T = TypeVar("T")
R = TypeVar("R")


def threaded(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Map in order, giving each thread one share of the items."""
    size = max(-(-len(items) // pa.cpu_count()), 1)
    shares = [items[start : start + size] for start in range(0, len(items), size)]
    if len(shares) < 2:
        return [*map(work, items)]
    with ThreadPoolExecutor(len(shares)) as pool:
        return [*chain.from_iterable(pool.map(lambda share: [*map(work, share)], shares))]

"""Timing, memory and printing, for every benchmark."""

import resource
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, TypeVar

T = TypeVar("T")


def timed(work: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    """Wall seconds, and what the work returned."""
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def _with_peak(work: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    result = work(*arguments)
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6, result


def in_fresh_process(work: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    """Peak megabytes of a new process that runs a module-level function, and what it returned."""
    with ProcessPoolExecutor(1, mp_context=get_context("forkserver")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    print("|", " | ".join(header), "|\n|" + "---|" * len(header))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)

"""One search over a grid of settings."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.agreement import adjusted_rand
from engine.data import Dataset
from engine.errors import InputError
from engine.result import Result
from engine.search import Search

MOST_RUNS = 10_000
SAME_ANSWER = 0.9
"""The adjusted Rand index from which two results with one count are called the same answer."""
COMPARED_ITEMS = 20_000
"""Enough to tell that index to two decimals."""


def combinations(vary: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Every combination of values; the last setting changes fastest."""
    if not 0 < (runs := prod(map(len, vary.values()))) <= MOST_RUNS:
        raise InputError(f"That sweep has {runs:,} runs. Give from 1 to {MOST_RUNS:,}.")
    return [dict(zip(vary, values, strict=True)) for values in product(*vary.values())]


@contextmanager
def local_threads() -> Iterator[Executor]:
    """An executor for whole runs, which an interruption leaves at once. Kernels have their own."""
    threads = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="run")
    try:
        yield threads
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def sweep(
    search: Search[Any, Any],
    data: Any,
    vary: Mapping[str, Sequence[Any]],
    executor: Executor | None = None,
) -> list[Any]:
    """Fit each combination of `vary`, with the other settings as in `search`."""
    if executor is None:
        with local_threads() as threads:
            return sweep(search, data, vary, threads)
    data = search.convert(data)
    grid = [search.changed(**change).values() for change in combinations(vary)]
    # Each task carries the data, so one whose worker is lost can run again anywhere.
    results = executor.map(partial(_fit, type(search), data), grid)
    return [replace(result, data=data) for result in results]


def _fit(kind: type[Search[Any, Any]], data: Dataset, settings: dict[str, Any]) -> Result:
    return kind(**settings).fit(data)


@dataclass(frozen=True, eq=False)
class Outline:
    """As much of a result as comparing it with others takes."""

    count: int
    bits_saved: float
    groups: NDArray[np.integer]
    """Of a sample of the items, which is the same for every result on that data."""

    @classmethod
    def of(cls, result: Result) -> "Outline":
        groups = result.groups
        if len(groups) > COMPARED_ITEMS:
            groups = np.random.default_rng(0).choice(groups, COMPARED_ITEMS)
        return cls(result.count, result.bits_saved, groups)

    def agreement(self, other: "Outline") -> float:
        return adjusted_rand(self.groups, other.groups)

    def same_answer(self, other: "Outline") -> bool:
        return self.count == other.count and self.agreement(other) >= SAME_ANSWER

"""Passes over the whole table, a few chunks a step: label each row, and sum up each class."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from numpy.typing import NDArray

from engine.manifolds.flats import Moments
from engine.manifolds.kernels import Floats, Indices
from engine.manifolds.space import Space
from engine.parallel import each, spans

CHUNK_CELLS = 200_000
"""A chunk and its costs stay in the second-level cache."""
STEP_WORK = 4e8
"""Multiplications that fit in one step."""
SCALING_WORK = 30
"""Fetching and scaling a cell takes as long as this many multiplications."""


@dataclass(frozen=True, eq=False)
class Census:
    labels: Indices
    """One a complete row."""
    moments: list[Moments]
    """Of the outliers, then of each cluster."""

    @property
    def counts(self) -> Indices:
        return np.array([each.count for each in self.moments])

    @property
    def pooled(self) -> Moments:
        return reduce(add, self.moments)


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's complete rows, turned into points a chunk at a time, never all at once."""

    values: NDArray[np.floating]
    complete: Indices
    space: Space

    def __len__(self) -> int:
        return len(self.complete)

    def points(self, chosen: slice | Indices) -> Floats:
        return self.space.points(self.values[self.complete[chosen]])

    def chunks(self) -> list[slice]:
        size = 1 + CHUNK_CELLS // max(self.values.shape[1], 16)
        return [slice(*span) for span in spans(len(self), size)]

    def census(
        self, label: Callable[[Floats, slice], Indices], clusters: int, axes: int
    ) -> Generator[int, None, Census]:
        """Label every row, at the cost of `axes` projections each. Yields the rows done so far."""

        def work(chunk: slice) -> list[Moments]:
            points = self.points(chunk)
            found = labels[chunk] = label(points, chunk)
            return [Moments.of(points, np.flatnonzero(found == k)) for k in range(-1, clusters)]

        labels, chunks = np.empty(len(self), np.int64), self.chunks()
        moments = work(slice(0))
        a_step = 2 * max(int(STEP_WORK / (2 * CHUNK_CELLS * (axes + SCALING_WORK))), 1)
        for start, stop in spans(len(chunks), a_step):
            for part in each(work, chunks[start:stop]):
                moments = list(map(add, moments, part))
            yield chunks[stop - 1].stop
        return Census(labels, moments)

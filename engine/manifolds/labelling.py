"""Passes over the whole table, a few chunks a step: label each row, and sum up each cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.manifolds.coding import Code, tail_weights
from engine.manifolds.flats import Flat, Moments
from engine.manifolds.kernels import Floats, Indices
from engine.manifolds.space import Space
from engine.parallel import each, spans

CHUNK_CELLS = 200_000
"""Enough that the Python around each kernel takes little of the time."""
STEP_WORK = 4e8
"""Multiplications that fit in one step."""
FIXED_WORK = 50
"""Scaling and summing up a cell takes as long as this many multiplications."""

Labeller = Callable[[Floats, slice], Indices]
"""From a chunk's points, and its place among the rows, to their labels."""


@dataclass(frozen=True, eq=False)
class Tally:
    """Some rows of one cluster: their bits in its flat, and the moments for its next fit."""

    bits: float
    moments: Moments

    @classmethod
    def of(cls, points: Floats, flat: Flat, code: Code) -> "Tally":
        radii = code.radii(points, [flat])[0]
        weights = tail_weights(radii) if flat.heavy else None
        return cls(float(code.point_bits(flat, radii).sum()), Moments.of(points, weights))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.bits + other.bits, self.moments + other.moments)


@dataclass(frozen=True, eq=False)
class Census:
    labels: Indices
    """One a complete row."""
    tallies: list[Tally]

    @property
    def counts(self) -> Indices:
        """The outliers, then each cluster's size."""
        sizes = [tally.moments.count for tally in self.tallies]
        return np.array([len(self.labels) - sum(sizes), *sizes])


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's complete rows, turned into points a chunk at a time, never all at once."""

    values: NDArray[np.floating]
    complete: Indices
    space: Space

    def __len__(self) -> int:
        return len(self.complete)

    def points(self, chosen: slice | Indices) -> Floats:
        rows = chosen if len(self) == len(self.values) else self.complete[chosen]
        return self.space.points(self.values[rows])

    def chunks(self) -> list[slice]:
        size = 1 + CHUNK_CELLS // max(self.values.shape[1], 16)
        return [slice(*span) for span in spans(len(self), size)]

    def census(
        self, label: Labeller, flats: Sequence[Flat], code: Code
    ) -> Iterator[tuple[int, Census]]:
        """Label and tally every row. Yields the number done so far, and the census of them."""

        def work(chunk: slice) -> list[Tally]:
            points = self.points(chunk)
            found = labels[chunk] = label(points, chunk)
            return [Tally.of(points[found == k], flat, code) for k, flat in enumerate(flats)]

        labels, chunks = np.empty(len(self), np.int64), self.chunks()
        tallies = work(slice(0))
        a_cell = FIXED_WORK + sum(len(flat.axes) + 3 for flat in flats)
        pairs = max(int(STEP_WORK / (2 * CHUNK_CELLS * a_cell)), 1)
        for start, stop in spans(len(chunks), 2 * pairs):
            for parts in each(work, chunks[start:stop]):
                tallies = [tally + part for tally, part in zip(tallies, parts, strict=True)]
            done = chunks[stop - 1].stop
            yield done, Census(labels[:done], tallies)

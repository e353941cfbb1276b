"""What the plots draw: patches of flats, projections, and the picture of each step.

Everything here is in scaled units, with one coordinate for each clustered column.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from engine.data import Table
from engine.manifolds.flats import Flat
from engine.manifolds.kernels import Floats, Indices
from engine.manifolds.mixture import Mixture
from engine.manifolds.space import Space
from engine.manifolds.trials import Cut, Histogram, Trial

SHOWN = 2000
"""Points in a picture. A browser without a GPU redraws this many at once."""


@dataclass(frozen=True, eq=False)
class Patch:
    """The part of a flat that its points cover."""

    origin: Floats
    basis: Floats
    """(dimension, columns), orthonormal rows."""
    low: Floats
    high: Floats
    """With `low`, the extent from the origin along each basis vector."""

    @classmethod
    def covering(cls, points: Floats, origin: Floats, basis: Floats) -> "Patch":
        along = (points - origin) @ basis.T
        return cls(origin, basis, along.min(0, initial=0), along.max(0, initial=0))

    @property
    def dimension(self) -> int:
        return len(self.basis)

    def outline(self) -> Floats:
        """A ball's centre, a line's two ends, or else the four corners, in order, of the rectangle
        along the first two basis vectors."""
        corners = [np.zeros((1, 0)), [[0], [1]], [[0, 0], [1, 0], [1, 1], [0, 1]]]
        ends = np.array(corners[min(self.dimension, 2)])
        return self.origin + np.where(ends, self.high[:2], self.low[:2]) @ self.basis[:2]


@dataclass(frozen=True, eq=False)
class Projection:
    """Call it on scaled points (n, columns), outlines included, for their plot coordinates."""

    names: tuple[str, ...]
    matrix: Floats
    offset: Floats

    def __call__(self, points: Floats) -> Floats:
        return points @ self.matrix.T + self.offset


@dataclass(frozen=True, eq=False)
class Sample:
    """A fixed random sample of the table's complete rows."""

    rows: Indices
    points: Floats
    columns: tuple[str, ...]
    space: Space

    @classmethod
    def of(cls, table: Table, rows: Indices, space: Space) -> "Sample":
        columns = tuple(table.columns[column] for column in space.used)
        return cls(rows, space.scaled(table.values[rows]), columns, space)

    def by_columns(self, *names: str) -> Projection:
        """Onto some columns, in the file's units."""
        chosen = [self.columns.index(name) for name in names]
        matrix = np.zeros((len(chosen), len(self.columns)))
        matrix[range(len(chosen)), chosen] = self.space.scale[chosen]
        return Projection(names, matrix, self.space.centre[chosen])

    def by_principal_axes(self, count: int = 2) -> Projection:
        """Onto the directions of greatest spread. Any that the table lacks give 0."""
        centre, axes = self._principal_axes
        matrix = np.vstack([axes, np.zeros((count, len(centre)))])[:count]
        names = tuple(f"principal axis {axis + 1}" for axis in range(count))
        return Projection(names, matrix, -matrix @ centre)

    @cached_property
    def _principal_axes(self) -> tuple[Floats, Floats]:
        usual = self.space.tamed(self.points)
        return usual.mean(0), leading_axes(usual - usual.mean(0), self.space)

    def edge_on(self, patch: Patch) -> Projection:
        """Along a flat's first axis, and across it where the sample strays from it most."""
        offsets = self.space.tamed(self.points) - patch.origin
        across = leading_axes(offsets - offsets @ patch.basis.T @ patch.basis, self.space)
        matrix = np.vstack([patch.basis[:1], across, np.zeros_like(patch.origin)])[:2]
        names = (
            ("along the flat", "across the flat") if patch.dimension else ("across", "and across")
        )
        return Projection(names, matrix, -matrix @ patch.origin)


def leading_axes(offsets: Floats, space: Space) -> Floats:
    """The directions of greatest mean square, each with its largest entry positive."""
    working = offsets if space.components is None else offsets @ space.components.T
    axes = space.lift(np.linalg.eigh(working.T @ working)[1].T[::-1])
    return axes * np.sign(np.take_along_axis(axes, np.abs(axes).argmax(1)[:, None], 1))


@dataclass(frozen=True, eq=False)
class TrialPicture:
    histogram: Histogram
    patch: Patch
    """The trial flat."""
    pool: NDArray[np.bool_]
    """Which of the sample's points were measured."""
    near: NDArray[np.bool_]
    """Which of them lie under the threshold."""


@dataclass(frozen=True, eq=False)
class Picture:
    sample: Sample
    """The same object in every step of a run."""
    labels: Indices
    """The cluster id of each of the sample's points so far; -1 is none."""
    patches: dict[int, Patch]
    trial: TrialPicture | None = None
    numbers: dict[int, int] = field(default_factory=dict)
    """In the last picture, whose ids are the result's labels: each earlier id's label."""


@dataclass(frozen=True, eq=False)
class Event:
    """A step as a search reports it. Its arrays cover only the points that pictures show."""

    kind: str
    sentence: str
    labels: Indices
    flats: dict[int, Flat]
    model_bits: float
    bits_a_point: float
    kept: bool | None = None
    trial: tuple[Cut, Histogram, NDArray[np.bool_], NDArray[np.bool_]] | None = None

    @classmethod
    def of(
        cls,
        kind: str,
        sentence: str,
        mixture: Mixture,
        kept: bool | None = None,
        trial: Trial | None = None,
        pool: NDArray[np.bool_] | None = None,
    ) -> "Event":
        shown = None
        if trial is not None and pool is not None:
            near = pool.copy()
            near[pool] = trial.near
            shown = trial.cut, trial.histogram, pool[:SHOWN].copy(), near[:SHOWN].copy()
        flats = {label: fit.flat for label, fit in mixture.fits.items()}
        bits = mixture.model_bits, mixture.with_even_labels(False).data_bits / len(mixture.points)
        return cls(kind, sentence, mixture.labels[:SHOWN].copy(), flats, *bits, kept, shown)

    def picture(self, sample: Sample, numbers: dict[int, int] | None = None) -> Picture:
        def patch(chosen: NDArray[np.bool_], flat: Flat | Cut) -> Patch:
            lift = sample.space.lift
            return Patch.covering(sample.points[chosen], lift(flat.origin), lift(flat.basis))

        patches = {label: patch(self.labels == label, flat) for label, flat in self.flats.items()}
        trial = None
        if self.trial is not None:
            cut, histogram, pool, near = self.trial
            trial = TrialPicture(histogram, patch(near, cut), pool, near)
        return Picture(sample, self.labels, patches, trial, numbers or {})

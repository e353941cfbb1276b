"""The description lengths of Haralick, Diky, Su and Kiang, equations 1 to 10, as printed."""

import math
from dataclasses import dataclass

import numpy as np

from engine.manifolds.flats import Moments
from engine.manifolds.kernels import Floats

BISECTIONS = 60


@dataclass(frozen=True)
class Precision:
    """Bits a number, of the model and of the data."""

    model: int = 24
    data: int = 16


def model_length(space: int, precision: Precision) -> float:
    """Equation 1: an offset and a full orthonormal basis."""
    return precision.model * space * (space + 1) / 2


def data_length(count: int, dimension: int, bins: Floats, precision: Precision) -> float:
    """Equation 2: each point's place on the manifold, and its bin along each other axis."""
    return count * (precision.data * dimension + float(np.log2(bins).sum()))


def bins_for_entropy(extents: Floats, entropy: float) -> Floats:
    """Equation 3: bins along each axis, of about equal width, for `entropy` nats in all."""
    return np.ceil(extents * math.exp((entropy - np.log(extents).sum()) / len(extents)))


def squared_error(extents: Floats, bins: Floats) -> float:
    """Equation 4: the mean squared error of a point that is moved to the middle of its bins."""
    return float(((extents / bins) ** 2).sum() / 12)


def bins_for_error(extents: Floats, epsilon: float) -> Floats:
    """Equation 5: the bins of equation 3 at the least entropy whose error is under ε."""
    bins, wide = np.ones(len(extents)), extents > 0
    if squared_error(extents, bins) < epsilon**2:
        return bins
    # At `coarse` every axis has one bin; at `fine` each bin is narrower than ε / √axes.
    spans, logs = extents[wide], np.log(extents[wide])
    coarse = float((logs - logs.max()).sum())
    fine = float((logs - math.log(epsilon / math.sqrt(len(spans)))).sum())
    for _ in range(BISECTIONS):
        middle = (coarse + fine) / 2
        if squared_error(spans, bins_for_entropy(spans, middle)) < epsilon**2:
            fine = middle
        else:
            coarse = middle
    bins[wide] = bins_for_entropy(spans, fine)
    return bins


def distribution_length(space: int, bins: Floats, precision: Precision) -> float:
    """Equation 7: a spread for each axis, and two numbers for each bin off the manifold."""
    return precision.data * (space + 2 * float(bins.sum()))


def centre_distance_length(offsets: Floats, precision: Precision) -> float:
    """Equation 10, after Georgieva and others: a centre, and the offsets (n, D) from it."""
    return precision.model * offsets.shape[1] + float(np.log2(np.abs(offsets) + 1).sum())


@dataclass(frozen=True, eq=False)
class Quantised:
    """A cluster as the paper describes it: some principal axes, and bins along the others."""

    origin: Floats
    axes: Floats
    coordinates: Floats
    """(points, D), along the axes."""
    dimension: int
    epsilon: float

    @classmethod
    def of(cls, points: Floats, dimension: int, epsilon: float) -> "Quantised":
        moments = Moments.of(points)
        axes = moments.principal_axes()[1]
        return cls(moments.mean, axes, (points - moments.mean) @ axes.T, dimension, epsilon)

    @property
    def extents(self) -> Floats:
        return np.ptp(self.coordinates[:, self.dimension :], axis=0)

    @property
    def bins(self) -> Floats:
        return bins_for_error(self.extents, self.epsilon)

    def points_length(self, count: int, precision: Precision) -> float:
        """Equation 6 for `count` such points; for a ball, which needs no basis, equation 9."""
        space = len(self.origin)
        model = model_length(space, precision) if self.dimension else precision.model * space
        return model + data_length(count, self.dimension, self.bins, precision)

    def population_length(self, count: int, precision: Precision) -> float:
        """Equation 8, which is the same for any count of points."""
        space = len(self.origin)
        return model_length(space, precision) + distribution_length(space, self.bins, precision)

    def generate(self, count: int, rng: np.random.Generator) -> Floats:
        """New points from the population model: Gaussian on the manifold, and along each other axis
        uniform within a bin that is drawn by its share of the cluster."""
        on, off = np.hsplit(self.coordinates, [self.dimension])
        low, bins = off.min(0), self.bins
        widths = np.maximum(self.extents / bins, np.finfo(float).tiny)
        drawn = np.take_along_axis(off, rng.integers(len(off), size=(count, len(bins))), 0)
        places = np.minimum((drawn - low) // widths, bins - 1) + rng.random(drawn.shape)
        along = rng.normal(size=(count, self.dimension)) * on.std(0)
        return self.origin + np.hstack([along, low + places * widths]) @ self.axes

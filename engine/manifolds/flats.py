"""Flats, the summaries of points that they are fitted to, and distances to them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from engine.manifolds.kernels import Floats, mean_and_covariance, quadratic_forms

Arrays = Sequence[Floats] | Floats
NOUNS = ("ball", "line", "plane")


def noun(dimension: int) -> str:
    return NOUNS[dimension] if dimension < len(NOUNS) else f"{dimension}-D flat"


def a_noun(dimension: int) -> str:
    return f"{'an' if dimension in (8, 11, 18) else 'a'} {noun(dimension)}"


@dataclass(frozen=True, eq=False)
class Moments:
    """All that a fit needs to know of some weighted points. Adding two pools their points."""

    count: int
    mass: float
    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, points: Floats, weights: Floats | None = None) -> "Moments":
        weights = np.ones(len(points)) if weights is None else weights
        mass = float(weights.sum())
        return cls(len(points), mass, *mean_and_covariance(points, weights / mass))

    def __add__(self, other: "Moments") -> "Moments":
        mass, gap = self.mass + other.mass, other.mean - self.mean
        share = other.mass / mass if mass else 0
        ours = self.covariance + share * np.outer(gap, gap)
        covariance = (1 - share) * ours + share * other.covariance
        return Moments(self.count + other.count, mass, self.mean + share * gap, covariance)

    def principal_axes(self) -> tuple[Floats, Floats]:
        """The variances (D,), falling, and their axes as rows (D, D)."""
        values, vectors = np.linalg.eigh(self.covariance)
        return np.maximum(values[::-1], 0), vectors.T[::-1]


@dataclass(frozen=True, eq=False)
class Flat:
    """A cluster's model: a Gaussian whose first `dimension` axes span a linear manifold."""

    origin: Floats
    axes: Floats
    """(rank, D), orthonormal rows: the axes with a variance of their own, widest first."""
    variances: Floats
    """(rank,), each with the blur that ε allows."""
    shared_variance: float
    """Along every other direction."""
    dimension: int
    heavy: bool = False
    """Whether its tails are Student's rather than a Gaussian's."""

    @property
    def basis(self) -> Floats:
        return self.axes[: self.dimension]

    @cached_property
    def log_volume(self) -> float:
        """log₂ of the covariance's determinant."""
        others = len(self.origin) - len(self.axes)
        return sum(map(math.log2, self.variances.tolist())) + others * math.log2(
            self.shared_variance
        )

    @cached_property
    def weights(self) -> Floats:
        """With these, `quadratic_forms` gives the Mahalanobis radius × the shared variance."""
        return self.shared_variance / self.variances - 1

    @cached_property
    def total_precision(self) -> float:
        """The trace of the inverse covariance."""
        return (len(self.origin) + sum(self.weights.tolist())) / self.shared_variance


def evaluate_forms(
    points: Floats, origins: Arrays, axes: Arrays, weights: Sequence[Floats]
) -> Floats:
    """`quadratic_forms`, given each form's own arrays."""
    if not weights:
        return np.empty((0, len(points)))
    offsets = np.array([0, *accumulate(map(len, weights))])
    stacked = np.ascontiguousarray(np.concatenate(axes))
    return quadratic_forms(points, np.array(origins), stacked, np.concatenate(weights), offsets)


def distances(points: Floats, origins: Arrays, bases: Arrays) -> Floats:
    """(flats, points): the distance to each flat, given its origin and orthonormal basis."""
    minus_ones = np.full(points.shape[1], -1.0)
    squares = evaluate_forms(points, origins, bases, [minus_ones[: len(basis)] for basis in bases])
    return np.sqrt(squares, out=squares)

"""The default code: how many bits a table takes, to within an error of ε a point.

Every axis is quantised with one bin width. A Gaussian of variance s² then takes ½ log₂(1 + s² / b)
bits, where the blur b is the bin width squared over 2πe: the usual entropy when the bins are fine,
and nothing when the spread is well under ε.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.manifolds.flats import Flat, Moments, evaluate_forms
from engine.manifolds.kernels import Floats, Indices, bits_by_dimension, cheapest, shortest_rank

BITS_A_HALF_NAT = 0.5 / math.log(2)
GAUSSIAN_WIDTH = math.sqrt(2 * math.pi * math.e)
"""The width of the uniform distribution that has the entropy of a standard Gaussian."""
DIVISION_SURCHARGE = 0.15
"""Halving an evenly filled flat saves just the one bit a point that the labels cost, and rounder
pieces a little more. This much extra for telling clusters apart keeps such a flat whole."""
FREEDOM = 4
"""Degrees of freedom of a heavy tail: the usual choice for a robust fit."""
REWEIGHTINGS, REWEIGHTED_BITS = 4, 0.2
"""A heavy-tailed fit is reweighted at most this often, while that saves these bits a point."""
IDLE_WIDTH = 5
"""In deviations of the blur: just over the width to which a yes/no column is shrunk."""
FINEST = 1e-7
"""The least blur deviation, as a share of the table's width, that float64 distances can resolve."""


def blur_deviation(epsilon: float, space: int) -> float:
    """√b, from equation 4: ε² = D × bin width² / 12."""
    return epsilon * math.sqrt(12 / space) / GAUSSIAN_WIDTH


@dataclass(frozen=True, eq=False)
class Fit:
    """A flat with what it costs, on the points that it was fitted to."""

    flat: Flat
    moments: Moments
    model_bits: float
    data_bits: float

    @property
    def count(self) -> int:
        return self.moments.count

    @property
    def bits(self) -> float:
        return self.model_bits + self.data_bits


@dataclass(frozen=True, eq=False)
class Code:
    epsilon: float
    widths: Floats
    """(D,): the sides of the box over which outliers are spread."""
    max_dimension: int | None = None
    even_labels: bool = False
    """Whether every cluster's label costs the same, as suits a count that is given."""

    @cached_property
    def blur(self) -> float:
        deviation = blur_deviation(self.epsilon, len(self.widths))
        return max(deviation, FINEST * float(self.widths.max())) ** 2

    @cached_property
    def outlier_bits(self) -> float:
        return float(np.log2(1 + (self.widths / GAUSSIAN_WIDTH) ** 2 / self.blur).sum() / 2)

    @cached_property
    def origin_variance(self) -> float:
        return float(np.mean(self.widths**2) / 12)

    @cached_property
    def max_rank(self) -> int:
        most = len(self.widths) - 1
        return most if self.max_dimension is None else min(self.max_dimension, most)

    @cached_property
    def lively_axes(self) -> int:
        """How many axes are wider than the blur. Every cluster is thin along the others."""
        return max(int(np.count_nonzero(self.widths > IDLE_WIDTH * math.sqrt(self.blur))), 1)

    def label_bits(self, counts: Indices, surcharge: float = DIVISION_SURCHARGE) -> Floats:
        """What a point pays to name each class, given the outliers' count and then each cluster's.

        A point does not count towards its own class, and half a point more leaves none impossible.
        """
        shares = np.maximum(counts - 0.5, 0.5)
        if self.even_labels and len(counts) > 1:
            shares[1:] = shares[1:].mean()
        bits = np.log2(shares.sum() / shares)
        bits[1:] += surcharge * np.log2(shares[1:].sum() / shares[1:])
        return bits

    def fit_moments(self, moments: Moments, dimension: int | None = None) -> Fit:
        """The Gaussian flat that takes the fewest bits, of this dimension if one is given."""
        variances, axes = moments.principal_axes()
        variances += self.blur
        count, lowest = max(moments.count, 1), dimension or 0
        ranks = lowest, max(min(self.max_rank, count - 2), lowest)
        rank, shared, model_bits = shortest_rank(variances, count, self.origin_variance, *ranks)
        if dimension is None:
            dimension = int(self.dimension_bits(variances, count)[: rank + 1].argmin())
        flat = Flat(moments.mean, axes[:rank].copy(), variances[:rank], shared, dimension)
        model_bits += math.log2(
            4 * len(variances)
        )  # Its rank, its tail, and that there is one more.
        return Fit(flat, moments, model_bits, moments.count * self.typical_bits(flat))

    def fit(self, points: Floats, start: Flat | None = None, dimension: int | None = None) -> Fit:
        """The same with either kind of tail. `start` is a flat that nearly fits already."""
        gaussian = None
        if start is None:
            gaussian = self.fit_moments(Moments.of(points), dimension)
            start = gaussian.flat
        radii, count, half_space = self.radii(points, [start])[0], len(points), points.shape[1] / 2
        # Each tail is judged at the scale that suits it: the mean radius, or the typical one.
        mean, typical = radii.sum() / count, math.exp(np.log(radii).sum() / count)
        radii *= 2 * half_space / typical
        gain = half_space * math.log2(mean / typical) - self._heavy_bits(radii).sum() / count
        if gain <= 0:
            return gaussian or self.fit_moments(Moments.of(points), dimension)
        bits = self.typical_bits(start) + half_space * math.log2(mean / (2 * half_space)) - gain
        for _ in range(REWEIGHTINGS):
            fit = self.fit_moments(Moments.of(points, tail_weights(radii)), dimension)
            flat = replace(fit.flat, heavy=True)
            radii = self.radii(points, [flat])[0]
            earlier, bits = bits, float(self.point_bits(flat, radii).sum()) / count
            if earlier - bits < REWEIGHTED_BITS:
                break
        return Fit(flat, replace(fit.moments, mass=count), fit.model_bits, count * bits)

    def dimension_bits(self, variances: Floats, count: int) -> Floats:
        """Bits a point at each dimension, given a cluster's falling, blurred variances."""
        return bits_by_dimension(variances[: self.lively_axes] / self.blur, count)

    def typical_bits(self, flat: Flat) -> float:
        """What a point takes in a Gaussian flat, on average."""
        return (flat.log_volume - len(self.widths) * math.log2(self.blur)) / 2

    def radii(self, points: Floats, flats: Sequence[Flat]) -> Floats:
        """(flats, points): the mean squared Mahalanobis distance of each point once blurred."""
        origins, axes = [flat.origin for flat in flats], [flat.axes for flat in flats]
        radii = evaluate_forms(points, origins, axes, [flat.weights for flat in flats])
        for row, flat in zip(radii, flats, strict=True):
            row *= 1 / flat.shared_variance
            row += self.blur * flat.total_precision
        return radii

    def point_bits(self, flat: Flat, radii: Floats) -> Floats:
        """What points at these radii take in this flat, without their labels."""
        if flat.heavy:
            return self._heavy_bits(radii) + self.typical_bits(flat)
        return BITS_A_HALF_NAT * radii + (
            self.typical_bits(flat) - BITS_A_HALF_NAT * len(self.widths)
        )

    def costs(self, points: Floats, flats: Sequence[Flat]) -> Floats:
        """(flats, points): `point_bits` of each point in each flat."""
        costs = self.radii(points, flats)
        for row, flat in zip(costs, flats, strict=True):
            row[:] = self.point_bits(flat, row)
        return costs

    def assign(self, costs: Floats, counts: Indices) -> Indices:
        """Each point's cheapest flat, or -1."""
        charges = self.label_bits(
            counts, 0
        )  # The surcharge would push borders towards small clusters.
        return cheapest(costs, charges[1:], self.outlier_bits + charges[0])

    def _heavy_bits(self, radii: Floats) -> Floats:
        """Beyond `typical_bits`, under Student's t in D dimensions."""
        half_space, half_freedom = len(self.widths) / 2, FREEDOM / 2
        gammas = math.lgamma(half_freedom) - math.lgamma(half_freedom + half_space)
        constant = (gammas + half_space * (math.log(half_freedom) - 1)) / math.log(2)
        return (half_freedom + half_space) * np.log2(1 + radii / FREEDOM) + constant


def tail_weights(radii: Floats) -> Floats:
    """How much each point counts in the next fit of a heavy-tailed flat."""
    return 1 / (FREEDOM + radii)

"""The default code: how many bits a table takes, to within an error of ε a point.

Every axis is quantised with one bin width. A Gaussian of variance s² then takes ½ log₂(1 + s² / b)
bits, where the blur b is the bin width squared over 2πe: the usual entropy when the bins are fine,
and nothing when the spread is well under ε.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.manifolds.flats import Flat, Moments, evaluate_forms
from engine.manifolds.kernels import Floats, Indices, cheapest, shortest_rank

BITS_A_HALF_NAT = 0.5 / math.log(2)
GAUSSIAN_WIDTH = math.sqrt(2 * math.pi * math.e)
"""The width of the uniform distribution that has the entropy of a standard Gaussian."""
ON_MANIFOLD_PREMIUM = 0.5
"""Bits a point that an axis must save to count as a dimension. It is what sending a bell-shaped
spread evenly over ±3 deviations wastes, and makes a line of what is 2.4 times as long as wide."""
MAX_RANK = 32
"""More axes than this with variances of their own cost time and hardly move a label."""
FINEST = 1e-7
"""The least blur deviation, as a share of the table's width, that float64 distances can resolve."""


def blur_deviation(epsilon: float, space: int) -> float:
    """√b, from equation 4: ε² = D × bin width² / 12."""
    return epsilon * math.sqrt(12 / space) / GAUSSIAN_WIDTH


def label_bits(counts: Floats | Indices) -> Floats:
    """What a point pays to name each class. Half a point more apiece leaves none impossible."""
    return np.log2((counts.sum() + len(counts) / 2) / (counts + 0.5))


@dataclass(frozen=True, eq=False)
class Fit:
    """A flat with what it costs, on the points that it was fitted to."""

    flat: Flat
    moments: Moments
    model_bits: float
    data_bits: float

    @property
    def bits(self) -> float:
        return self.model_bits + self.data_bits


@dataclass(frozen=True, eq=False)
class Code:
    epsilon: float
    widths: Floats
    """(D,): the sides of the box over which outliers are spread."""
    max_dimension: int | None = None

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
        limit = MAX_RANK if self.max_dimension is None else self.max_dimension
        return min(limit, len(self.widths) - 1)

    def fit(self, moments: Moments, dimension: int | None = None) -> Fit:
        """The flat that describes these points in the fewest bits, of this dimension if given."""
        variances, axes = moments.principal_axes()
        variances += self.blur
        count, space = max(moments.count, 1), len(variances)
        lowest = dimension or 0
        ranks = lowest, max(min(self.max_rank, count - 2), lowest)
        rank, shared, model_bits = shortest_rank(variances, count, self.origin_variance, *ranks)
        own = variances[:rank]
        if dimension is None:
            dimension = int(self.bits_by_dimension(variances)[: rank + 1].argmin())
        flat = Flat(moments.mean, axes[:rank].copy(), own, shared, dimension)
        each = np.log2(own / self.blur).sum() + (space - rank) * math.log2(shared / self.blur)
        return Fit(flat, moments, model_bits, moments.count * float(each) / 2)

    def bits_by_dimension(self, variances: Floats) -> Floats:
        """(D,): bits a point with one spread along a manifold of each dimension and one across it.

        The least of them is the dimension that a person would name, however unequal the thin axes.
        """
        on = np.arange(len(variances))
        off = len(variances) - on
        along = np.maximum((variances.cumsum() - variances) / np.maximum(on, 1), self.blur)
        across = variances[::-1].cumsum()[::-1] / off
        both = on * np.log2(along / self.blur) + off * np.log2(across / self.blur)
        return both / 2 + ON_MANIFOLD_PREMIUM * on

    def costs(self, points: Floats, flats: Sequence[Flat]) -> Floats:
        """(flats, points): the bits that each point would take in each flat, without its label."""
        weights = [flat.shared_variance / flat.variances - 1 for flat in flats]
        origins, axes = [flat.origin for flat in flats], [flat.axes for flat in flats]
        costs = evaluate_forms(points, origins, axes, np.concatenate([np.empty(0), *weights]))
        for row, flat in zip(costs, flats, strict=True):
            row *= BITS_A_HALF_NAT / flat.shared_variance
            row += self._bits_at_origin(flat).sum()
        return costs

    def assign(self, costs: Floats, counts: Indices) -> Indices:
        """Each point's cheapest flat, or -1. `counts` holds the outliers, then each flat's size."""
        charges = label_bits(counts)
        return cheapest(costs, charges[1:], self.outlier_bits + charges[0])

    def split_bits(self, flat: Flat, moments: Moments) -> tuple[float, float]:
        """What these points take in this flat: along its manifold, and off it."""
        gap = moments.mean - flat.origin
        scatter = moments.scatter + moments.count * np.outer(gap, gap)
        own = ((flat.axes @ scatter) * flat.axes).sum(1)
        squares = np.append(
            own / flat.variances, (scatter.trace() - own.sum()) / flat.shared_variance
        )
        bits = np.maximum(moments.count * self._bits_at_origin(flat) + BITS_A_HALF_NAT * squares, 0)
        return float(bits[: flat.dimension].sum()), float(bits[flat.dimension :].sum())

    def _bits_at_origin(self, flat: Flat) -> Floats:
        """(rank + 1,): along each of the flat's axes, then along all other directions together."""
        ratios = np.append(flat.variances, flat.shared_variance) / self.blur
        bits = BITS_A_HALF_NAT * (np.log(ratios) + 1 / ratios - 1)
        bits[-1] *= len(flat.origin) - len(flat.axes)
        return bits

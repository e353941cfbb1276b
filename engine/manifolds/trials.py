"""LMCLUS trials: guess a flat, histogram the distances to it, and look for a valley."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.manifolds.flats import distances
from engine.manifolds.kernels import Floats, histograms, minimum_error_cuts

POINTS_A_BIN = 6
FEWEST_BINS, MOST_BINS = 12, 100
DEGENERATE = 1e-9
"""A drawn point this close to the span of the earlier ones, relatively, adds no direction."""


@dataclass(frozen=True, eq=False)
class Cut:
    """The points within `threshold` of a flat."""

    origin: Floats
    basis: Floats
    threshold: float

    def near(self, points: Floats) -> NDArray[np.bool_]:
        return distances(points, [self.origin], [self.basis])[0] < self.threshold


@dataclass(frozen=True, eq=False)
class Histogram:
    """Distances to a trial flat, and Kittler and Illingworth's verdict on them."""

    edges: Floats
    counts: Floats
    curve: Floats
    """J for a cut at each bin's left edge."""
    threshold: float
    goodness: float
    """0 where there is no valley. The threshold is then the median distance."""


@dataclass(frozen=True, eq=False)
class Trial:
    cut: Cut
    histogram: Histogram
    near: NDArray[np.bool_]


def best_histograms(values: Floats, least: int, keep: int) -> list[tuple[int, Histogram]]:
    """The `keep` rows of values (T, n) with the best valleys, best first, by their index."""
    bins = min(max(values.shape[1] // POINTS_A_BIN, FEWEST_BINS), MOST_BINS)
    lows = values.min(1)
    widths = np.maximum((values.max(1) - lows) / bins, np.finfo(float).tiny)
    counts = histograms(values, lows, widths, bins)
    curves, cuts, goodness = minimum_error_cuts(counts, least)

    def histogram(t: int) -> Histogram:
        edges = lows[t] + widths[t] * np.arange(bins + 1)
        threshold = lows[t] + widths[t] * cuts[t] if goodness[t] > 0 else np.median(values[t])
        return Histogram(edges, counts[t].copy(), curves[t].copy(), float(threshold), goodness[t])

    return [(t, histogram(t)) for t in np.argsort(-goodness, kind="stable")[:keep].tolist()]


def best_trials(
    points: Floats,
    origins: Sequence[Floats] | Floats,
    bases: Sequence[Floats],
    least: int,
    keep: int = 1,
) -> list[Trial]:
    """Of these flats, the `keep` that best part at least `least` near points from the others."""
    values = distances(points, origins, bases)
    return [
        Trial(Cut(origins[t].copy(), bases[t].copy(), h.threshold), h, values[t] < h.threshold)
        for t, h in best_histograms(values, least, keep)
    ]


def draw_flats(
    points: Floats, dimension: int, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Origins (T, D) and bases (T, dimension, D) through points drawn uniformly.

    A degenerate draw is made again, once: points that span too little stay so however often drawn.
    """
    drawn = points[rng.integers(len(points), size=(2 * count, dimension + 1))]
    bases, triangle = np.linalg.qr((drawn[:, 1:] - drawn[:, :1]).transpose(0, 2, 1))
    lengths = np.abs(np.diagonal(triangle, axis1=1, axis2=2))
    degenerate = (lengths <= DEGENERATE * lengths.max(1, keepdims=True, initial=0)).any(1)
    chosen = np.argsort(degenerate, kind="stable")[:count]
    return drawn[chosen, 0], bases[chosen].transpose(0, 2, 1)


def neighbourhoods(points: Floats, count: int, size: int, rng: np.random.Generator) -> Floats:
    """(count, size, D): the points nearest each of `count` random ones, or all if fewer."""
    anchors = points[rng.choice(len(points), min(count, len(points)), replace=False)]
    apart = distances(points, anchors, [points[:0]] * len(anchors))
    size = min(size, len(points))
    return points[np.argpartition(apart, size - 1, axis=1)[:, :size]]

"""LMCLUS trials: guess a flat, histogram the distances to it, and look for a valley."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from engine.manifolds.flats import Arrays, Moments, distances
from engine.manifolds.kernels import Floats, Indices, histograms, minimum_error_cuts

POINTS_A_BIN = 6
FEWEST_BINS, MOST_BINS = 12, 100
PATCHES, NEIGHBOURS, DRAWS = 8, 20, 3
"""Flats tried at each dimension: through patches of so many neighbours, and through draws."""
TRIAL_DIMENSIONS = (0, 1, 2, 3, 4, 6, 9)
"""A flat of a dimension in between shows up as the next one; refitting finds its own."""
FINALISTS, SAME_SIDE = 3, 0.1
"""Trials that go on to be priced. Near sides that differ by less than this share count as one."""
CROSS_CUTS, CROSS_AXES = 2, 8
"""Cuts across a cluster that are priced, of those along this many leading axes."""
CONTRAST_ROUNDS = 16
"""Of power iteration. A real contrast about doubles its share each round."""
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


def ranked_histograms(values: Floats, least: Indices) -> Iterator[tuple[int, Histogram]]:
    """Each row of values (T, n) by its index, best valley first, with `least` (T,) below a cut."""
    bins = min(max(values.shape[1] // POINTS_A_BIN, FEWEST_BINS), MOST_BINS)
    lows = values.min(1)
    widths = np.maximum((values.max(1) - lows) / bins, np.finfo(float).tiny)
    counts = histograms(values, lows, widths, bins)
    curves, cuts, goodness = minimum_error_cuts(counts, least)
    for t in np.argsort(-goodness, kind="stable").tolist():
        edges = lows[t] + widths[t] * np.arange(bins + 1)
        threshold = lows[t] + widths[t] * cuts[t] if goodness[t] > 0 else np.median(values[t])
        yield (
            t,
            Histogram(
                edges, counts[t].copy(), curves[t].copy(), float(threshold), float(goodness[t])
            ),
        )


def ranked_trials(points: Floats, origins: Arrays, bases: Arrays, least: int) -> Iterator[Trial]:
    """These flats, by how well they part at least `least` near points from the others."""
    values = distances(points, origins, bases)
    # The points that a flat was drawn through lie on it, and prove nothing.
    fewest = np.array([max(least, len(basis) + 2) for basis in bases])
    for t, histogram in ranked_histograms(values, fewest):
        cut = Cut(origins[t].copy(), bases[t].copy(), histogram.threshold)
        yield Trial(cut, histogram, values[t] < cut.threshold)


def flat_trials(
    points: Floats, max_dimension: int, least: int, rng: np.random.Generator
) -> list[Trial]:
    """The best few that differ, of flats through neighbouring points and through uniform draws."""
    patches = neighbourhoods(points, PATCHES, min(NEIGHBOURS, max(len(points) // 4, 3)), rng)
    centres = patches.mean(1)
    local_axes = np.linalg.svd(patches - centres[:, None], full_matrices=False)[2]
    dimensions = sorted({min(d, max_dimension, local_axes.shape[1]) for d in TRIAL_DIMENSIONS})
    drawn_origins, drawn_axes = draw_flats(points, dimensions[-1], DRAWS, rng)
    seeds = [*zip(centres, local_axes, strict=True), *zip(drawn_origins, drawn_axes, strict=True)]
    origins = [origin for origin, _ in seeds for _ in dimensions]
    bases = [axes[:dimension] for _, axes in seeds for dimension in dimensions]
    finalists: list[Trial] = []
    for trial in ranked_trials(points, origins, bases, least):
        if all(_differ(trial.near, other.near) for other in finalists):
            finalists.append(trial)
        if len(finalists) == FINALISTS:
            break
    return finalists


def _differ(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> bool:
    return bool(np.count_nonzero(first ^ second) > SAME_SIDE * np.count_nonzero(first))


def cross_cuts(points: Floats, least: int) -> list[Trial]:
    """The best trials of hyperplanes that touch the points at the end of a principal axis.

    They part what lies side by side, such as close parallel lines, which no flat's tube does.
    """
    axes = Moments.of(points).principal_axes()[1]
    along = np.einsum("ad,nd->an", axes[:CROSS_AXES], points, order="C")
    ends = points[along.argmin(1)]
    along -= along.min(1, keepdims=True)
    trials = []
    for a, histogram in islice(ranked_histograms(along, np.full(len(along), least)), CROSS_CUTS):
        cut = Cut(ends[a], np.delete(axes, a, 0), histogram.threshold)
        trials.append(Trial(cut, histogram, along[a] < cut.threshold))
    return trials


def contrast_trials(points: Floats, least: int, rng: np.random.Generator) -> list[Trial]:
    """Flats that are thin where one part of the points is thin and another wide.

    Neither neighbours nor draws find a flat of many dimensions that shares its middle with others.
    This takes the quadratic form that varies most over the whitened directions of the points, by
    power iteration. Its eigenvectors of either sign are the normals of a flat.
    """
    moments, space = Moments.of(points), points.shape[1]
    variances, axes = moments.principal_axes()
    whitening = axes.T / np.sqrt(variances + DEGENERATE * variances[0] + np.finfo(float).tiny)
    directions = (points - moments.mean) @ whitening
    directions /= np.linalg.norm(directions, axis=1, keepdims=True) + DEGENERATE
    by_chance = 2 * len(points) / (space * (space + 2))
    form = np.diag(rng.normal(size=space))
    for _ in range(CONTRAST_ROUNDS):
        scores = np.einsum("nd,nd->n", directions @ form, directions)
        form = (directions.T * (scores - scores.mean())) @ directions - by_chance * form
        form -= np.eye(space) * form.trace() / space
        form /= np.linalg.norm(form) + np.finfo(float).tiny
    values, vectors = np.linalg.eigh(form)
    bases = []
    for normals in (vectors[:, values < values[0] / 2], vectors[:, values > values[-1] / 2]):
        bases.append(np.linalg.qr(whitening @ normals, "complete")[0].T[normals.shape[1] :])
    return list(ranked_trials(points, [moments.mean] * 2, bases, least))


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

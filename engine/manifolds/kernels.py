"""The hot loops. Points are the rows of a C-ordered float64 array.

Each loop over points first turns a tile of them on its side, so that vector lanes run across
points and are as full in 2 dimensions as in 60.
"""

import math

import numpy as np
from numpy.typing import NDArray

from engine.parallel import kernel

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

TILE = 64
"""Points a tile: 64 columns of them fill a 32 KB first-level cache."""
ON_MANIFOLD_PREMIUM = 0.5
"""Bits a point that each axis which stands out from the rest, as long or as thin, must save. It is
what sending a bell-shaped spread evenly over ±3 deviations wastes, and makes a line of what is 2.4
times as long as wide."""
OVERFIT_BITS = 1 / math.log(2)
"""Akaike's charge for each number in a basis. Few points in many columns look flat by chance."""
THINNEST = 0.01
"""Thinner than this share of its length is all one to the eye. So an exact relation among columns,
such as a total, does not turn a plane's noise into a third dimension."""


@kernel
def quadratic_forms(
    points: Floats, origins: Floats, axes: Floats, weights: Floats, offsets: Indices
) -> Floats:
    """For each form k and point x: |x - origin_k|² + Σ weight_a (axis_a · (x - origin_k))².

    points (n, D), origins (K, D); form k owns rows `offsets[k]:offsets[k + 1]` of axes (A, D) and
    weights (A,). Returns (K, n). Weights of -1 give the squared distance to a flat.
    """
    count, space = points.shape
    padded = (space + 3) // 4 * 4
    forms = np.empty((len(origins), count))
    tile = np.zeros((padded, TILE))
    direction = np.zeros(padded)
    along, total = np.empty(TILE), np.empty(TILE)
    for start in range(0, count, TILE):
        size = min(TILE, count - start)
        for i in range(size):
            for j in range(space):
                tile[j, i] = points[start + i, j]
        for k in range(len(origins)):
            for i in range(TILE):
                total[i] = 0.0
            for j in range(space):
                centre, column = origins[k, j], tile[j]
                for i in range(size):
                    total[i] += (column[i] - centre) ** 2
            for a in range(offsets[k], offsets[k + 1]):
                shift = 0.0
                for j in range(space):
                    direction[j] = axes[a, j]
                    shift += axes[a, j] * origins[k, j]
                for i in range(size):
                    along[i] = -shift
                for j in range(0, padded, 4):  # Four columns for each store.
                    p, q, r, s = direction[j], direction[j + 1], direction[j + 2], direction[j + 3]
                    w, x, y, z = tile[j], tile[j + 1], tile[j + 2], tile[j + 3]
                    for i in range(size):
                        along[i] += p * w[i] + q * x[i] + r * y[i] + s * z[i]
                weight = weights[a]
                for i in range(size):
                    total[i] += weight * along[i] * along[i]
            row = forms[k, start:]
            for i in range(size):
                row[i] = max(total[i], 0.0)
    return forms


@kernel
def mean_and_covariance(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean (D,) and covariance (D, D) of points (n, D) with weights (n,) that sum to 1."""
    space = points.shape[1]
    padded = (space + 3) // 4 * 4
    mean = np.zeros(space)
    for i in range(len(points)):
        for j in range(space):
            mean[j] += weights[i] * points[i, j]
    tile, sums = np.zeros((padded, TILE)), np.zeros((space, padded))
    for start in range(0, len(points), TILE):
        size = min(TILE, len(points) - start)
        for i in range(size):
            root = math.sqrt(weights[start + i])
            for j in range(space):
                tile[j, i] = root * (points[start + i, j] - mean[j])
        for j in range(space):
            column = tile[j]
            for m in range(0, j + 1, 4):
                w, x, y, z = tile[m], tile[m + 1], tile[m + 2], tile[m + 3]
                p = q = r = s = 0.0
                for i in range(size):
                    p += column[i] * w[i]
                    q += column[i] * x[i]
                    r += column[i] * y[i]
                    s += column[i] * z[i]
                sums[j, m] += p
                sums[j, m + 1] += q
                sums[j, m + 2] += r
                sums[j, m + 3] += s
    covariance = np.empty((space, space))
    for j in range(space):
        for m in range(j + 1):
            covariance[j, m] = covariance[m, j] = sums[j, m]
    return mean, covariance


@kernel
def bits_by_dimension(variances: Floats, count: int) -> Floats:
    """(D,): bits a point with one spread along a manifold of each dimension, and one across it.

    variances (D,) of `count` points are falling, in units of the blur. The least of these lengths
    is at the dimension that a person would name, however unequal the thin axes are.
    """
    space, thinnest = len(variances), variances[0] * THINNEST**2
    bits, along, across = np.empty(space), 0.0, 0.0
    for on in range(space - 1, -1, -1):
        across += max(variances[on], thinnest)
        bits[on] = (space - on) * math.log2(across / (space - on)) / 2
    for on in range(1, space):
        along += max(variances[on - 1], thinnest)
        premium = min(on, space - on) * ON_MANIFOLD_PREMIUM
        basis = on * (space - on) * OVERFIT_BITS / count
        bits[on] += on * math.log2(along / on) / 2 + premium + basis
    return bits


@kernel
def _parameter_bits(precision: float) -> float:
    """To state a parameter as finely as matters, given its prior variance × Fisher information."""
    return math.log2(1 + precision) / 2


@kernel
def shortest_rank(
    variances: Floats, count: int, prior: float, lowest: int, highest: int
) -> tuple[int, float, float]:
    """How many axes deserve a variance of their own, the others sharing one.

    variances (D,) are positive and falling, from `count` points; `prior` is the variance of an
    origin's coordinate before the data is seen. Returns the rank within the bounds that makes
    points and parameters shortest together, the shared variance, and the parameters' bits.

    The information is count / v for the origin along an axis of variance v, and
    count (v - w)² / (v w) for the turn between two axes, whose prior variance is 1 / D.
    """
    space = len(variances)
    turn, a_variance = count / space, math.log2(4 * count) / 2
    best, best_rank, best_shared, best_model = np.inf, 0, 0.0, 0.0
    own_model = own_points = 0.0
    for rank in range(highest + 1):
        others = space - rank
        shared = 0.0
        for j in range(rank, space):
            shared += variances[j] / others
        model = own_model + others * _parameter_bits(count * prior / shared) + a_variance
        for j in range(rank):
            ratio = variances[j] / shared
            model += others * _parameter_bits(turn * (ratio + 1 / ratio - 2))
        total = model + count * (own_points + others * math.log2(shared)) / 2
        if total < best and rank >= lowest:
            best, best_rank, best_shared, best_model = total, rank, shared, model
        own_points += math.log2(variances[rank])
        own_model += _parameter_bits(count * prior / variances[rank]) + a_variance
        for j in range(rank):
            ratio = variances[j] / variances[rank]
            own_model += _parameter_bits(turn * (ratio + 1 / ratio - 2))
    return best_rank, best_shared, best_model


@kernel
def cheapest(costs: Floats, charges: Floats, ceiling: float) -> Indices:
    """For each point, the k with the least costs[k, point] + charges[k], or -1 if none is under
    `ceiling`. costs (K, n), charges (K,)."""
    count = costs.shape[1]
    choice, least = np.empty(count, np.int64), np.empty(count)
    for i in range(count):
        choice[i], least[i] = -1, ceiling
    for k in range(len(costs)):
        row, charge = costs[k], charges[k]
        for i in range(count):
            cost = row[i] + charge
            choice[i] = k if cost < least[i] else choice[i]
            least[i] = cost if cost < least[i] else least[i]
    return choice


@kernel
def histograms(values: Floats, lows: Floats, widths: Floats, bins: int) -> Floats:
    """Count each row of values (T, n) into `bins` bins of its width, from its low end."""
    counts = np.zeros((len(values), bins))
    for t in range(len(values)):
        for value in values[t]:
            counts[t, min(int((value - lows[t]) / widths[t]), bins - 1)] += 1
    return counts


@kernel
def _side(mass: float, first: float, second: float, total: float) -> tuple[float, float, float]:
    """One side's term of J, its mean and its variance, from its sums of 1, bin and bin²."""
    if mass < 0.5:
        return 0.0, 0.0, 0.0
    mean = first / mass
    variance = max(second / mass - mean * mean, 0.0) + 1 / 12  # A lone bin still has its width.
    share = mass / total
    return share * math.log(variance / (share * share)), mean, variance


@kernel
def minimum_error_cuts(counts: Floats, least: Indices) -> tuple[Floats, Floats, Floats]:
    """Kittler and Illingworth's threshold of each histogram in counts (T, bins).

    J(t) = 1 + 2 Σ P ln(s / P) over the two sides of a cut before bin t. Returns J (T, bins); the
    cut (T,), in bins, at its deepest interior minimum with `least` (T,) points below it; and that
    cut's goodness (T,): depth × |μ₁ - μ₂| / √(s₁² + s₂²), or 0 where there is no such minimum.
    """
    trials, bins = counts.shape
    curves, cuts, goodness = np.empty((trials, bins)), np.zeros(trials), np.zeros(trials)
    apart, below = np.empty(bins), np.empty(bins)
    for trial in range(trials):
        row, curve = counts[trial], curves[trial]
        total = total_first = total_second = mass = first = second = 0.0
        for t in range(bins):
            total += row[t]
            total_first += row[t] * t
            total_second += row[t] * t * t
        for t in range(bins):
            near, near_mean, near_variance = _side(mass, first, second, total)
            far, far_mean, far_variance = _side(
                total - mass, total_first - first, total_second - second, total
            )
            curve[t], below[t] = 1 + near + far, mass
            apart[t] = (far_mean - near_mean) / math.sqrt(near_variance + far_variance)
            mass += row[t]
            first += row[t] * t
            second += row[t] * t * t
        deepest = 0.0
        for t in range(1, bins - 1):
            if curve[t] >= curve[t - 1] or below[t] < least[trial]:
                continue
            left = right = end = t
            while left > 0 and curve[left - 1] >= curve[left]:
                left -= 1
            while right < bins - 1 and curve[right + 1] >= curve[right]:
                right += 1
            while end < bins - 1 and row[end] == 0:  # J is level across empty bins.
                end += 1
            depth = min(curve[left], curve[right]) - curve[t]
            if depth > deepest:
                deepest, cuts[trial], goodness[trial] = depth, (t + end) / 2, depth * apart[t]
    return curves, cuts, goodness

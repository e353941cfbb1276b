"""Plain, slow twins of the kernels, and tables with known answers."""

import numpy as np

from engine.manifolds import PlantedFlats


def planted(**recipe):
    """Values that a test may change, and their truth."""
    table = PlantedFlats(**recipe).generate()
    return table.values.copy(), table.truth


def flats(dimensions, space, size, seed=0, noise=0.02):
    """Evenly filled flats through one point, turned at random."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(len(dimensions), size=size)
    values = rng.normal(0, noise, (size, space))
    for label, dimension in enumerate(dimensions):
        basis = np.linalg.qr(rng.normal(size=(space, dimension)))[0].T
        values[truth == label] += rng.uniform(-1, 1, (np.sum(truth == label), dimension)) @ basis
    return values, truth


def quadratic_form(points, origin, axes, weights):
    offsets = points - origin
    return (offsets**2).sum(1) + (offsets @ axes.T) ** 2 @ weights


def covariance(flat):
    others = np.eye(len(flat.origin)) - flat.axes.T @ flat.axes
    return flat.axes.T * flat.variances @ flat.axes + flat.shared_variance * others


def rank_lengths(variances, count, prior, rank):
    """The parameters' bits, and the points' up to a constant."""
    space = len(variances)
    fitted = np.append(variances[:rank], np.full(space - rank, variances[rank:].mean()))
    model = np.log2(1 + count * prior / fitted).sum() + (rank + 1) * np.log2(4 * count)
    for i in range(space):
        for j in range(i):
            information = count * (fitted[i] - fitted[j]) ** 2 / (fitted[i] * fitted[j])
            model += np.log2(1 + information / space)
    return model / 2, count * np.log2(fitted).sum() / 2


def two_spread_bits(variances, count, on):
    variances = np.maximum(variances, variances[0] / 100**2)
    off = len(variances) - on
    along = on * np.log2(variances[:on].mean()) if on else 0
    charges = min(on, off) / 2 + on * off / count / np.log(2)
    return (along + off * np.log2(variances[on:].mean())) / 2 + charges


def minimum_error(counts, cut):
    """J, and how far apart the sides are, for a cut before this bin."""
    bins, total, sides = np.arange(len(counts)), 1, []
    for side in (bins < cut, bins >= cut):
        share = counts[side].sum() / counts.sum()
        mean = np.average(bins[side], weights=counts[side])
        spread = np.sqrt(np.average((bins[side] - mean) ** 2, weights=counts[side]) + 1 / 12)
        total += 2 * share * (np.log(spread) - np.log(share))
        sides.append((mean, spread))
    (near, near_spread), (far, far_spread) = sides
    return total, (far - near) / np.hypot(near_spread, far_spread)

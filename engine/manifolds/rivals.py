"""The two methods that the paper compares with. Each returns a label for every point."""

import math
import warnings
from itertools import combinations

import numpy as np

from engine.manifolds.flats import Moments, distances
from engine.manifolds.kernels import Floats, Indices

K_MEANS_ROUNDS = 50
SEEDS_A_CLUSTER, SURVIVING = 4, 0.5
"""ORCLUS starts with this many seeds for each cluster, and keeps this share of them a round."""


def k_means(points: Floats, count: int, rng: np.random.Generator) -> Indices:
    from scipy.cluster.vq import kmeans2  # Slow to import, and only the study needs it.

    with warnings.catch_warnings(action="ignore"):  # It warns of an empty cluster, and carries on.
        return kmeans2(points, count, K_MEANS_ROUNDS, minit="points", seed=rng)[1].astype(np.int64)


def orclus(points: Floats, count: int, dimension: int, rng: np.random.Generator) -> Indices:
    """Aggarwal and Yu's ORCLUS: many balls merge into fewer flats of rising dimension."""
    seeds, space = min(SEEDS_A_CLUSTER * count, len(points)), points.shape[1]
    origins = points[rng.choice(len(points), seeds, replace=False)]
    labels = distances(points, origins, [points[:0]] * seeds).argmin(0)
    rounds = max(math.ceil(math.log(count / seeds, SURVIVING)), 1)
    for done in range(1, rounds + 1):
        # The number of directions in which a cluster must be thin falls geometrically.
        current = space - round(space * (1 - dimension / space) ** (done / rounds))
        clusters = [Moments.of(points[labels == label]) for label in np.unique(labels)]
        clusters = _merged(clusters, max(count, round(seeds * SURVIVING**done)), current)
        bases = [cluster.principal_axes()[1][:current] for cluster in clusters]
        labels = distances(points, [cluster.mean for cluster in clusters], bases).argmin(0)
    return labels


def _merged(clusters: list[Moments], count: int, dimension: int) -> list[Moments]:
    """Merge the pair whose union is thinnest off its flat, until `count` are left."""

    def energy(first: Moments, second: Moments) -> float:
        return float(np.linalg.eigvalsh((first + second).covariance)[::-1][dimension:].sum())

    energies = {pair: energy(*pair) for pair in combinations(clusters, 2)}
    while len(clusters) > count:
        first, second = min(energies, key=energies.__getitem__)
        clusters = [cluster for cluster in clusters if cluster not in (first, second)]
        energies = {p: e for p, e in energies.items() if first not in p and second not in p}
        union = first + second
        energies |= {(cluster, union): energy(cluster, union) for cluster in clusters}
        clusters.append(union)
    return clusters

"""A labelling of some points with a flat for each cluster, and its description length."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine.manifolds.coding import Code, Fit
from engine.manifolds.kernels import Floats, Indices

OUTLIER = -1
SETTLED_BITS = 0.5
"""A pass that saves less than this is the last."""


@dataclass(frozen=True, eq=False)
class Mixture:
    """Clusters go by ids that outlast moves. A move returns a new mixture and shares the rest."""

    points: Floats
    code: Code
    least: int
    """A smaller cluster is dissolved."""
    labels: Indices
    fits: dict[int, Fit] = field(default_factory=dict)
    outliers_elsewhere: int = 0
    """Where the points are part of a table, the other outliers, which make that label cheaper."""
    known_costs: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def of_outliers(cls, points: Floats, code: Code, least: int, elsewhere: int = 0) -> "Mixture":
        return cls(points, code, least, np.full(len(points), OUTLIER), {}, elsewhere)

    @cached_property
    def counts(self) -> Indices:
        """The outliers, then each cluster's size."""
        sizes = [fit.count for fit in self.fits.values()]
        return np.array([len(self.points) - sum(sizes) + self.outliers_elsewhere, *sizes])

    @cached_property
    def model_bits(self) -> float:
        shares = len(self.fits) * math.log2(len(self.points)) / 2
        return shares + sum(fit.model_bits for fit in self.fits.values())

    @cached_property
    def data_bits(self) -> float:
        labels = float(self.counts @ self.code.label_bits(self.counts))
        outliers = int(self.counts[0]) * self.code.outlier_bits
        return labels + outliers + sum(fit.data_bits for fit in self.fits.values())

    @property
    def bits(self) -> float:
        return self.model_bits + self.data_bits

    @property
    def costs(self) -> Floats:
        """(clusters, points): the bits of each point in each cluster, without its label."""
        stale = [label for label in self.fits if label not in self.known_costs]
        fresh = self.code.costs(self.points, [self.fits[label].flat for label in stale])
        if len(stale) < len(self.fits):
            self.known_costs.update(zip(stale, fresh.copy(), strict=True))
            return np.array([self.known_costs[label] for label in self.fits])
        self.known_costs.update(zip(stale, fresh, strict=True))
        return fresh

    def members(self, label: int) -> Indices:
        return np.flatnonzero(self.labels == label)

    def free_label(self) -> int:
        return min(set(range(len(self.fits) + 1)) - self.fits.keys())

    def relabelled(self, labels: Indices) -> "Mixture":
        """With these labels, and every cluster that they change fitted again."""
        moved = labels != self.labels
        touched = np.bincount(np.concatenate([labels[moved], self.labels[moved]]) + 1)[1:]
        fits, costs, labels = dict(self.fits), dict(self.known_costs), labels.copy()
        for label in np.flatnonzero(touched).tolist():
            rows = np.flatnonzero(labels == label)
            costs.pop(label, None)
            if len(rows) >= self.least:
                start = (
                    fits[label].flat if label in fits and touched[label] < len(rows) / 2 else None
                )
                fits[label] = self.code.fit(self.points[rows], start)
            else:
                fits.pop(label, None)
                labels[rows] = OUTLIER
        return replace(self, labels=labels, fits=fits, known_costs=costs)

    def with_even_labels(self, even: bool) -> "Mixture":
        if even == self.code.even_labels:
            return self
        return replace(self, code=replace(self.code, even_labels=even))

    def with_cluster(self, label: int, rows: Indices, dimension: int) -> "Mixture":
        """With these outliers as a new cluster."""
        labels = self.labels.copy()
        labels[rows] = label
        fit = self.code.fit(self.points[rows], dimension=dimension)
        return replace(self, labels=labels, fits={**self.fits, label: fit}, known_costs={})

    def reassigned(self) -> "Mixture":
        """With each point in the class where it is cheapest."""
        choice = self.code.assign(self.costs, self.counts)
        return self.relabelled(np.array([*self.fits, OUTLIER])[choice])

    def settled(self, passes: int, floor: int = 0, goal: float = math.inf) -> "Mixture":
        """Reassigned and refitted while that pays, leaves `floor` clusters, and may yet bring the
        bits under `goal`."""
        current = self
        for left in reversed(range(passes)):
            following = current.reassigned()
            saved = current.bits - following.bits
            if saved <= 0 or len(following.fits) < floor:
                break
            current = following
            if saved < SETTLED_BITS or current.bits - left * saved > goal:
                break
        return current

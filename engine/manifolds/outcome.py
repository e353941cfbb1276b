"""A whole table's labelling, and what it costs in the default code."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.manifolds.coding import Code, Fit
from engine.manifolds.kernels import Floats, Indices
from engine.manifolds.labelling import Census
from engine.manifolds.mixture import OUTLIER
from engine.manifolds.peeling import Peel


@dataclass(frozen=True, eq=False)
class Outcome:
    """Clusters are in the order of `fits`, whose keys are the ids that the steps used."""

    code: Code
    fits: dict[int, Fit]
    census: Census
    fitted_counts: Indices
    """The outliers and cluster sizes that set the labels' costs during the census."""
    peels: tuple[Peel, ...] = ()

    @cached_property
    def cluster_bits(self) -> Floats:
        """(clusters, 4): model, labels, on the manifold and off it."""
        counts = self.census.counts
        labels, share = counts * self.code.label_bits(counts), math.log2(counts.sum()) / 2
        parts = []
        for fit, tally, label in zip(
            self.fits.values(), self.census.tallies, labels[1:], strict=True
        ):
            along = np.log2(fit.flat.variances[: fit.flat.dimension] / self.code.blur).sum() / 2
            bits = max(tally.bits, 0)
            on = min(tally.moments.count * along, bits)
            parts.append((fit.model_bits + share, label, on, bits - on))
        return np.array(parts).reshape(-1, 4)

    @property
    def model_bits(self) -> float:
        return float(self.cluster_bits[:, 0].sum())

    @property
    def data_bits(self) -> float:
        counts = self.census.counts
        an_outlier = self.code.outlier_bits + self.code.label_bits(counts)[0]
        return float(self.cluster_bits[:, 1:].sum() + counts[0] * an_outlier)

    @property
    def bits(self) -> float:
        return self.model_bits + self.data_bits

    def refitted(self, least: int) -> dict[int, Fit]:
        """Each cluster that has `least` rows, fitted to them."""
        fits = {}
        for (label, old), tally in zip(self.fits.items(), self.census.tallies, strict=True):
            if tally.moments.count >= least:
                fit = self.code.fit_moments(tally.moments)
                fits[label] = replace(fit, flat=replace(fit.flat, heavy=old.flat.heavy))
        return fits

    def by_size(self) -> "Outcome":
        """With the largest cluster first, and no empty one."""
        sizes, fits = self.census.counts[1:], list(self.fits.items())
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        numbers = np.full(len(fits) + 1, OUTLIER)
        numbers[order] = np.arange(len(order))
        return Outcome(
            self.code,
            dict(fits[k] for k in order),
            Census(numbers[self.census.labels], [self.census.tallies[k] for k in order]),
            self.fitted_counts[[0, *(order + 1)]],
            tuple(replace(peel, label=int(numbers[peel.label])) for peel in self.peels),
        )

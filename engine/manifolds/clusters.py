"""One cluster of a result, as its views need it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from engine.errors import InputError
from engine.manifolds.coding import tail_weights
from engine.manifolds.equations import Equation, equations
from engine.manifolds.flats import Flat, Moments, distances, noun
from engine.manifolds.kernels import ON_MANIFOLD_PREMIUM, Floats, Indices
from engine.manifolds.paper import Precision, Quantised
from engine.manifolds.pictures import Patch
from engine.manifolds.trials import Histogram, ranked_histograms

if TYPE_CHECKING:
    from engine.manifolds.result import ManifoldResult

MEASURED = 5000
"""Extents, equations and lengths are measured on at most this many of a cluster's rows."""
BIT_PARTS = ("model", "labels", "on manifold", "off manifold")
MOST_DIMENSIONS = 16
"""How far `lengths` goes, unless the cluster's own dimension is near it."""


@dataclass(frozen=True, eq=False)
class Cluster:
    result: ManifoldResult
    label: int

    @property
    def flat(self) -> Flat:
        return self.result.flats[self.label]

    @property
    def dimension(self) -> int:
        return self.flat.dimension

    @property
    def noun(self) -> str:
        """Such as "line" or "3-D flat"."""
        return noun(self.dimension)

    @cached_property
    def rows(self) -> Indices:
        return np.flatnonzero(self.result.labels == self.label)

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def bits(self) -> dict[str, float]:
        """Its share of the description length, by part."""
        return dict(zip(BIT_PARTS, self.result.cluster_bits[self.label].tolist(), strict=True))

    @cached_property
    def patch(self) -> Patch:
        """Origin, basis and extent in scaled units."""
        space = self.result.space
        origin, basis = space.lift(self.flat.origin), space.lift(self.flat.basis)
        return Patch.covering(space.scaled(self._values), origin, basis)

    @cached_property
    def file_patch(self) -> Patch:
        """The same in the file's units, with a basis that is orthonormal there."""
        space = self.result.space
        basis = np.linalg.qr((self.patch.basis * space.scale).T)[0].T
        return Patch.covering(self._values[:, space.used], space.unscale(self.patch.origin), basis)

    @cached_property
    def spread(self) -> float:
        """Its rows' root mean square distance to the flat, in scaled units."""
        return float(np.sqrt(np.mean(self._distances(self._points) ** 2)))

    @cached_property
    def equations(self) -> tuple[Equation, ...]:
        return tuple(self.each_equation())

    def each_equation(self) -> Iterator[Equation]:
        space, basis = self.result.space, self.patch.basis
        scaled = space.scaled(self._values)
        # A column that strays far from the flat is a poor one to state the others by.
        on, tiny = scaled @ basis.T @ basis, np.finfo(float).tiny
        trust = (on.var(0) + tiny) / (on.var(0) + (scaled - on).var(0) + tiny)
        return equations(self._values[:, space.used], self.result.columns, basis * trust)

    def histogram(self) -> tuple[Histogram, Floats]:
        """Distances to its flat from the result's sample, and how many in each bin are its own."""
        sample, result = self.result.sample, self.result
        apart = self._distances(result.space.points(result.data.values[sample.rows]))
        own = result.labels[sample.rows] == self.label
        # A stray would squeeze every other row into the first bin.
        reach = max(2 * np.quantile(apart, 0.95), apart.max(where=own, initial=0))
        _, whole = next(ranked_histograms(apart[apart <= reach][None], np.ones(1, np.int64)))
        own_bins = whole.edges[1:-1].searchsorted(apart[own], side="right")
        return whole, np.bincount(own_bins, minlength=len(whole.counts)).astype(float)

    def lengths(self, epsilon: float | None = None) -> pd.DataFrame:
        """Its rows' bits if it had each `dimension`: by the rule that names dimensions (`mdl`), by
        equation 6 (`points`) and by equation 8 (`population`). The paper's Figure 3."""
        code = replace(self.result.code, epsilon=epsilon or self.result.epsilon)
        variances = self._variances + code.blur
        count = min(len(variances), max(MOST_DIMENSIONS, self.dimension + 4))
        named = code.dimension_bits(variances, self.size)
        idle = named[-1] + ON_MANIFOLD_PREMIUM * np.arange(1, len(variances) - len(named) + 1)
        given = self.result.settings
        precision = Precision(given["model_precision"], given["data_precision"])
        forms = [replace(self._quantised, dimension=d, epsilon=code.epsilon) for d in range(count)]
        return pd.DataFrame(
            {
                "dimension": range(count),
                "mdl": self.size * np.append(named, idle)[:count],
                "points": [form.points_length(self.size, precision) for form in forms],
                "population": [form.population_length(self.size, precision) for form in forms],
            }
        )

    def generate(self, count: int, seed: int = 0) -> pd.DataFrame:
        """New rows from the paper's population model of this cluster, in the file's units."""
        if count < 0:
            raise InputError(f"Cannot generate {count} rows. Give a count of 0 or more.")
        space = self.result.space
        points = self._quantised.generate(count, np.random.default_rng(seed))
        return pd.DataFrame(space.unscale(space.lift(points)), columns=list(self.result.columns))

    def _distances(self, points: Floats) -> Floats:
        return distances(points, [self.flat.origin], [self.flat.basis])[0]

    @cached_property
    def _values(self) -> Floats:
        chosen = np.random.default_rng(0).choice(self.size, min(self.size, MEASURED), replace=False)
        return self.result.data.values[self.rows[np.sort(chosen)]].astype(float)

    @cached_property
    def _points(self) -> Floats:
        return self.result.space.points(self._values)

    @cached_property
    def _variances(self) -> Floats:
        """Along its principal axes, with far rows counting for as little as they did in the fit."""
        radii = self.result.code.radii(self._points, [self.flat])[0]
        weights = tail_weights(radii) if self.flat.heavy else None
        return Moments.of(self._points, weights).principal_axes()[0]

    @cached_property
    def _quantised(self) -> Quantised:
        return Quantised.of(self._points, self.dimension, self.result.epsilon)

"""The clusters found in a table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.agreement import adjusted_rand
from engine.data import Table
from engine.errors import InputError
from engine.manifolds import wording
from engine.manifolds.clusters import Cluster
from engine.manifolds.coding import Code
from engine.manifolds.flats import Flat, distances
from engine.manifolds.kernels import Floats, Indices
from engine.manifolds.labelling import Rows
from engine.manifolds.mixture import OUTLIER
from engine.manifolds.peeling import Peel, peel_labels
from engine.manifolds.pictures import Picture, Sample
from engine.manifolds.space import Space
from engine.manifolds.survey import filled_cells
from engine.parallel import each
from engine.result import Result
from engine.words import counted, joined


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ManifoldResult(Result):
    method = "manifolds"

    data: Table
    labels: Indices
    """One an input row, from the largest cluster to the smallest; -1 is no cluster."""
    epsilon: float
    space: Space
    flats: tuple[Flat, ...]
    fitted_counts: Indices
    """The outliers and cluster sizes from which the cost of each label was set."""
    cluster_bits: Floats
    """(clusters, 4): model, labels, on the manifold and off it."""
    peels: tuple[Peel, ...]
    """Under LMCLUS, the thresholds that assign a row, in order."""
    sample_rows: Indices

    @property
    def n_clusters(self) -> int:
        return len(self.flats)

    @property
    def count(self) -> int:
        return self.n_clusters

    @property
    def groups(self) -> Indices:
        return self.labels

    @property
    def dimensions(self) -> Indices:
        return np.array([flat.dimension for flat in self.flats], np.int64)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """Those that were clustered."""
        return tuple(self.data.columns[column] for column in self.space.used)

    @cached_property
    def clusters(self) -> tuple[Cluster, ...]:
        return tuple(Cluster(self, label) for label in range(self.n_clusters))

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(self.data, self.sample_rows, self.space)

    @cached_property
    def code(self) -> Code:
        return Code(self.epsilon, self.space.widths, self.settings["max_dimension"])

    @cached_property
    def outliers(self) -> Indices:
        """The complete rows that are in no cluster."""
        unlabelled = np.flatnonzero(self.labels == OUTLIER)
        return unlabelled[self._rows(self.data.values[unlabelled]).complete]

    @property
    def outlier_bits(self) -> float:
        return self.data_bits - float(self.cluster_bits[:, 1:].sum())

    @cached_property
    def distances(self) -> Floats:
        """In scaled units, from each row to its flat, and from an outlier to the nearest one.
        NaN for a row with an empty cell, and where there is no flat."""
        origins, bases = [flat.origin for flat in self.flats], [flat.basis for flat in self.flats]

        def measure(points: Floats, rows: Indices) -> Floats:
            apart, own = distances(points, origins, bases), self.labels[rows]
            return np.where(own == OUTLIER, apart.min(0), apart[own, np.arange(len(own))])

        blank = np.full(len(self.data), np.nan)
        return self._fill(blank, self.data.values, measure) if self.flats else blank

    @property
    def sentence(self) -> str:
        return wording.sentence(self)

    def formula(self) -> str:
        return wording.formula(self)

    def accuracy(self) -> tuple[str, float] | None:
        if self.data.truth is None:
            return None
        return "adjusted Rand index", adjusted_rand(self.data.truth, self.labels)

    def overview(self) -> pd.DataFrame:
        rows = [
            (
                c.label + 1,
                c.noun,
                c.size,
                float(f"{c.spread:.3g}"),
                round(sum(c.bits.values()) / c.size, 1),
                str(next(c.each_equation())),
            )
            for c in self.clusters
        ]
        names = ["cluster", "shape", "rows", "spread", "bits a row", "first equation"]
        return pd.DataFrame(rows, columns=names)

    def figures(self) -> dict[str, Any]:
        return {
            "n_rows": len(self.data),
            "n_columns": len(self.columns),
            "epsilon": self.epsilon,
            "n_clusters": self.n_clusters,
            "labels": self.labels.tolist(),
            "dimensions": self.dimensions.tolist(),
        }

    def predict(self, data: Any) -> Indices:
        """The cluster of each new row, or -1. Columns go by name, or by place if they have none."""

        def label(points: Floats, _: Indices) -> Indices:
            if self.peels:
                return peel_labels(points, self.peels)
            return self.code.assign(self.code.costs(points, self.flats), self.fitted_counts)

        values = self._aligned(data)
        return self._fill(np.full(len(values), OUTLIER), values, label)

    def to_frame(self) -> pd.DataFrame:
        """Clusters are numbered from 1, as on the page. A row in none has an empty cell."""
        frame = self.data.preview(len(self.data))
        numbers = pd.arrays.IntegerArray(self.labels.astype(np.int64) + 1, self.labels == OUTLIER)
        for name, column in {"cluster": numbers, "distance": self.distances}.items():
            while name in frame.columns:
                name += "_found"
            frame[name] = column
        return frame

    def picture(self, numbers: dict[int, int] | None = None) -> Picture:
        patches = {cluster.label: cluster.patch for cluster in self.clusters}
        return Picture(self.sample, self.labels[self.sample_rows], patches, None, numbers or {})

    def _aligned(self, data: Any) -> NDArray[np.floating]:
        """New rows, with their columns where the fitted table has them."""
        names = list(self.data.columns)
        if isinstance(data, Table):
            features = pd.DataFrame(data.values, columns=list(data.columns), copy=False)
            data = (
                features
                if set(self.columns) <= set(data.columns) or data.rows is None
                else data.rows
            )
        if isinstance(data, pd.DataFrame):
            missing = sorted(set(self.columns) - set(map(str, data.columns)))
            if not missing:
                data = data.rename(columns=str).reindex(columns=names)
            elif self.data.rows is not None and all(isinstance(name, str) for name in data.columns):
                raise InputError(
                    f"The new rows lack {joined(missing[:3])}. Give the fitted columns."
                )
        try:
            values = np.array(data, float, ndmin=2, copy=None)
        except (TypeError, ValueError):
            raise InputError("The new rows are not all numbers. Give a numeric table.") from None
        if values.shape[1:] != (len(names),):
            raise InputError(
                f"The new rows have shape {values.shape}. Give {counted(len(names), 'column')}."
            )
        return values

    def _rows(self, values: NDArray[np.floating]) -> Rows:
        filled = filled_cells(values)
        return Rows(values, np.flatnonzero(filled[:, self.space.used].all(1)), self.space)

    def _fill(
        self,
        column: NDArray[Any],
        values: NDArray[np.floating],
        work: Callable[[Floats, Indices], NDArray[Any]],
    ) -> NDArray[Any]:
        """Fill in what `work` makes of each complete row, from its point and its index."""
        rows = self._rows(values)

        def fill(chunk: slice) -> None:
            column[rows.complete[chunk]] = work(rows.points(chunk), rows.complete[chunk])

        each(fill, rows.chunks())
        return column

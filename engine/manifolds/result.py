"""The clusters found in a table."""

from collections import Counter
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
from engine.manifolds.clusters import BIT_PARTS, Cluster
from engine.manifolds.coding import Code
from engine.manifolds.criteria import CRITERIA
from engine.manifolds.flats import Flat, distances, noun
from engine.manifolds.kernels import Floats, Indices
from engine.manifolds.labelling import Rows
from engine.manifolds.mixture import OUTLIER
from engine.manifolds.peeling import Peel, peel_labels
from engine.manifolds.pictures import Picture, Sample
from engine.manifolds.space import Space
from engine.manifolds.survey import filled_cells
from engine.parallel import each
from engine.reading.memory import as_table
from engine.result import Result

NUMBER_WORDS = ("a", "two", "three", "four", "five", "six", "seven", "eight", "nine")
KINDS_NAMED = 4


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
        outliers = len(self.outliers)
        if not self.flats:
            if self.settings["criterion"] != "mdl":
                return f"No clusters: none passed the criterion, so all {outliers:,} rows are outliers."
            return f"No clusters: the {outliers:,} rows take the fewest bits as scattered outliers."
        several = self.n_clusters > 1
        rest = f", with {outliers:,} outlier{'s' * (outliers > 1)}" * (outliers > 0)
        found = f"{self.n_clusters} cluster{'s' * several}: {self._kinds()}{rest}."
        if abs(self.bits_saved) < 1:
            return (
                f"{found} No division of it saves any bits."
                if not several
                else f"{found} They save no bits."
            )
        subject = "They" if several else "It"
        if self.bits_saved < 0:
            return f"{found} {subject} cost{'s' * (not several)} {self.saving_phrase()} more than no structure."
        return f"{found} {subject} save{'s' * (not several)} {self.saving_phrase()}."

    def _kinds(self) -> str:
        """Such as "two planes and a line"."""
        tally = sorted(Counter(self.dimensions.tolist()).items(), reverse=True)
        if len(tally) > KINDS_NAMED:
            return f"flats of {tally[-1][0]} to {tally[0][0]} dimensions"
        *others, last = (
            f"{NUMBER_WORDS[count - 1] if count <= len(NUMBER_WORDS) else count} {noun(dimension)}{'s' * (count > 1)}"
            for dimension, count in tally
        )
        return f"{', '.join(others)} and {last}" if others else last

    def formula(self) -> str:
        lines = []
        if (criterion := CRITERIA[self.settings["criterion"]]).peels:
            lines = [criterion.formula, *self._verdicts(), "In the default code:"]
        parts = " + ".join(
            f"{bits:,.0f}" for bits in [*self.cluster_bits.sum(0), self.outlier_bits]
        )
        total = self.model_bits + self.data_bits
        return "\n".join(
            [
                *lines,
                CRITERIA["mdl"].formula,
                f"{total:,.0f} = {parts}",
                f"An axis of spread s takes ½ log₂(1 + s² / {self.code.blur:.3g}) bits a row at ε = {self.epsilon:g}.",
                f"saved = {self.baseline_bits:,.0f} with no structure − {total:,.0f} = {round(self.bits_saved):,}",
            ]
        )

    def _verdicts(self) -> list[str]:
        values, lines = self.settings | self.chosen, []
        if CRITERIA[values["criterion"]].length:
            lines.append(
                f"Pm = {values['model_precision']}, Pd = {values['data_precision']}, N = {len(self.space.widths)}; "
                f"J rows on M dimensions need J·N·Pd / L ≥ {values['compression_bound']:g}"
            )
        for peel in sorted(self.peels, key=lambda peel: peel.label):
            if peel.label != OUTLIER:
                parted = (
                    f"goodness {peel.goodness:.2f} ≥ {values['goodness_bound']:g}"
                    if peel.cuts
                    else "the remainder"
                )
                ratio = f", compression {peel.compression:.2f}" if peel.compression else ""
                lines.append(f"Cluster {peel.label + 1}: {parted}{ratio}")
        return lines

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
                str(c.equations[0]),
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
        frame = self.data.preview(len(self.data)).copy(deep=False)
        for name, column in {"cluster": self.labels, "distance": self.distances}.items():
            while name in frame.columns:
                name += "_found"
            frame[name] = column
        return frame

    def picture(self, numbers: dict[int, int] | None = None) -> Picture:
        patches = {cluster.label: cluster.patch for cluster in self.clusters}
        return Picture(self.sample, self.labels[self.sample_rows], patches, None, numbers or {})

    def _aligned(self, data: Any) -> NDArray[np.floating]:
        """New rows, with their columns where the fitted table has them."""
        if isinstance(data, Table):
            data = (
                pd.DataFrame(data.values, columns=list(data.columns))
                if data.rows is None
                else data.rows
            )
        if isinstance(data, pd.DataFrame) and set(self.columns) <= set(map(str, data.columns)):
            data = data.rename(columns=str).reindex(columns=list(self.data.columns))
        try:
            values = np.array(data, float, ndmin=2, copy=None)
        except (TypeError, ValueError):
            values = as_table(data).values
        if values.ndim != 2 or values.shape[1] != len(self.data.columns):
            raise InputError(
                f"The new rows have shape {values.shape}. Give the {len(self.data.columns)} columns "
                f"that were fitted, starting with {', '.join(self.data.columns[:3])}."
            )
        return values

    def _rows(self, values: NDArray[np.floating]) -> Rows:
        complete = filled_cells(values).all(
            1, where=np.isin(range(values.shape[1]), self.space.used)
        )
        return Rows(values, np.flatnonzero(complete), self.space)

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

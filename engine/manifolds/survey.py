"""A first look at a table: which rows and columns can be clustered, their ranges and rounding."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.data import Table
from engine.errors import InputError
from engine.manifolds.kernels import Floats, Indices
from engine.parallel import each, spans

LARGEST = 1e150
"""Beyond this a square overflows, so a cell counts as empty."""
SEARCHED = 4000
"""Rows in the default search's sample: enough for 50 clusters, and a fraction of a second."""
SURVEY_CELLS = 500_000
"""Ranges are measured on this many cells, but on no fewer rows than are searched."""
FEW_LEVELS, MANY_LEVELS = 4, 20
"""A column that plots as a few separate stripes, and one that plots as a continuum."""
CORE_SHARE, STRAY_REACH = 0.05, 3
"""A stray lies more than 3 times the span of a column's central 90% outside that span."""


@dataclass(frozen=True, eq=False)
class Survey:
    """What a look at the table shows, before any scaling."""

    rows: Indices
    """The complete rows."""
    drawn: Indices
    """The places in `rows` of some of them, in random order."""
    used: Indices
    low: Floats
    high: Floats
    """With `low`, each used column's range. The next two leave strays out."""
    usual_low: Floats
    usual_high: Floats
    steps: Floats
    """The least gap between two values of each used column: its rounding."""
    remarks: tuple[str, ...]

    @property
    def levels(self) -> Floats:
        """How many values each column's range and step allow."""
        return np.round((self.usual_high - self.usual_low) / self.steps) + 1

    @property
    def rounding(self) -> Floats:
        """The blur, as a deviation, at which sorting rows by a column's levels saves no bits.

        That is the rounding error itself, but twice its variance for a column of two values, since
        a one-hot set spends several columns on one choice. A table that can be plotted whole is
        taken as it looks, so there a few levels beside a finer column are parallel flats.
        """
        few = self.levels <= FEW_LEVELS
        deviations = self.steps / np.sqrt(np.where(self.levels == 2, 6, 12))
        return np.where(few & (len(few) <= 3) & (self.levels.max() > MANY_LEVELS), 0, deviations)


def filled_cells(values: NDArray[np.floating]) -> NDArray[np.bool_]:
    def look(span: tuple[int, int]) -> NDArray[np.bool_]:
        return np.abs(values[slice(*span)]) < np.float64(LARGEST)

    return np.concatenate(each(look, spans(max(len(values), 1), 1 + 2**17 // values.shape[1])))


def survey(table: Table) -> Survey:
    """It depends on no setting, not even the seed, so every run on a table shares it."""
    if (seen := table.memo.get(Survey)) is None:
        table.memo.put(Survey, seen := _survey(table))
    return seen


def _survey(table: Table) -> Survey:
    if min(table.values.shape) == 0:
        raise InputError(f"The table has {table.describe()}. Give rows with numeric columns.")
    used, rows, remarks = _complete_part(table)
    wanted = max(SURVEY_CELLS // len(used), SEARCHED)
    drawn = np.random.default_rng(0).choice(len(rows), min(wanted, len(rows)), replace=False)
    ordered = np.sort(table.values[rows[drawn]].T[used].astype(float, order="C"))
    low, high = ordered[:, 0], ordered[:, -1]
    varies = high - low > np.maximum(8 * np.spacing(np.abs(high)), 1 / LARGEST)
    if not varies.any():
        raise InputError("Every complete row is the same. Give a table whose columns vary.")
    if not varies.all():
        where = f" in the {len(drawn):,} rows surveyed" * (len(drawn) < len(rows))
        remarks.append(f"Left out as constant{where}: {_listing(table, used[~varies])}.")
    ordered, used = ordered[varies], used[varies]
    usual_low, usual_high, steps = np.array([_usual_range_and_step(c) for c in ordered]).T
    return Survey(
        rows, drawn, used, low[varies], high[varies], usual_low, usual_high, steps, tuple(remarks)
    )


def _complete_part(table: Table) -> tuple[Indices, Indices, list[str]]:
    """Columns and rows with no empty cell. The emptiest columns go until half the rows stay."""
    filled = filled_cells(table.values)
    used, rows, remarks = np.arange(filled.shape[1]), np.arange(len(filled)), []
    if not filled.all():
        order = np.argsort(-filled.sum(0), kind="stable")
        complete = np.logical_and.accumulate(filled[:, order], axis=1)
        counts = complete.sum(0)
        kept = int(np.count_nonzero(2 * counts >= counts[0]))
        used, rows = np.sort(order[:kept]), np.flatnonzero(complete[:, kept - 1])
        if kept < len(order):
            remarks.append(f"Left out as too often empty: {_listing(table, order[kept:])}.")
    if len(rows) < 3:
        raise InputError(f"Clustering needs at least 3 rows with no empty cell, not {len(rows)}.")
    if skipped := len(table) - len(rows):
        remarks.append(f"Rows with an empty cell are in no cluster: {skipped:,} of {len(table):,}.")
    return used, rows, remarks


def _listing(table: Table, columns: Indices, limit: int = 6) -> str:
    more = f" and {len(columns) - limit:,} more" * (len(columns) > limit)
    return ", ".join(table.columns[column] for column in columns[:limit]) + more


def _usual_range_and_step(ordered: Floats) -> tuple[float, float, float]:
    trim = math.ceil(CORE_SHARE * len(ordered))
    low, high = ordered[trim], ordered[-1 - trim]
    if high - low > 1 / LARGEST:
        reach = STRAY_REACH * (high - low)
        ordered = ordered[ordered.searchsorted(low - reach) : ordered.searchsorted(high + reach)]
    gaps = np.diff(ordered)
    return ordered[0], ordered[-1], gaps[gaps > 0].min()


def first_copies(values: NDArray[np.floating]) -> Indices:
    whole_rows = np.ascontiguousarray(values).view(f"V{values.itemsize * values.shape[1]}")
    return np.sort(np.unique(whole_rows, return_index=True)[1])


def distinct_rows(values: NDArray[np.floating], seen: Survey) -> Indices:
    """The first of each set of equal rows, unless the columns are so coarse that chance explains
    them. A copied row is no evidence of a cluster."""
    first = first_copies(values[:, seen.used])
    log_cells = np.log(seen.levels).sum()
    return first if log_cells > 2 * math.log(len(first)) else np.arange(len(values))

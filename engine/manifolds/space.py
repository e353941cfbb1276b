"""From a table to the points that are clustered: which rows and columns, in what units, at what ε."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.data import Table
from engine.errors import InputError
from engine.manifolds.coding import blur_deviation
from engine.manifolds.kernels import Floats, Indices
from engine.manifolds.trials import neighbourhoods
from engine.parallel import each, spans

LARGEST = 1e150
"""Beyond this a square overflows, so a cell counts as empty."""
FARTHEST = 1e5
"""Strays are pulled in to this many table widths, where they no longer swamp float64 sums."""
SURVEY_CELLS, SURVEY_ROWS = 1_000_000, 4000
"""Scales are measured on this many cells, but on no fewer rows."""
MAX_SPACE = 64
"""A wider table is clustered on this many principal components."""
CORE_SHARE, STRAY_REACH = 0.05, 3
"""A stray lies more than 3 times the span of a column's central 90% outside that span."""
NOISE_POINTS, NOISE_PATCHES, NOISE_NEIGHBOURS = 4000, 64, 24
LEAST_EPSILON = 1e-4
"""The automatic ε of noise-free data, as a share of the table's width."""


@dataclass(frozen=True, eq=False)
class Space:
    """Scaled units are `(values[:, used] - centre) / scale`. Flats live in working coordinates,
    which are the same unless the table is so wide that it is turned onto `components`."""

    used: Indices
    centre: Floats
    scale: Floats
    widths: Floats
    """The table's extent along each working axis, strays apart."""
    components: Floats | None = None
    """(working axes, used columns), orthonormal rows."""

    def scaled(self, values: NDArray[np.floating]) -> Floats:
        """Rows of the table in scaled units. A row with an empty cell gets NaN."""
        points = np.take(values, self.used, axis=1).astype(float, order="C", copy=False)
        points -= self.centre
        reach = FARTHEST * self.widths.max() * self.scale
        np.clip(points, -reach, reach, out=points)
        points /= self.scale
        return points

    def points(self, values: NDArray[np.floating]) -> Floats:
        """Rows of the table in working coordinates."""
        scaled = self.scaled(values)
        return scaled if self.components is None else scaled @ self.components.T

    def lift(self, vectors: Floats) -> Floats:
        """From working coordinates to scaled units."""
        return vectors if self.components is None else vectors @ self.components

    def unscale(self, scaled: Floats) -> Floats:
        return scaled * self.scale + self.centre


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
    wanted = max(SURVEY_CELLS // len(used), SURVEY_ROWS)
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


def _group_ranges(seen: Survey, groups: NDArray[np.str_]) -> tuple[Floats, Floats]:
    members = [groups == group for group in groups]
    low = np.array([seen.low[same].min() for same in members])
    return low, np.array([seen.high[same].max() for same in members]) - low


SCALINGS: dict[str, Callable[[Survey, NDArray[np.str_]], tuple[Floats, Floats]]] = {
    "range": lambda seen, _: (seen.usual_low, seen.usual_high - seen.usual_low),
    "min-max": lambda seen, _: (seen.low, seen.high - seen.low),
    "group": _group_ranges,
    "none": lambda seen, _: (seen.usual_low, np.ones(len(seen.used))),
}
"""Each gives the centre and scale of the used columns."""


def column_groups(names: list[str], prefixes: str | None) -> NDArray[np.str_]:
    """Each column's group: the first listed prefix that it has, or else its first word."""
    if prefixes is None:
        return np.array([re.split(r"(?<=.)[\W\d_]", name)[0] for name in names])
    listed = [prefix.strip() for prefix in prefixes.split(",") if prefix.strip()]
    for prefix in listed:
        if not any(name.startswith(prefix) for name in names):
            raise InputError(f"No column starts with {prefix!r}. List prefixes such as t_, p_.")
    return np.array([next((p for p in listed if name.startswith(p)), name) for name in names])


def scaled_space(table: Table, seen: Survey, scaling: str, prefixes: str | None) -> Space:
    groups = column_groups([table.columns[column] for column in seen.used], prefixes)
    centre, scale = SCALINGS[scaling](seen, groups)
    widths = (seen.usual_high - seen.usual_low + seen.steps) / scale
    return Space(seen.used, centre, scale, widths)


def hide_rounding(space: Space, seen: Survey, epsilon: float) -> Space:
    """Shrink each coarse column until half its step is within the blur.

    Otherwise every level of a yes/no, one-hot or rounded column is a perfectly thin flat. At half
    a step, sorting rows by level saves less than their labels cost.
    """
    deviation = blur_deviation(epsilon, min(len(space.used), MAX_SPACE))
    shrink = np.maximum(seen.steps / space.scale / (2 * deviation), 1)
    return replace(space, scale=space.scale * shrink, widths=space.widths / shrink)


def narrowed(space: Space, values: NDArray[np.floating]) -> Space:
    """The space on the leading principal components of these rows, if it is too wide as it is."""
    if len(space.used) <= MAX_SPACE:
        return space
    points = np.clip(space.scaled(values), 0, space.widths.max())  # So no stray takes a component.
    points -= points.mean(0)
    # Randomised subspace iteration (Halko, Martinsson and Tropp), started from the rows themselves.
    sketch = points[: MAX_SPACE + 16].T
    for _ in range(2):
        sketch = np.linalg.qr(points.T @ (points @ sketch))[0]
    along = points @ sketch
    turn = np.linalg.eigh(along.T @ along)[1][:, ::-1][:, : min(MAX_SPACE, len(points) - 1)]
    return replace(space, components=(sketch @ turn).T.copy(), widths=np.ptp(along @ turn, axis=0))


def prepare(
    table: Table, seen: Survey, scaling: str, prefixes: str | None, epsilon: float | None
) -> tuple[Space, float]:
    """The space to cluster in, and ε."""
    space, values = (
        scaled_space(table, seen, scaling, prefixes),
        table.values[seen.rows[seen.drawn[:NOISE_POINTS]]],
    )
    if epsilon is None:
        epsilon = automatic_epsilon(narrowed(space, values).points(values), space, seen)
    if scaling == "range":
        space = hide_rounding(space, seen, epsilon)
    return narrowed(space, values), epsilon


def automatic_epsilon(points: Floats, space: Space, seen: Survey) -> float:
    """An ε in proportion to the noise: the typical spread off a flat through a few neighbours."""
    points = points[first_copies(points)]
    patches = neighbourhoods(points, NOISE_PATCHES, NOISE_NEIGHBOURS, np.random.default_rng(0))
    _, size, axes = patches.shape
    flat = min(axes - 1, size // 3)
    squares = np.linalg.svd(patches - patches.mean(1, keepdims=True), compute_uv=False) ** 2
    noise = math.sqrt(np.median(squares[:, flat:].sum(1)) / (axes - flat) / max(size - 1 - flat, 1))
    import os

    deviation = (
        noise * float(os.environ.get("C", 1)) * (axes / 3) ** float(os.environ.get("P", 0.6)) * 0.3
    )
    rounding = float(np.min(seen.steps / space.scale)) / 2
    epsilon = max(deviation, rounding) / blur_deviation(1, axes)
    return float(f"{max(epsilon, LEAST_EPSILON * space.widths.max()):.2g}")


def first_copies(values: NDArray[np.floating]) -> Indices:
    whole_rows = np.ascontiguousarray(values).view(f"V{values.itemsize * values.shape[1]}")
    return np.sort(np.unique(whole_rows, return_index=True)[1])


def distinct_rows(values: NDArray[np.floating], seen: Survey) -> Indices:
    """The first of each set of equal rows, unless the columns are so coarse that chance explains
    them. A copied row is no evidence of a cluster."""
    first = first_copies(values[:, seen.used])
    log_cells = np.log1p((seen.usual_high - seen.usual_low) / seen.steps).sum()
    return first if log_cells > 2 * math.log(len(first)) else np.arange(len(values))

"""The coordinates that a table is clustered in, and the automatic ε that goes with them."""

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
from engine.manifolds.survey import SEARCHED, Survey, first_copies
from engine.manifolds.trials import neighbourhoods

FARTHEST = 1e5
"""Strays are pulled in to this many table widths, where they no longer swamp float64 sums."""
MAX_SPACE, SPARE_COMPONENTS, SUBSPACE_ITERATIONS = 64, 16, 3
"""A wider table is clustered on this many principal components, found with a few to spare."""
ROWS_AN_AXIS, FEWEST_COMPONENTS, NEVER_NARROWED = 4, 2, 10
"""So is a table of over 10 columns with few rows, which could not pay for origins in them all."""
MEASURED_CELLS, FEWEST_MEASURED = 200_000, 300
"""Noise is measured on this many cells of the searched rows, but on no fewer rows."""
PATCHES, PATCH_POINTS = 64, 24
"""Noise is the spread off a flat through each of these patches of neighbouring points."""
QUIET_PATCHES = 0.1
"""The quantile of that spread that is taken: patches among outliers or at crossings are noisier."""
LEAST_NOISE = 1e-3
"""As a share of the table's width. No plot shows finer structure than this."""
BLUR_A_NOISE = 1 / 7
"""The blur's deviation is this × √D × the noise. With more columns a flat has more variances to
overfit, and blur is what restrains them."""
PATCH_DIMENSION, EVENINGS, MOST_EVENED = 4, 2, 3
"""Columns are evened by their noise off 4-D patches, in two rounds, by 3 times at most."""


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
        """Rows of the table in scaled units. An empty cell stays NaN."""
        chosen = values if len(self.used) == values.shape[1] else values[:, self.used]
        points = np.subtract(chosen, self.centre, order="C")
        points *= 1 / self.scale
        reach = max(FARTHEST * float(self.widths.max()), 1)
        return np.clip(points, -reach, reach, out=points)

    def points(self, values: NDArray[np.floating]) -> Floats:
        """Rows of the table in working coordinates."""
        scaled = self.scaled(values)
        return scaled if self.components is None else scaled @ self.components.T

    def lift(self, vectors: Floats) -> Floats:
        """From working coordinates to scaled units."""
        return vectors if self.components is None else vectors @ self.components

    def unscale(self, scaled: Floats) -> Floats:
        return scaled * self.scale + self.centre

    def tamed(self, scaled: Floats) -> Floats:
        """Rows in random order with strays pulled in, so that none takes a principal axis."""
        middle, width = np.median(scaled[:FEWEST_MEASURED], axis=0), self.widths.max()
        return np.clip(scaled, middle - width, middle + width)

    def shrunk(self, factors: Floats) -> "Space":
        return replace(self, scale=self.scale * factors, widths=self.widths / factors)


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
ADAPTIVE = "range"
"""The scaling that also adapts to each column's noise and rounding. The others are literal."""


def column_groups(names: list[str], prefixes: str | None) -> NDArray[np.str_]:
    """Each column's group: the first listed prefix that it has, or else its first word."""
    if prefixes is None:
        return np.array([re.split(r"(?<=.)[\W\d_]", name)[0] for name in names])
    listed = [prefix.strip() for prefix in prefixes.split(",") if prefix.strip()]
    for prefix in listed:
        if not any(name.startswith(prefix) for name in names):
            raise InputError(f"No column starts with {prefix!r}. List prefixes such as t_, p_.")
    return np.array([next((p for p in listed if name.startswith(p)), name) for name in names])


def prepare(
    table: Table, seen: Survey, scaling: str, prefixes: str | None, epsilon: float | None
) -> tuple[Space, float]:
    """The space to cluster in, and ε: as given, or automatic."""
    values = table.values[seen.rows[seen.drawn[:SEARCHED]]]
    if (known := table.memo.get(key := (Space, scaling, prefixes))) is None:
        measured = values[: max(MEASURED_CELLS // len(seen.used), FEWEST_MEASURED)]
        measured = measured[first_copies(measured[:, seen.used])]
        groups = column_groups([table.columns[column] for column in seen.used], prefixes)
        wide = _scaled_space(seen, scaling, groups, measured)
        narrow = _narrowed(wide, seen, values)
        table.memo.put(key, known := (wide, narrow, _automatic_epsilon(narrow, seen, measured)))
    wide, narrow, automatic = known
    epsilon = epsilon or automatic
    # Each level of a yes/no, one-hot or rounded column would be a perfectly thin flat, so such a
    # column is shrunk until its rounding is within the blur.
    coarseness = seen.rounding / wide.scale / blur_deviation(epsilon, len(narrow.widths))
    if scaling == ADAPTIVE and coarseness.max() > 1:
        return _narrowed(wide.shrunk(np.maximum(coarseness, 1)), seen, values), epsilon
    return narrow, epsilon


def _scaled_space(
    seen: Survey, scaling: str, groups: NDArray[np.str_], values: NDArray[np.floating]
) -> Space:
    centre, scale = SCALINGS[scaling](seen, groups)
    # A sample's range falls short of its source's by a gap at each end, or by half a step.
    ranges = seen.usual_high - seen.usual_low
    widths = (ranges + np.maximum(seen.steps, 2 * ranges / (len(seen.drawn) - 1))) / scale
    if scaling == ADAPTIVE:
        return _even_noise(Space(seen.used, centre, scale, widths), seen, values)
    return Space(seen.used, centre, scale, _squared_up(widths))


def _squared_up(widths: Floats) -> Floats:
    """A box that hugged thin axes would itself be a flat, and make outliers of all its points."""
    return np.maximum(widths, np.sqrt(np.mean(widths**2)))


def _patches(points: Floats) -> Floats:
    """(patches, points, D), each centred. A small table gets small ones, to fit in its clusters."""
    size = min(PATCH_POINTS, max(len(points) // 6, 6))
    patches = neighbourhoods(points, PATCHES, size, np.random.default_rng(0))
    return patches - patches.mean(1, keepdims=True)


def _automatic_epsilon(space: Space, seen: Survey, values: NDArray[np.floating]) -> float:
    patches = _patches(space.points(values))
    _, size, axes = patches.shape
    dimension = min(axes - 1, size // 3)
    off = (np.linalg.svd(patches, compute_uv=False)[:, dimension:] ** 2).sum(1)
    freedom = (axes - dimension) * max(size - 1 - dimension, 1)
    noise = max(
        math.sqrt(np.quantile(off, QUIET_PATCHES) / freedom), LEAST_NOISE * space.widths.max()
    )
    rounding = float(np.min(seen.rounding / space.scale))
    deviation = max(BLUR_A_NOISE * math.sqrt(axes) * noise, rounding)
    return float(f"{deviation / blur_deviation(1, axes):.2g}")


def _even_noise(space: Space, seen: Survey, values: NDArray[np.floating]) -> Space:
    """Rescale the columns towards equal noise, so that no cluster pays to describe the difference.

    A column is moved only as far as its noise looks Gaussian, and so the same in every cluster.
    """
    if min(len(space.used), len(values) / 6) <= 2 * PATCH_DIMENSION + 1:
        return space  # Too few columns or neighbours to tell noise from structure.
    factors = np.ones(len(space.used))
    for _ in range(EVENINGS):
        current = space.shrunk(factors)
        patches = _patches(current.scaled(values))
        axes = np.linalg.svd(patches, full_matrices=False)[2][:, :PATCH_DIMENSION]
        residuals = patches - patches @ axes.transpose(0, 2, 1) @ axes
        unfitted = np.maximum(1 - (axes**2).sum(1, keepdims=True), 1 / PATCH_POINTS)
        squares = residuals**2 / unfitted + (seen.rounding / current.scale) ** 2 + LEAST_NOISE**4
        noise = squares.mean((0, 1))
        kurtosis = (squares**2).mean((0, 1)) / noise**2
        trust = np.clip(2 - kurtosis / 3, 0, 1)
        if trust.any():
            factors *= (noise / np.exp(np.average(np.log(noise), weights=trust))) ** (trust / 2)
            factors = np.clip(factors, 1 / MOST_EVENED, MOST_EVENED)
    return space.shrunk(factors)


def _narrowed(space: Space, seen: Survey, values: NDArray[np.floating]) -> Space:
    """The space on the leading principal components of these rows, if it is too wide as it is.

    They must be all the searched rows, because noise looks larger in the rows that set the axes.
    """
    count = min(MAX_SPACE, max(len(seen.rows) // ROWS_AN_AXIS, FEWEST_COMPONENTS))
    if len(space.used) <= max(count, NEVER_NARROWED):
        return space
    points = space.tamed(space.scaled(values))
    points -= points.mean(0)
    along = np.random.default_rng(0).normal(size=(len(points), count + SPARE_COMPONENTS))
    for _ in range(SUBSPACE_ITERATIONS):
        sketch = np.linalg.qr(points.T @ along)[0]
        along = points @ sketch
    turn = np.linalg.eigh(along.T @ along)[1][:, ::-1][:, :count]
    widths = _squared_up(np.ptp(along @ turn, axis=0))
    return replace(space, components=(sketch @ turn).T.copy(), widths=widths)

"""How far two groupings of the same items agree."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def crosstab(first: ArrayLike, second: ArrayLike) -> NDArray[np.int64]:
    """Count the items by their two labels. Label `k` is at index `k + 1`, so -1 comes first."""
    rows, columns = np.asarray(first, np.int64) + 1, np.asarray(second, np.int64) + 1
    height, width = rows.max() + 1, columns.max() + 1
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)


def adjusted_rand(first: ArrayLike, second: ArrayLike) -> float:
    """1 for the same grouping and about 0 for unrelated ones; -1 counts as a group."""
    table = crosstab(first, second).astype(float)
    both, rows, columns, total = (
        float(np.sum(counts * (counts - 1)))
        for counts in (table, table.sum(1), table.sum(0), table.sum())
    )
    expected = rows * columns / max(total, 1)
    best = (rows + columns) / 2
    return 1.0 if both == best else (both - expected) / (best - expected)


def moved_items(earlier: ArrayLike, later: ArrayLike) -> NDArray[np.intp]:
    """The items whose later group does not continue their earlier one."""
    later, matches = np.asarray(later), match_groups(earlier, later)
    continues = [matches.get(group, -2) for group in range(later.max() + 1)]
    return np.flatnonzero(np.array([*continues, -1])[later] != earlier)


def match_groups(earlier: ArrayLike, later: ArrayLike) -> dict[int, int]:
    """Map each later group to the earlier one that it continues, one to one, by shared items."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and batch runs need none.

    table = crosstab(later, earlier)[1:, 1:]
    pairs = zip(*linear_sum_assignment(table, maximize=True), strict=True)
    return {int(new): int(old) for new, old in pairs if table[new, old]}

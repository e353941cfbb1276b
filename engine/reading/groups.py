"""Rows in groups, such as cases and recordings, and their order in time."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.reading.cells import categories

Groups = NDArray[np.integer]
"""Each row's group, numbered from 0 in order of appearance."""
Times = NDArray[Any]
"""One number or datetime64 a row."""


def group_rows(keys: pd.DataFrame) -> Groups:
    """Group the rows that agree in every column of `keys`."""
    groups: Groups = np.zeros(len(keys), np.int32)
    for place, (_, column) in enumerate(keys.items()):
        codes, count = _codes(column)
        if codes.min() < 0:  # A spreadsheet names a group only on its first row.
            codes = pd.factorize(pd.Series(codes).where(codes >= 0).ffill().fillna(-1))[0]
        groups = pd.factorize(groups * np.int64(count + 1) + codes)[0] if place else codes
    return groups


def _codes(column: pd.Series) -> tuple[NDArray[np.integer], int]:
    """Like `categories`, but a group's rows are usually together, and then one stands for all."""
    cells = column.array
    starts = np.flatnonzero(np.append(True, np.asarray(cells[1:] != cells[:-1], bool)))
    if 2 * len(starts) > len(column):
        codes, values = categories(column)
        return codes, len(values)
    codes, values = categories(pd.Series(cells.take(starts)))
    return np.repeat(codes, np.diff(starts, append=len(column))), len(values)


def first_rows(groups: Groups) -> NDArray[np.intp]:
    """Where each group first appears."""
    highest = np.maximum.accumulate(groups[: groups.argmax() + 1])
    return np.flatnonzero(np.append(True, highest[1:] != highest[:-1]))


def group_order(groups: NDArray[np.integer]) -> NDArray[np.int64]:
    """The rows by group; ties keep their order. NumPy sorts values far faster than it argsorts."""
    rows = np.arange(len(groups))
    if (groups[1:] >= groups[:-1]).all():
        return rows
    return np.sort(groups.astype(np.int64) << 32 | rows) & (2**32 - 1)


def time_order(times: Times, groups: Groups) -> NDArray[np.int64]:
    """The rows by group and then by time; ties keep their order."""
    times, order = filled(times, groups), group_order(groups)
    if (times[1:] >= times[:-1]).all():
        return order
    ordered, grouped = times[order], groups[order]
    if not ((ordered[1:] < ordered[:-1]) & (grouped[1:] == grouped[:-1])).any():
        return order
    by_time = np.argsort(times, kind="stable")
    return by_time[group_order(groups[by_time])]


def filled(times: Times, groups: Groups) -> Times:
    """Give a row with no time that of its neighbour in the same group."""
    if not pd.isna(times).any():
        return times
    return pd.Series(times).groupby(groups).ffill().groupby(groups).bfill().to_numpy()

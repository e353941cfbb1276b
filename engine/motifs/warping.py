"""Kernels of the exact neighbour search under banded dynamic time warping (DTW).

A row is one frame against every frame. The search walks down the rows and keeps the last `window`
of them in a ring, so each frame cost c(i, j) is computed once and shared by all windows. Let
m(i, j) be the least c(i, j + b) for |b| <= radius. A warping path visits each row within the band,
so the sum of m along two windows' diagonal is a lower bound on their distance, and DTW runs only
where that bound is under a limit.
"""

from typing import NamedTuple

import numpy as np

from engine.motifs.arrays import Floats, Integers
from engine.motifs.lanes import WIDTH, any_less, least, load, spread, store
from engine.parallel import kernel

BATCH = 4
"""Rows of costs computed together, so that the series is read from memory once for all of them."""
_SLACK = 1.001
"""Covers the rounding of a float32 sum, so that a bound never excludes a true neighbour."""
_TINY = 1e-30
"""Keeps a limit above a distance of zero."""
_RAISES = 4
"""A limit that proves too low is raised by 10%, 21%, 46% and 114%, and then lifted."""


class Ring(NamedTuple):
    """The last `window` rows; row `i` of a chunk is in slot `i` modulo the number of slots.

    Sums of m are never subtracted from, so one wild frame cannot leave its rounding error behind.
    When the ring comes round, `minima` is turned into sums from each slot to the last. The bound
    is one of those plus `recent`, the sum of the rows added since.
    """

    costs: Floats
    """(window + BATCH, columns): c(i, j) at column `j + radius`; it runs ahead of the minima."""
    minima: Floats
    """(window, diagonals): m(i, j) at `j - i + lead`."""
    recent: Floats
    """(diagonals,)"""
    band: Floats
    """(2 * radius + 2, WIDTH): one row of the DTW recurrence."""
    radius: int
    lead: int


@kernel
def _add_costs(ring: Ring, frames: Floats, frame: int, row: int) -> None:
    """Put the costs of BATCH frames in the ring. `frames` is (channels, padded count)."""
    channels, count = frames.shape
    slots, columns = ring.costs.shape
    own = np.empty((channels, BATCH), np.float32)
    for channel in range(channels):
        for ahead in range(BATCH):
            own[channel, ahead] = frames[channel, min(frame + ahead, count - 1)]
    at_a, at_b = row % slots * columns + ring.radius, (row + 1) % slots * columns + ring.radius
    at_c, at_d = (
        (row + 2) % slots * columns + ring.radius,
        (row + 3) % slots * columns + ring.radius,
    )
    for j in range(0, count, WIDTH):
        a = b = c = d = spread(0.0)
        for channel in range(channels):
            others = load(frames, channel * count + j)
            from_a, from_b = others - spread(own[channel, 0]), others - spread(own[channel, 1])
            a, b = a + from_a * from_a, b + from_b * from_b
            from_c, from_d = others - spread(own[channel, 2]), others - spread(own[channel, 3])
            c, d = c + from_c * from_c, d + from_d * from_d
        store(ring.costs, at_a + j, a)
        store(ring.costs, at_b + j, b)
        store(ring.costs, at_c + j, c)
        store(ring.costs, at_d + j, d)


@kernel
def _add_minima(ring: Ring, count: int, row: int) -> None:
    """Put the minima of one row of `count` costs in the ring."""
    costs, minima, recent, _, radius, lead = ring
    window, diagonals = minima.shape
    slot, base = row % window, row % len(costs) * costs.shape[1]
    for j in range(0, count, WIDTH):
        low = load(costs, base + j)
        for offset in range(1, 2 * radius + 1):
            low = least(low, load(costs, base + j + offset))
        diagonal = j - row + lead
        store(minima, slot * diagonals + diagonal, low)
        store(recent, diagonal, load(recent, diagonal) + low)
    if slot == window - 1:
        for earlier in range(window - 2, -1, -1):
            for at in range(earlier * diagonals, (earlier + 1) * diagonals, WIDTH):
                store(minima, at, load(minima, at) + load(minima, at + diagonals))
        for at in range(0, diagonals, WIDTH):
            store(recent, at, spread(0.0))


@kernel
def _warp(ring: Ring, row: int, limit: float, starts: Integers, found: Floats) -> None:
    """DTW from the window at `row` to the WIDTH windows from each of `starts`, into `found`.

    D(a, b) = c(a, b) + min(D(a-1, b-1), D(a-1, b), D(a, b-1)). A group is abandoned, at infinity,
    once its rows so far plus the bound on the rest pass `limit` in every lane.
    """
    costs, minima, recent, band, radius, lead = ring
    window, diagonals = minima.shape
    far, ceiling, first = spread(np.inf), spread(limit * _SLACK), row % window
    oldest = row % len(costs)
    for group in range(len(starts)):
        start = starts[group]
        diagonal = start - row + lead
        for cell in range(2 * radius + 2):
            store(band, cell * WIDTH, far)
        store(band, radius * WIDTH, spread(0.0))
        newer, cell_cost = load(recent, diagonal), far
        for a in range(window):
            slot = first + a if first + a < window else first + a - window
            cost_slot = oldest + a if oldest + a < len(costs) else oldest + a - len(costs)
            base = cost_slot * costs.shape[1] + start + a
            low, high = max(0, radius - a), min(2 * radius, radius + window - 1 - a)
            cell_cost, lowest, corner = far, far, load(band, low * WIDTH)
            for cell in range(low, high + 1):
                above = load(band, (cell + 1) * WIDTH)
                cell_cost = load(costs, base + cell) + least(least(corner, above), cell_cost)
                store(band, cell * WIDTH, cell_cost)
                lowest, corner = least(lowest, cell_cost), above
            if slot < first:
                newer = newer - load(minima, slot * diagonals + diagonal)
            elif slot < window - 1:
                lowest = lowest + load(minima, (slot + 1) * diagonals + diagonal)
            if not any_less(lowest + newer, ceiling):
                cell_cost = far
                break
        store(found, group * WIDTH, cell_cost)


@kernel
def _under(ring: Ring, row: int, limit: float, barred: Floats, starts: Integers) -> int:
    """List the groups of WIDTH windows in which some bound is under `limit`; return how many."""
    minima, recent = ring.minima, ring.recent
    window, diagonals = minima.shape
    ceiling, base, count = spread(limit * _SLACK), (row % window) * diagonals, 0
    for start in range(0, len(barred) - WIDTH, WIDTH):
        diagonal = start - row + ring.lead
        bound = load(minima, base + diagonal) + load(recent, diagonal) + load(barred, start)
        if any_less(bound, ceiling):
            starts[count] = start
            count += 1
    return count


@kernel
def _bar(barred: Floats, centre: int, window: int) -> None:
    """Rule out the windows that overlap the one at `centre`."""
    for start in range(max(centre - window + 1, 0), min(centre + window, len(barred))):
        barred[start] = np.inf


@kernel
def _nearest(starts: Integers, found: Floats, barred: Floats, limit: float) -> tuple[int, float]:
    """The first of the nearest windows that are not barred, or -1 if none is under `limit`."""
    best, distance = -1, np.float32(limit)
    for group in range(len(starts)):
        start = starts[group]
        if any_less(load(found, group * WIDTH) + load(barred, start), spread(distance)):
            for lane in range(WIDTH):
                if found[group * WIDTH + lane] + barred[start + lane] < distance:
                    best, distance = start + lane, found[group * WIDTH + lane]
    return best, float(distance)


@kernel
def search_rows(
    ring: Ring, frames: Floats, closed: Floats, first: int, indices: Integers, distances: Floats
) -> None:
    """Fill in the (rows, k) neighbours of the windows from `first` on.

    `closed` is 0 where a window may start and infinite elsewhere, padded by two groups. The last
    window's neighbours, moved on a frame, suggest the limit. If k neighbours turn up under it they
    are exact; otherwise it is raised.
    """
    window, (rows, wanted) = len(ring.minima), indices.shape
    barred = closed.copy()
    starts = np.empty(len(closed) // WIDTH + wanted, np.int64)
    found = np.empty(len(starts) * WIDTH, np.float32)
    for row in range(1 - window, rows):
        newest = row + window - 1
        if newest % BATCH == 0:
            _add_costs(ring, frames, first + newest, newest)
        _add_minima(ring, frames.shape[1], newest)
        if row < 0 or closed[first + row] > 0:
            continue
        limit = np.inf
        if row > 0 and indices[row - 1, wanted - 1] >= 0:
            for k in range(wanted):
                start = indices[row - 1, k]
                starts[k] = start if closed[start + 1] > 0 else start + 1
            _warp(ring, row, limit, starts[:wanted], found)
            limit = _TINY
            for k in range(wanted):
                limit = max(limit, found[k * WIDTH] * _SLACK)
        for attempt in range(_RAISES + 2):
            _bar(barred, first + row, window)
            groups = starts[: _under(ring, row, limit, barred, starts)]
            _warp(ring, row, limit, groups, found)
            taken = 0
            while taken < wanted:
                best, distance = _nearest(groups, found, barred, limit)
                if best < 0:
                    break
                indices[row, taken], distances[row, taken] = best, distance
                _bar(barred, best, window)
                taken += 1
            for k in range(taken + 1):
                centre = indices[row, k] if k < taken else first + row
                for start in range(max(centre - window + 1, 0), min(centre + window, len(closed))):
                    barred[start] = closed[start]
            if taken == wanted or limit == np.inf:
                break
            limit = limit * 1.1 ** (2.0**attempt) if attempt < _RAISES else np.inf

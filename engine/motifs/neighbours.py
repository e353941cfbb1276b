"""Each window's nearest neighbours that overlap neither it nor one another."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError
from engine.motifs.arrays import Doubles, Flags, Floats, Integers, window_sums
from engine.motifs.lanes import WIDTH
from engine.motifs.warping import BATCH, Ring, search_rows
from engine.parallel import each, spans
from engine.reading.memory import as_series

CHUNK = 384
"""Windows a task: enough to repay filling the ring, and few enough to keep a step short."""
MAX_RING = 2**27
"""Frames times window. Each thread holds two float32 arrays of this size: 1 GB at the limit."""


def _padded(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


class NeighbourSearch:
    """The exact search over (frames, channels), among the windows whose start is `usable`."""

    def __init__(self, frames: NDArray, usable: Flags, window: int, radius: int) -> None:
        self.window, self.radius, self.count = window, min(radius, window - 1), len(usable)
        self.frames = np.zeros((frames.shape[1], _padded(len(frames))), np.float32)
        self.frames[:, : len(frames)] = frames.T
        self.closed = np.full(_padded(self.count) + WIDTH, np.inf, np.float32)
        self.closed[: self.count][usable] = 0

    def rows(self, span: tuple[int, int], wanted: int) -> tuple[Integers, Floats]:
        """The indices and distances of `wanted` neighbours, for a (first, stop) span of windows."""
        first, stop = span
        columns, lead = self.frames.shape[1] + 2 * WIDTH, stop - first + self.window
        diagonals = _padded(columns + lead)
        ring = Ring(
            costs=np.zeros((self.window + BATCH, _padded(columns + 2 * self.radius)), np.float32),
            minima=np.zeros((self.window, diagonals), np.float32),
            recent=np.zeros(diagonals, np.float32),
            band=np.empty((2 * self.radius + 2, WIDTH), np.float32),
            radius=self.radius,
            lead=lead,
        )
        indices = np.full((stop - first, wanted), -1)
        distances = np.full((stop - first, wanted), np.inf, np.float32)
        search_rows(ring, self.frames, self.closed, first, indices, distances)
        return indices, distances

    def fill(self, indices: Integers, distances: NDArray, together: int) -> Iterator[int]:
        """Fill in every row, `together` chunks at a time, yielding the number of rows done."""

        def work(span: tuple[int, int]) -> None:
            indices[slice(*span)], distances[slice(*span)] = self.rows(span, indices.shape[1])

        chunks = spans(self.count, CHUNK)
        for first, stop in spans(len(chunks), together):
            each(work, chunks[first:stop])
            yield chunks[stop - 1][1]


def nearest_neighbours(
    frames: Any, window: int = 32, neighbours: int = 5, radius: int = 3
) -> tuple[Integers, Doubles]:
    """The starts and distances of each window's nearest neighbours: two (windows, k) arrays.

    The search is exact, on the frames as given. A distance is the least sum of squared frame
    differences along a warping path within `radius` of the diagonal. Neighbours are taken in order
    of distance, passing over any that overlaps the window or a neighbour already taken, holds a
    gap, or spans two recordings. Where fewer exist, the rest have index -1 and distance infinity.
    """
    data = as_series(frames)
    for name, value, low in (
        ("window", window, 1),
        ("neighbours", neighbours, 1),
        ("radius", radius, 0),
    ):
        if not isinstance(value, int | np.integer) or not low <= value <= len(data):
            raise InputError(
                f"{name} cannot be {value!r}. Give a whole number from {low} to {len(data):,}, "
                "the number of frames."
            )
    if len(data) * max(window, neighbours) > MAX_RING:
        raise InputError(
            f"{len(data):,} frames are too many for an exact search with these settings. "
            "Use a shorter window or fewer frames, or MotifDiscovery, which takes a sample."
        )
    present = np.isfinite(data.values).all(1)
    starts = np.arange(len(data) - window + 1)
    ends = data.offsets[np.searchsorted(data.offsets, starts, "right")]
    usable = (window_sums(present, window) == window) & (starts + window <= ends)
    # The kernel works in float32, so it gets values near zero and of moderate size.
    values = np.zeros(data.values.shape)
    if present.any():
        values[present] = data.values[present]
        values[present] -= np.quantile(values[present], 0.5, axis=0, method="lower")
    unit = 2.0 ** (np.frexp(np.abs(values).max())[1] - 40)
    indices, distances = (
        np.empty((len(starts), neighbours), int),
        np.empty((len(starts), neighbours)),
    )
    search = NeighbourSearch(values / unit, usable, int(window), int(radius))
    for _ in search.fill(indices, distances, together=64):
        pass
    return indices, distances * unit * unit


def warping_path(first: NDArray, second: NDArray, radius: int) -> Integers:
    """The (frame of first, frame of second) pairs on the cheapest path between two windows."""
    size = len(first)
    costs = np.square(first[:, None] - second).sum(2)
    totals = np.full((size + 1, size + 1), np.inf)
    totals[0, 0] = 0
    for a in range(size):
        for b in range(max(0, a - radius), min(size, a + radius + 1)):
            totals[a + 1, b + 1] = costs[a, b] + min(
                totals[a, b], totals[a, b + 1], totals[a + 1, b]
            )
    path = [(size, size)]
    while path[-1] != (1, 1):
        a, b = path[-1]
        path.append(min((a - 1, b - 1), (a - 1, b), (a, b - 1), key=totals.__getitem__))
    return np.array(path[::-1]) - 1

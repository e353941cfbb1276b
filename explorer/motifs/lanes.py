"""Signals as lines: thinned to what a screen shows, and stacked in lanes from 0 to 1."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.motifs.arrays import Doubles, Floats, Integers
from engine.words import shortened
from explorer.motifs.parts import brief
from explorer.workbench.plots import label_ticks

BUCKETS = 700  # Across a view: about one for each pixel or two.
PADDING = 0.07  # Of a lane, above and below its line.
ROOMY = 4  # Up to so many lanes have room for a second line in their label.


def envelope(values: NDArray[Any], first: int, stop: int, size: int) -> tuple[Doubles, Doubles]:
    """The frames and values of a line through the least and greatest of each `size` frames.

    So a spike of one frame survives any thinning. Buckets start at multiples of `size`, which keeps
    the line from shimmering as the view pans.
    """
    first -= first % size
    piece = values[first:stop]
    if size <= 2 or not len(piece):
        return np.arange(first, first + len(piece), dtype=float), piece.astype(float)
    edges = np.arange(0, len(piece), size)
    pairs = np.column_stack([np.fmin.reduceat(piece, edges), np.fmax.reduceat(piece, edges)])
    falling = piece[edges] > piece[np.minimum(edges + size, len(piece)) - 1]
    pairs[falling] = pairs[falling, ::-1]
    frames = first + edges[:, None] + size * np.array([0.25, 0.75])
    return np.minimum(frames.ravel(), first + len(piece) - 1), pairs.ravel().astype(float)


def bucket_size(first: int, stop: int) -> int:
    return max(round((stop - first) / BUCKETS), 1)


def thinned(rows: Integers, first: int, stop: int, size: int) -> Integers:
    """The (..., start, end) rows among these frames, at most one for each two buckets.

    Of several, the earliest row is kept, and widened so that it shows.
    """
    rows = rows[(rows[:, -1] > first) & (rows[:, -2] < stop)]
    rows = rows[np.unique(rows[:, -2] // (2 * size), return_index=True)[1]]
    rows[:, -1] = np.maximum(rows[:, -1], rows[:, -2] + 2 * size - 1)
    return rows


def end_to_end(lines: Iterable[NDArray[Any]]) -> Floats:
    """Several lines as one, with a break after each."""
    return np.concatenate([[], *(np.append(line, np.nan) for line in lines)]).astype(np.float32)


@dataclass(frozen=True)
class Lane:
    """A strip of a plot, and the values at its edges."""

    bottom: float
    top: float
    low: float
    high: float

    def place(self, values: NDArray[Any]) -> Floats:
        share = np.clip((values - self.low) / (self.high - self.low), 0, 1)
        height = PADDING + (1 - 2 * PADDING) * share
        return (self.bottom + (self.top - self.bottom) * height).astype(np.float32)


def stack(signals: Sequence[NDArray[Any]], bottom: float = 0, top: float = 1) -> list[Lane]:
    """A lane for each signal, from the top down."""
    edges = np.linspace(top, bottom, len(signals) + 1)
    return [Lane(edges[i + 1], edges[i], *_extent(signal)) for i, signal in enumerate(signals)]


def _extent(values: NDArray[Any]) -> tuple[float, float]:
    """The values' range, but a wild one may not squeeze the rest into less than a third of it."""
    known = values[np.isfinite(values)]
    if not len(known):
        return -1, 1
    least, low, high, most = np.quantile(known, [0, 0.01, 0.99, 1])
    if high > low:
        least, most = max(least, 2 * low - high), min(most, 2 * high - low)
    slack = 0 if most > least else max(abs(most), 1)
    return least - slack, most + slack


def name_lanes(axis: Any, lanes: Sequence[Lane], names: Sequence[str]) -> None:
    """Label each lane with its channel and, where there is room, its range."""
    labels = {}
    for lane, name in zip(lanes, names, strict=True):
        extent = f"\n{brief(lane.low)} to {brief(lane.high)}" if len(lanes) <= ROOMY else ""
        # Such a fraction is spelt alike in Python and in the browser, which looks labels up by it.
        labels[round((lane.bottom + lane.top) / 2, 3)] = shortened(name) + extent
    label_ticks(axis, labels)
    axis.update(visible=True, axis_line_color=None, major_tick_line_color=None, major_tick_out=0)

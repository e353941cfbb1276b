"""Which frames are searched: none in a gap, at a lower rate if need be, and perhaps a sample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.motifs.arrays import Doubles, Integers, frames_of, ranks, runs

BREAK = -1
"""Stands between two stretches that no window or occurrence may join."""

_SCATTERED = 1 / 200
"""With more short gaps a frame than this, stepping round them would leave few whole windows."""
_BRIDGE = 2
"""The longest run of such missing values that is then filled in."""
_SURVEY = 20_000
"""Frames looked at to learn a channel's range."""
_PIECES = 12
"""A sample is this many stretches, spread evenly, so that it meets every part of the series."""


@dataclass(frozen=True, eq=False)
class Ranges:
    """The channels that are searched, and the values past which each is clipped as a spike."""

    channels: Integers
    low: Doubles
    high: Doubles

    @classmethod
    def of(cls, values: NDArray) -> "Ranges":
        """Leave out the channels that are constant or mostly missing."""
        survey = values[:: -(-len(values) // _SURVEY)].astype(float)
        survey[~np.isfinite(survey)] = np.nan
        present = np.isfinite(survey).sum(0)
        ordered, columns = np.sort(survey, axis=0), np.arange(values.shape[1])
        last, tail = np.maximum(present - 1, 0), np.minimum(2 + present // 1000, present // 2)
        low, high = ordered[tail, columns], ordered[np.maximum(last - tail, 0), columns]
        margin, usual = high / 2 - low / 2, high > low
        low = np.where(usual, low - margin, ordered[0])
        high = np.where(usual, high + margin, ordered[last, columns])
        kept = np.flatnonzero((high > low) & (2 * present > present.max()))
        return cls(kept, low[kept], high[kept])

    def unit(self, values: NDArray) -> Doubles:
        """These channels' values, clipped and mapped to between 0 and 1."""
        return (np.clip(values, self.low, self.high) - self.low) / (self.high - self.low)


@dataclass(frozen=True, eq=False)
class Source:
    """A series' searched channels, and its (start, end) stretches with no gap or boundary."""

    values: NDArray
    ranges: Ranges
    stretches: Integers
    bridged: int
    """How many frames had a value filled in."""

    @classmethod
    def of(cls, values: NDArray, offsets: Integers, ranges: Ranges) -> "Source":
        if len(ranges.channels) < values.shape[1]:
            values = values[:, ranges.channels]
        present = np.isfinite(values).all(1)
        gaps = runs(~present)
        short = gaps[(gaps[:, 1] - gaps[:, 0] <= _BRIDGE)]
        bridged = 0
        if len(short) > max(_SCATTERED * len(values), 10):
            present[frames_of(short)] = True
            table = pd.DataFrame(np.where(np.isfinite(values), values, np.nan))
            values, bridged = table.ffill().bfill().fillna(0).to_numpy(), int(np.diff(short).sum())
        cuts = np.union1d(runs(present), offsets)
        pieces = np.column_stack([cuts[:-1], cuts[1:]])
        return cls(values, ranges, pieces[present[pieces[:, 0]]], bridged)

    @property
    def frames(self) -> int:
        return int(np.diff(self.stretches).sum())

    @property
    def longest(self) -> int:
        return int(np.max(self.stretches[:, 1] - self.stretches[:, 0], initial=0))

    def room(self, window: int) -> int:
        """How many windows fit without overlapping."""
        return int((np.diff(self.stretches) // window).sum())

    def timeline(self, rate: int) -> Integers:
        """The first frame of each block of `rate` frames, with a BREAK after each stretch."""
        slots = (self.stretches[:, 1] - self.stretches[:, 0]) // rate + 1
        starts = np.repeat(self.stretches[:, 0], slots) + rate * ranks(slots)
        starts[np.cumsum(slots) - 1] = BREAK
        return starts

    def read(self, timeline: Integers, rate: int) -> Doubles:
        """The mean of each block of a timeline, between 0 and 1; 0 at a BREAK."""
        means, live = np.zeros((len(timeline), self.values.shape[1])), timeline != BREAK
        blocks = self.values[timeline[live, None] + np.arange(rate)]
        means[live] = self.ranges.unit(blocks).mean(1)
        return means


def sample(timeline: Integers, size: int, rng: np.random.Generator) -> Integers:
    """The timeline if it is no longer than `size`, or else a stretch from each part of it."""
    if len(timeline) <= size:
        return timeline
    length, part = size // _PIECES, len(timeline) // _PIECES
    firsts = part * np.arange(_PIECES) + rng.integers(part - length + 1, size=_PIECES)
    pieces = timeline[firsts[:, None] + np.arange(length)]
    pieces[:, -1] = BREAK
    return pieces.ravel()

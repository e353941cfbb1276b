"""The arrays that this package passes around, and spans of frames."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


def runs(flags: Flags) -> Integers:
    """The (start, end) of each stretch of true flags."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def ranks(lengths: Integers) -> Integers:
    """0, 1, ... up to each length in turn: [2, 3] gives [0, 1, 0, 1, 2]."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def frames_of(spans: Integers) -> Integers:
    """Every frame of the (start, end) spans, in order."""
    lengths = spans[:, 1] - spans[:, 0]
    return np.repeat(spans[:, 0], lengths) + ranks(lengths)


def paint(spans: Integers, values: NDArray, count: int, blank: float = 0) -> NDArray:
    """One value a frame: its span's, or `blank` outside the spans."""
    painted = np.full(count, blank, values.dtype)
    painted[frames_of(spans)] = np.repeat(values, spans[:, 1] - spans[:, 0])
    return painted


def window_sums(values: NDArray, window: int) -> Doubles:
    """The sum over each window of consecutive rows."""
    totals = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, out=totals[1:])
    return totals[window:] - totals[:-window]

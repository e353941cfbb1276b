"""The description length: what a series costs to send, and what a motif saves.

The background predicts each frame from the few before it, and codes the error with a Student-t
whose scale follows the recent errors. So it already knows that a signal is smooth, drifts, or
falls quiet, and a random walk leaves a motif nothing to save.

A motif's first occurrence is sent as background. In each later one, the mean of the earlier
occurrences corrects the prediction, and the size of their errors says where to expect large ones.
The model's shape is thus paid for by the occurrences that teach it, and what remains to state is
where each occurrence lies and how it is warped.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from engine.motifs.arrays import Doubles, Flags, Integers, frames_of
from engine.parallel import kernel

BITS = 1 / np.log(2)
"""Bits in a nat."""
PRECISION = 0.03
"""Values are sent to this share of their channel's standard deviation."""
_ORDER, _FRAMES_A_LAG = 6, 250
"""Frames that the background looks back. In a short series it looks back less, since weights
fitted to so little would learn the motif itself, at no charge."""
_KNOT_SPACINGS = (4, 12)
"""A warp is stated at every so many states, whichever is cheaper, and is straight in between."""
_FREEDOM = 6
_FAST, _SLOW = 0.25, 0.03
"""The rates at which two running means of the squared error forget; the scale blends them."""
_FORESIGHT = 0.75
"""The share of the scale that comes from the earlier occurrences, once there are many."""
_T_CONSTANT = 0.9604
"""Minus the log density at zero of a Student-t with that many degrees of freedom."""


@kernel
def _error_costs(errors: Doubles, foreseen: Doubles, trust: Doubles, costs: Doubles) -> None:
    """Nats for each of (frames, channels) errors, under a Student-t scaled by the earlier ones.

    `foreseen` is in proportion to the squared errors that a motif expects. It gives a share
    `trust` (frames,) of the scale, in the proportion that has held of late.
    """
    count, channels = errors.shape
    for channel in range(channels):
        fast = usual = 0.0
        for frame in range(count):
            fast += errors[frame, channel] ** 2 / count
            usual += foreseen[frame, channel] / count
        slow = fast
        for frame in range(count):
            square, recent = errors[frame, channel] ** 2, 0.36 * fast + 0.24 * slow
            expected = 0.6 * foreseen[frame, channel] * slow / (usual + 1e-9)
            scale = recent + trust[frame] * (expected - recent) + 1e-9
            tail = 1 + square / (_FREEDOM * scale)
            costs[frame, channel] = _T_CONSTANT + np.log(scale * tail ** (_FREEDOM + 1)) / 2
            fast += _FAST * (square - fast)
            slow += _SLOW * (square - slow)
            usual += _SLOW * (foreseen[frame, channel] - usual)


@kernel
def _corrections(
    signals: Doubles, channels: Integers, times: Doubles, spans: Integers, out: Doubles
) -> None:
    """What the earlier occurrences say of each frame of the later ones.

    `signals` and `out` are (4, frames, channels). Of the background's squared error and its error,
    `out` gets the earlier occurrences' mean at the same state. Of its prediction and of the
    previous value, it gets how far that mean lies from this frame's. All but the first are shrunk
    by j / (j + 1) after j occurrences.
    """
    states = times.shape[1]
    sums = np.empty((states, len(channels)))
    for kind in range(4):
        signal, terms, row = signals[kind], out[kind], 0
        for index in range(len(times)):
            state, time, shrink = 0, times[index], 1 / max(index + (kind > 0), 1)
            own = index * shrink if kind > 1 else 0.0
            for frame in range(spans[index, 0], spans[index, 1] if index else 0):
                while state < states - 2 and time[state + 1] < frame:
                    state += 1
                share = (frame - time[state]) / max(time[state + 1] - time[state], 1e-9)
                share = min(max(share, 0.0), 1.0)
                for c in range(len(channels)):
                    total = sums[state, c] * (1 - share) + sums[state + 1, c] * share
                    terms[row, c] = total * shrink - own * signal[frame, channels[c]]
                row += 1
            for state in range(states):
                frame = min(int(time[state]), len(signal) - 2)
                share = time[state] - frame
                for c in range(len(channels)):
                    now, then = signal[frame, channels[c]], signal[frame + 1, channels[c]]
                    sums[state, c] = (sums[state, c] if index else 0.0) + now + share * (then - now)


def error_costs(errors: Doubles, *foresight: Doubles) -> Doubles:
    """With no (foreseen, trust), the scale follows the recent errors alone."""
    errors, costs = np.ascontiguousarray(errors), np.empty(errors.shape)
    foreseen, trust = foresight or (np.ones(errors.shape), np.zeros(len(errors)))
    _error_costs(errors, foreseen, trust, costs)
    return costs


@kernel
def _project_out(rows: Doubles) -> None:
    """Subtract from the last row its least-squares fit by the others, as Gram and Schmidt do."""
    for index in range(len(rows) - 1):
        for later in range(index + 1, len(rows)):
            length, product = 1e-3, 0.0
            for cell in range(rows.shape[1]):
                length += rows[index, cell] ** 2
                product += rows[index, cell] * rows[later, cell]
            for cell in range(rows.shape[1]):
                rows[later, cell] -= product / length * rows[index, cell]


def _costs_after(rows: Doubles, *foresight: Doubles) -> Doubles:
    """Each channel's nats for the last of (rows, frames, channels), less a mix of the others."""
    _project_out(rows.reshape(len(rows), -1))
    return _totals(error_costs(rows[-1], *foresight))


def _totals(table: Doubles) -> Doubles:
    """`table.sum(-2)`, which is several times slower on few columns."""
    return np.ones(table.shape[-2]) @ table


def _predict(values: Doubles) -> Doubles:
    """Each channel's least-squares prediction from its own last few values."""
    order = int(np.clip(len(values) // _FRAMES_A_LAG, 2, _ORDER))
    padded = np.hstack([np.repeat(values[:1].T, order, axis=1), values[:-1].T])
    predictions = np.empty(values.shape[::-1])
    for channel, row in enumerate(padded):
        lags = np.array([row[lag : lag + len(values)] for lag in range(order)])
        normal = lags @ lags.T + 1e-9 * np.eye(order)
        predictions[channel] = np.linalg.solve(normal, lags @ values[:, channel]) @ lags
    return predictions.T


def _blurred(squares: Doubles) -> Doubles:
    """Squared errors, shared with the next frames and the other channels: one alone says little."""
    squares = (squares + squares.mean(1, keepdims=True)) / 2
    padded = np.vstack([squares[:1], squares, squares[-1:]])
    return (padded[:-2] + 2 * squares + padded[2:]) / 4


@cache
def _knots(states: int, spacing: int) -> tuple[Integers, Doubles]:
    """The states at which a warp is stated, and the (knots, states) weights that join them up."""
    knots = np.rint(np.linspace(0, states - 1, max(2, states // spacing + 1))).astype(int)
    between = np.interp(np.arange(states), knots, np.arange(len(knots)))
    return knots, np.maximum(1 - np.abs(between - np.arange(len(knots))[:, None]), 0)


def _straighten(times: Doubles, spacing: int) -> tuple[Doubles, float]:
    """The warps drawn straight between knots, and the nats that state the knots."""
    knots, weights = _knots(times.shape[1], spacing)
    at_knots = np.rint(times[:, knots])
    slips = np.diff(at_knots - knots).astype(int).ravel()
    counts = np.bincount(slips - slips.min())
    return at_knots @ weights, float(-counts @ np.log(np.maximum(counts, 1) / len(slips)))


def _placing(spans: Integers, frames: int) -> float:
    """The nats that place occurrences: anywhere, or else each a steady gap from the last."""
    anywhere = len(spans) * (np.log(frames / max(len(spans), 1)) + 1)
    if len(spans) < 3:
        return anywhere
    gaps = np.sort(spans[1:, 0] - spans[:-1, 1])
    departure = np.abs(gaps - gaps[len(gaps) // 2]).mean()
    return min(anywhere, 2 * np.log(frames) + len(gaps) * np.log(1 + 2 * np.e * departure))


@dataclass(frozen=True)
class Saving:
    """What one motif does to the description length, in bits."""

    model: float
    """Spent on its occurrences' places and warps, and on its channels and weights."""
    data: float
    """Saved on the frames."""

    @property
    def net(self) -> float:
        return self.data - self.model


class Code:
    """The background's code for standardised (frames, channels); `live` marks real frames."""

    def __init__(self, values: Doubles, live: Flags) -> None:
        # Rounding to the precision, done as dither so that constant and integer values are no
        # special case. The key is part of the code, not a random choice of the search.
        noise = np.random.default_rng(0xC0DE).standard_normal(values.shape, np.float32)
        values = values + PRECISION * noise.astype(float)
        errors = values - _predict(values)
        # Decorrelating the errors keeps channels that copy one another from counting twice.
        spreads, axes = np.linalg.eigh(errors.T @ errors / len(errors))
        spreads = np.maximum(spreads, PRECISION**2)
        values = values @ (axes / np.sqrt(spreads))
        # Turned back, each column is again as near to one channel as it can be.
        values, predictions = values @ axes.T, _predict(values) @ axes.T
        self.errors = values - predictions
        previous = np.vstack([values[:1], values[:-1]])
        self.signals = np.array([_blurred(self.errors**2), self.errors, predictions, previous])
        self.costs = error_costs(self.errors)
        volume = np.log(np.sqrt(spreads) / PRECISION).sum()
        self.bits = BITS * float(self.costs[live].sum() + live.sum() * volume)
        """The length with no motif."""

    def saving(self, spans: Integers, times: Doubles, channels: Integers) -> Saving:
        """What a motif saves on its channels, from its (start, end) spans and its states' times."""
        count, width = len(spans), self.errors.shape[1]
        stated = _placing(spans, len(self.errors)) + width * np.log(2)
        if count < 2:
            return Saving(BITS * stated, 0.0)
        cells = frames_of(spans[1:])[:, None] * width + channels
        errors = self.errors.take(cells)
        # A weight lies in a range of about 1, and is stated to within what the errors can tell.
        weight = np.log1p(errors.size / 12) / 2
        stated += 3 * weight
        # The motif earns nothing by what the background could do if fitted to these frames alone.
        rows = np.empty((5, *errors.shape))
        own = self.signals[2:].reshape(2, -1).take(cells, axis=1)
        rows[2:4], rows[4] = own - _totals(own)[:, None] / len(cells), errors
        refitted = _costs_after(rows[2:]) + 2 * weight / len(channels)
        before = np.minimum(_totals(self.costs.take(cells)), refitted)
        earlier = np.repeat(np.arange(1, count), spans[1:, 1] - spans[1:, 0])
        savings, trust = [], _FORESIGHT * earlier / (earlier + 1)
        for spacing in _KNOT_SPACINGS:
            straight, warps = _straighten(times, spacing)
            _corrections(self.signals, channels, straight, np.ascontiguousarray(spans), rows[:4])
            rows[4] = errors
            gain = np.maximum(before - _costs_after(rows[1:], rows[0], trust), 0).sum()
            savings.append(Saving(BITS * float(stated + warps), BITS * float(gain)))
        return max(savings, key=lambda saving: saving.net)

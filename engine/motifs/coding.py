"""The description length: what a series costs to send, and what a motif saves.

The background predicts each frame from the few before it, and codes the error with a Student-t
whose scale follows the recent errors. So it already knows that a signal is smooth, drifts, or
falls quiet, and a random walk leaves a motif nothing to save.

A motif's first occurrence is sent as background. In each later one, the mean of the earlier
occurrences corrects the prediction. The model's shape is thus paid for by the occurrences that
teach it, and what remains to state is where each occurrence lies and how it is warped.
"""

from dataclasses import dataclass

import numpy as np

from engine.motifs.arrays import Doubles, Flags, Integers, frames_of
from engine.parallel import kernel

BITS = 1 / np.log(2)
"""Bits in a nat."""
PRECISION = 0.03
"""Values are sent to this share of their channel's standard deviation."""
_ORDER = 6
"""Frames that the background looks back."""
_KNOT_SPACINGS = (4, 12)
"""A warp is stated at every so many states, whichever is cheaper, and is straight in between."""
_FREEDOM = 6
_FAST, _SLOW = 0.25, 0.03
"""The rates at which two running means of the squared error forget; the scale blends them."""
_T_CONSTANT = 0.9604
"""Minus the log density at zero of a Student-t with that many degrees of freedom."""


@kernel
def _error_costs(errors: Doubles, costs: Doubles) -> None:
    """Nats for each of (frames, channels) errors, under a Student-t scaled by the earlier ones."""
    count, channels = errors.shape
    for channel in range(channels):
        fast = 0.0
        for frame in range(count):
            fast += errors[frame, channel] ** 2 / count
        slow = fast
        for frame in range(count):
            square, scale = errors[frame, channel] ** 2, 0.36 * fast + 0.24 * slow + 1e-9
            tail = 1 + square / (_FREEDOM * scale)
            costs[frame, channel] = _T_CONSTANT + np.log(scale * tail ** (_FREEDOM + 1)) / 2
            fast += _FAST * (square - fast)
            slow += _SLOW * (square - slow)


@kernel
def _corrections(signals: Doubles, times: Doubles, spans: Integers, out: Doubles) -> None:
    """What the earlier occurrences say of each frame of the later ones.

    `signals` is (frames, 3 * channels): errors, predictions and previous values. A row of `out` is
    the earlier occurrences' mean error at the same state, then how far their mean prediction and
    previous value lie from this frame's; all shrunk by j / (j + 1) after j occurrences.
    """
    states, width = times.shape[1], signals.shape[1]
    sums, row = np.zeros((states, width)), 0
    for index in range(len(times)):
        state, time = 0, times[index]
        for frame in range(spans[index, 0], spans[index, 1] if index else 0):
            while state < states - 2 and time[state + 1] < frame:
                state += 1
            share = (frame - time[state]) / max(time[state + 1] - time[state], 1e-9)
            share = min(max(share, 0.0), 1.0)
            for column in range(width):
                total = sums[state, column] * (1 - share) + sums[state + 1, column] * share
                own = index * signals[frame, column] if 3 * column >= width else 0.0
                out[row, column] = (total - own) / (index + 1)
            row += 1
        for state in range(states):
            frame = min(int(time[state]), len(signals) - 2)
            share = time[state] - frame
            for column in range(width):
                sums[state, column] += signals[frame, column] * (1 - share)
                sums[state, column] += signals[frame + 1, column] * share


def error_costs(errors: Doubles) -> Doubles:
    costs = np.empty(errors.shape)
    _error_costs(np.ascontiguousarray(errors), costs)
    return costs


def _predict(values: Doubles) -> Doubles:
    """Each channel's least-squares prediction from its own last few values."""
    padded = np.hstack([np.repeat(values[:1].T, _ORDER, axis=1), values[:-1].T])
    predictions = np.empty(values.shape[::-1])
    for channel, row in enumerate(padded):
        lags = np.array([row[lag : lag + len(values)] for lag in range(_ORDER)])
        normal = lags @ lags.T + 1e-9 * np.eye(_ORDER)
        predictions[channel] = np.linalg.solve(normal, lags @ values[:, channel]) @ lags
    return predictions.T


def _straighten(times: Doubles, spacing: int) -> tuple[Doubles, float]:
    """The warps drawn straight between knots, and the nats that state the knots."""
    states = times.shape[1]
    knots = np.rint(np.linspace(0, states - 1, max(2, states // spacing + 1)))
    at_knots = np.rint(times[:, knots.astype(int)])
    weights = np.array([np.interp(np.arange(states), knots, unit) for unit in np.eye(len(knots))])
    counts = np.unique(np.diff(at_knots) - np.diff(knots), return_counts=True)[1]
    return at_knots @ weights, float(-counts @ np.log(counts / counts.sum()))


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
    """The background's code for standardised (frames, channels) values; `live` marks real frames."""

    def __init__(self, values: Doubles, live: Flags) -> None:
        # Rounding to the precision, done as dither so that constant and integer values are no
        # special case. The key is part of the code, not a random choice of the search.
        noise = np.random.default_rng(0xC0DE).standard_normal(values.shape, np.float32)
        values = values + PRECISION * noise.astype(float)
        errors = values - _predict(values)
        # Decorrelating the errors keeps channels that copy one another from counting twice.
        spreads, axes = np.linalg.eigh(errors.T @ errors / len(errors))
        spreads = np.maximum(spreads, PRECISION**2)
        values = values @ (axes / np.sqrt(spreads) @ axes.T)
        predictions = _predict(values)
        self.errors = values - predictions
        self.signals = np.hstack([self.errors, predictions, np.vstack([values[:1], values[:-1]])])
        self.costs = error_costs(self.errors)
        volume = np.log(np.sqrt(spreads) / PRECISION).sum()
        self.bits = BITS * float(self.costs[live].sum() + live.sum() * volume)
        """The length with no motif."""

    def saving(self, spans: Integers, times: Doubles) -> Saving:
        """What a motif saves, from its occurrences' (start, end) spans and their states' times."""
        count, channels = len(spans), self.errors.shape[1]
        stated = count * (np.log(len(self.errors) / max(count, 1)) + 1) + channels * np.log(2)
        if count < 2:
            return Saving(BITS * stated, 0.0)
        frames = frames_of(spans[1:])
        errors, weights = self.errors[frames], 1.5 * np.log(len(frames))
        # The motif must not gain merely because its errors are coded next to one another.
        before = np.minimum(self.costs[frames].sum(0), error_costs(errors).sum(0))
        savings = []
        for spacing in _KNOT_SPACINGS:
            straight, warps = _straighten(times, spacing)
            gains = before - error_costs(self._corrected(errors, spans, straight)).sum(0)
            gains = gains[gains > weights]
            model = stated + warps + weights * len(gains)
            savings.append(Saving(BITS * float(model), BITS * float(gains.sum())))
        return max(savings, key=lambda saving: saving.net)

    def _corrected(self, errors: Doubles, spans: Integers, times: Doubles) -> Doubles:
        """The errors left after three least-squares weights a channel apply the corrections."""
        rows = np.empty((len(errors), self.signals.shape[1]))
        _corrections(self.signals, times, np.ascontiguousarray(spans), rows)
        terms = np.ascontiguousarray(rows.reshape(len(rows), 3, -1).T)
        normal = terms @ terms.mT + 1e-3 * np.eye(3)
        weights = np.linalg.solve(normal, terms @ errors.T[..., None])
        return errors - (weights.mT @ terms)[:, 0].T

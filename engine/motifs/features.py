"""What the motif models see: each channel's level and slope, and the background to beat.

The background is a few Gaussian regimes, such as rest, one posture and brisk movement, each holding
for a good part of a window. A motif gains only by what its shape adds to the regime, so rest and
silence gain nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.motifs.arrays import Doubles, Flags, Floats, Integers, paint, runs, window_sums
from engine.motifs.decoding import TILE
from engine.motifs.timeline import BREAK, Ranges, Source, sample
from engine.parallel import kernel

FLOOR = 0.04
"""Added to every variance of a standardised feature: differences smaller than this do not count."""
_REGIME_FLOOR = FLOOR / 2
"""Lower, so that no motif can describe rest better than the background does."""
REGIMES = 6
"""Enough for rest and a few postures; many more would begin to learn the motifs themselves."""
_WINDOWS_A_REGIME = 20
_REGIME_HOLD = 0.25
"""The share of a window over which a regime is chosen."""
_SLOPE_REACH = 0.06
"""The share of a window, on each side of a frame, over which its slope is taken."""
_BASELINE_REACH = 3
"""Windows on each side of a frame, whose mean is the baseline that drifts."""
_DRIFT, _SPIKY_DRIFT = 0.5, 0.06
"""A channel drifts when that baseline holds this share of its variance. Much less will do where
spikes hold most of the variance, as in an ECG: there the quartiles imply under half of it."""
_FEW_WINDOWS, _SQUEEZE, _NO_SQUEEZE = 25, 10.0, 1e-3
"""A series of so few windows cannot teach each state its own variance, so a few jumps would
outweigh everything else. Its slopes are compressed beyond a tenth of their standard deviation."""
_REST = 0.2
"""A regime is rest when its slopes have less than this share of the series' mean square slope."""


@kernel
def _slide(values: Doubles, stretches: Integers, before: int, after: int, means: Doubles) -> None:
    """The running mean of (frames, columns) within each (start, end) stretch."""
    totals = np.empty(values.shape[1])
    for index in range(len(stretches)):
        start, end = stretches[index, 0], stretches[index, 1]
        for column in range(len(totals)):
            totals[column] = 0
        for frame in range(start - after, end):
            coming, going = frame + after, frame - before - 1
            share = 1 / (min(coming, end - 1) - max(going, start - 1))
            for column in range(len(totals)):
                totals[column] += values[coming, column] if coming < end else 0.0
                totals[column] -= values[going, column] if going >= start else 0.0
                if frame >= start:
                    means[frame, column] = totals[column] * share


def _local_means(values: Doubles, live: Flags, before: int, after: int) -> Doubles:
    """The mean from `before` frames earlier to `after` frames later, never across a break."""
    means = np.zeros(values.shape)
    _slide(np.ascontiguousarray(values), runs(live), before, after, means)
    return means


def _baseline(values: Doubles, live: Flags, window: int) -> Doubles:
    return _local_means(values, live, _BASELINE_REACH * window, _BASELINE_REACH * window)


def _with_slopes(levels: Doubles, live: Flags, window: int) -> Doubles:
    reach = max(1, round(_SLOPE_REACH * window))
    slopes = _local_means(levels, live, 0, reach) - _local_means(levels, live, reach, 0)
    return np.hstack([levels, slopes])


def _squeezed(features: Doubles, squeeze: Doubles) -> Doubles:
    levels, slopes = np.hsplit(features, 2)
    return np.hstack([levels, np.arcsinh(squeeze * slopes)])


@dataclass(frozen=True, eq=False)
class Regimes:
    """The background's (regimes, features) Gaussians; the variances include the floor."""

    means: Doubles
    variances: Doubles

    @classmethod
    def fit(cls, features: Doubles, live: Flags, window: int) -> "Regimes":
        """Start from bands of activity, and refit as k-means does."""
        count = int(np.clip(live.sum() // (_WINDOWS_A_REGIME * window), 1, REGIMES))
        moments = cls.moments(features, live, window)
        exact = np.hstack([features, features**2])[live]
        activity = moments[live, -features.shape[1] // 2 :].sum(1)
        labels = np.searchsorted(np.quantile(activity, np.arange(1, count) / count), activity)
        for _ in range(8):
            members = (labels == np.unique(labels)[:, None]).astype(float)
            means, squares = np.hsplit(members @ exact / members.sum(1)[:, None], 2)
            regimes = cls(means, squares - means**2 + _REGIME_FLOOR)
            labels = regimes.labels(moments)[live]
        return regimes

    @staticmethod
    def moments(features: Doubles, live: Flags, window: int) -> Doubles:
        """Each feature's local mean and mean square, from which a regime's local cost follows."""
        reach = int(_REGIME_HOLD * window / 2)
        return _local_means(np.hstack([features, features**2]), live, reach, reach)

    def labels(self, moments: Doubles) -> Integers:
        weights = np.hstack([-2 * self.means / self.variances, 1 / self.variances])
        constants = (self.means**2 / self.variances + np.log(self.variances)).sum(1)
        return (moments @ weights.T + constants).argmin(1)

    @property
    def resting(self) -> Flags:
        squares = self.variances - _REGIME_FLOOR + self.means**2
        return squares[:, squares.shape[1] // 2 :].mean(1) < _REST


@dataclass(frozen=True, eq=False)
class Frontend:
    """Everything learnt about a series that turns its frames, or new ones, into a Track."""

    ranges: Ranges
    rate: int
    """Frames of the series in one frame of a track."""
    window: int
    """In frames of a track."""
    drifting: Flags
    """For each searched channel, whether its baseline is subtracted."""
    squeeze: Doubles
    """For each searched channel, a slope s is seen as asinh(squeeze * s)."""
    centres: Doubles
    scales: Doubles
    """(features,): the levels of the searched channels, then their slopes."""
    regimes: Regimes

    @classmethod
    def fit(cls, source: Source, timeline: Integers, rate: int, window: int) -> "Frontend":
        values, live = source.read(timeline, rate), timeline != BREAK
        baseline = _baseline(values, live, window)
        low, high = np.quantile(values[live], [0.25, 0.75], axis=0)
        variances = values[live].var(0)
        spiky = ((high - low) / 1.35) ** 2 < variances / 2
        drifting = baseline[live].var(0) > np.where(spiky, _SPIKY_DRIFT, _DRIFT) * variances
        features = _with_slopes(values - drifting * baseline, live, window)
        squeeze = _SQUEEZE if live.sum() < _FEW_WINDOWS * window else _NO_SQUEEZE
        squeezes = squeeze / np.maximum(features[live, len(low) :].std(0), 1e-12)
        features = _squeezed(features, squeezes)
        centres, scales = features[live].mean(0), np.maximum(features[live].std(0), 1e-12)
        regimes = Regimes.fit((features - centres) / scales, live, window)
        return cls(source.ranges, rate, window, drifting, squeezes, centres, scales, regimes)

    def track(self, source: Source, timeline: Integers) -> "Track":
        values, live = source.read(timeline, self.rate), timeline != BREAK
        levels = values
        if self.drifting.any():
            levels = values - self.drifting * _baseline(values, live, self.window)
        features = _squeezed(_with_slopes(levels, live, self.window), self.squeeze)
        features = (features - self.centres) / self.scales
        features[~live] = 0
        labels = self.regimes.labels(Regimes.moments(features, live, self.window))
        means, variances = self.regimes.means, self.regimes.variances
        costs = (
            (features - means[labels]) ** 2 / variances[labels] + np.log(variances)[labels]
        ) / 2
        return Track(self, timeline, features.astype(np.float32), costs.astype(np.float32), labels)


@dataclass(frozen=True, eq=False)
class Track:
    """Part or all of a series, as the models see it."""

    frontend: Frontend
    timeline: Integers
    features: Floats
    background: Floats
    """(frames, features): the cost of each feature in its frame's regime, in nats."""
    regimes: Integers

    def __len__(self) -> int:
        return len(self.timeline)

    @property
    def window(self) -> int:
        return self.frontend.window

    @property
    def channels(self) -> int:
        return self.features.shape[1] // 2

    @property
    def levels(self) -> Floats:
        return self.features[:, : self.channels]

    @cached_property
    def live(self) -> Flags:
        return self.timeline != BREAK

    @cached_property
    def whole(self) -> Flags:
        """For each start, whether the window there crosses no break."""
        return window_sums(self.live, self.window) == self.window

    @cached_property
    def table(self) -> Floats:
        """What re-estimation sums for each frame: the features, their squares and their costs."""
        return np.hstack([self.features, self.features**2, self.background])

    @cached_property
    def tiles(self) -> tuple[Floats, Floats, Floats]:
        """The features, background and gaps, laid out for `decoding.viterbi`."""
        count = -(-len(self) // TILE) * TILE
        features, background = np.zeros((2, self.features.shape[1], count), np.float32)
        features[:, : len(self)], background[:, : len(self)] = self.features.T, self.background.T
        gaps = np.full(count, np.inf, np.float32)
        gaps[: len(self)][self.live] = 0
        return features, background, gaps

    def locate(self, spans: Integers) -> Integers:
        """Turn (start, end) spans of this track into frames of the series."""
        ends = self.timeline[spans[:, 1] - 1] + self.frontend.rate
        return np.column_stack([self.timeline[spans[:, 0]], ends])

    def rest(self, occupied: Integers) -> Integers:
        """The spans of at least half a window that are at rest and outside the occupied spans."""
        free = paint(occupied, np.zeros(len(occupied), bool), len(self), blank=True)
        spans = runs(self.frontend.regimes.resting[self.regimes] & self.live & free)
        return spans[2 * (spans[:, 1] - spans[:, 0]) >= self.window]


def sampled_track(source: Source, window: int, rate: int, size: int, seed: int) -> Track:
    """Learn a frontend from at most `size` blocks of `rate` frames, and return their track."""
    timeline = sample(source.timeline(rate), size, np.random.default_rng(seed))
    return Frontend.fit(source, timeline, rate, window // rate).track(source, timeline)

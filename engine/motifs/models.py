"""One motif's hidden Markov model: built from a seed, matched to a track, and re-estimated."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from engine.motifs.arrays import Doubles, Integers
from engine.motifs.decoding import Chain, Profile, tally, trace, viterbi
from engine.motifs.features import FLOOR, Track
from engine.parallel import each

_MOVES = (0.2, 2.0, 2.0)
"""Nats for a state to last one frame, two or none: about 80%, 10% and 10%."""
_CEILING, _CEILING_BASE = 1.0, 4.0
"""The most that a frame can lose to the background: nats a feature, and nats besides."""
_BEAM = 4
"""Paths are given up once they have lost as much as this many of the worst frames."""
_PRIOR = 30
"""A state's variance is shrunk towards the motif's as if by this many occurrences."""
_GROWTH = 0.4
"""The share of its length by which a model may grow at each end in one re-estimation."""
_STATE = 0.3
"""The nats that passing through a state costs an occurrence, on average."""
_QUORUM = 0.6
"""A state is no part of a motif unless this share of its occurrences have room for it."""
_TOLL, _MOST_TOLL = 0.45, 0.9
"""At one window's length, an end state must gain this share of the median state's gain. The share
rises with the squared length, which keeps a motif from swallowing whatever tends to follow it."""
SHORTEST, _LONGEST = 0.5, 3.0
"""The limits of a model's length, in windows."""
_FEW, _NEARLY = 2, 0.85
"""A few occurrences are little evidence that the window is too long: the lower limit rises by
`_FEW` over their number, up to nearly a window."""
_CALM = 0.6
"""A state that moves less than this share of the median one counts for less, so that a
motif does not end in a pause."""
_STILL = 0.1
"""A shape's means vary over time by at least this share of its states' variance."""


@dataclass(frozen=True, eq=False)
class Model:
    """A left-to-right chain of Gaussian states over some of a track's channels."""

    channels: Integers
    """The channels that carry the motif; the background describes the others."""
    means: Doubles
    variances: Doubles
    """(states, 2 * channels): of those channels' levels, then their slopes."""
    support: int
    """How many occurrences it was estimated from."""
    entry: float
    """The nats that it costs to begin an occurrence."""

    def __len__(self) -> int:
        return len(self.means)

    @property
    def cells(self) -> int:
        return len(self.means) * len(self.channels)

    @property
    def still(self) -> bool:
        """Whether its states hardly differ, so that it describes a condition and not a shape."""
        variances = self.variances.mean(0)
        chance = (variances - FLOOR).sum() / (self.support + 1)
        return bool(self.means.var(0).sum() - chance < _STILL * variances.sum())

    @cached_property
    def cost(self) -> float:
        """The nats that stating its means costs."""
        return float(_stating(self.support, self.means, self.variances).sum())


def _stating(support: Doubles | int, means: Doubles, variances: Doubles) -> Doubles:
    """The Occam factor of each mean: its prior's width over its posterior's, and its size."""
    return (np.log1p(support / variances) + means**2 / (1 + means**2)) / 2


def features_of(channels: Integers, track: Track) -> Integers:
    return np.concatenate([channels, channels + track.channels])


class Matches:
    """Everywhere in a track that a model beats the background. The spans overlap one another."""

    def __init__(self, model: Model, track: Track) -> None:
        count, scales = len(track.tiles[2]), np.sqrt(0.5 / model.variances)
        ceiling = _CEILING * model.means.shape[1] + _CEILING_BASE
        chain = Chain(
            features_of(model.channels, track),
            np.ascontiguousarray(scales, np.float32),
            np.ascontiguousarray(scales * model.means, np.float32),
            (np.log(model.variances).sum(1) / 2).astype(np.float32),
            np.array(_MOVES, np.float32),
            ceiling,
            _BEAM * ceiling,
        )
        costs, lengths = np.empty((2, count), np.float32)
        self._profile = Profile(costs, lengths, np.empty((len(model), count), np.int8))
        viterbi(chain, *track.tiles, self._profile)
        lasts = np.flatnonzero(costs < -model.entry)
        self.model, self._beam = model, chain.beam
        starts, gains = lasts + 1 - lengths[lasts].astype(int), -model.entry - costs[lasts]
        # A span that holds the one before it, and gains no more, can never be chosen.
        useful = np.ones(len(lasts), bool)
        useful[1:] = (starts[1:] > starts[:-1]) | (gains[1:] > gains[:-1])
        self.gains = gains[useful].astype(float)
        self.spans = np.column_stack([starts[useful], lasts[useful] + 1])

    def times(self, ends: Integers) -> Doubles:
        """(occurrences, states): when the cheapest path to each end passes each state."""
        times = np.empty((len(ends), len(self.model)))
        trace(self._profile.moves, np.array(ends), times)
        return times

    def best_ends(self, ends: Integers, reach: int) -> Integers:
        """The end of the cheapest path near each of `ends`, where one is in the beam."""
        costs = self._profile.costs
        lasts = np.clip(ends[:, None] - 1 + np.arange(-reach, reach + 1), 0, len(costs) - 1)
        best = lasts[np.arange(len(ends)), costs[lasts].argmin(1)]
        return best[costs[best] < self._beam] + 1


def match_all(models: list[Model], track: Track) -> list[Matches]:
    """Only matching is worth the threads: estimation is many small steps that hold the GIL."""
    return each(partial(Matches, track=track), models)


class _Moments:
    """The Gaussian of each state and feature, from (occurrences, states) frames; -1 is none."""

    def __init__(self, track: Track, frames: Integers, core: slice) -> None:
        sums = np.zeros((frames.shape[1], track.table.shape[1]))
        tally(track.table, np.ascontiguousarray(frames), sums)
        width = track.features.shape[1]
        totals, squares, background = sums[:, :width], sums[:, width:-width], sums[:, -width:]
        self.track, self.support = track, len(frames)
        self.counts = counts = np.maximum((frames >= 0).sum(0), 1)[:, None]
        self.means = totals / counts
        scatter = np.maximum(squares - totals * self.means, 0)
        pooled = scatter[core].sum(0) / max((counts[core] - 1).sum(), 1)
        shrunk = (scatter + _PRIOR * pooled) / (counts - 1 + _PRIOR)
        # Where the signal is steep, sampling it a fraction of a frame later changes it this much.
        jitter = np.gradient(self.means, axis=0) ** 2 / 12
        self.variances = np.maximum(shrunk * (1 + 1 / counts), jitter) + FLOOR
        self._scatter, self._background = scatter, background
        self.activity = (squares / counts)[:, track.channels :]
        """(states, channels): the mean square slope."""

    @cached_property
    def gains(self) -> Doubles:
        """(states, channels): the nats saved over the background, net of stating the means."""
        fit = (self._scatter / self.variances + self.counts * np.log(self.variances)) / 2
        gains = self._background - fit - _stating(self.counts, self.means, self.variances)
        return gains[:, : self.track.channels] + gains[:, self.track.channels :]

    def carriers(self, states: slice) -> Integers:
        """The channels that pay for their means, or else the one that comes nearest."""
        gains = self.gains[states].sum(0)
        return np.flatnonzero((gains > 0) | (gains == gains.max()))

    def model(self, states: slice, channels: Integers) -> Model:
        used = features_of(channels, self.track)
        entry = float(np.log(len(self.track) / self.support))
        means, variances = self.means[states, used], self.variances[states, used]
        return Model(channels, means, variances, self.support, entry)


def estimate(track: Track, frames: Integers, channels: Integers) -> Model:
    """The model whose states are the columns of (occurrences, states) frames."""
    return _Moments(track, frames, slice(None)).model(slice(None), channels)


def estimate_anywhere(track: Track, frames: Integers) -> Model:
    """The same, on whichever channels pay."""
    moments = _Moments(track, frames, slice(None))
    return moments.model(slice(None), moments.carriers(slice(None)))


def even_frames(times: Doubles) -> Integers:
    """Resample aligned times so that a state lasts one frame in the average occurrence."""
    pace = (times - times[:, :1]).mean(0)
    ticks = np.linspace(0, pace[-1], max(3, round(pace[-1]) + 1))
    states = np.interp(ticks, pace, np.arange(len(pace)))
    below = np.minimum(states.astype(int), len(pace) - 2)
    share = states - below
    return np.rint(times[:, below] * (1 - share) + times[:, below + 1] * share).astype(int)


def _with_flanks(track: Track, frames: Integers, reach: int) -> Integers:
    """Add the frames before and after each occurrence, up to a break or halfway to the next."""
    steps, room = np.arange(1, reach + 1), frames[1:, 0] - frames[:-1, -1] - 1
    sides = []
    for edge, sign, space in (
        (frames[:, :1], -1, np.concatenate([[frames[0, 0]], room // 2])),
        (frames[:, -1:], 1, np.concatenate([room - room // 2, [len(track) - 1 - frames[-1, -1]]])),
    ):
        flank = np.where(steps <= space[:, None], edge + sign * steps, -1)
        sides.append(np.where(np.logical_and.accumulate(track.live[flank], axis=1), flank, -1))
    return np.hstack([sides[0][:, ::-1], frames, sides[1]])


def _best_states(gains: Doubles, toll: float, shortest: int, window: int) -> slice:
    """The run of states with the greatest gain, less a toll that grows with the squared length."""
    totals, edges = np.concatenate([[0], np.cumsum(gains)]), np.arange(len(gains) + 1)
    lengths = edges - edges[:, None]
    tolls = toll * np.cumsum(np.minimum(_TOLL * (edges / window) ** 2, _MOST_TOLL))
    worth = totals - totals[:, None] - tolls[np.abs(lengths)]
    worth[(lengths < shortest) | (lengths > _LONGEST * window)] = -np.inf
    return slice(*divmod(int(worth.argmax()), len(edges)))


def reestimate(track: Track, frames: Integers, rivals: Doubles, scale: int) -> Model:
    """Estimate a model from aligned occurrences in order, and choose its ends and channels afresh.

    `rivals` is what the other motifs gain at each frame, which a state must beat to take it.
    `scale` is the length that the ends are drawn towards.
    """
    support, length = frames.shape
    reach = max(2, int(_GROWTH * length))
    frames, core = _with_flanks(track, frames, reach), slice(reach, reach + length)
    moments = _Moments(track, frames, core)
    channels = moments.carriers(core)
    gains = moments.gains[:, channels].sum(1)
    blur = np.hanning(2 * (length // 12) + 5)[1:-1]
    activity = np.convolve(moments.activity[:, channels].sum(1), blur / blur.sum(), "same")
    typical = np.sort(activity[core])[length // 2]
    gains = np.minimum(gains, gains * np.minimum(activity / (_CALM * typical + 1e-9), 1))
    toll = max(np.sort(gains[core])[length // 2], 0)
    gains -= (rivals[frames] * (frames >= 0)).sum(0) + _STATE * support
    gains[moments.counts[:, 0] < max(2, _QUORUM * support)] = -1e9
    shortest = min(length, max(4, int(min(SHORTEST + _FEW / support, _NEARLY) * scale)))
    return moments.model(_best_states(gains, toll, shortest, scale), channels)

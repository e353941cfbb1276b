"""Choosing the window, by a small pilot search at each of several scales.

A pilot's motifs grow and shrink to fit, so their lengths say more than the scale that found them.
The window is the mean of those lengths at the best scale and the two beside it, weighted by what
each saves.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.motifs.candidates import Effort
from engine.motifs.features import sampled_track
from engine.motifs.learning import Learner
from engine.motifs.seeds import Neighbourhoods
from engine.motifs.timeline import Source
from engine.parallel import each

MIN_WINDOW = 4
_FALLBACK = 32
"""The window when no pilot finds anything."""
_SCALES = [10 * 2**doubling for doubling in range(11)]
_STATES = 20
"""A pilot runs at the rate at which its window spans this many frames."""
_FRAMES, _CELLS = 3000, 2**16
"""The most frames, and frames times channels, that a pilot searches."""
_NEIGHBOURS, _ROUNDS = 3, 3
_EFFORT = Effort(pool=9, finalists=2)
_FADED = 0.3
"""Longer scales are not tried once two in a row save less than this share of the best."""
_STEADY, _MOSTLY = 0.15, 0.7
"""A motif beats time when it recurs within this share of its median interval, this often."""


@dataclass(frozen=True)
class Pilot:
    """What the search at one scale found."""

    scale: int
    length: float = 0.0
    """The typical length of its motifs, in frames of the series."""
    saving: float = 0.0
    """Bits a frame of the series."""
    interval: float = 0.0
    """The steady interval at which its main motif recurs, if there is one."""
    cyclic: bool = False
    """Whether what lies between those occurrences recurs too."""

    @property
    def weight(self) -> float:
        """Long scales get an allowance: at their lower rates they have fewer frames to save on."""
        return self.saving**4 * self.scale


def _rhythm(learner: Learner) -> tuple[float, bool]:
    """A pilot's `interval`, in frames of its track, and whether it is `cyclic`."""
    mixture = learner.mixture
    main = int(np.argmax([saving.net for saving in learner.savings(mixture)]))
    spans = mixture.spans_of(main)
    unbroken = np.diff(np.cumsum(~mixture.track.live)[spans[:, 0]]) == 0
    if unbroken.sum() < 3:
        return 0.0, False
    intervals = np.diff(spans[:, 0])
    interval = float(np.median(intervals[unbroken]))
    steady = unbroken & (np.abs(intervals - interval) <= _STEADY * interval)
    if steady.sum() < _MOSTLY * unbroken.sum():
        return 0.0, False
    between = np.column_stack([spans[:-1, 1], spans[1:, 0]])[steady]
    if np.diff(between).min() < MIN_WINDOW:
        return interval, True
    times = np.linspace(between[:, 0], between[:, 1] - 1, int(np.diff(between).mean()), axis=1)
    channels = mixture.members[main].model.channels
    return interval, bool(learner.code.saving(between, times.copy(), channels).net > 0)


def _pilot(source: Source, scale: int, seed: int) -> Pilot:
    rate, channels = max(scale // _STATES, 1), source.values.shape[1]
    track = sampled_track(source, scale, rate, min(_FRAMES, max(_CELLS // channels, 1000)), seed)
    found = Neighbourhoods.of(track, np.arange(channels), _NEIGHBOURS, scale // 10)
    seeds = found.seeds(found.usable(_NEIGHBOURS))
    learner = Learner(track, seeds, _EFFORT)
    for _ in zip(range(_ROUNDS), learner.add(seeds), strict=False):
        pass
    mixture = learner.mixture
    if (bits := sum(saving.net for saving in learner.savings(mixture))) <= 0:
        return Pilot(scale)
    length = rate * float(np.median([len(member.model) for member in mixture.members]))
    interval, cyclic = _rhythm(learner)
    return Pilot(scale, length, bits / (rate * len(track)), rate * interval, cyclic)


def pilots(source: Source, seed: int) -> Iterator[list[Pilot]]:
    """Try scales from short to long, two at a time, yielding all the pilots so far."""
    scales, done = [scale for scale in _SCALES if source.room(scale) >= 3], list[Pilot]()
    for first in range(0, len(scales), 2):
        done = done + each(lambda scale: _pilot(source, scale, seed), scales[first : first + 2])
        yield done
        savings = [pilot.saving for pilot in done]
        if max(savings[-2:]) < _FADED * max(savings):
            return


def _cycle(paying: list[Pilot], best: Pilot) -> float:
    """The length of the cycle that the best pilot's motif is a part of, or 0.

    A heartbeat's spike is the best short motif, but the whole beat is the thing that recurs.
    """
    beat = min((p.interval for p in paying if p.interval and p.scale <= best.scale), default=0)
    cyclic = any(p.cyclic and abs(p.interval - beat) < _STEADY * beat for p in paying)
    pays = any(2 * p.scale > beat and p.saving > _FADED * best.saving for p in paying)
    return beat if cyclic and pays else 0


def best_window(done: list[Pilot], source: Source) -> int:
    """The window that the pilots point to, which fits at least twice in the series."""
    paying = [pilot for pilot in done if pilot.saving > 0]
    window = float(min(_FALLBACK, source.frames / 6))
    if paying:
        best = max(paying, key=lambda pilot: pilot.weight)
        near = [pilot for pilot in paying if best.scale <= 2 * pilot.scale <= 4 * best.scale]
        weights = [pilot.weight for pilot in near]
        typical = np.exp(np.average(np.log([pilot.length for pilot in near]), weights=weights))
        window = _cycle(paying, best) or typical
    while window > MIN_WINDOW and source.room(round(window)) < 2:
        window *= 0.8
    return max(round(window), MIN_WINDOW)

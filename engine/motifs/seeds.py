"""The density of windows, and the seeds at its peaks (steps 1 to 4 of the paper's algorithm)."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from engine.motifs.arrays import Doubles, Floats, Integers, window_sums
from engine.motifs.features import Track
from engine.motifs.neighbours import NeighbourSearch

_STILL = 0.05
"""The variance a frame and channel under which a window's movement counts as none."""
_WINDOWS_A_NEIGHBOUR = 4
"""A series with fewer windows' room than this for each neighbour cannot hold so many repeats."""
_MOST = 400
"""More seeds than the mixture ever tries."""


@dataclass(frozen=True, eq=False)
class Seed:
    """A dense window and its neighbours, as starts in a track, and the channels compared."""

    starts: Integers
    channels: Integers


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """The (windows, k) neighbours of a track's windows, compared on some of its channels."""

    track: Track
    channels: Integers
    indices: Integers
    distances: Floats

    @classmethod
    def empty(cls, track: Track, channels: Integers, wanted: int) -> "Neighbourhoods":
        shape = len(track.whole), wanted
        return cls(track, channels, np.full(shape, -1), np.full(shape, np.inf, np.float32))

    def search(self, radius: int) -> NeighbourSearch:
        """The search, for a radius in frames of the series."""
        track = self.track
        radius = -(-radius // track.frontend.rate)
        return NeighbourSearch(track.levels[:, self.channels], track.whole, track.window, radius)

    def usable(self, wanted: int) -> int:
        """Lower k to what a short series has room for."""
        room = self.track.live.sum() // (_WINDOWS_A_NEIGHBOUR * self.track.window)
        return int(np.clip(room, 1, wanted))

    def density(self, k: int, stop: int | None = None) -> Floats:
        """One over the distance, a frame and channel, to the k-th neighbour; 0 if there is none."""
        cells = self.track.window * len(self.channels)
        return 1 / (self.distances[:stop, k - 1] / cells + np.float32(1e-3))

    def _movement(self) -> Doubles:
        """Each window's variance about its own mean, a frame and channel."""
        levels, window = self.track.levels[:, self.channels].astype(float), self.track.window
        squares = window_sums(np.square(levels).mean(1), window) / window
        return squares - np.square(window_sums(levels, window) / window).mean(1)

    def peaks(self, k: int) -> list[Seed]:
        """Windows denser than their neighbours and than the windows around them, best first.

        Density is weighed by the window's own movement, or the flat stretches would come first.
        """
        scores, window = self.density(k) * (self._movement() + _STILL), self.track.window
        taken, seeds = scores <= 0, []
        while len(seeds) < _MOST and not taken.all():
            best = int(np.where(taken, -1, scores).argmax())
            starts = np.concatenate([[best], self.indices[best, :k]])
            taken[max(best - window // 2, 0) : best + window // 2 + 1] = True
            for start in starts[1:].tolist():
                taken[max(start - window // 4, 0) : start + window // 4 + 1] = True
            seeds.append(Seed(starts, self.channels))
        return seeds

    def seeds(self, k: int) -> list[Seed]:
        """The peaks for k neighbours, with those of single pairs, which may be all there is."""
        lists = [self.peaks(each) for each in dict.fromkeys([k, 1])]
        if len(self.track) > 40 * self.track.window:
            return lists[0] + lists[-1][:4] * (k > 1)
        return [seed for pair in zip_longest(*lists) for seed in pair if seed]

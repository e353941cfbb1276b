"""The density of windows, and the seeds at its peaks (steps 1 to 4 of the paper's algorithm)."""

from collections import deque
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from engine.motifs.arrays import Doubles, Floats, Integers, window_sums
from engine.motifs.features import Track
from engine.motifs.neighbours import CHUNK, NeighbourSearch
from engine.parallel import spans

_WINDOWS_A_NEIGHBOUR = 3
"""A series with fewer windows' room than this for each neighbour cannot hold so many repeats."""
_IDENTICAL = 1e-3
"""Added to every distance, so that exact copies have a finite density."""
_MOST = 400
"""More seeds than the mixture ever tries."""
_PAIRS, _A_CHANNEL = 8, 2
"""Seeds that are a single pair of windows, and seeds from each channel searched alone."""


@dataclass(frozen=True, eq=False)
class Seed:
    """A dense window and its neighbours, as starts in a track, and the channels compared."""

    starts: Integers
    channels: Integers
    score: float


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

    @classmethod
    def of(cls, track: Track, channels: Integers, wanted: int, radius: int) -> "Neighbourhoods":
        """Search a short track in one go."""
        found = cls.empty(track, channels, wanted)
        deque(found.search(radius).fill(found.indices, found.distances, together=16), maxlen=0)
        return found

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
        return np.reciprocal(self.distances[:stop, k - 1] / cells + _IDENTICAL, dtype=np.float32)

    def _movement(self) -> Doubles:
        """Each window's variance about its own mean, a frame and channel."""
        levels, window = self.track.levels[:, self.channels].astype(float), self.track.window
        squares = window_sums(np.square(levels).mean(1), window) / window
        return squares - np.square(window_sums(levels, window) / window).mean(1)

    def peaks(self, k: int, most: int = _MOST) -> list[Seed]:
        """Windows denser than their neighbours and than the windows around them, best first.

        Density is weighed by the window's own movement, or the flat stretches would come first.
        """
        scores, window = self.density(k) * self._movement(), self.track.window
        taken, seeds = scores <= 1e-6, list[Seed]()
        for best in np.argsort(-scores).tolist():
            if len(seeds) == most:
                break
            if taken[best]:
                continue
            starts = np.concatenate([[best], self.indices[best, :k]])
            taken[max(best - window // 2, 0) : best + window // 2 + 1] = True
            for start in starts[1:].tolist():
                taken[max(start - window // 4, 0) : start + window // 4 + 1] = True
            seeds.append(Seed(starts, self.channels, float(scores[best])))
        return seeds

    def seeds(self, k: int) -> list[Seed]:
        """The peaks for k neighbours, with those of single pairs, which may be all there is."""
        lists = [self.peaks(k), self.peaks(1, _PAIRS) if k > 1 else []]
        return [seed for pair in zip_longest(*lists) for seed in pair if seed]


def channel_seeds(track: Track, channel: int, k: int, pairs: int) -> list[Seed]:
    """The best seeds on one channel alone, from about so many pairs of windows.

    A motif in a few of many channels is lost among the rest when whole frames are compared. This
    search has to be cheap, so it does not warp, and tries only some stretches of windows.
    """
    found = Neighbourhoods.empty(track, np.array([channel]), k)
    search, chunks = found.search(0), spans(len(track.whole), CHUNK)
    for span in chunks[:: -(-(len(track) ** 2) // pairs)]:
        found.indices[slice(*span)], found.distances[slice(*span)] = search.rows(span, k)
    return found.peaks(k, _A_CHANNEL)

"""Passes over a whole series, a block at a time: the background's length, and the occurrences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.motifs.arrays import Doubles, Integers, window_sums
from engine.motifs.coding import BITS, Code, Saving
from engine.motifs.features import Frontend
from engine.motifs.mixture import Member, Mixture
from engine.motifs.models import Model
from engine.motifs.timeline import BREAK, Source
from engine.parallel import each, spans

_BLOCK = 2**17
"""Frames times channels in a block, which keeps a step short."""
_BLOCK_WINDOWS = 40
"""A block is at least this many windows, so that little of it is decoded twice."""
ANOMALIES = 10


def background_bits(source: Source) -> Iterator[tuple[float, float]]:
    """Yield the share of the series coded with no motif, and the bits so far."""
    timeline, total = source.timeline(1), 0.0

    def measure(span: tuple[int, int]) -> float:
        block = timeline[slice(*span)]
        values, live = source.read(block, 1), block != BREAK
        if live.sum() < 2:
            return 0.0
        values = values[live] - values[live].mean(0)
        # A slow drift widens a channel without making its detail any less worth sending.
        scales = np.minimum(values.std(0), 4 * np.diff(values, axis=0).std(0))
        return Code(values / np.maximum(scales, 1e-9), live[live]).bits

    blocks = spans(len(timeline), max(_BLOCK // source.values.shape[1], 512))
    for first, stop in spans(len(blocks), 2):
        total += sum(each(measure, blocks[first:stop]))
        yield stop / len(blocks), total


@dataclass(frozen=True, eq=False)
class Block:
    """A decoded part of a series. It answers for the track's frames before `stop`."""

    mixture: Mixture
    stop: int
    progress: float

    @property
    def occurrences(self) -> Integers:
        mixture = self.mixture
        rows = np.column_stack([mixture.labels, mixture.track.locate(mixture.spans)])
        return rows[mixture.spans[:, 1] <= self.stop]

    def of_first(self, count: int) -> "Block":
        """The same frames, decoded with only the first few models."""
        return replace(self, mixture=Mixture(self.mixture.track, self.mixture.members[:count]))

    def aligned(self, index: int) -> tuple[Integers, Doubles]:
        """One motif's spans in the track, and its states' times."""
        spans = self.mixture.spans_of(index)
        own = spans[:, 1] <= self.stop
        return spans[own], self.mixture.times_of(index)[own]

    def alignment(self, index: int) -> Doubles:
        """(occurrences, states): when each state is passed, in frames of the series."""
        spans, times = self.aligned(index)
        rate = self.mixture.track.frontend.rate
        return np.maximum(times - spans[:, :1], 0) * rate + (rate - 1) / 2

    def savings(self) -> list[Saving]:
        if not len(self.mixture):
            return []
        track = self.mixture.track
        code = Code(track.levels.astype(float), track.live)
        return each(
            lambda index: code.saving(
                *self.aligned(index), self.mixture.members[index].model.channels
            ),
            range(len(self.mixture)),
        )

    def rest(self) -> Integers:
        track = self.mixture.track
        found = np.minimum(track.rest(self.mixture.spans), self.stop)
        return track.locate(found[found[:, 0] < found[:, 1]])

    def anomalies(self) -> tuple[Integers, Doubles]:
        """The windows that the models explain worst, and their excess bits a frame."""
        track, window = self.mixture.track, self.mixture.track.window
        costs = window_sums(track.background.sum(1) - self.mixture.frame_gains(), window)
        costs = np.where(track.whole, costs, np.nan)[: max(self.stop - window + 1, 0)]
        if np.isnan(costs).all():
            return np.empty((0, 2), int), np.empty(0)
        excess = np.nan_to_num(BITS * (costs - np.nanmedian(costs)) / window)
        starts, left = list[int](), excess.copy()
        while len(starts) < ANOMALIES and left.max() > 0:
            starts.append(int(left.argmax()))
            left[max(starts[-1] - window + 1, 0) : starts[-1] + window] = 0
        found = np.array(starts, int)
        return track.locate(np.column_stack([found, found + window])), excess[found]


def decode(source: Source, frontend: Frontend, models: Sequence[Model]) -> Iterator[Block]:
    """Find the models in every frame. Blocks overlap, so that no occurrence is cut in two."""
    timeline, first = source.timeline(frontend.rate), 0
    margin = 2 * max([frontend.window, *map(len, models)])
    size = max(_BLOCK // source.values.shape[1], _BLOCK_WINDOWS * frontend.window)
    while first < len(timeline):
        track = frontend.track(source, timeline[first : first + size + margin])
        mixture = Mixture(track, each(partial(Member.of, 0, track=track, scale=0), models))
        stop = len(track)
        if first + stop < len(timeline):
            stop = max(size, mixture.spans[mixture.spans[:, 0] < size, 1].max(initial=0))
        first += stop
        yield Block(mixture, stop, first / len(timeline))

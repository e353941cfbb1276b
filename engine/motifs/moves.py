"""Ways to reshape a mixture's members. Each returns a trial, with the changed members last."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain

import numpy as np

from engine.motifs.arrays import Doubles, Integers
from engine.motifs.features import Track
from engine.motifs.mixture import Member, Mixture, polish
from engine.motifs.models import SHORTEST, Matches, estimate, even_frames, features_of

_PERIODIC, _MORE_OFTEN = 0.8, 1.4
"""Half a model replaces it when it keeps this share of the gain and occurs this much more often."""
_SMALLEST_HALF = 3
"""The fewest occurrences that a split may set apart."""
_OVERLAPPING = 1.2
"""Two sets overlap when their means differ by less than this many times their scatter."""
_DOUBT = 10
"""Alternations assumed beforehand, so that a few occurrences in a row prove nothing."""
_COMPARED = 30
"""Occurrences enough to tell whether two motifs look alike."""
_PAUSE, _HOME = 0.1, 0.3
"""At a pause the movement falls to this share of that on either side, and the signal is back
where it began or ends, to within this share of its mean distance from there."""
_PIECE, _BALANCE = 0.35, 0.2
"""Each side of a cut lasts this share of a window, and moves this share as much as the other."""
_ATTACHED, _ACCOMPANIED = 0.8, 0.7
"""The shares of the rarer and of the commoner motif's occurrences that must adjoin for a join."""
_LONGEST_JOIN = 4
"""In windows."""
_SEAM = 0.5
"""Two parts meet in mid-movement if it does not fall below this share of the calmer part's."""


def shorten(mixture: Mixture) -> Mixture:
    """Cut the last member down to one cycle, if it spans several of a rhythm."""
    track, last = mixture.track, len(mixture) - 1
    others = mixture.without(last)
    while (frames := mixture.typical_frames(last)) is not None:
        member, half = mixture.members[last], frames.shape[1] // 2
        if half < max(4, SHORTEST * track.window):
            break
        model = estimate(track, frames[:, :half], member.model.channels)
        member = member.becoming(model, track)
        if others.plus(member).counts[-1] <= mixture.counts[-1]:
            break
        halved = polish(others, member)
        if len(halved.spans_of(last)) < _MORE_OFTEN * len(mixture.spans_of(last)):
            break
        if halved.worth - others.worth < _PERIODIC * (mixture.worth - others.worth):
            break
        mixture = halved
    return mixture


def _mingling(first: Integers, second: Integers) -> float:
    """How often two sets of starts alternate, as a share of what chance would give."""
    kinds = np.argsort(np.concatenate([first, second]), kind="stable") < len(first)
    by_chance = 2 * len(first) * len(second) / len(kinds)
    return min((np.count_nonzero(np.diff(kinds)) + _DOUBT) / (by_chance + _DOUBT), 1)


@dataclass(frozen=True)
class Contrast:
    """How two sets of aligned occurrences differ, in mean squares of their features."""

    difference: float
    """Between their two means, less what chance would give."""
    movement: float
    """Of their common mean, over time."""
    scatter: float
    """Of the occurrences about their own set's mean."""
    mingling: float
    """1 if the two kinds come in random order, and less if each keeps to its own part of time."""
    slip: float
    """The share of the difference that a shift of under one frame could make."""

    @classmethod
    def of(cls, track: Track, channels: Integers, *sets: Integers) -> "Contrast":
        shapes = [track.features[frames][..., features_of(channels, track)] for frames in sets]
        first, second = (shape.mean(0) for shape in shapes)
        scatters = [float(shape.var(0).mean()) for shape in shapes]
        chance = sum(each / max(len(s) - 1, 1) for each, s in zip(scatters, sets, strict=True))
        steps = np.abs(np.diff(np.pad((first + second) / 2, [(1, 1), (0, 0)], "edge"), axis=0))
        apart = np.abs(first - second)
        beyond = np.maximum(apart - np.maximum(steps[1:], steps[:-1]), 0)
        return cls(
            float(np.square(apart).mean()) - chance,
            float((first + second).var(0).mean()) / 4,
            sum(scatters) / 2,
            _mingling(*(frames[:, 0] for frames in sets)),
            1 - float(np.square(beyond).sum() / (np.square(apart).sum() + 1e-9)),
        )

    @property
    def overlapping(self) -> bool:
        """Whether an occurrence of one might pass for the other."""
        return self.difference < _OVERLAPPING * self.scatter

    @property
    def aliased(self) -> bool:
        """Whether the two are one sharp shape, which the frames catch at different moments."""
        return not self.overlapping and self.slip > 0.999

    @property
    def unlikeness(self) -> float:
        """Under 1, the two are more one shape than two."""
        return self.difference / (self.movement + 1e-9)


def _two_groups(shapes: Doubles) -> list[Integers]:
    """Part the rows where their first principal component parts best; the smaller group first."""
    scores = shapes @ shapes[np.square(shapes).sum(1).argmax()]
    for _ in range(12):  # Power iteration.
        scores = shapes @ (scores / (np.abs(scores).max() + 1e-9) @ shapes)
    order, sizes = np.argsort(scores), np.arange(_SMALLEST_HALF, len(shapes) - _SMALLEST_HALF + 1)
    between = np.cumsum(scores[order])[sizes - 1] ** 2 / (sizes * (len(shapes) - sizes))
    return sorted(np.split(order, [sizes[between.argmax()]]), key=len)


def split(mixture: Mixture, index: int, name: int) -> tuple[Mixture, Contrast] | None:
    """Part a member's occurrences into two kinds. The rarer takes the new `name`."""
    member, track, times = mixture.members[index], mixture.track, mixture.times_of(index)
    if len(times) < 2 * _SMALLEST_HALF:
        return None
    frames, channels = even_frames(times), member.model.channels
    shapes = track.features[frames][..., features_of(channels, track)]
    shapes = (shapes - shapes.mean(0)) / np.sqrt(member.model.variances.mean(0))
    rare, common = (frames[rows] for rows in _two_groups(shapes.reshape(len(frames), -1)))
    trial = mixture.without(index).plus(
        member.becoming(estimate(track, common, channels), track),
        Member.of(name, estimate(track, rare, channels), track, member.scale),
    )
    return trial, Contrast.of(track, channels, rare, common)


def _ends_near(matches: Matches, spans: Integers) -> Integers:
    """Where a model would end the occurrences of another."""
    return matches.best_ends(spans[:, 1], len(matches.model) // 2)


def closest(mixture: Mixture, index: int) -> tuple[int, Contrast] | None:
    """The member whose occurrences this one's differ least from, for their movement."""
    options = []
    for other, member in enumerate(mixture.members):
        own, theirs = (
            mixture.spans_of(other)[:, 1],
            _ends_near(member.matches, mixture.spans_of(index)),
        )
        if other != index and len(own) and 2 * len(theirs) > mixture.counts[index]:
            sets = (member.matches.times(ends[:_COMPARED]).astype(int) for ends in (own, theirs))
            options.append((other, Contrast.of(mixture.track, member.model.channels, *sets)))
    return min(options, key=lambda option: option[1].unlikeness, default=None)


def merge(mixture: Mixture, keep: int, absorb: int) -> Mixture:
    """Teach one member the occurrences of another, which goes."""
    member, track = mixture.members[keep], mixture.track
    theirs = _ends_near(member.matches, mixture.spans_of(absorb))
    ends = np.union1d(mixture.spans_of(keep)[:, 1], theirs)
    model = estimate(track, even_frames(member.matches.times(ends)), member.model.channels)
    return mixture.without(keep, absorb).plus(member.becoming(model, track))


def _activity(track: Track, frames: Integers, channels: Integers) -> Doubles:
    """The mean square slope of aligned occurrences, over each three states."""
    activity = np.square(track.features[frames][..., channels + track.channels]).mean((0, 2))
    return np.convolve(activity, np.ones(3) / 3, "same")


def _pause(track: Track, frames: Integers, channels: Integers) -> int | None:
    """The state at which aligned occurrences come to rest between two movements, if they do."""
    piece = max(4, round(_PIECE * track.window))
    if frames.shape[1] <= 2 * piece:
        return None
    activity = _activity(track, frames, channels)
    state = piece + int(activity[piece:-piece].argmin())
    calmer, livelier = sorted(side.mean() for side in np.split(activity, [state]))
    levels = track.levels[frames][..., channels].mean(0)
    away = np.square(levels - levels[state]).sum(1)
    at_home = min(away[: piece // 2].min(), away[-piece // 2 :].min()) < _HOME * away.mean()
    still = activity[state] < _PAUSE * calmer
    return state if at_home and still and calmer > _BALANCE * livelier else None


def cut(mixture: Mixture, index: int, name: int) -> Mixture | None:
    """Cut a member in two at a pause. The later part takes the new `name`."""
    member, track, frames = mixture.members[index], mixture.track, mixture.typical_frames(index)
    if frames is None or (state := _pause(track, frames, member.model.channels)) is None:
        return None
    if 4 * np.median(frames[1:, 0] - frames[:-1, -1]) < frames.shape[1]:
        return None  # A rhythm's cycle may begin anywhere, so its pause parts nothing.
    head, tail = (estimate(track, f, member.model.channels) for f in np.hsplit(frames, [state]))
    return mixture.without(index).plus(
        Member.of(member.name, head, track, len(head)), Member.of(name, tail, track, len(tail))
    )


def _joined(mixture: Mixture, rows: Integers) -> tuple[Member, bool]:
    """One member for these occurrences and the ones after them, and whether they meet in
    mid-movement."""
    track, ends = mixture.track, mixture.spans[:, 1]
    first, second = (mixture.members[index] for index in mixture.labels[rows[0] : rows[0] + 2])
    head, tail = first.matches.times(ends[rows]), second.matches.times(ends[rows + 1])
    frames = even_frames(np.hstack([head, tail]))
    channels = np.union1d(first.model.channels, second.model.channels)
    activity, reach = _activity(track, frames, channels), max(2, track.window // 4)
    middle = frames.shape[1] * head.shape[1] // (head.shape[1] + tail.shape[1])
    calmer = min(np.median(side) for side in np.split(activity, [middle]))
    flowing = activity[max(middle - reach, 0) : middle + reach].min() > _SEAM * calmer
    rarer = min(first, second, key=lambda member: mixture.counts[mixture.members.index(member)])
    joined = rarer.becoming(estimate(track, frames, channels), track)
    return replace(joined, scale=frames.shape[1]), bool(flowing)


def _attachments(mixture: Mixture) -> Iterator[dict[tuple[int, int], Integers]]:
    """For each member that seldom stands alone, the pairs that it is a part of, and where they
    begin. Several may share it, as "one" and "seven" share their ending."""
    spans, labels, counts = mixture.spans, mixture.labels, mixture.counts
    unbroken = np.diff(np.cumsum(~mixture.track.live)[spans[:, 0]]) == 0
    near = spans[1:, 0] - spans[:-1, 1] <= mixture.track.window // 2
    adjoining = np.flatnonzero(unbroken & near & (np.diff(labels) != 0))
    codes = labels[adjoining] * len(mixture) + labels[adjoining + 1]
    shared = defaultdict[tuple[int, int], dict[tuple[int, int], Integers]](dict)
    for code in np.unique(codes).tolist():
        pair, rows = divmod(code, len(mixture)), adjoining[codes == code]
        side = int(counts[pair[1]] > counts[pair[0]])
        if len(rows) >= max(2, _ATTACHED * counts[pair[1 - side]]):
            shared[pair[side], side][pair] = rows
    for (index, _), pairs in shared.items():
        if sum(map(len, pairs.values())) >= _ACCOMPANIED * counts[index]:
            yield pairs


def joins(mixture: Mixture) -> Iterator[tuple[Mixture, bool]]:
    """Join members that nearly always adjoin; say whether they meet in mid-movement."""
    for pairs in _attachments(mixture):
        joined, flowing = zip(*(_joined(mixture, rows) for rows in pairs.values()), strict=True)
        if max(member.scale for member in joined) <= _LONGEST_JOIN * mixture.track.window:
            others = mixture.without(*chain(*pairs))
            yield reduce(polish, joined, others), all(flowing)

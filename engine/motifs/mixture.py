"""Motif models that compete for a track's frames, and the moves that change the set of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.motifs.arrays import Doubles, Integers, paint
from engine.motifs.decoding import schedule
from engine.motifs.features import FLOOR, Track
from engine.motifs.models import SHORTEST, Matches, Model, estimate, even_frames, reestimate
from engine.parallel import each

_TYPICAL = 0.3
"""Only occurrences with this share of a good one's gain teach the model, or it would blur."""
_POLISHES = 6
_PERIODIC = 0.8
"""Half a model replaces it when it occurs more often and keeps this share of the gain."""
_SMALLEST_HALF = 3
"""The fewest occurrences that a split may set apart."""


@dataclass(frozen=True, eq=False)
class Member:
    """A motif in a mixture. It keeps its `name` as it is re-estimated."""

    name: int
    seed: Model
    """The model that it began as."""
    matches: Matches

    @property
    def model(self) -> Model:
        return self.matches.model

    def becoming(self, model: Model, track: Track) -> "Member":
        return replace(self, matches=Matches(model, track))


class Mixture:
    """Members, and the occurrences of theirs that gain most without overlapping."""

    def __init__(self, track: Track, members: Sequence[Member] = ()) -> None:
        self.track, self.members = track, tuple(members)
        matches = [member.matches for member in members]
        spans = np.concatenate([np.empty((0, 2), int), *(m.spans for m in matches)])
        gains = np.concatenate([np.empty(0), *(m.gains for m in matches)])
        chosen = np.empty(len(spans), int)
        chosen = chosen[: schedule(spans, gains, len(track), chosen)][::-1]
        self.spans, self.gains = spans[chosen], gains[chosen]
        self.labels = np.searchsorted(np.cumsum([len(m.gains) for m in matches]), chosen, "right")
        self.gain = float(self.gains.sum())

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def worth(self) -> float:
        """The log-likelihood gained over the background, less the cost of the models, in nats."""
        return self.gain - sum(member.model.cost for member in self.members)

    def plus(self, *members: Member) -> "Mixture":
        return Mixture(self.track, (*self.members, *members))

    def without(self, *indices: int) -> "Mixture":
        return Mixture(self.track, [m for i, m in enumerate(self.members) if i not in indices])

    def spans_of(self, index: int) -> Integers:
        return self.spans[self.labels == index]

    def times_of(self, index: int) -> Doubles:
        return self.members[index].matches.times(self.spans_of(index)[:, 1])

    def gain_of(self, index: int) -> float:
        return float(self.gains[self.labels == index].sum())

    def density_of(self, index: int) -> float:
        """A member's occurrences, over their mean squared distance from it a frame and channel."""
        model, frames = self.members[index].model, np.rint(self.times_of(index)).astype(int)
        if not len(frames):
            return 0.0
        levels = self.track.levels[frames][..., model.channels]
        return len(frames) / (float(np.square(levels - levels.mean(0)).mean()) + FLOOR)

    def frame_gains(self, but: int = -1) -> Doubles:
        """Each occurrence's gain spread over its frames, leaving out one member's."""
        spans, gains = self.spans[self.labels != but], self.gains[self.labels != but]
        return paint(spans, gains / (spans[:, 1] - spans[:, 0]), len(self.track))

    def typical_frames(self, index: int) -> Integers | None:
        """A member's good occurrences, aligned as (occurrences, states), if it has two."""
        gains = self.gains[self.labels == index]
        if len(gains) < 2:
            return None
        ordered = np.sort(gains)
        bar = min(_TYPICAL * ordered[min(3 * len(gains) // 4, len(gains) - 2)], ordered[-2])
        return even_frames(self.times_of(index)[gains >= bar])

    def refitted(self, index: int) -> Member | None:
        """A member re-estimated from its occurrences."""
        if (frames := self.typical_frames(index)) is None:
            return None
        model = reestimate(self.track, frames, self.frame_gains(but=index))
        return self.members[index].becoming(model, self.track)


def settle(mixture: Mixture, rounds: int = 1) -> Mixture:
    """Re-estimate every member (Viterbi training). One left with a single occurrence is dropped."""
    for _ in range(rounds):
        members = each(mixture.refitted, range(len(mixture)))
        mixture = Mixture(mixture.track, [member for member in members if member])
    return mixture


def polish(others: Mixture, member: Member) -> Mixture:
    """Add a member, and re-estimate it alone until it gains no more."""
    best = latest = others.plus(member)
    for turn in range(_POLISHES):
        if (refitted := latest.refitted(len(others))) is None:
            break
        latest = others.plus(refitted)
        rise = latest.worth - best.worth
        if rise > 0 or turn == 0:
            best = latest
        if turn > 1 and rise < 0.01 * abs(best.worth - others.worth):
            break
    return best


def shorten(mixture: Mixture, index: int) -> Mixture:
    """Cut a member that spans several cycles of a rhythm down to one. It becomes the last."""
    track, others = mixture.track, mixture.without(index)
    while (frames := mixture.typical_frames(index)) is not None:
        member, half = mixture.members[index], frames.shape[1] // 2
        if half < max(4, SHORTEST * track.window):
            break
        model = estimate(track, frames[:, :half], member.model.channels)
        halved = polish(others, member.becoming(model, track))
        more_often = len(halved.spans_of(len(others))) >= 1.4 * len(mixture.spans_of(index))
        if not more_often or halved.worth - others.worth < _PERIODIC * (
            mixture.worth - others.worth
        ):
            break
        mixture, index = halved, len(others)
    return mixture


def split(mixture: Mixture, index: int, name: int) -> Mixture | None:
    """Part a member's occurrences along the direction in which they differ most.

    The two halves become the last members, and the smaller takes the new `name`.
    """
    member, track = mixture.members[index], mixture.track
    frames = even_frames(mixture.times_of(index))
    if len(frames) < 2 * _SMALLEST_HALF:
        return None
    shapes = track.features[frames]
    shapes = shapes - shapes.mean(0)
    shapes = (shapes / np.sqrt(shapes.var(axis=(0, 1)) + 0.1)).reshape(len(frames), -1)
    scores = shapes @ shapes[np.square(shapes).sum(1).argmax()]
    for _ in range(12):  # Power iteration for the first principal component.
        scores = shapes @ (scores / (np.abs(scores).max() + 1e-9) @ shapes)
    order, sizes = np.argsort(scores), np.arange(_SMALLEST_HALF, len(frames) - _SMALLEST_HALF + 1)
    between = np.cumsum(scores[order], dtype=float)[sizes - 1] ** 2 / (
        sizes * (len(frames) - sizes)
    )
    small, large = sorted(np.split(order, [sizes[between.argmax()]]), key=len)
    kept, new = (estimate(track, frames[part], member.model.channels) for part in (large, small))
    halves = member.becoming(kept, track), Member(name, new, Matches(new, track))
    return mixture.without(index).plus(*halves)


def merge(mixture: Mixture, keep: int, absorb: int) -> Mixture:
    """Teach one member the occurrences of another, which goes. The union becomes the last."""
    member, track = mixture.members[keep], mixture.track
    theirs = member.matches.best_ends(mixture.spans_of(absorb)[:, 1], len(member.model) // 2)
    ends = np.union1d(mixture.spans_of(keep)[:, 1], theirs)
    model = estimate(track, even_frames(member.matches.times(ends)), member.model.channels)
    return polish(mixture.without(keep, absorb), member.becoming(model, track))

"""Motif models that compete for a track's frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.motifs.arrays import Doubles, Integers, paint
from engine.motifs.decoding import schedule
from engine.motifs.features import FLOOR, Track
from engine.motifs.models import Matches, Model, even_frames, match_all, reestimate

_GOOD, _TYPICAL = 0.95, 0.5
"""Only an occurrence with half the gain of a very good one teaches the model, or it would blur
until it fitted several motifs."""
_POLISHES = 6
"""The most re-estimations of a candidate; each lets it grow or slide by a part of its length."""
_CONVERGED = 0.02
"""The share of its worth that a re-estimation must add, for another to be tried."""
_DISTURBED = 0.03
"""A member whose frames change by less than this share needs no re-estimation."""


@dataclass(frozen=True, eq=False)
class Member:
    """A motif in a mixture. It keeps its `name` as it is re-estimated."""

    name: int
    seed: Model
    """The model that it began as."""
    matches: Matches
    scale: int
    """The length that its ends are drawn towards: the window, until it is cut or joined."""

    @classmethod
    def of(cls, name: int, model: Model, track: Track, scale: int) -> "Member":
        return cls(name, model, Matches(model, track), scale)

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

    @cached_property
    def _spans(self) -> list[Integers]:
        order = np.argsort(self.labels, kind="stable")
        spans, edges = self.spans[order], [0, *np.cumsum(self.counts).tolist()]
        return [spans[first:stop] for first, stop in pairwise(edges)]

    @cached_property
    def counts(self) -> Integers:
        """How often each member occurs."""
        return np.bincount(self.labels, minlength=len(self))

    def spans_of(self, index: int) -> Integers:
        return self._spans[index]

    @cached_property
    def keys(self) -> list[tuple[Model, bytes]]:
        """For each member, a value that is equal wherever its model has the same occurrences."""
        return [(m.model, self.spans_of(i).tobytes()) for i, m in enumerate(self.members)]

    def _covered(self) -> dict[Member, float]:
        frames = np.bincount(self.labels, self.spans[:, 1] - self.spans[:, 0], len(self))
        return dict(zip(self.members, frames.tolist(), strict=True))

    def disturbed(self, before: "Mixture") -> list[int]:
        """The members that are new, or that have lost or gained a fair part of their frames."""
        earlier = before._covered()
        return [
            index
            for index, (member, frames) in enumerate(self._covered().items())
            if abs(frames - earlier.get(member, 0)) >= _DISTURBED * earlier.get(member, 0)
        ]

    def times_of(self, index: int) -> Doubles:
        return self.members[index].matches.times(self.spans_of(index)[:, 1])

    def gain_of(self, index: int) -> float:
        return float(self.gains[self.labels == index].sum())

    def own_share(self, index: int) -> float:
        """The share of a member's gain that the others could not make up if it went."""
        return (self.gain - self.without(index).gain) / max(self.gain_of(index), 1e-9)

    def density_of(self, index: int) -> float:
        """A member's occurrences, over the square of their variance about its states."""
        model, frames = self.members[index].model, np.rint(self.times_of(index)).astype(int)
        if not len(frames):
            return 0.0
        levels = self.track.levels[frames][..., model.channels]
        return len(frames) / (float(np.square(levels - levels.mean(0)).mean()) + FLOOR) ** 2

    def frame_gains(self, but: int = -1) -> Doubles:
        """Each occurrence's gain spread over its frames, leaving out one member's."""
        rates = self.gains * (self.labels != but) / (self.spans[:, 1] - self.spans[:, 0])
        return paint(self.spans, rates, len(self.track))

    def typical_frames(self, index: int) -> Integers | None:
        """A member's good occurrences, aligned as (occurrences, states), if it has two."""
        gains = self.gains[self.labels == index]
        if len(gains) < 2:
            return None
        ordered = np.sort(gains)
        bar = min(_TYPICAL * ordered[min(int(_GOOD * len(gains)), len(gains) - 2)], ordered[-2])
        return even_frames(self.times_of(index)[gains >= bar])

    def refitted(self, index: int) -> Model | None:
        """A member's model, re-estimated from its occurrences."""
        if (frames := self.typical_frames(index)) is None:
            return None
        rivals = self.frame_gains(but=index)
        return reestimate(self.track, frames, rivals, self.members[index].scale)


def settle(mixture: Mixture, rounds: int = 1, since: Mixture | None = None) -> Mixture:
    """Re-estimate the members (Viterbi training), dropping any that occurs only once.

    Given the mixture that this one came from, leave alone those that the change did not disturb.
    """
    changing = range(len(mixture)) if since is None else mixture.disturbed(since)
    names = {mixture.members[index].name for index in changing}
    for _ in range(rounds):
        indices = [index for index, member in enumerate(mixture.members) if member.name in names]
        models = {index: model for index in indices if (model := mixture.refitted(index))}
        matches = dict(zip(models, match_all([*models.values()], mixture.track), strict=True))
        members = [
            replace(member, matches=matches[index]) if index in matches else member
            for index, member in enumerate(mixture.members)
            if index in matches or index not in indices
        ]
        mixture = Mixture(mixture.track, members)
    return mixture


def polish(others: Mixture, member: Member) -> Mixture:
    """Add a member, and re-estimate it alone until it gains no more."""
    best = latest = others.plus(member)
    for turn in range(_POLISHES):
        if (refitted := latest.refitted(len(others))) is None:
            break
        latest = others.plus(member.becoming(refitted, others.track))
        if latest.counts[-1] < 2:
            break
        rise = latest.worth - best.worth
        # A seed's own worth is inflated, as its windows were picked for being alike.
        if rise > 0 or turn == 0:
            best = latest
        if turn > 0 and rise < _CONVERGED * abs(best.worth - others.worth):
            break
    return best

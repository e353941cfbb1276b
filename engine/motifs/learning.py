"""Greedy mixture learning (steps 5 to 9 of the paper's algorithm), as a stream of moves.

Likelihood against the background regimes proposes a change, and the description length decides it.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from engine.motifs import moves
from engine.motifs.arrays import Integers
from engine.motifs.candidates import Candidates, Effort
from engine.motifs.coding import BITS, Code, Saving
from engine.motifs.features import Track
from engine.motifs.mixture import Member, Mixture, settle
from engine.motifs.models import Model
from engine.motifs.seeds import Seed, channel_seeds
from engine.parallel import each, spans

MAX_MOTIFS = 50
_PATIENCE = 3
"""Rounds in a row without a new motif, after which adding stops."""
_DISTINCT = 0.3
"""The share of its gain that a motif must owe to itself alone. With less it is a variant: the
others would explain its occurrences nearly as well."""
_UNLIKENESS, _PRICES = (0.7, 1.2), (1.2, 0.25)
"""Nats a state and channel that telling two motifs apart must save. Given enough occurrences, any
two ways of saying one word pay for a model each, so look-alikes have to pay much more. The price
is halved for two that do not overlap, and is lower for two that keep to different times."""
_SLIGHT = 0.25
"""A cut at a pause may lose this share of a motif's saving; a longer motif must add as much."""
_FAINT = 0.2
"""A motif goes if it saves less than this share of what the others do, a frame and channel."""
_MANY_CHANNELS = 4
"""With so many channels, a motif may be too small a part of a frame to stand out."""
_CHANNEL_PAIRS = 2**30
"""Pairs of windows compared in all the searches of single channels together."""


@dataclass(frozen=True, eq=False)
class Move:
    """Something tried on the mixture."""

    kind: str
    kept: bool | None
    spans: Integers = field(default_factory=lambda: np.empty((0, 2), int))
    """The occurrences of the motif in question."""
    bits: float = 0.0
    """What the move saved, or would have."""
    reason: str = ""


@dataclass(frozen=True)
class Refusal:
    """A candidate that was turned down."""

    density: float
    bits: float


class Learner:
    """A mixture on one track, which its methods change, yielding each move as it is made."""

    def __init__(self, track: Track, seeds: list[Seed], effort: Effort) -> None:
        self.mixture, self.code = Mixture(track), Code(track.levels.astype(float), track.live)
        self.refused: list[Refusal] = []
        """The candidates turned down since the last one was taken."""
        self._seeds, self._effort, self._names = seeds, effort, iter(range(2**62))
        self._savings: dict[tuple[Model, bytes], Saving] = {}

    def fork(self) -> "Learner":
        """A learner that carries on from here, and leaves this one as it is."""
        other = copy(self)
        other._names, other._savings = copy(self._names), dict(self._savings)
        return other

    def saving(self, mixture: Mixture, index: int) -> Saving:
        if (key := mixture.keys[index]) not in self._savings:
            times, channels = mixture.times_of(index), mixture.members[index].model.channels
            self._savings[key] = self.code.saving(mixture.spans_of(index), times, channels)
        return self._savings[key]

    def savings(self, mixture: Mixture) -> list[Saving]:
        return [self.saving(mixture, index) for index in range(len(mixture))]

    def _gain(self, trial: Mixture) -> float:
        """The bits by which a trial shortens the present description."""
        before, after = ({key: i for i, key in enumerate(m.keys)} for m in (self.mixture, trial))
        gained = sum(self.saving(trial, i).net for key, i in after.items() if key not in before)
        lost = sum(
            self.saving(self.mixture, i).net for key, i in before.items() if key not in after
        )
        return gained - lost

    def _added(self, trial: Mixture) -> float:
        """The bits that a trial's new members save."""
        return sum(self.saving(trial, i).net for i in range(len(self.mixture), len(trial)))

    def _merit(self, trial: Mixture) -> float:
        usable = trial.counts[-1] > 1 and not trial.members[-1].model.still
        return self._gain(trial) if usable else -np.inf

    def _judge(self, kind: str, trial: Mixture, kept: bool, reason: str = "") -> Move:
        """Take up a trial or leave it."""
        move = Move(kind, kept, trial.spans_of(len(trial) - 1), self._gain(trial), reason)
        if kept:
            self.mixture = trial
        return move

    def _each_member(self, members: list[Member]) -> Iterator[int]:
        """The present index of each of these that is still there. The list may grow meanwhile."""
        for member in members:
            if member in self.mixture.members:
                yield self.mixture.members.index(member)

    def learn(self, k: int) -> Iterator[Move]:
        """The whole search under the description length."""
        yield from self.add(self._seeds)
        yield from self._add_by_channel(k)
        for reshape in self._merge, self._split, self._join, self._cut:
            yield from reshape()
        if len(self.mixture):
            self.mixture = settle(self.mixture)
            yield Move("refit", None)
        yield from self._weed()

    def _objection(self, trial: Mixture) -> str:
        """Why a trial's new members should not be taken, if there is a reason."""
        last = len(self.mixture)
        if trial.members[last].model.still:
            return "it is a steady state, not a shape"
        if trial.worth <= self.mixture.worth or min(self._gain(trial), self._added(trial)) <= 0:
            return "it saves nothing"
        if trial.gain - self.mixture.gain < _DISTINCT * trial.gain_of(last):
            return "it is a variant of a motif already found"
        return ""

    def add(self, seeds: list[Seed]) -> Iterator[Move]:
        """Add motifs while they shorten the description (step 8)."""
        candidates, failures = Candidates(seeds, self._names, self._effort), 0.0
        while failures < _PATIENCE and (last := len(self.mixture)) < MAX_MOTIFS - 1:
            if (trial := candidates.propose(self.mixture, self._merit)) is None:
                return
            trial = self._unblurred(trial)
            if reason := self._objection(trial):
                if len(trial.spans_of(last)) > 1:
                    self.refused = [
                        *self.refused,
                        Refusal(trial.density_of(last), self._gain(trial)),
                    ]
                    yield self._judge("motif", trial, False, reason)
                else:
                    yield Move("seed", False)
            else:
                before, self.refused = self.mixture, []
                yield self._judge("motif", settle(trial, since=before), True)
                yield from self._prune(before)
            # Rest fills the pool with steady states, which say little of what else is left.
            steady = trial.members[-1].model.still
            failures = 0 if len(self.mixture) > last else failures + (0.5 if steady else 1)

    def _unblurred(self, trial: Mixture) -> Mixture:
        """A candidate that fits well and yet saves nothing may be two motifs blurred into one."""
        last = len(self.mixture)
        if trial.worth <= self.mixture.worth or self._gain(trial) > 0:
            return trial
        if (parted := moves.split(trial, last, next(self._names))) is None:
            return trial
        halves = settle(parted[0], 2, since=self.mixture)
        return halves if len(halves) > last and self._gain(halves) > 0 else trial

    def _add_by_channel(self, k: int) -> Iterator[Move]:
        """Seek motifs that only a few channels carry, in the channels that no broad motif does."""
        track = self.mixture.track
        models = [member.model for member in self.mixture.members]
        broad = {c for m in models if 2 * len(m.channels) > track.channels for c in m.channels}
        channels = [channel for channel in range(track.channels) if channel not in broad]
        if track.channels < _MANY_CHANNELS or not channels:
            return
        pairs, seeds = _CHANNEL_PAIRS // max(len(channels), 32), []
        for first, stop in spans(len(channels), 4):
            for found in each(
                partial(channel_seeds, track, k=k, pairs=pairs), channels[first:stop]
            ):
                seeds += found
            yield Move("channels", None, reason=f"{stop} of {len(channels)}")
        yield from self.add(sorted(seeds, key=lambda seed: -seed.score))

    def _prune(self, before: Mixture) -> Iterator[Move]:
        """Delete the motifs that later ones have made redundant."""
        while len(mixture := self.mixture) > 1:
            shares = {index: mixture.own_share(index) for index in mixture.disturbed(before)}
            index = min(shares, key=shares.__getitem__, default=0)
            # Re-estimation lets the others take over more, but never this much more.
            if shares.get(index, 1) > _DISTINCT + 0.25:
                return
            rest = settle(mixture.without(index), 2, since=mixture)
            if mixture.gain - rest.gain > _DISTINCT * mixture.gain_of(index):
                return
            self.mixture = rest
            yield Move("delete", True, mixture.spans_of(index), reason="the others explain it")

    def _cut(self) -> Iterator[Move]:
        """Cut each motif that is two, with a pause between them."""
        for index in self._each_member(list(self.mixture.members)):
            trial = moves.cut(self.mixture, index, next(self._names))
            if trial is None or len(trial) > MAX_MOTIFS:
                continue
            if -self._gain(trial) < _SLIGHT * self.saving(self.mixture, index).net:
                yield self._judge("cut", settle(trial, since=self.mixture), True)

    @staticmethod
    def _price(member: Member, contrast: moves.Contrast) -> float:
        if contrast.aliased:
            return np.inf
        price = float(np.interp(contrast.unlikeness, _UNLIKENESS, _PRICES)) * contrast.mingling
        return BITS * member.model.cells * (price if contrast.overlapping else price / 2)

    def _split(self) -> Iterator[Move]:
        """Split each motif whose occurrences are of two kinds."""
        queue = list(self.mixture.members)
        for index in self._each_member(queue):
            last, member = len(self.mixture), self.mixture.members[index]
            if last == MAX_MOTIFS or not (
                parted := moves.split(self.mixture, index, next(self._names))
            ):
                continue
            trial, contrast = parted
            if min(trial.own_share(last - 1), trial.own_share(last)) < _DISTINCT:
                continue
            price = self._price(member, contrast)
            if self._gain(trial) > price / 3:  # Re-estimation seldom makes up more.
                trial = settle(trial, 2, since=self.mixture)
            if len(trial) > last:
                kept = self._gain(trial) > price
                queue += trial.members[-2:] if kept else ()
                yield self._judge("split", trial, kept)

    def _merge(self) -> Iterator[Move]:
        """Merge each motif, the rarest first, into a look-alike, unless telling them apart pays."""
        rarest = np.argsort(self.mixture.counts)
        for index in self._each_member([self.mixture.members[i] for i in rarest]):
            mixture = self.mixture
            if (nearest := moves.closest(mixture, index)) is None:
                continue
            other, contrast = nearest
            if contrast.unlikeness > 1 or not (contrast.overlapping or contrast.aliased):
                continue
            trial = moves.merge(mixture, other, index)
            absorbed = len(trial.spans_of(len(trial) - 1)) - len(mixture.spans_of(other))
            cheap = -self._gain(trial) < self._price(mixture.members[other], contrast)
            yield self._judge(
                "merge", trial, cheap and 2 * absorbed >= len(mixture.spans_of(index))
            )

    def _lengthens(self, trial: Mixture, share: float) -> bool:
        """Whether a trial adds more than a share to what its new members' frames saved before."""
        new = [i for i, member in enumerate(trial.members) if member not in self.mixture.members]
        gain = self._gain(trial)
        return gain > share * (sum(self.saving(trial, index).net for index in new) - gain)

    def _join(self) -> Iterator[Move]:
        """Join the motifs that are parts of one."""
        while True:
            for trial, flowing in moves.joins(self.mixture):
                if (
                    self._lengthens(trial, -_SLIGHT if flowing else _SLIGHT)
                    and not trial.members[-1].model.still
                ):
                    yield self._judge("join", trial, True)
                    break
            else:
                return

    def _weed(self) -> Iterator[Move]:
        """Delete the motifs that have ceased to pay, or to be shapes."""
        while len(mixture := self.mixture):
            models = [member.model for member in mixture.members]
            nets = np.array([saving.net for saving in self.savings(mixture)])
            repeats = np.maximum(mixture.counts - 1, 1)
            cells = repeats * [model.cells for model in models]
            margins = nets / cells - _FAINT * max(nets.sum() / cells.sum(), 0)
            margins[[model.still for model in models]] = -np.inf
            if margins[index := int(margins.argmin())] > 0:
                return
            self.mixture = mixture.without(index)
            yield Move("delete", True, mixture.spans_of(index), reason="it saves next to nothing")

    def drop(self, indices: list[int]) -> Iterator[Move]:
        """Take motifs out, and count them as the first that were turned down."""
        mixture = self.mixture
        if indices:
            gone = [Refusal(mixture.density_of(i), self.saving(mixture, i).net) for i in indices]
            self.mixture, self.refused = settle(mixture.without(*indices)), gone + self.refused
            yield Move("delete", True, reason="it lies past the stopping point")

    def resize(self, wanted: int) -> Iterator[Move]:
        """Drop the least useful motifs, or add the best seeds whatever they save."""
        while len(mixture := self.mixture) > wanted:
            worths = [mixture.without(index).worth for index in range(len(mixture))]
            yield from self.drop([int(np.argmax(worths))])
        candidates, failures = Candidates(self._seeds, self._names, self._effort), 0
        while len(self.mixture) < wanted and failures <= _PATIENCE:
            trial = candidates.propose(self.mixture, self._merit)
            if trial is None or trial.counts.min() < 2:
                trial = self._forced_split() if failures >= _PATIENCE else None
            if trial is None:
                failures += 1
                yield Move("seed", False)
                continue
            settled = settle(trial, since=self.mixture)
            whole = len(settled) == len(trial) and settled.counts.min() > 1
            self.refused, failures = [], 0
            yield self._judge("motif", settled if whole else trial, True)

    def _forced_split(self) -> Mixture | None:
        """Split the commonest motif that can be, for when no seed has anything left to explain."""
        for index in np.argsort(-self.mixture.counts).tolist():
            parted = moves.split(self.mixture, index, next(self._names))
            if parted and parted[0].counts.min() > 1:
                return parted[0]
        return None

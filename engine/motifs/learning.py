"""Greedy mixture learning (steps 5 to 9 of the paper's algorithm), as a stream of moves."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count

import numpy as np

from engine.motifs.arrays import Integers, window_sums
from engine.motifs.coding import BITS, Code, Saving
from engine.motifs.features import Track
from engine.motifs.mixture import Member, Mixture, merge, polish, settle, shorten, split
from engine.motifs.models import Matches, estimate, features_of
from engine.motifs.seeds import Seed
from engine.parallel import each

MAX_MOTIFS = 50
_POOL = 24
"""Seed models compared in a round."""
_FINALISTS = 3
"""Of those, how many are re-estimated before the best is chosen."""
_PATIENCE = 3
"""Rounds in a row without a new motif, after which the search stops."""
_DISTINCT = 0.35
"""The share of its gain that a motif must owe to itself alone. With less it is a variant: the
others would explain its occurrences nearly as well."""
_COVERED = 0.6
_SPLIT = 0.8
"""Nats a state and channel that telling two motifs apart must save."""


@dataclass(frozen=True, eq=False)
class Move:
    """Something tried on the mixture."""

    kind: str
    kept: bool | None
    mixture: Mixture
    """As it stands afterwards."""
    spans: Integers = field(default_factory=lambda: np.empty((0, 2), int))
    """The occurrences of the motif in question."""
    bits: float = 0.0
    """What the trial saved."""
    reason: str = ""


@dataclass(frozen=True)
class Refusal:
    """A candidate that was turned down."""

    density: float
    bits: float


@dataclass(eq=False)
class Learner:
    """A mixture on one track, and the seeds that it has not yet tried."""

    mixture: Mixture
    code: Code
    seeds: list[Seed]
    waiting: list[Seed]
    pool: list[tuple[Seed, Member]] = field(default_factory=list)
    names: Iterator[int] = field(default_factory=count)
    refused: list[Refusal] = field(default_factory=list)
    _savings: dict[tuple[int, bytes], Saving] = field(default_factory=dict)

    @classmethod
    def start(cls, track: Track, seeds: list[Seed]) -> "Learner":
        return cls(Mixture(track), Code(track.levels.astype(float), track.live), seeds, seeds[:])

    def afresh(self) -> "Learner":
        """A learner with this mixture, and every seed to try again."""
        names = count(max((member.name for member in self.mixture.members), default=0) + 1000)
        changes = {"waiting": self.seeds[:], "pool": [], "refused": self.refused[:]}
        return replace(self, names=names, _savings=dict(self._savings), **changes)

    def saving(self, mixture: Mixture, index: int) -> Saving:
        spans, times = mixture.spans_of(index), mixture.times_of(index)
        key = len(spans), times.tobytes()
        if key not in self._savings:
            self._savings[key] = self.code.saving(spans, times)
        return self._savings[key]

    def savings(self, mixture: Mixture) -> list[Saving]:
        return each(partial(self.saving, mixture), range(len(mixture)))

    def bits(self, mixture: Mixture) -> float:
        return sum(saving.net for saving in self.savings(mixture))

    def _member(self, seed: Seed, name: int) -> Member:
        track = self.mixture.track
        model = estimate(track, seed.starts[:, None] + np.arange(track.window), seed.channels)
        return Member(name, model, Matches(model, track))

    def _refill(self) -> None:
        """Top up the pool, with the seeds that no motif explains yet first."""
        window = self.mixture.track.window
        covered = window_sums(self.mixture.frame_gains() > 0, window) / window

        def explained(seed: Seed) -> bool:
            return bool(covered[seed.starts].sum() > _COVERED * len(seed.starts))

        self.waiting.sort(key=explained)
        if self.waiting and not explained(self.waiting[0]):
            self.pool = [entry for entry in self.pool if not explained(entry[0])]
        wanted = max(_POOL // 3, _POOL - len(self.pool))
        fresh, self.waiting = self.waiting[:wanted], self.waiting[wanted:]
        members = each(lambda job: self._member(*job), list(zip(fresh, self.names, strict=False)))
        self.pool += zip(fresh, members, strict=True)

    def propose(self) -> Mixture | None:
        """The mixture with the best remaining seed added last (steps 6 and 7)."""
        self._refill()
        if not self.pool:
            return None
        mixture = self.mixture
        self.pool.sort(key=lambda entry: -mixture.plus(entry[1]).worth)
        finalists, self.pool = self.pool[:_FINALISTS], self.pool[_FINALISTS:_POOL]
        trials = each(lambda entry: polish(mixture, entry[1]), finalists)
        return shorten(max(trials, key=lambda trial: trial.worth), len(mixture))

    def add(self) -> Iterator[Move]:
        """Add motifs while they shorten the description (step 8)."""
        failures = 0
        while failures < _PATIENCE and len(self.mixture) < MAX_MOTIFS:
            if (trial := self.propose()) is None:
                return
            before, last = self.mixture, len(self.mixture)
            bits = self.bits(trial) - self.bits(before)
            reason = ""
            if trial.worth <= before.worth or bits <= 0:
                reason = "it saves nothing"
            elif trial.gain - before.gain < _DISTINCT * trial.gain_of(last):
                reason = "it is a variant"
            if reason:
                failures += 1
                self.refused.append(Refusal(trial.density_of(last), bits))
                yield Move("motif", False, before, trial.spans_of(last), bits, reason)
                continue
            self.mixture, self.refused = settle(trial), []
            yield Move("motif", True, self.mixture, trial.spans_of(last), bits)
            yield from self.prune()
            failures = 0 if len(self.mixture) > last else failures + 1

    def prune(self) -> Iterator[Move]:
        """Delete the motifs that later ones have made redundant."""
        while len(mixture := self.mixture):
            shares = [
                (mixture.gain - mixture.without(i).gain) / max(mixture.gain_of(i), 1e-9)
                for i in range(len(mixture))
            ]
            index = int(np.argmin(shares))
            if shares[index] > _DISTINCT + 0.25:
                return
            rest = settle(mixture.without(index), 2)
            if mixture.gain - rest.gain > _DISTINCT * mixture.gain_of(index):
                return
            self.mixture = rest
            yield Move("delete", True, rest, reason="the others explain its occurrences")

    def _parting(self, together: Mixture, apart: Mixture, member: Member) -> float:
        """The bits that keeping two motifs apart saves, beyond the price of telling them apart."""
        price = BITS * _SPLIT * len(member.model) * len(member.model.channels)
        return self.bits(apart) - self.bits(together) - price

    def splits(self) -> Iterator[Move]:
        """Split each motif that is really two."""
        queue = [member.name for member in self.mixture.members]
        while queue and len(mixture := self.mixture) < MAX_MOTIFS:
            name, last = queue.pop(0), len(mixture)
            index = [member.name for member in mixture.members].index(name)
            trial = split(mixture, index, next(self.names))
            if (
                trial is None
                or not self._distinct(trial, last)
                or not self._distinct(trial, last - 1)
            ):
                continue
            halves = [trial.refitted(last - 1), trial.refitted(last)]
            if halves[0] is None or halves[1] is None:
                continue
            trial = mixture.without(index).plus(halves[0], halves[1])
            bits = self._parting(mixture, trial, mixture.members[index])
            if bits > 0:
                self.mixture = trial
                queue += [member.name for member in trial.members[-2:]]
            yield Move("split", bits > 0, self.mixture, trial.spans_of(len(trial) - 1), bits)

    @staticmethod
    def _distinct(mixture: Mixture, index: int) -> bool:
        return mixture.gain - mixture.without(index).gain > _DISTINCT * mixture.gain_of(index)

    def merges(self) -> Iterator[Move]:
        """Merge each motif into its closest look-alike, unless telling them apart pays."""
        order = np.argsort([len(self.mixture.spans_of(i)) for i in range(len(self.mixture))])
        for member in [self.mixture.members[i] for i in order]:
            mixture = self.mixture
            if member not in mixture.members or len(mixture) < 2:
                continue
            index = mixture.members.index(member)
            spans = mixture.spans_of(index)
            if not len(spans):
                continue
            likeness = []
            for other, rival in enumerate(mixture.members):
                ends = rival.matches.best_ends(spans[:, 1], len(rival.model) // 2)
                if other == index or not len(ends):
                    likeness.append(-1.0)
                    continue
                used = features_of(rival.model.channels, mixture.track)
                shape = mixture.track.features[np.rint(rival.matches.times(ends)).astype(int)].mean(
                    0
                )
                likeness.append(
                    np.corrcoef(shape[:, used].ravel(), rival.model.means.ravel())[0, 1]
                )
            other = int(np.argmax(likeness))
            if likeness[other] < 0.5:
                continue
            trial = merge(mixture, other, index)
            bits = -self._parting(trial, mixture, member)
            both = len(spans) + len(mixture.spans_of(other))
            kept = bits > 0 and len(trial.spans_of(len(trial) - 1)) >= both - len(spans) / 2
            if kept:
                self.mixture = trial
            yield Move("merge", kept, self.mixture, trial.spans_of(len(trial) - 1), bits)

    def learn(self) -> Iterator[Move]:
        """The whole search under the description length."""
        yield from self.add()
        yield from self.splits()
        yield from self.merges()
        if len(self.mixture):
            self.mixture = settle(self.mixture, 2)
            yield Move("refit", None, self.mixture)

    def drop(self, indices: list[int]) -> Iterator[Move]:
        """Take motifs out, and show them as the first that were turned down."""
        mixture = self.mixture
        if indices:
            gone = [Refusal(mixture.density_of(i), self.saving(mixture, i).net) for i in indices]
            self.mixture, self.refused = settle(mixture.without(*indices)), gone + self.refused
            yield Move("delete", True, self.mixture, reason="it lies past the stopping point")

    def resize(self, wanted: int) -> Iterator[Move]:
        """Drop the least useful motifs, or add the best seeds whatever they save."""
        while len(mixture := self.mixture) > wanted:
            options = [mixture.without(index) for index in range(len(mixture))]
            yield from self.drop([int(np.argmax([option.worth for option in options]))])
        while len(self.mixture) < wanted and (trial := self.propose()) is not None:
            settled = settle(trial)
            if len(settled) > len(self.mixture):
                bits, self.mixture = self.bits(settled) - self.bits(self.mixture), settled
                yield Move("motif", True, settled, trial.spans_of(len(trial) - 1), bits)

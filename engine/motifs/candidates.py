"""From seeds to the next candidate motif (steps 6 and 7 of the paper's algorithm)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from engine.motifs.arrays import window_sums
from engine.motifs.features import Track
from engine.motifs.mixture import Member, Mixture, polish
from engine.motifs.models import Model, estimate, estimate_anywhere, match_all
from engine.motifs.moves import shorten
from engine.motifs.seeds import Seed

_EXPLAINED = 0.6
"""A seed waits its turn once motifs cover this share of its windows."""


@dataclass(frozen=True)
class Effort:
    """How many seed models a round compares, and how many of the best it re-estimates."""

    pool: int
    finalists: int


def _seed_model(seed: Seed, track: Track) -> Model:
    frames = seed.starts[:, None] + np.arange(track.window)
    whole = len(seed.channels) == track.channels
    return estimate(track, frames, seed.channels) if whole else estimate_anywhere(track, frames)


@dataclass(eq=False)
class _Entry:
    """A model in the pool, and the likelihood that it added when it was last tried."""

    seed: Seed
    member: Member
    worth: float = np.inf
    sharpness: float = np.inf
    """Its worth for each occurrence."""

    def note(self, mixture: Mixture, trial: Mixture) -> None:
        self.member, self.worth = trial.members[-1], trial.worth - mixture.worth
        self.sharpness = self.worth / max(trial.counts[-1], 2)


class Candidates:
    """A queue of seeds, and a pool of models made from the first of them."""

    def __init__(self, seeds: list[Seed], names: Iterator[int], effort: Effort) -> None:
        self._waiting, self._names, self._effort = seeds[:], names, effort
        self._pool: list[_Entry] = []

    def _refill(self, mixture: Mixture) -> None:
        """Top up the pool, with the seeds that no motif explains yet first."""
        track, size = mixture.track, self._effort.pool
        covered = window_sums(mixture.frame_gains() > 0, track.window) / track.window

        def explained(seed: Seed) -> bool:
            return sum(map(covered.item, seed.starts.tolist())) > _EXPLAINED * len(seed.starts)

        self._waiting.sort(key=explained)
        if self._waiting and not explained(self._waiting[0]):
            self._pool = [entry for entry in self._pool if not explained(entry.seed)]
        wanted = max(size // 6, size - len(self._pool))
        fresh, self._waiting = self._waiting[:wanted], self._waiting[wanted:]
        matches = match_all([_seed_model(seed, track) for seed in fresh], track)
        for seed, found in zip(fresh, matches, strict=True):
            member = Member(next(self._names), found.model, found, track.window)
            self._pool.append(_Entry(seed, member))

    def _finalists(self, mixture: Mixture) -> dict[_Entry, Mixture]:
        """The models that add most likelihood, and the one that adds most for each occurrence,
        since a rare, sharp motif would otherwise lose to any common blur.

        A model adds no more as the mixture grows, so only those that still lead are tried again.
        """
        trials, count = dict[_Entry, Mixture](), self._effort.finalists - 1
        while True:
            self._pool.sort(key=lambda entry: -entry.worth)
            sharpest = sorted(self._pool[count:], key=lambda entry: -entry.sharpness)[:1]
            leaders = self._pool[:count] + sharpest
            if not (untried := [entry for entry in leaders if entry not in trials]):
                return {entry: trials[entry] for entry in leaders}
            for entry in untried:
                trials[entry] = mixture.plus(entry.member)
                entry.note(mixture, trials[entry])

    def propose(self, mixture: Mixture, merit: Callable[[Mixture], float]) -> Mixture | None:
        """The mixture with the best remaining seed added last, or `None` when none remains."""
        self._refill(mixture)
        if not (trials := self._finalists(mixture)):
            return None
        for entry in trials:
            if entry.member.model is entry.member.seed:
                trials[entry] = polish(mixture, entry.member)
                entry.note(mixture, trials[entry])
        merits = {entry: merit(trial) for entry, trial in trials.items()}
        best = max(merits, key=merits.__getitem__)
        # A runner-up stays, re-estimated, if it might yet be taken.
        staying = [entry for entry in self._pool if entry is not best and merits.get(entry, 1) > 0]
        # When the best of the pool does not pay, most of it makes way for fresh seeds.
        self._pool = staying[: self._effort.pool if merits[best] > 0 else self._effort.pool // 4]
        return shorten(trials[best])

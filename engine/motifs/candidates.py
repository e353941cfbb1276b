"""From seeds to the next candidate motif (steps 6 and 7 of the paper's algorithm)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from engine.motifs.arrays import window_sums
from engine.motifs.features import Track
from engine.motifs.mixture import Member, Mixture, polish
from engine.motifs.models import estimate, estimate_anywhere
from engine.motifs.moves import shorten
from engine.motifs.seeds import Seed
from engine.parallel import each

_EXPLAINED = 0.6
"""A seed waits its turn once motifs cover this share of its windows."""


@dataclass(frozen=True)
class Effort:
    """How many seed models a round compares, and how many of the best it re-estimates."""

    pool: int
    finalists: int


def _seed_member(seed: Seed, name: int, track: Track) -> Member:
    frames = seed.starts[:, None] + np.arange(track.window)
    whole = len(seed.channels) == track.channels
    model = estimate(track, frames, seed.channels) if whole else estimate_anywhere(track, frames)
    return Member.of(name, model, track, track.window)


class Candidates:
    """A queue of seeds, and a pool of models made from the first of them."""

    def __init__(self, seeds: list[Seed], names: Iterator[int], effort: Effort) -> None:
        self._waiting, self._names, self._effort = seeds[:], names, effort
        self._pool: list[tuple[Seed, Member]] = []

    def _refill(self, mixture: Mixture) -> None:
        """Top up the pool, with the seeds that no motif explains yet first."""
        track, size = mixture.track, self._effort.pool
        covered = window_sums(mixture.frame_gains() > 0, track.window) / track.window

        def explained(seed: Seed) -> bool:
            return bool(covered[seed.starts].sum() > _EXPLAINED * len(seed.starts))

        self._waiting.sort(key=explained)
        if self._waiting and not explained(self._waiting[0]):
            self._pool = [entry for entry in self._pool if not explained(entry[0])]
        wanted = max(size // 6, size - len(self._pool))
        fresh, self._waiting = self._waiting[:wanted], self._waiting[wanted:]
        jobs = [(seed, next(self._names)) for seed in fresh]
        self._pool += zip(fresh, each(lambda job: _seed_member(*job, track), jobs), strict=True)

    def _polish(self, mixture: Mixture, member: Member) -> Mixture:
        return mixture.plus(member) if member.model is not member.seed else polish(mixture, member)

    def propose(self, mixture: Mixture, merit: Callable[[Mixture], float]) -> Mixture | None:
        """The mixture with the best remaining seed added last, or `None` when none remains.

        The finalists are the models that add most likelihood, and the one that adds most for each
        of its occurrences, since a rare, sharp motif would otherwise lose to any common blur.
        """
        self._refill(mixture)
        if not self._pool:
            return None
        trials = [mixture.plus(member) for _, member in self._pool]
        worths = np.array([trial.worth - mixture.worth for trial in trials])
        ranked = np.argsort(-worths, kind="stable").tolist()
        sharpness = worths / np.maximum([trial.counts[-1] for trial in trials], 2)
        finalists = ranked[: self._effort.finalists - 1]
        finalists += [i for i in np.argsort(-sharpness).tolist() if i not in finalists][:1]
        trials = each(lambda index: self._polish(mixture, self._pool[index][1]), finalists)
        merits = each(merit, trials)
        best = int(np.argmax(merits))
        for index, trial in zip(finalists, trials, strict=True):
            self._pool[index] = self._pool[index][0], trial.members[-1]
        # A runner-up stays, re-estimated, if it might yet be taken.
        spent = {index for index, bits in zip(finalists, merits, strict=True) if bits <= 0}
        staying = [index for index in ranked if index not in spent | {finalists[best]}]
        # When the best of the pool does not pay, most of it makes way for fresh seeds.
        room = self._effort.pool if merits[best] > 0 else self._effort.pool // 4
        self._pool = [self._pool[index] for index in staying[:room]]
        return shorten(trials[best])

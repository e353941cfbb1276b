"""From seeds to the next candidate motif (steps 6 and 7 of the paper's algorithm)."""

from collections.abc import Iterator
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

    pool: int = 24
    finalists: int = 3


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
        wanted = max(size // 3, size - len(self._pool))
        fresh, self._waiting = self._waiting[:wanted], self._waiting[wanted:]
        jobs = [(seed, next(self._names)) for seed in fresh]
        self._pool += zip(fresh, each(lambda job: _seed_member(*job, track), jobs), strict=True)

    def propose(self, mixture: Mixture) -> Mixture | None:
        """The mixture with the best remaining seed added last, or `None` when none remains."""
        self._refill(mixture)
        if not self._pool:
            return None
        worths = each(lambda entry: mixture.plus(entry[1]).worth, self._pool)
        ranked = [self._pool[index] for index in np.argsort(worths, kind="stable")[::-1]]
        finalists, self._pool = (
            ranked[: self._effort.finalists],
            ranked[self._effort.finalists : self._effort.pool],
        )
        trials = each(lambda entry: polish(mixture, entry[1]), finalists)
        return shorten(
            max(trials, key=lambda trial: (not trial.members[-1].model.still, trial.worth))
        )

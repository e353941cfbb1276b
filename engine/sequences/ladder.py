"""The best fit found at each number of clusters, and the moves that a search reports."""

import math
from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np

from engine.sequences.counting import Batch, Cells, Floats, Indices
from engine.sequences.criteria import Criterion, Fit
from engine.sequences.priors import Prior

TRACE = 1e-9  # Counts below this are not stored.
WORTHWHILE = 0.05  # Nats; a smaller gain is EM creeping on, and not a better model.


@dataclass(frozen=True, eq=False)
class Rung:
    """A fit without its zero counts: with thousands of states, a cluster uses few of the cells."""

    n_clusters: int
    positions: Indices
    """Into the flattened (cells + 1, clusters) table of counts."""
    counts: Floats
    prior: Prior
    entropy: float
    nats: float

    @classmethod
    def of(cls, fit: Fit) -> "Rung":
        positions = np.flatnonzero(fit.counts > TRACE)
        counts = fit.counts.ravel()[positions]
        return cls(
            fit.n_clusters, positions, counts, fit.prior, float(fit.entropy), float(fit.nats)
        )

    def unpack(self, cells: Cells) -> Fit:
        counts = np.zeros((len(cells) + 1, self.n_clusters))
        counts.ravel()[self.positions] = self.counts
        return Fit(
            cells, counts, self.prior, self.entropy, tuple(range(self.n_clusters)), self.nats
        )


class Ladder:
    """One rung a number of clusters. The answer is the best rung, or the one that was asked for."""

    def __init__(self, cells: Cells, wanted: int | None) -> None:
        self.cells, self.wanted = cells, wanted
        self.scores: dict[int, float] = {}
        self.rungs: dict[int, Rung] = {}
        self._ids: dict[int, tuple[int, ...]] = {}

    def __getitem__(self, n_clusters: int) -> Fit:
        return replace(self.rungs[n_clusters].unpack(self.cells), ids=self._ids[n_clusters])

    def score(self, n_clusters: int) -> float:
        return self.scores.get(n_clusters, math.inf)

    @property
    def answer(self) -> int:
        if self.wanted is not None:
            return min(self.scores, key=lambda count: abs(count - (self.wanted or 0)))
        return min(self.scores, key=lambda count: self.scores[count] + WORTHWHILE * count)

    def offer(self, fit: Fit) -> bool:
        """Keep a fit if it is the best of its size; say whether it is a better answer."""
        count, gain = fit.n_clusters, self.score(fit.n_clusters) - fit.nats
        before = self.answer if self.scores else None
        if gain > 0:
            self.scores[count] = fit.nats
            self.rungs[count], self._ids[count] = Rung.of(fit), fit.ids
        return self.answer == count and (before != count or gain > WORTHWHILE)


@dataclass(frozen=True, eq=False)
class Move:
    """Something that a search tried."""

    kind: str
    action: str
    """What was done, as the start of a sentence."""
    trial: Fit
    kept: bool | None
    current: Fit
    """The model that the search goes on from."""
    progress: float


@dataclass(frozen=True)
class Task:
    """What a search is asked to do."""

    batch: Batch
    criterion: Criterion
    wanted: int | None
    most: int
    """The greatest number of clusters to try."""
    rng: np.random.Generator


Moves = Generator[Move | float, None, Ladder]
"""A search: it yields moves, and between them the effort spent."""

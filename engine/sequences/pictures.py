"""A search's moves, as the steps that the page shows."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.data import Sequences
from engine.search import Step
from engine.sequences.counting import Batch, Floats, Indices
from engine.sequences.criteria import LN2, Criterion, Fit
from engine.sequences.fitting import assign, finish
from engine.sequences.ladder import Move
from engine.sequences.preparing import Prepared

SHOWN = 400  # Sequences followed through the search.
TESTED = 4000  # Distinct held-out sequences scored at each step; the result scores them all.


@dataclass(frozen=True, eq=False)
class Clusters:
    """The model that the search stands at."""

    ids: tuple[int, ...]
    """Small numbers that last from step to step; in the last picture, the result's own."""
    weights: Floats
    labels: Indices
    """The id of each shown sequence's cluster."""
    bits: float


@dataclass(frozen=True, eq=False)
class Picture:
    """Scores are the chosen criterion's, in bits. On a sample, they are scaled up to the file."""

    data: Sequences
    shown: Indices
    """A sample of the sequences, the same at every step."""
    clusters: Clusters | None = None
    """`None` until there is a model. It is the same object for as long as the model stays."""
    trial_clusters: int | None = None
    trial_bits: float | None = None
    """The size and score of the model that this step tried, if it tried one."""
    held_out_bits: float | None = None
    """An event, for that model."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def held_out_bits(batch: Batch, events: float, logs: Floats) -> float:
    return float(np.sum(finish(assign(batch, logs)).nats * batch.weights) / events / LN2)


class Narrator:
    """Turns moves into steps, and keeps nothing of a model but a summary."""

    def __init__(self, data: Sequences, criterion: Criterion, rng: np.random.Generator) -> None:
        shown = np.sort(rng.choice(len(data), min(SHOWN, len(data)), replace=False))
        self.criterion, self.rng = criterion, rng
        self.picture = Picture(data, shown)
        self.last = Step("count", "", 0.0, lambda: None)
        self.test: tuple[Batch, float] | None = None

    def begin(self, prepared: Prepared) -> None:
        counts, weights = prepared.counted, prepared.weights
        self.total = float(weights[~prepared.held_out].sum())
        self.sample = counts.batch.take(counts.patterns[self.picture.shown])
        if len(tested := np.flatnonzero(prepared.held_out)):
            tested = self.rng.permutation(tested)[:TESTED]
            batch = counts.batch.take(counts.patterns[tested]).weigh(weights[tested])
            self.test = batch, float(np.sum(weights[tested] * counts.transitions[tested]))

    def pause(self, kind: str, sentence: str) -> Step[Picture]:
        """A step that tries nothing."""
        still = Picture(self.picture.data, self.picture.shown, self.picture.clusters)
        return replace(self.last, kind=kind, sentence=sentence, kept=None, draw=lambda: still)

    def tell(self, move: Move) -> Step[Picture]:
        scale = self.total / float(move.trial.sizes.sum()) / LN2
        before, clusters = self.picture.clusters, self.picture.clusters
        model_bits, data_bits = self.last.model_bits, self.last.data_bits
        if clusters is None or (move.current.ids, move.current.nats) != self.standing:
            self.standing: tuple[tuple[int, ...], float] = move.current.ids, move.current.nats
            clusters = self.summarise(move.current, scale)
            data_bits = self.criterion.data_nats(move.current) * scale
            model_bits = clusters.bits - data_bits
        tested = self.test and held_out_bits(*self.test, self.criterion.logs(move.trial))
        bits = move.trial.nats * scale
        picture = self.picture = Picture(
            self.picture.data, self.picture.shown, clusters, move.trial.n_clusters, bits, tested
        )
        sentence = f"{move.action}. {self.verdict(move, bits, before)}"
        progress = max(min(move.progress, 0.99), self.last.progress)
        self.last = Step(
            move.kind, sentence, progress, lambda: picture, move.kept, model_bits, data_bits
        )
        return self.last

    def summarise(self, fit: Fit, scale: float) -> Clusters:
        labels = finish(assign(self.sample, self.criterion.logs(fit))).labels
        weights = fit.sizes / fit.sizes.sum()
        return Clusters(fit.ids, weights, np.array(fit.ids)[labels], fit.nats * scale)

    def verdict(self, move: Move, bits: float, before: Clusters | None) -> str:
        size = counted(move.trial.n_clusters, "cluster")
        if move.kept is None or before is None:
            return f"With {size} the score is {bits:,.0f} bits."
        change = bits - before.bits
        amount = f"{abs(change):,.{int(abs(change) < 10)}f} bits"
        comparison = f"With {size} the score is {amount} {'lower' if change < 0 else 'higher'}"
        if move.kept:
            return f"{comparison}: kept{' to reach the count asked for' * (change > 0)}."
        if move.current is move.trial:
            return f"{comparison}, which is no new best, but the walk goes on from here."
        if change < 0 and move.trial.n_clusters != move.current.n_clusters:
            return f"{comparison}, but that is not the count asked for."
        return f"{comparison}: rejected." if change >= 0.1 else "Nothing was gained: rejected."

    def done(
        self, sentence: str, labels: NDArray[np.integer], fit: Fit, result: object
    ) -> Step[Picture]:
        weights, bits = fit.sizes / fit.sizes.sum(), fit.nats / LN2
        clusters = Clusters(fit.ids, weights, labels[self.picture.shown].astype(np.int64), bits)
        picture = Picture(self.picture.data, self.picture.shown, clusters)
        data_bits = self.criterion.data_nats(fit) / LN2
        return Step(
            "done", sentence, 1.0, lambda: picture, None, bits - data_bits, data_bits, result
        )

"""A search's moves, as the steps that the page shows."""

from dataclasses import dataclass, replace

import numpy as np

from engine.data import Sequences
from engine.search import Step
from engine.sequences.counting import Batch, Floats, Indices
from engine.sequences.criteria import LN2, Criterion, Fit
from engine.sequences.fitting import assign, finish
from engine.sequences.kernels import coded_nats
from engine.sequences.ladder import Move
from engine.sequences.preparing import Prepared
from engine.words import counted

SHOWN = 1000  # Sequences followed through the search.
TESTED = 4000  # Distinct held-out sequences scored at each step; the result scores them all.


@dataclass(frozen=True, eq=False)
class Clusters:
    """The model that the search stands at."""

    ids: tuple[int, ...]
    """Small numbers that last from step to step; in the last picture, the result's own."""
    weights: Floats
    labels: Indices
    """Each shown sequence's cluster, as an index into `ids`."""
    bits: float
    held_out_bits: float | None = None
    """An event, where a share of the data is held out."""


@dataclass(frozen=True, eq=False)
class Picture:
    """Scores are the chosen criterion's, in bits. On a sample, they are scaled up to the file."""

    data: Sequences
    shown: Indices
    """A sample of the sequences in random order, the same at every step."""
    clusters: Clusters | None = None
    """`None` until there is a model. It is the same object for as long as the model stays."""
    trial_bits: float | None = None
    """The score of the model that this step tried, if it tried one."""
    earlier_ids: tuple[int, ...] = ()
    """In the last picture: the id that each of the result's clusters had until then."""


def held_out_bits(batch: Batch, events: float, logs: Floats) -> float:
    return float(np.sum(finish(assign(batch, logs)).nats * batch.weights) / events / LN2)


def flows(before: Clusters, after: Clusters) -> Indices:
    """How many shown sequences went from each cluster (a row) to each cluster (a column)."""
    height, width = len(before.ids), len(after.ids)
    pairs = np.bincount(before.labels * width + after.labels, minlength=height * width)
    return pairs.reshape(height, width)


class Narrator:
    """Turns moves into steps, and keeps nothing of a model but a summary."""

    def __init__(self, data: Sequences, criterion: Criterion, rng: np.random.Generator) -> None:
        shown = rng.choice(len(data), min(SHOWN, len(data)), replace=False)
        self._criterion, self._rng = criterion, rng
        self._still = Picture(data, shown)
        self._standing: tuple[tuple[int, ...], float] | None = None
        self._lengths: tuple[float | None, float | None] = None, None
        self._progress = 0.0
        self._test: tuple[Batch, float] | None = None

    def begin(self, prepared: Prepared) -> None:
        counts, weights = prepared.counted, prepared.weights
        self._total = float(weights[~prepared.held_out].sum())
        self._sample = counts.batch.take(counts.patterns[self._still.shown])
        if len(tested := np.flatnonzero(prepared.held_out)):
            tested = self._rng.permutation(tested)[:TESTED]
            batch = counts.batch.take(counts.patterns[tested]).weigh(weights[tested])
            self._test = batch, float(np.sum(weights[tested] * counts.transitions[tested]))

    def pause(self, kind: str, sentence: str) -> Step[Picture]:
        """A step that tries nothing."""
        return self._step(kind, sentence, self._still)

    def tell(self, move: Move) -> Step[Picture]:
        before, bits = self._still.clusters, move.trial.nats * self._scale(move.trial)
        self._stand_at(move.current)
        self._progress = max(min(move.progress, 0.99), self._progress)
        picture = replace(self._still, trial_bits=bits)
        sentence = f"{move.action}. {_verdict(move, bits, before)}"
        return replace(self._step(move.kind, sentence, picture), kept=move.kept)

    def done(self, sentence: str, fit: Fit, earlier_ids: tuple[int, ...]) -> Step[Picture]:
        self._stand_at(fit)
        self._progress = 1.0
        return self._step("done", sentence, replace(self._still, earlier_ids=earlier_ids))

    def _step(self, kind: str, sentence: str, picture: Picture) -> Step[Picture]:
        return Step(kind, sentence, self._progress, lambda: picture, None, *self._lengths)

    def _scale(self, fit: Fit) -> float:
        """From nats on a sample to bits on the whole."""
        return self._total / float(fit.sizes.sum()) / LN2

    def _stand_at(self, fit: Fit) -> None:
        if self._standing == (fit.ids, fit.nats):
            return
        self._standing = fit.ids, fit.nats
        logs, scale = self._criterion.logs(fit), self._scale(fit)
        data_nats = coded_nats(fit.counts, logs) - fit.entropy
        self._lengths = (fit.nats - data_nats) * scale, data_nats * scale
        labels = finish(assign(self._sample, logs)).labels
        tested = None if self._test is None else held_out_bits(*self._test, logs)
        clusters = Clusters(fit.ids, fit.sizes / fit.sizes.sum(), labels, fit.nats * scale, tested)
        self._still = replace(self._still, clusters=clusters)


def _verdict(move: Move, bits: float, before: Clusters | None) -> str:
    size = counted(move.trial.n_clusters, "cluster")
    if move.kept is None or before is None:
        return f"With {size} the score is {bits:,.0f} bits."
    change = bits - before.bits
    amount = f"{abs(change):,.{int(abs(change) < 10)}f} bits"
    comparison = f"With {size} the score is {amount} {'lower' if change < 0 else 'higher'}"
    if move.kept:
        return f"{comparison}: kept{' as the best of the count asked for' * (change > 0)}."
    if move.current is move.trial:
        return f"{comparison}: no new best, but the walk goes on from here."
    if change >= 0.1:
        return f"{comparison}: rejected."
    if change < -1 and move.trial.n_clusters != move.current.n_clusters:
        return f"{comparison}, but that is not the count asked for."
    return "It is no better: rejected."

"""A fitted mixture's probabilities, for any transition and for new sequences."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.data import MISSING, Sequences
from engine.sequences.counting import Counted, Floats, Indices
from engine.sequences.criteria import Criterion, Fit
from engine.sequences.fitting import finish
from engine.sequences.kernels import apportion, pad
from engine.sequences.preparing import tallied

START, END = "(start)", "(end)"
UNSEEN = -1  # The index of a state that the model has never met.


@dataclass(frozen=True, eq=False)
class Chains:
    """Indices are those of `Cells`: the states, the end state if there is one, and the start."""

    fit: Fit
    criterion: Criterion
    states: tuple[Any, ...]

    @property
    def start(self) -> int:
        return self.fit.cells.width

    @cached_property
    def weights(self) -> Floats:
        smoothed = self.fit.sizes + self.criterion.per_cluster
        return smoothed / smoothed.sum()

    @cached_property
    def source_totals(self) -> Floats:
        return self.fit.source_totals()

    @cached_property
    def _keys(self) -> Indices:
        return self.fit.cells.sources * self.start + self.fit.cells.targets

    def probabilities(self, sources: Any, targets: Any) -> Floats:
        """P(target | source) in each cluster, on a last axis; the two arrays broadcast.

        An unseen target is as likely as the rarest known one would be after a source that it
        never follows, and an unseen source is followed by the prior's base distribution.
        """
        prior, known = self.fit.prior, np.asarray(sources) != UNSEEN
        keys = np.where(known & (targets != UNSEEN), sources * self.start + targets, -1)
        cells = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        listed = self._keys[cells] == keys
        base = np.append(prior.base, prior.base.min())[targets]
        centre = np.where(listed, prior.centre[cells], np.append(prior.spare, 1)[sources] * base)
        counts = self.fit.counts[cells] * listed[..., None]
        totals = self.source_totals[sources] * known[..., None]
        return (counts + prior.strength * centre[..., None]) / (totals + prior.strength)

    def rows(self, sources: Indices) -> Floats:
        """(clusters, sources, targets), a row at a time to keep the scratch space small."""
        table = np.empty((self.fit.n_clusters, len(sources), self.start))
        for row, source in enumerate(sources):
            table[:, row] = self.probabilities(source, np.arange(self.start)).T
        return table

    def translate(self, data: Sequences) -> Indices:
        """The model's index for each of the data's states. 7 and "7" are the same state."""
        exact = {state: index for index, state in enumerate(self.states)}
        spelt = {str(state): index for state, index in exact.items()}
        found = [exact.get(state, spelt.get(str(state), UNSEEN)) for state in data.states]
        return np.array(found, np.int64)

    def logs_for(self, data: Sequences, counted: Counted) -> Floats:
        """The padded table of log-probabilities over another data set's cells."""
        cells = counted.batch.cells
        indices = np.array([*self.translate(data), *[self.start - 1] * cells.has_end, self.start])
        table = self.probabilities(indices[cells.sources], indices[cells.targets])
        return pad(np.log(np.vstack([table, self.weights])))

    def apply(self, data: Sequences, has_end: bool) -> tuple[Floats, Floats]:
        """Each sequence's membership probabilities (sequences, clusters) and cost in nats."""
        counted = finish(tallied(data, has_end))
        batch, logs = counted.batch, self.logs_for(data, counted)
        shares, nats = np.empty((len(batch), logs.shape[1])), np.empty(len(batch))
        apportion(batch.tally, batch.members, logs, shares, nats)
        return shares[counted.patterns, : self.fit.n_clusters], nats[counted.patterns]

    def following(self, data: Sequences) -> Floats:
        """(sequences, targets): the distribution of what comes after each sequence."""
        memberships, _ = self.apply(data, has_end=False)
        last = np.append(data.events, MISSING)[data.offsets[1:] - 1]
        sources = np.append(self.translate(data), UNSEEN)[last]
        sources[np.diff(data.offsets) == 0] = self.start
        table = np.empty((len(data), self.start))
        for source in np.unique(sources):
            here = sources == source
            table[here] = memberships[here] @ self.probabilities(source, np.arange(self.start)).T
        return table

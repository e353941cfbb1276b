"""The clusters found, and the best model at every other count that was tried."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.agreement import adjusted_rand
from engine.data import Sequences
from engine.errors import InputError
from engine.reading.memory import as_sequences
from engine.result import Result
from engine.sequences.chains import END, Chains
from engine.sequences.contrasts import distinction
from engine.sequences.counting import Cells, Counted, Floats, Indices
from engine.sequences.criteria import CRITERIA, DEFAULT, LN2, Criterion, Fit, parameters
from engine.sequences.fitting import Work, adopt, assign, finish
from engine.sequences.ladder import Ladder, Rung
from engine.sequences.pictures import held_out_bits
from engine.sequences.preparing import Prepared, sequence_weights, tallied
from engine.words import counted, joined


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SequenceClusters(Result):
    """Clusters are numbered by size, the largest first."""

    method = "sequences"

    data: Sequences
    cells: Cells
    rungs: tuple[Rung, ...]
    """The best model found at each number of clusters, in rising order."""
    n_clusters: int
    labels: NDArray[np.int32]
    confidence: Floats
    """Each sequence's probability of being in its cluster."""
    costs: Floats
    """Each sequence's length in bits under the mixture."""
    held_out: NDArray[np.bool_]
    """Which sequences were kept out of the fit."""

    @property
    def criterion(self) -> Criterion:
        return CRITERIA[self.settings["criterion"]]

    @cached_property
    def fit(self) -> Fit:
        return _rung(self.rungs, self.n_clusters).unpack(self.cells)

    @cached_property
    def chains(self) -> Chains:
        return Chains(self.fit, self.criterion, self.data.states)

    @cached_property
    def counted(self) -> Counted:
        return finish(tallied(self.data, self.cells.has_end))

    @property
    def states(self) -> tuple[Any, ...]:
        """The data's states, and then "(end)" if endings are modelled."""
        return self.data.states + (END,) * self.cells.has_end

    @property
    def weights(self) -> Floats:
        return _frozen(self.chains.weights)

    @cached_property
    def initial(self) -> Floats:
        """(clusters, states)."""
        return _frozen(self.chains.rows(np.array([self.chains.start]))[:, 0])

    @cached_property
    def transitions(self) -> Floats:
        """(clusters, states, states), from row to column."""
        table = self.chains.rows(np.arange(len(self.states)))
        if self.cells.has_end:
            table[:, -1] = np.arange(len(self.states)) == self.cells.n_states
        return _frozen(table)

    @cached_property
    def memberships(self) -> Floats:
        """(sequences, clusters): the probability that each sequence came from each cluster."""
        return _frozen(self.predict_proba(self.data))

    @cached_property
    def bits_an_event(self) -> Floats:
        """Each sequence's cost over its length. The highest are the unusual sequences."""
        return _frozen(self.costs / np.maximum(self.counted.transitions, 1))

    @cached_property
    def sizes(self) -> Indices:
        """How many sequences carry each label."""
        return np.bincount(self.labels, minlength=self.n_clusters)

    @property
    def count(self) -> int:
        return self.n_clusters

    @property
    def groups(self) -> NDArray[np.int32]:
        return self.labels

    def predict_proba(self, data: Any) -> Floats:
        """(sequences, clusters): the membership probabilities of new sequences."""
        return self.chains.apply(as_sequences(data), self.cells.has_end)[0]

    def predict(self, data: Any) -> Indices:
        return self.predict_proba(data).argmax(1)

    def score(self, data: Any) -> Floats:
        """The cost in bits of each new sequence. It is finite even with unseen states."""
        return self.chains.apply(as_sequences(data), self.cells.has_end)[1] / LN2

    def predict_next(self, data: Any) -> pd.DataFrame:
        """The probability of each state (a column) coming next after each sequence (a row)."""
        columns = pd.Index(self.states, tupleize_cols=False)
        return pd.DataFrame(self.chains.following(as_sequences(data)), columns=columns)

    def with_clusters(self, n_clusters: int) -> "SequenceClusters":
        """The best model that this search found with another number of clusters."""
        if n_clusters == self.n_clusters:
            return self
        fit = _rung(self.rungs, n_clusters).unpack(self.cells)
        outcome = finish(_outcome(self.counted, self.criterion, fit))
        return replace(self, chosen={"clusters": n_clusters}, **outcome)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Every criterion's bits (a column) for the model at each number of clusters (a row)."""
        table = {}
        for rung in self.rungs:
            fit = rung.unpack(self.cells)
            table[rung.n_clusters] = {
                name: finish(_rescored(fit, self.criterion, other)).nats / LN2
                for name, other in CRITERIA.items()
            }
        return pd.DataFrame.from_dict(table, orient="index").rename_axis("clusters")

    @cached_property
    def held_out_bits(self) -> pd.Series | None:
        """Bits an event on the held-out sequences, at each number of clusters."""
        if not self.held_out.any():
            return None
        weights = sequence_weights(self.data, self.settings["weighting"])[0] * self.held_out
        batch, events = self.counted.weigh(weights), np.sum(weights * self.counted.transitions)
        bits = {
            rung.n_clusters: held_out_bits(
                batch, events, self.criterion.logs(rung.unpack(self.cells))
            )
            for rung in self.rungs
        }
        return pd.Series(bits, name="bits an event").rename_axis("clusters")

    @property
    def sentence(self) -> str:
        if self.n_clusters == 1:
            if len(self.rungs) == 1 or min(self.rungs, key=lambda rung: rung.nats).n_clusters > 1:
                return f"1 cluster: one chain codes the data in {self.baseline_bits:,.0f} bits."
            return "1 cluster: one chain explains these sequences, and no split pays for itself."
        shares = [f"{weight:.{int(weight < 0.01)}%}" for weight in self.weights]
        sizes = joined(shares) if len(shares) <= 4 else f"{shares[0]} down to {shares[-1]}"
        effect = "save" if self.bits_saved >= 0 else "lose"
        return (
            f"{self.n_clusters} clusters, holding {sizes} of the sequences. "
            f"They {effect} {self.saving_phrase()} against one chain."
        )

    def formula(self) -> str:
        fit, criterion = self.fit, self.criterion
        total, data = fit.nats / LN2, criterion.data_nats(fit) / LN2
        lines = [
            f"{criterion.label} = {criterion.formula}",
            f"= {data:,.1f} (data) + {total - data:,.1f} (model) = {total:,.1f} bits",
            f"K = {counted(self.n_clusters, 'cluster')}, S = {counted(self.cells.width, 'state')}, "
            f"N = {fit.sizes.sum():,.0f} sequences, {counted(parameters(fit), 'parameter')}",
        ]
        if criterion.learns and self.n_clusters > 1:
            lines.append(
                f"The shared prior takes {fit.prior.nats / LN2:,.1f} of the model's bits, and "
                f"weighs as much as {fit.prior.strength:,.1f} events in each row."
            )
        return "\n".join(lines)

    def accuracy(self) -> tuple[str, float] | None:
        if self.data.truth is None:
            return None
        return "adjusted Rand index", adjusted_rand(self.data.truth, self.labels)

    def overview(self) -> pd.DataFrame:
        events = np.bincount(self.labels, self.counted.transitions, self.n_clusters)
        lengths = np.bincount(self.labels, np.diff(self.data.offsets), self.n_clusters)
        bits = np.bincount(self.labels, self.costs, self.n_clusters)
        return pd.DataFrame(
            {
                "cluster": np.arange(1, self.n_clusters + 1),
                "sequences": self.sizes,
                "share": self.weights.round(3),
                "mean length": (lengths / np.maximum(self.sizes, 1)).round(1),
                "bits an event": (bits / np.maximum(events, 1)).round(2),
                "stands out by": [distinction(self.chains, k) for k in range(self.n_clusters)],
            }
        )

    def figures(self) -> dict[str, Any]:
        return {
            "n_sequences": len(self.data),
            "n_events": self.data.n_events,
            "states": [s if isinstance(s, str | int | float) else str(s) for s in self.data.states],
            "n_clusters": self.n_clusters,
            "weights": self.weights.tolist(),
            "labels": self.labels.tolist(),
        }

    def to_frame(self) -> pd.DataFrame:
        """The file's other columns, then each sequence's cluster (from 1), probability and bits."""
        rows = self.data.rows
        frame = pd.DataFrame(index=range(len(self.data))) if rows is None else rows.copy(deep=False)
        added = {
            "cluster": self.labels + 1,
            "probability": self.confidence,
            "bits": self.costs,
            "bits_an_event": self.bits_an_event,
        } | ({"held_out": self.held_out} if self.held_out.any() else {})
        for name, values in added.items():
            while name in frame.columns:
                name += "_found"
            frame[name] = values
        return frame


def _frozen(array: Floats) -> Floats:
    array.flags.writeable = False
    return array


def _rung(rungs: tuple[Rung, ...], n_clusters: int) -> Rung:
    for rung in rungs:
        if rung.n_clusters == n_clusters:
            return rung
    tried = ", ".join(str(rung.n_clusters) for rung in rungs)
    raise InputError(f"No model with {n_clusters} clusters was tried. Use one of: {tried}.")


def _rescored(fit: Fit, own: Criterion, other: Criterion) -> Work[Fit]:
    return fit if other is own else (yield from adopt(other, fit))


def _outcome(counted: Counted, criterion: Criterion, fit: Fit) -> Work[dict[str, Any]]:
    """The result's fields that depend on which rung it shows."""
    message = yield from _rescored(fit, criterion, DEFAULT)
    places = yield from assign(counted.batch, criterion.logs(fit))
    data_bits = DEFAULT.data_nats(message) / LN2
    return {
        "n_clusters": fit.n_clusters,
        "model_bits": float(message.nats / LN2 - data_bits),
        "data_bits": float(data_bits),
        "labels": places.labels.astype(np.int32)[counted.patterns],
        "confidence": places.confidence[counted.patterns],
        "costs": places.nats[counted.patterns] / LN2,
    }


def conclude(
    data: Sequences, settings: dict[str, Any], prepared: Prepared, ladder: Ladder
) -> Work[SequenceClusters]:
    criterion, cells, rungs = CRITERIA[settings["criterion"]], ladder.cells, []
    for count in sorted(ladder.rungs):
        rungs.append(Rung.of(ladder[count].largest_first()))
        yield float(4 * count * len(cells))
    answer = _rung(tuple(rungs), ladder.answer).unpack(cells)
    outcome = yield from _outcome(prepared.counted, criterion, answer)
    baseline = yield from _rescored(ladder[1], criterion, DEFAULT)
    automatic, remarks = settings["clusters"] is None, prepared.remarks
    if automatic and 1 < answer.n_clusters == settings["max_clusters"]:
        remarks += (f"The search stopped at its limit of {answer.n_clusters} clusters.",)
    return SequenceClusters(
        data=data,
        settings=settings,
        chosen={"clusters": answer.n_clusters} if automatic else {},
        baseline_bits=float(baseline.nats / LN2),
        remarks=remarks,
        cells=cells,
        rungs=tuple(rungs),
        held_out=prepared.held_out,
        **outcome,
    )

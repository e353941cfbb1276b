"""Sequences drawn from known chains."""

from dataclasses import dataclass, replace
from string import ascii_uppercase

import numpy as np
import param
from numpy.typing import NDArray

from engine.data import MISSING, Sequences
from engine.errors import InputError
from engine.parallel import kernel
from engine.sequences.counting import Floats, Indices
from engine.sequences.fitting import finish, tally_by
from engine.sequences.preparing import sequence_weights, tallied
from engine.settings import Settings

MOST_EVENTS = 50_000_000


@kernel
def walk(
    events: NDArray[np.int32],
    offsets: Indices,
    first_rows: Indices,
    rows: tuple[Indices, Indices, Floats],
    rng: np.random.Generator,
) -> None:
    """Redraw every event that is not missing, in place.

    Row `r` offers `targets[j]` for `bounds[r] <= j < bounds[r + 1]`, with odds that `cumulative`
    (one longer, from 0) adds up. Sequence `i` starts from row `first_rows[i]`, and leaves state `s`
    by the row `s + 1` after that. After a gap, or in a state with no way out, it starts again.
    """
    bounds, targets, cumulative = rows
    for i in range(len(first_rows)):
        start = row = first_rows[i]
        for position in range(offsets[i], offsets[i + 1]):
            if events[position] == MISSING:
                row = start
                continue
            if cumulative[bounds[row + 1]] == cumulative[bounds[row]]:
                row = start
            low, high = bounds[row], bounds[row + 1] - 1
            drawn = cumulative[low] + rng.random() * (cumulative[high + 1] - cumulative[low])
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if cumulative[middle + 1] <= drawn else (low, middle)
            events[position] = targets[low]
            row = start + 1 + targets[low]


@dataclass(frozen=True, eq=False)
class Source:
    """A known mixture."""

    weights: Floats
    tables: Floats
    """(clusters, 1 + states, states); each cluster's first row is its start."""

    def draw(self, count: int, length: int, rng: np.random.Generator) -> Sequences:
        clusters, height, n_states = self.tables.shape
        truth = rng.choice(clusters, count, p=self.weights)
        events, offsets = np.zeros(count * length, np.int32), np.arange(count + 1) * length
        rows = (
            np.arange(clusters * height + 1) * n_states,
            np.tile(np.arange(n_states), clusters * height),
            np.append(0, self.tables.cumsum()),
        )
        walk(events, offsets, truth * height, rows, rng)
        states = tuple(ascii_uppercase[:n_states]) if n_states <= 26 else tuple(range(n_states))
        return Sequences(states=states, events=events, offsets=offsets, truth=truth)

    def nats(self, data: Sequences) -> float:
        """The cost of sequences that `draw` made."""
        events = data.events.reshape(len(data), -1)
        rows = np.pad(events[:, :-1] + 1, ((0, 0), (1, 0)))
        joint = np.log(self.tables)[:, rows, events].sum(2) + np.log(self.weights)[:, None]
        return -float(np.logaddexp.reduce(joint).sum())


class SequenceRecipe(Settings):
    """Sequences from a mixture of random chains."""

    headline = ("size", "clusters", "separation", "noise")
    logarithmic = ("size", "length")

    size = param.Integer(
        600,
        bounds=(10, 1_000_000),
        softbounds=(20, 20_000),
        label="Sequences",
        doc="How many sequences to draw.",
    )
    clusters = param.Integer(
        4,
        bounds=(1, 50),
        softbounds=(1, 12),
        label="True clusters",
        doc="How many chains the sequences come from. With 1 there is nothing to find.",
    )
    separation = param.Number(
        0.8,
        bounds=(0, 1),
        step=0.05,
        label="Separation",
        doc="How much of each chain is its own. At 0 they are all the same chain.",
    )
    noise = param.Number(
        0.0,
        bounds=(0, 1),
        step=0.05,
        label="Noise",
        doc="The share of events at which the next state is picked blindly.",
    )
    length = param.Integer(
        30,
        bounds=(1, 100_000),
        softbounds=(2, 200),
        label="Length",
        doc="Events in each sequence.",
    )
    states = param.Integer(
        6, bounds=(2, 300), softbounds=(2, 26), label="States", doc="How many states there are."
    )
    seed = param.Integer(
        0,
        bounds=(0, 2**32 - 1),
        softbounds=(0, 20),
        label="Data seed",
        doc="Fixes the chains and the draws.",
    )

    def generate(self) -> Sequences:
        if self.size * self.length > MOST_EVENTS:
            raise InputError(
                f"{self.size:,} sequences of {self.length:,} events exceed the limit of "
                f"{MOST_EVENTS:,} generated events. Ask for fewer or shorter sequences."
            )
        rng = np.random.default_rng(self.seed)
        # Lopsided rows, each cluster with states that it lingers in: differences that one can see.
        tables = rng.dirichlet(np.full(self.states, 0.5), (self.clusters + 1, self.states + 1))
        lingering = rng.random((self.clusters + 1, self.states, 1)) ** 2
        tables[:, 1:] += lingering * (np.eye(self.states) - tables[:, 1:])
        tables = self.separation * tables[1:] + (1 - self.separation) * tables[0]
        tables = (1 - self.noise) * tables + self.noise / self.states
        source = Source(rng.dirichlet(np.full(self.clusters, 10.0)), tables)
        chains = "one chain" if self.clusters == 1 else f"{self.clusters} chains"
        return replace(source.draw(self.size, self.length, rng), name=f"Sequences from {chains}")


def surrogate(data: Sequences, rng: np.random.Generator) -> Sequences:
    """Sequences with the same lengths, gaps and weights, all drawn from the pooled chain."""
    counted = finish(tallied(data, has_end=False))
    batch, cells = counted.weigh(sequence_weights(data, "relative")[0]), counted.batch.cells
    counts = finish(tally_by(batch, np.zeros(len(batch), np.int64), 1))[:-1, 0]
    rows = (cells.sources + 1) % (cells.width + 1)  # The start comes first.
    if not counts[rows == 0].any():  # Every sequence opens with a gap: start anywhere.
        rows, counts = np.append(rows, np.zeros_like(rows)), np.tile(counts, 2)
    order = np.argsort(rows, kind="stable")
    bounds = np.searchsorted(rows[order], np.arange(cells.width + 2))
    table = bounds, cells.targets[order % len(cells)], np.append(0, counts[order].cumsum())
    events = data.events.astype(np.int32)
    walk(events, data.offsets.astype(np.int64), np.zeros(len(data), np.int64), table, rng)
    return replace(data, events=events, truth=None, truth_names=(), rows=None, notes=())

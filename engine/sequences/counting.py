"""Sequences to sparse transition counts, which are all that a Markov chain can see of them."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.parallel import each, kernel, spans

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

CHUNK_EVENTS = 400_000  # Some 10 ms of counting, in buffers that stay in the cache.
CHUNKS_A_PAUSE = 6  # So that a step of counting stays well under 100 ms.


@dataclass(frozen=True, eq=False)
class Cells:
    """The transitions that occur, sorted by source and then by target.

    Targets are the states and then, if sequences have one, the end state. Sources are the same,
    and then the start. Tables have a line a cell, so they grow with the data and never as states².
    """

    sources: Indices
    targets: Indices
    n_states: int
    has_end: bool

    def __len__(self) -> int:
        return len(self.sources)

    @property
    def width(self) -> int:
        """The number of targets, which is also the index of the start."""
        return self.n_states + self.has_end

    @property
    def free_parameters(self) -> int:
        """Those of one chain."""
        return (self.n_states + 1) * (self.width - 1)


class Tally(NamedTuple):
    """Sequence `i` uses `cells[j]` `repeats[j]` times, for `starts[i] <= j < stops[i]`."""

    starts: Indices
    stops: Indices
    cells: NDArray[np.uint32]
    repeats: NDArray[np.float32]
    events: Indices
    """How many events each sequence codes: all but the missing, and those right after a gap."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Some of the tallied sequences, each with a weight."""

    cells: Cells
    tally: Tally
    members: Indices
    weights: Floats

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def ends(self) -> Indices:
        """The running total of the members' entries in the tally."""
        return np.cumsum(self.tally.stops[self.members] - self.tally.starts[self.members])

    @property
    def entries(self) -> int:
        return int(self.ends[-1]) if len(self) else 0

    @cached_property
    def total(self) -> float:
        return float(self.weights.sum())

    def take(self, chosen: Indices | slice) -> "Batch":
        return replace(self, members=self.members[chosen], weights=self.weights[chosen])

    def weigh(self, weights: Floats) -> "Batch":
        """With other weights, less the members that weigh nothing."""
        return replace(self, weights=weights).take(np.flatnonzero(weights > 0))

    def thin(self, share: float, rng: np.random.Generator) -> "Batch":
        """A random sample. A member that stands for many sequences is drawn as many."""
        copies = np.ceil(self.weights)
        return self.weigh(rng.binomial(copies.astype(np.int64), share) * self.weights / copies)


@dataclass(frozen=True, eq=False)
class Counted:
    """Every sequence, tallied. Those with the same counts share a pattern and are fitted once."""

    batch: Batch
    """One member a pattern, weighted by its number of sequences."""
    patterns: Indices
    """The pattern of each sequence."""

    @property
    def transitions(self) -> Indices:
        return self.batch.tally.events

    def weigh(self, weights: Floats) -> Batch:
        """The patterns, given a weight a sequence."""
        return self.batch.weigh(np.bincount(self.patterns, weights, len(self.batch)).astype(float))


@kernel
def list_transitions(
    events: NDArray[np.int32], offsets: Indices, n_states: int, has_end: bool
) -> tuple[Indices, Indices, NDArray[np.uint64]]:
    """Each transition as `source * width + target`, where each sequence's list ends, and its hash.

    No transition touches a missing (negative) event. The hash is a sum of scrambled keys, so it
    ignores their order; two patterns among a million collide in one data set of 30 million.
    """
    count, width = len(offsets) - 1, n_states + has_end
    keys = np.empty(len(events) + count, np.int64)
    ends, hashes = np.empty(count, np.int64), np.empty(count, np.uint64)
    filled = 0
    for i in range(count):
        source, digest = width, np.uint64(0)
        for j in range(offsets[i], offsets[i + 1] + has_end):
            target = events[j] if j < offsets[i + 1] else n_states
            if source >= 0 and target >= 0:
                keys[filled] = source * width + target
                mixed = np.uint64(keys[filled] + 1) * np.uint64(0x9E3779B97F4A7C15)
                mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                digest += mixed ^ (mixed >> np.uint64(27))
                filled += 1
            source = target
        ends[i], hashes[i] = filled, digest
    return keys[:filled], ends, hashes


@kernel
def merge_repeats(codes: Indices, ends: Indices, n_codes: int, free: int, tally: Tally) -> int:
    """Write each sequence's distinct codes and repeats from entry `free` on; return the end."""
    entry_of = np.full(n_codes, -1)
    position = 0
    for i in range(len(ends)):
        first = tally.starts[i] = free
        while position < ends[i]:
            code = codes[position]
            if entry_of[code] < first:
                entry_of[code] = free
                tally.cells[free], tally.repeats[free] = code, 0
                free += 1
            tally.repeats[entry_of[code]] += 1
            position += 1
        tally.stops[i] = free
    return free


def cut_by_size(ends: Indices, size: int) -> list[tuple[int, int]]:
    """Cut items, whose sizes add up to `ends`, into runs of about `size` in all."""
    cuts = np.searchsorted(ends, np.arange(size, ends[-1], size), side="right")
    edges = np.unique([0, *cuts, len(ends)]).tolist()
    return list(pairwise(edges))


def count(
    events: NDArray[np.int32], offsets: Indices, n_states: int, has_end: bool
) -> Generator[None, None, Counted]:
    """Tally the sequences, pausing between groups of chunks."""
    size = len(offsets) - 1
    room = offsets + np.arange(size + 1)  # Each sequence may need one more entry, for its end.
    starts, stops, transitions = np.empty((3, size), np.int64)
    entries = np.empty(room[-1], np.uint32), np.empty(room[-1], np.float32)
    tally = Tally(starts, stops, *entries, transitions)
    hashes = np.empty(size, np.uint64)

    def tally_chunk(span: tuple[int, int]) -> tuple[Indices, NDArray[np.uint32]]:
        first, last = span
        own = events[offsets[first] : offsets[last]].astype(np.int32)
        bounds = (offsets[first : last + 1] - offsets[first]).astype(np.int64)
        keys, ends, hashes[first:last] = list_transitions(own, bounds, n_states, has_end)
        transitions[first:last] = np.diff(ends, prepend=0)
        codes, distinct = pd.factorize(keys)
        part = tally._replace(starts=starts[first:last], stops=stops[first:last])
        end = merge_repeats(codes, ends, len(distinct), int(room[first]), part)
        return distinct, tally.cells[room[first] : end]

    chunks, parts = cut_by_size(room[1:], CHUNK_EVENTS), []
    for first, last in spans(len(chunks), CHUNKS_A_PAUSE):
        if first:
            yield
        parts += each(tally_chunk, chunks[first:last])
    keys = np.sort(pd.unique(np.concatenate([distinct for distinct, _ in parts])))
    index = pd.Index(keys)
    for number, (distinct, codes) in enumerate(parts, 1):
        codes[:] = index.get_indexer(distinct).astype(np.uint32).take(codes)
        if number % (2 * CHUNKS_A_PAUSE) == 0:
            yield
    if len(chunks) > CHUNKS_A_PAUSE:
        yield
    patterns, distinct_hashes = pd.factorize(hashes)
    members = np.empty(len(distinct_hashes), np.int64)
    members[patterns] = np.arange(size)
    cells = Cells(*np.divmod(keys, n_states + has_end), n_states, has_end)
    batch = Batch(cells, tally, members, np.bincount(patterns).astype(float))
    return Counted(batch, patterns)

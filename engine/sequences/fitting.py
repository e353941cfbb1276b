"""EM on a batch, in slices of work with a pause after each."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from engine.parallel import each, spans
from engine.sequences.counting import Batch, Floats, Indices, cut_by_size
from engine.sequences.criteria import Criterion, Fit
from engine.sequences.kernels import LANES, apportion, coded_nats, expect, iterate

T = TypeVar("T")
Work = Generator[float, None, T]
"""A computation that yields the effort it has just spent, so that its caller can pause.

Effort is counted, never timed, so that runs repeat exactly. A unit is one tally entry against one
vector of clusters, which takes a few nanoseconds.
"""

SLICE = 4e6  # The effort of one kernel call.
MEMBER_EFFORT = 16  # Sharing out a sequence, in entries.
CELL_EFFORT = 20  # Estimating a cell, in entries.
CALL_EFFORT = 5e4  # The Python around a round of kernel calls.
ROUND = 3  # EM iterations between two looks at the score.
# A trial is dropped once this many more iterations like its last would still leave it behind.
HOPE = 15
MOMENTUM = 0.8  # EM creeps in a steady direction, so a round starts this far beyond the last.
PRIOR_ROUNDS, PRIOR_TOLERANCE = 30, 0.005  # For a prior learnt from scratch; nats.


@dataclass(frozen=True)
class Limits:
    """When EM stops."""

    iterations: int
    tolerance: float
    """The least gain, in nats an iteration, that is worth going on for."""
    rival: float = math.inf
    """The score to beat."""


@dataclass(frozen=True)
class Assignment:
    """For each member of a batch: its likeliest cluster, that probability, and its cost."""

    labels: Indices
    confidence: Floats
    nats: Floats


def finish(work: Generator[object, None, T]) -> T:
    """Run work without pausing."""
    while True:
        try:
            next(work)
        except StopIteration as stop:
            return stop.value


def metered(work: Work[T]) -> Work[tuple[T, float]]:
    """The work's result, with all the effort that it took."""
    spent = 0.0
    while True:
        try:
            effort = next(work)
        except StopIteration as stop:
            return stop.value, spent
        spent += effort
        yield effort


def together(works: Sequence[Work[T]]) -> Work[list[T]]:
    """Advance several pieces of work side by side, on the kernel threads."""
    results: dict[int, T] = {}

    def advance(index: int) -> float:
        effort = 0.0
        try:
            while effort < SLICE:
                effort += next(works[index])
        except StopIteration as stop:
            results[index] = stop.value
        return effort

    while running := [index for index in range(len(works)) if index not in results]:
        yield sum(each(advance, running[:2]))
    return [results[index] for index in range(len(works))]


def effort_of(batch: Batch, n_clusters: int) -> float:
    """The effort of one EM iteration."""
    vectors = -(-n_clusters // LANES)
    return vectors * (batch.entries + MEMBER_EFFORT * len(batch) + CELL_EFFORT * len(batch.cells))


def judging_effort(criterion: Criterion, fit: Fit) -> float:
    passes = 8 if criterion.learns else 1  # Over the table, each about as slow as estimating it.
    return CALL_EFFORT + passes * (fit.n_clusters + 2) * len(fit.cells) * CELL_EFFORT / LANES


def _chunks(batch: Batch, logs: Floats) -> list[slice]:
    """Runs of members that each take a slice of effort, and more than their own table does."""
    pieces = effort_of(batch, logs.shape[1]) / SLICE
    size = max(int(batch.entries / pieces), 2 * len(logs))
    if batch.entries <= size:
        return [slice(None)]
    return [slice(*span) for span in cut_by_size(batch.ends, size)]


def _in_chunks(batch: Batch, logs: Floats) -> Work[tuple[Floats, float]]:
    """One E step over a large batch: padded counts, and the cost in nats."""

    def count(chunk: slice) -> tuple[Floats, float]:
        own = np.zeros_like(logs)
        return own, expect(batch.tally, batch.members[chunk], batch.weights[chunk], logs, own)

    counts, nats, chunks = np.zeros_like(logs), 0.0, _chunks(batch, logs)
    for first, last in spans(len(chunks), 2):
        for own, cost in each(count, chunks[first:last]):
            counts += own
            nats += cost
        yield effort_of(batch, logs.shape[1]) * (last - first) / len(chunks)
    return counts, nats


def run_em(batch: Batch, criterion: Criterion, fit: Fit, iterations: int) -> Work[Fit]:
    """Some EM iterations under the fit's own prior. The score is left as it was."""
    effort = effort_of(batch, fit.n_clusters)
    for first, last in spans(iterations, max(int(SLICE / effort), 1)):
        if effort <= SLICE:
            smoothing = criterion.smoothing(fit)
            counts, entropy = iterate(
                batch.tally, batch.members, batch.weights, fit.counts, smoothing, last - first
            )
            yield effort * (last - first)
        else:
            logs = criterion.logs(fit)
            counts, nats = yield from _in_chunks(batch, logs)
            entropy = coded_nats(counts, logs) - nats
        fit = replace(fit, counts=counts[:, : fit.n_clusters].copy(), entropy=entropy)
    return fit


def converge(batch: Batch, criterion: Criterion, fit: Fit, limits: Limits) -> Work[Fit]:
    """Alternate rounds of EM with scoring, until the score settles or cannot beat its rival."""
    stride = ROUND if effort_of(batch, fit.n_clusters) <= SLICE else 1
    best, coasting = replace(fit, nats=math.inf), False
    for first, last in spans(limits.iterations, stride):
        fit = criterion.judge((yield from run_em(batch, criterion, fit, last - first)))
        yield judging_effort(criterion, fit)
        gain = (best.nats - fit.nats) / (last - first)
        if gain <= 0 and coasting:  # It overshot.
            fit, coasting = best, False
            continue
        before, best = best, fit if gain > 0 else best
        if gain < limits.tolerance or best.nats - HOPE * gain > limits.rival:
            break
        if coasting := math.isfinite(gain):
            ahead = fit.counts + MOMENTUM * (fit.counts - before.counts)
            fit = replace(fit, counts=np.maximum(ahead, fit.counts / 2))
    return best


def adopt(criterion: Criterion, fit: Fit) -> Work[Fit]:
    """Score a fit from nothing but its counts, whichever criterion made it."""
    best = criterion.judge(replace(fit, prior=criterion.first_prior(fit.cells)))
    for _ in range(PRIOR_ROUNDS * criterion.learns):
        yield judging_effort(criterion, fit)
        last, best = best, criterion.judge(best)
        if abs(last.nats - best.nats) < PRIOR_TOLERANCE:
            break
    return best


def one_chain(batch: Batch, criterion: Criterion) -> Work[Fit]:
    counts = yield from tally_by(batch, np.zeros(len(batch), np.int64), 1)
    return (
        yield from adopt(criterion, Fit(batch.cells, counts, criterion.first_prior(batch.cells)))
    )


def assign(batch: Batch, logs: Floats) -> Work[Assignment]:
    """Each member's place under a table of log-probabilities."""
    found = Assignment(np.empty(len(batch), np.int64), np.empty(len(batch)), np.empty(len(batch)))

    def place(chunk: slice) -> None:
        members = batch.members[chunk]
        shares = np.empty((len(members), logs.shape[1]))
        apportion(batch.tally, members, logs, shares, found.nats[chunk])
        labels = found.labels[chunk] = shares.argmax(1)
        found.confidence[chunk] = shares[np.arange(len(labels)), labels]

    chunks = _chunks(batch, logs)
    for first, last in spans(len(chunks), 2):
        each(place, chunks[first:last])
        yield effort_of(batch, logs.shape[1]) * (last - first) / len(chunks)
    return found


def tally_by(batch: Batch, labels: Indices, n_clusters: int) -> Work[Floats]:
    """The counts (cells + 1, clusters) when each member belongs wholly to its label."""
    logs = np.zeros((len(batch.cells) + 1, LANES))  # Equal clusters: each gets an equal share.
    columns = []
    for k in range(n_clusters):
        counts, _ = yield from _in_chunks(batch.take(np.flatnonzero(labels == k)), logs)
        columns.append(counts.sum(1))
    return np.stack(columns, axis=1)

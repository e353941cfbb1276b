"""Ways to change a mixture's clusters. Each gives a starting point for EM."""

import math
from dataclasses import dataclass, replace

import numpy as np

from engine.parallel import kernel
from engine.sequences.counting import Batch, Floats, Indices, Tally
from engine.sequences.criteria import Criterion, Fit
from engine.sequences.fitting import (
    CALL_EFFORT,
    CELL_EFFORT,
    MEMBER_EFFORT,
    SLICE,
    Assignment,
    Work,
    run_em,
    tally_by,
)

PASSES = 6  # Of a bisection; the EM that follows does the rest.
PASS_EFFORT = 4  # Of a tally entry in each of them.
BISECTED_ENTRIES = 2.5 * SLICE / (PASSES * PASS_EFFORT)  # A larger cluster is bisected on a sample.
BISECTION_STRENGTHS = (1, 30)  # Drawn afresh, so that a second try at a cluster finds another cut.
# At most: enough to outline a chain, and few enough to be mostly of one kind.
MISFITS, MISFIT_SHARE = 20, 0.02
BLUR = 0.9  # With much less, EM returns to the same clusters.
LOOSE = 6.0  # Pseudocounts a cell: weak enough for chains to part, strong enough to stop a lock.
TINY = 1e-6  # A count that only keeps a ratio defined.


@dataclass(frozen=True, eq=False)
class Split:
    """A way to cut a cluster in two."""

    parent: int
    """The cluster's id."""
    share: Floats
    """The part of each of its counts (cells + 1) that goes to the new, smaller cluster."""
    gain: float
    """The nats saved on its own members."""


@kernel
def bisect(
    tally: Tally, members: Indices, weights: Floats, sources: Indices, strength: float
) -> tuple[Floats, float]:
    """Divide members between two chains; return the counts (cells + 1, 2) and the entropy.

    The members start on alternate sides, and move one at a time. Each is judged by the others'
    counts alone: plain EM would let a long sequence vote for wherever it already is. Both chains
    are smoothed towards their parent by `strength` counts a row.
    """
    starts, stops, cells, repeats, _ = tally
    # The three columns are the two sides and the pseudocount.
    counts, totals = np.zeros((len(sources) + 1, 3)), np.zeros((sources[-1] + 1, 2))
    shares, entropy = np.zeros(len(members)), 0.0
    for sweep in range(PASSES + 1):
        entropy = 0.0
        for i in range(len(members)):
            entries = range(np.uint64(starts[members[i]]), np.uint64(stops[members[i]]))
            old, weight, own = shares[i], weights[i], min(weights[i], 1.0)
            if sweep == 0:
                new = float(i % 2)
                first_gains, second_gains = weight * (1 - new), weight * new
            else:
                odds = math.log((counts[-1, 1] + 1) / (counts[-1, 0] + 1))
                for j in entries:
                    cell, source = cells[j], np.uint64(sources[cells[j]])
                    in_first, in_second = own * repeats[j] * (1 - old), own * repeats[j] * old
                    first = abs(counts[cell, 0] - in_first) + counts[cell, 2]
                    second = abs(counts[cell, 1] - in_second) + counts[cell, 2]
                    first *= totals[source, 1] - in_second + strength
                    second *= totals[source, 0] - in_first + strength
                    # The series of ln(second / first), which also bounds any one cell's say.
                    z = (second - first) / (second + first)
                    odds += repeats[j] * z * (2 + z * z * (2 / 3 + z * z * (2 / 5 + z * z)))
                new = 1 / (1 + math.exp(-min(max(odds, -30.0), 30.0)))
                entropy -= weight * (math.log(new) - (1 - new) * min(max(odds, -30.0), 30.0))
                first_gains, second_gains = weight * (old - new), weight * (new - old)
            shares[i] = new
            counts[-1, 0] += first_gains
            counts[-1, 1] += second_gains
            for j in entries:
                cell, source = cells[j], np.uint64(sources[cells[j]])
                counts[cell, 0] += first_gains * repeats[j]
                counts[cell, 1] += second_gains * repeats[j]
                totals[source, 0] += first_gains * repeats[j]
                totals[source, 1] += second_gains * repeats[j]
        for line in range(len(sources) if sweep == 0 else 0):
            total = totals[sources[line], 0] + totals[sources[line], 1] + TINY
            counts[line, 2] = TINY + strength * (counts[line, 0] + counts[line, 1]) / total
    return counts, entropy


def propose_split(
    own: Batch, criterion: Criterion, fit: Fit, parent: int, rng: np.random.Generator
) -> Work[Split]:
    """Find a cut of the cluster at index `parent`, from its own members alone."""
    scale = max(own.entries / BISECTED_ENTRIES, 1)
    own = own.take(rng.choice(len(own), math.ceil(len(own) / scale), replace=False))
    strength = math.exp(rng.uniform(*np.log(BISECTION_STRENGTHS)))
    counts, entropy = bisect(own.tally, own.members, own.weights, own.cells.sources, strength)
    counts = np.maximum(counts.take(np.argsort(-counts[-1, :2]), axis=1), 0)
    whole, fit = counts[:, :1] + counts[:, 1:], loosen(fit)
    before = criterion.score(criterion, replace(fit, counts=whole, entropy=0.0))
    after = criterion.score(criterion, replace(fit, counts=counts, entropy=entropy))
    yield PASSES * PASS_EFFORT * own.entries + CELL_EFFORT * len(counts) + CALL_EFFORT
    # A cell that the members never use is shared as the members are.
    overall = (counts[-1, 1] + TINY) / (whole[-1, 0] + 2 * TINY)
    share = (counts[:, 1] + TINY * overall) / (whole[:, 0] + TINY)
    return Split(fit.ids[parent], share, (before - after) * scale if len(own) > 1 else -math.inf)


def name(fit: Fit, index: int) -> str:
    """A cluster in words. Numbers would mislead, since they are only settled at the end."""
    if fit.n_clusters == 1:
        return "the one cluster"
    share = fit.sizes[index] / fit.sizes.sum()
    return f"a cluster of {share:.{int(share < 0.01)}%}"


def loosen(fit: Fit) -> Fit:
    """Weaken a prior that is so strong that new clusters could not come to differ."""
    strength = min(fit.prior.strength, LOOSE * fit.cells.width)
    return replace(fit, prior=replace(fit.prior, strength=strength))


def add_cluster(fit: Fit, parent: int, column: Floats) -> Fit:
    """Put a new cluster right after the one at index `parent`, under the lowest free id."""
    new = min(set(range(fit.n_clusters + 1)) - set(fit.ids))
    ids = (*fit.ids[: parent + 1], new, *fit.ids[parent + 1 :])
    return loosen(replace(fit, counts=np.insert(fit.counts, parent + 1, column, axis=1), ids=ids))


def split(fit: Fit, cut: Split) -> Fit:
    parent = fit.ids.index(cut.parent)
    column = fit.counts[:, parent] * cut.share
    grown = add_cluster(fit, parent, column)
    grown.counts[:, parent] -= column
    return grown


def gather_misfits(batch: Batch, fit: Fit, places: Assignment) -> Work[tuple[Fit, int]]:
    """Start a cluster from the members that cost most beyond what is usual in their own."""
    events, labels = batch.tally.events[batch.members], places.labels
    rates = np.bincount(labels, places.nats) / np.maximum(np.bincount(labels, events), 1)
    excess = (places.nats - rates[labels] * events) / np.sqrt(events)
    size = min(MISFITS, math.ceil(len(batch) * MISFIT_SHARE))
    worst = np.sort(np.argpartition(-excess, size - 1)[:size])
    yield float(MEMBER_EFFORT * len(batch))
    column = yield from tally_by(batch.take(worst), np.zeros(size, np.int64), 1)
    return add_cluster(fit, int(np.bincount(labels[worst]).argmax()), column[:, 0]), size


def merge(fit: Fit, gone: int, kept: int) -> Fit:
    """Pour the cluster at index `gone` into the one at index `kept`."""
    counts = np.delete(fit.counts, gone, axis=1)
    counts[:, kept - (kept > gone)] += fit.counts[:, gone]
    return replace(fit, counts=counts, ids=fit.ids[:gone] + fit.ids[gone + 1 :])


def blur(fit: Fit, rng: np.random.Generator) -> Fit:
    """Leave each cluster a trace of itself in a noisy average, so that all can shift at once."""
    average = fit.counts.mean(1, keepdims=True) * rng.gamma(2, 1 / 2, fit.counts.shape)
    return replace(fit, counts=(1 - BLUR) * fit.counts + BLUR * average)


def closest_pairs(criterion: Criterion, fit: Fit) -> list[tuple[int, int]]:
    """Each cluster's index with that of the one that codes it best, the cheapest merges first."""
    logs = criterion.logs(soften(fit, 1.0))[:-1, : fit.n_clusters]
    costs = -np.einsum("ck,cj->kj", fit.counts[:-1], logs)
    losses = costs - np.diag(costs)[:, None]
    np.fill_diagonal(losses, np.inf)
    return [(int(k), int(losses[k].argmin())) for k in np.argsort(losses.min(1), kind="stable")]


def soften(fit: Fit, counts_a_cell: float) -> Fit:
    """Smooth towards the pooled chain, so that no tiny probability holds a sequence fast."""
    pooled = fit.counts[:-1].sum(1) + 0.1
    centre = pooled / np.bincount(fit.cells.sources, pooled)[fit.cells.sources]
    strength = counts_a_cell * len(fit.cells) / (fit.cells.n_states + 1)
    return replace(fit, prior=replace(fit.prior, centre=centre, strength=strength))


def unlock(batch: Batch, criterion: Criterion, fit: Fit, counts_a_cell: float) -> Work[Fit]:
    """A few softened iterations, after which the fit has its own prior again."""
    moved = yield from run_em(batch, criterion, soften(fit, counts_a_cell), 3)
    return replace(moved, prior=fit.prior)

"""Ways to change a mixture's clusters. Each gives a starting point for EM."""

import math
from dataclasses import dataclass, replace

import numpy as np

from engine.parallel import kernel
from engine.sequences.counting import Batch, Floats, Indices, Tally
from engine.sequences.criteria import Criterion, Fit
from engine.sequences.fitting import SLICE, Work, run_em
from engine.sequences.kernels import coded_nats

PASSES = 6  # Of a bisection; the EM that follows does the rest.
PASS_EFFORT = 8  # A tally entry in a bisection, which takes a logarithm.
BISECTED_ENTRIES = 3 * SLICE / (PASSES * PASS_EFFORT)  # A larger cluster is bisected on a sample.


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
def _deal(
    tally: Tally,
    member: int,
    sources: Indices,
    amounts: tuple[float, float],
    counts: Floats,
    totals: Floats,
) -> None:
    """Add a member to both sides' cell `counts` and source `totals`, by two amounts."""
    for side in range(2):
        counts[-1, side] += amounts[side]
    for j in range(tally.starts[member], tally.stops[member]):
        cell = tally.cells[j]
        for side in range(2):
            counts[cell, side] += amounts[side] * tally.repeats[j]
            totals[sources[cell], side] += amounts[side] * tally.repeats[j]


@kernel
def bisect(
    tally: Tally,
    members: Indices,
    weights: Floats,
    sources: Indices,
    shares: Floats,
    strength: float,
) -> tuple[Floats, float]:
    """Divide members between two chains; return the counts (cells + 1, 2) and the entropy.

    `shares` holds each member's part in the second chain, and is updated member by member. Each
    is judged by the others' counts alone: plain EM would let a long sequence vote for wherever it
    already is. Both chains are smoothed towards their parent by `strength` counts a row.
    """
    counts, totals = np.zeros((len(sources) + 1, 2)), np.zeros((sources[-1] + 1, 2))
    for i in range(len(members)):
        amounts = weights[i] * (1 - shares[i]), weights[i] * shares[i]
        _deal(tally, members[i], sources, amounts, counts, totals)
    pseudocounts = np.empty(len(sources))
    for cell in range(len(sources)):
        total = totals[sources[cell], 0] + totals[sources[cell], 1]
        pseudocounts[cell] = 1e-6 + strength * (counts[cell, 0] + counts[cell, 1]) / (total + 1e-6)
    entropy = 0.0
    for _ in range(PASSES):
        entropy = 0.0
        for i in range(len(members)):
            member, old, one = members[i], shares[i], min(weights[i], 1.0)
            _deal(tally, member, sources, (one * (old - 1), -one * old), counts, totals)
            odds = math.log((counts[-1, 1] + 1) / (counts[-1, 0] + 1))
            for j in range(tally.starts[member], tally.stops[member]):
                cell = tally.cells[j]
                source, extra = sources[cell], pseudocounts[cell]
                second = (abs(counts[cell, 1]) + extra) * (totals[source, 0] + strength)
                first = (abs(counts[cell, 0]) + extra) * (totals[source, 1] + strength)
                odds += tally.repeats[j] * math.log(second / first)
            new = shares[i] = 1 / (1 + math.exp(-min(max(odds, -30.0), 30.0)))
            moved = weights[i] * (new - old)
            _deal(
                tally, member, sources, (one * (1 - old) - moved, one * old + moved), counts, totals
            )
            entropy -= weights[i] * (new * math.log(new) + (1 - new) * math.log(1 - new))
    return counts, entropy


def propose_split(
    own: Batch, criterion: Criterion, fit: Fit, parent: int, rng: np.random.Generator
) -> Work[Split]:
    """Find a cut of the cluster at index `parent`, from its own members alone."""
    scale = 1.0
    if own.entries > BISECTED_ENTRIES:
        scale = own.entries / BISECTED_ENTRIES
        own = own.take(np.sort(rng.permutation(len(own))[: math.ceil(len(own) / scale)]))
    own = own.take(rng.permutation(len(own)))
    shares = np.arange(len(own)) % 2.0
    strength = 10 ** rng.uniform(0, 1.5)
    counts, entropy = bisect(
        own.tally, own.members, own.weights, own.cells.sources, shares, strength
    )
    counts = np.maximum(counts, 0)[:, np.argsort(-counts[-1])].copy()
    whole = counts.sum(1, keepdims=True)
    fit = loosen(fit)
    before = criterion.score(criterion, replace(fit, counts=whole, entropy=0.0))
    after = criterion.score(criterion, replace(fit, counts=counts, entropy=entropy))
    yield PASSES * PASS_EFFORT * own.entries + 60 * len(counts)
    overall = (counts[-1, 1] + 1e-3) / (whole[-1, 0] + 2e-3)
    share = (counts[:, 1] + 1e-3 * overall) / (whole[:, 0] + 1e-3)
    return Split(fit.ids[parent], share, (before - after) * scale if len(own) > 1 else -math.inf)


def name(fit: Fit, index: int) -> str:
    """A cluster in words. Numbers would mislead, since they are only settled at the end."""
    if fit.n_clusters == 1:
        return "the one cluster"
    share = fit.sizes[index] / fit.sizes.sum()
    return f"a cluster of {share:.{int(share < 0.01)}%}"


def loosen(fit: Fit) -> Fit:
    """Weaken a prior that is so strong that new clusters could not come to differ."""
    strength = min(fit.prior.strength, 4.0 * fit.cells.width)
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


def sprout(batch: Batch, fit: Fit, parent: int, member: int) -> Fit:
    """Start a new cluster from one sequence, smoothed by a little of the cluster it is in."""
    entries = slice(*(ends[batch.members[member]] for ends in batch.tally[:2]))
    column = fit.counts[:, parent] * (2 / max(fit.sizes[parent], 2))
    column[batch.tally.cells[entries]] += batch.tally.repeats[entries]
    column[-1] = fit.sizes[parent] / 2
    return add_cluster(fit, parent, column)


def merge(fit: Fit, gone: int, kept: int) -> Fit:
    """Pour the cluster at index `gone` into the one at index `kept`."""
    counts = np.delete(fit.counts, gone, axis=1)
    counts[:, kept - (kept > gone)] += fit.counts[:, gone]
    return replace(fit, counts=counts, ids=fit.ids[:gone] + fit.ids[gone + 1 :])


def closest_pairs(criterion: Criterion, fit: Fit) -> list[tuple[int, int]]:
    """Each cluster's index with that of the one that codes it best, the cheapest merges first."""
    logs = criterion.logs(soften(fit, 1.0))[:-1, : fit.n_clusters]
    costs = -np.einsum("ck,cj->kj", fit.counts[:-1], logs)
    losses = costs - np.diag(costs)[:, None]
    np.fill_diagonal(losses, np.inf)
    return [(int(k), int(losses[k].argmin())) for k in np.argsort(losses.min(1), kind="stable")]


def soften(fit: Fit, counts_a_cell: float) -> Fit:
    """Smooth heavily towards the pooled chain, so that no tiny probability holds a sequence fast."""
    pooled = fit.counts[:-1].sum(1) + 0.1
    centre = pooled / np.bincount(fit.cells.sources, pooled)[fit.cells.sources]
    strength = counts_a_cell * len(fit.cells) / (fit.cells.n_states + 1)
    return replace(fit, prior=replace(fit.prior, centre=centre, strength=strength))


def unlock(batch: Batch, criterion: Criterion, fit: Fit, counts_a_cell: float) -> Work[Fit]:
    """A few softened iterations, after which the fit has its own prior again."""
    moved = yield from run_em(batch, criterion, soften(fit, counts_a_cell), 3)
    return replace(moved, prior=fit.prior)

"""Dirichlet priors on the rows of each chain: flat, or learnt from what the clusters share.

The learnt prior has two levels. Each cluster's row is drawn round a shared centre with some
`strength`, and the centre's row is drawn round a base distribution over targets with some `blend`.
"""

import math
from dataclasses import dataclass

import numpy as np

from engine.parallel import kernel
from engine.sequences.counting import Cells, Floats, Indices

WEAKEST, STRONGEST = 1e-2, 1e9  # Beyond these a strength changes no estimate that matters.
# Naming a strength in that range to within a factor of two.
STRENGTH_NATS = math.log(math.log2(STRONGEST / WEAKEST))


@dataclass(frozen=True, eq=False)
class Prior:
    """A row's pseudocounts are `strength` times the centre's row."""

    strength: float
    centre: Floats
    """The centre's probability of each cell."""
    spare: Floats
    base: Floats
    """Its probability of any other transition is `spare[source] * base[target]`."""
    blend: float
    """How many counts the base weighs in each row of the centre."""
    nats: float = 0.0
    """The cost of stating all of this."""


def flat_prior(cells: Cells, strength: float) -> Prior:
    even = 1 / cells.width
    return Prior(
        strength,
        np.full(len(cells), even),
        np.ones(cells.width + 1),
        np.full(cells.width, even),
        float(cells.width),
    )


@kernel
def _rising(start: float, count: float) -> float:
    """ln Γ(start + count) - ln Γ(start). A count below 1 is one event with that probability."""
    if count <= 1:
        return count * math.log(start)
    return math.lgamma(start + count) - math.lgamma(start)


@kernel
def _draws(start: float, count: float) -> tuple[float, float]:
    """The first two derivatives of `_rising` by ln start.

    The first is how many of the events a Pólya urn is expected to have drawn afresh from the
    prior, and not copied from an earlier event.
    """
    if count <= 1:
        return count, 0.0
    digamma = trigamma = 0.0
    low, high = start, start + count
    for _ in range(3):  # Shift both arguments up to where the asymptotic series hold.
        digamma += 1 / low - 1 / high
        trigamma += 1 / (high * high) - 1 / (low * low)
        low, high = low + 1, high + 1
    x, y = 1 / low, 1 / high
    digamma += math.log(high * x) + (x - y) / 2 + (x**2 - y**2) / 12 - (x**4 - y**4) / 120
    trigamma += y - x + (y**2 - x**2) / 2 + (y**3 - x**3) / 6 - (y**5 - x**5) / 30
    return start * digamma, start * digamma + start * start * trigamma


@kernel
def urn_nats(counts: Floats, sources: Indices, centre: Floats, strength: float) -> float:
    """The cost of `counts` (cells or more, clusters) when each row is Dirichlet(strength * centre).

    That is the sum over rows of ln Γ(s + N) - ln Γ(s), less ln Γ(s c + n) - ln Γ(s c) a cell.
    """
    nats, totals = 0.0, np.zeros(counts.shape[1])
    for cell in range(len(sources)):
        pseudocount, fractions = strength * centre[cell], 0.0
        for k in range(len(totals)):
            count = counts[cell, k]
            totals[k] += count
            if count > 1:
                nats -= _rising(pseudocount, count)
            else:
                fractions += count
        nats -= fractions * math.log(pseudocount)
        if cell + 1 == len(sources) or sources[cell + 1] != sources[cell]:
            for k in range(len(totals)):
                nats += _rising(strength, totals[k])
                totals[k] = 0.0
    return nats


@kernel
def _adapt(
    counts: Floats, sources: Indices, centre: Floats, strength: float, fresh: Floats
) -> float:
    """Fill `fresh` (cells, 1) with each cell's fresh draws; return a better strength.

    It is one Newton step on `urn_nats` in ln strength, of at most 1.
    """
    slope = curvature = 0.0
    totals = np.zeros(counts.shape[1])
    for cell in range(len(sources)):
        fresh[cell, 0] = 0.0
        for k in range(len(totals)):
            totals[k] += counts[cell, k]
            first, second = _draws(strength * centre[cell], counts[cell, k])
            fresh[cell, 0] += first
            slope, curvature = slope + first, curvature + second
        if cell + 1 == len(sources) or sources[cell + 1] != sources[cell]:
            for k in range(len(totals)):
                first, second = _draws(strength, totals[k])
                slope, curvature = slope - first, curvature - second
                totals[k] = 0.0
    step = slope / max(-curvature, abs(slope), 1e-9)
    return min(max(strength * math.exp(step), WEAKEST), STRONGEST)


@kernel
def _learn(
    counts: Floats,
    sources: Indices,
    base: Floats,
    centre: Floats,
    spare: Floats,
    strengths: tuple[float, float],
    rounds: int,
) -> tuple[float, float, float]:
    """Refit `centre` and `spare` in place; return the strength, the blend and the centre's cost.

    The centre is estimated from the clusters' fresh draws f as (f + blend * base) / (F + blend).
    Its cost is what coding those draws takes, beyond their cost were the centre already known.
    """
    strength, blend = strengths
    fresh, unused = np.empty((len(sources), 1)), np.empty((len(sources), 1))
    for _ in range(rounds):
        strength = _adapt(counts, sources, centre, strength, fresh)
        blend = _adapt(fresh, sources, base, blend, unused)
        totals = np.zeros(len(spare))
        for cell in range(len(sources)):
            totals[sources[cell]] += fresh[cell, 0]
        for row in range(len(spare)):
            spare[row] = blend / (totals[row] + blend)
        for cell in range(len(sources)):
            centre[cell] = (fresh[cell, 0] / blend + base[cell]) * spare[sources[cell]]
    _adapt(counts, sources, centre, strength, fresh)
    nats = urn_nats(fresh, sources, base, blend)
    for cell in range(len(sources)):
        nats += fresh[cell, 0] * math.log(centre[cell])
    return strength, blend, nats


def learn_prior(cells: Cells, counts: Floats, prior: Prior, rounds: int) -> Prior:
    """Move the prior towards the one that codes these counts (cells + 1, clusters) best."""
    # A target that follows many sources is likely after a new one too, however rare it is itself.
    used = np.minimum(counts[:-1].sum(1), 1)
    followed = np.bincount(cells.targets, used, cells.width).astype(float)
    base = (followed + 1) / (followed.sum() + cells.width)
    uniform = log_gamma_sum(followed.sum(keepdims=True), float(cells.width))
    base_nats = uniform - log_gamma_sum(followed, 1.0) + np.sum(followed * np.log(base))
    centre, spare = prior.centre.copy(), prior.spare.copy()
    # One chain codes equally well as the centre itself or as a draw round the bare base, but only
    # the first leaves a centre that its descendants can share.
    strength = STRONGEST if counts.shape[1] == 1 else prior.strength
    strength, blend, nats = _learn(
        counts,
        cells.sources,
        base[cells.targets],
        centre,
        spare,
        (strength, prior.blend),
        rounds,
    )
    return Prior(strength, centre, spare, base, blend, nats + base_nats + 2 * STRENGTH_NATS)


@kernel
def log_gamma_sum(values: Floats, shift: float) -> float:
    """The sum of ln Γ(value + shift) - ln Γ(shift)."""
    total, empty = 0.0, math.lgamma(shift)
    for value in values:
        if value > 0:
            total += math.lgamma(value + shift) - empty
    return total

"""Candidate changes to a mixture: dividing one of its classes, or doing without a cluster."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.manifolds.flats import Moments
from engine.manifolds.kernels import Floats, Indices
from engine.manifolds.mixture import OUTLIER, Mixture
from engine.manifolds.trials import Trial, contrast_trials, cross_cuts, flat_trials

REFINED, REFINING_PASSES = 2, 8
"""The cheapest proposals that are reassigned and refitted, and how often at most."""
MERGE_PARTNERS = 2
"""A cluster is priced for merging with those where its points would cost least."""
FAR, NEAR = 0, 1
"""The labels of the two sides while a class is being divided."""


@dataclass(frozen=True, eq=False)
class Move:
    kind: str
    after: Mixture
    subjects: tuple[int, ...]
    """The class acted on, then any that it gives to or takes from."""
    trial: Trial | None = None


def division(
    mixture: Mixture,
    label: int,
    rng: np.random.Generator,
    forced: bool = False,
    again: bool = False,
) -> Move | None:
    """The best way found to take a new cluster out of a cluster or the outliers, paying or not.

    Unless `forced`, the far side of a cluster may become outliers instead. Trying `again` brings
    another kind of trial, where there are points enough to estimate it.
    """
    rows, parts = mixture.members(label), 1 if label == OUTLIER else 2
    if len(rows) < parts * mixture.least:
        return None
    elsewhere = 0 if label == OUTLIER else int(mixture.counts[0])
    pool = whole = Mixture.of_outliers(mixture.points[rows], mixture.code, mixture.least, elsewhere)
    trials = flat_trials(pool.points, pool.code.max_rank, pool.least, rng)
    if label != OUTLIER:
        whole = replace(pool, labels=np.full(len(rows), FAR), fits={FAR: mixture.fits[label]})
        roomy = len(rows) > pool.points.shape[1] ** 2 / 2
        if again and roomy:
            trials += contrast_trials(pool.points, pool.least, rng)
        else:
            trials += cross_cuts(pool.points, pool.least)
    far_sides = [OUTLIER] if label == OUTLIER else [FAR] if forced else [FAR, OUTLIER]
    proposals = [(*_proposal(pool, trial.near, far_sides), trial) for trial in trials]
    if label == OUTLIER:  # All of them as one cluster, for later divisions to take apart.
        proposals.append((*_proposal(pool, np.ones(len(rows), bool), far_sides), trials[0]))
    goal, refined = math.inf if forced else whole.bits, []
    for _, labels, trial in sorted(proposals, key=lambda proposal: proposal[0])[:REFINED]:
        divided = pool.relabelled(labels).settled(REFINING_PASSES, parts * forced, goal)
        if len(divided.fits) >= parts * forced:
            refined.append((divided, trial))
            if not forced and divided.bits < goal:
                break
    if not refined:
        return None
    return _graft(mixture, label, *min(refined, key=lambda pair: pair[0].bits))


def _proposal(
    pool: Mixture, near: NDArray[np.bool_], far_sides: list[int]
) -> tuple[float, Indices]:
    """The labels that these near points suggest, and their bits if no tail is heavy."""
    options, sides = [], {NEAR: near, FAR: ~near}
    fits = {
        side: pool.code.fit_moments(Moments.of(pool.points[sides[side]]))
        for side in {NEAR, *far_sides} - {OUTLIER}
        if np.count_nonzero(sides[side]) >= pool.least
    }
    for far in far_sides:
        kept = {side: fit for side, fit in fits.items() if side in (NEAR, far)}
        whole = len(kept) == 1 + (far == FAR)
        options.append((replace(pool, fits=kept).bits if whole else math.inf, far))
    bits, far = min(options)
    return bits, np.where(near, NEAR, far)


def _graft(mixture: Mixture, label: int, parts: Mixture, trial: Trial) -> Move:
    """Put a divided class back. Of two parts, the larger keeps the cluster's id."""
    new, names = mixture.free_label(), np.full(3, OUTLIER)
    by_size = sorted(parts.fits, key=lambda part: -parts.fits[part].count)
    fits = {other: fit for other, fit in mixture.fits.items() if other != label}
    for part, name in zip(by_size, [new] if label == OUTLIER else [label, new], strict=False):
        names[part], fits[name] = name, parts.fits[part]
    labels = mixture.labels.copy()
    labels[labels == label] = names[parts.labels]
    costs = {other: row for other, row in mixture.known_costs.items() if other != label}
    after = replace(mixture, labels=labels, fits=fits, known_costs=costs)
    return Move("trial" if label == OUTLIER else "split", after, (label, new), trial)


def reductions(mixture: Mixture) -> list[tuple[float, tuple[int, ...]]]:
    """Deletions and likely merges, cheapest first: about the bits each adds, and its clusters."""
    return sorted(_priced_reductions(mixture))


def _priced_reductions(mixture: Mixture) -> Iterator[tuple[float, tuple[int, ...]]]:
    ids, prices, code, counts = list(mixture.fits), _prices(mixture), mixture.code, mixture.counts
    charges, pairs = code.label_bits(counts), set()
    for k, label in enumerate(ids):
        own = prices[:, mixture.members(label)]
        paid = own[k].sum() + mixture.fits[label].model_bits
        own[k] = np.inf
        others = np.delete(counts, k + 1)
        freed = others @ (np.delete(charges, k + 1) - code.label_bits(others))
        yield float(own.min(0).sum() - paid - freed), (label,)
        partners = np.argsort(own[:-1].sum(1), kind="stable")[: min(MERGE_PARTNERS, len(ids) - 1)]
        pairs |= {(min(label, ids[j]), max(label, ids[j])) for j in partners}
    for pair in pairs:
        first, second = (mixture.fits[label] for label in pair)
        merged = code.fit_moments(first.moments + second.moments)
        # The moments of a heavy-tailed cluster know nothing of its tails, so the merger keeps them.
        tails = sum(
            fit.data_bits - fit.count * code.typical_bits(fit.flat) for fit in (first, second)
        )
        fits = {label: fit for label, fit in mixture.fits.items() if label not in pair}
        yield replace(mixture, fits=fits | {pair[0]: merged}).bits + tails - mixture.bits, pair


def reduction(mixture: Mixture, subjects: tuple[int, ...]) -> Move:
    """Merge two clusters, or delete one and give each of its points to the next cheapest class."""
    labels = mixture.labels.copy()
    if len(subjects) == 2:
        kept, gone = sorted(subjects, key=lambda label: -mixture.fits[label].count)
        labels[labels == gone] = kept
        return Move("merge", mixture.relabelled(labels), (kept, gone))
    rows, names = mixture.members(subjects[0]), np.array([*mixture.fits, OUTLIER])
    others = names != subjects[0]
    labels[rows] = names[others][_prices(mixture)[:, rows][others].argmin(0)]
    return Move("delete", mixture.relabelled(labels), subjects)


def _prices(mixture: Mixture) -> Floats:
    """(clusters + 1, points): bits with the label, in each cluster and last as an outlier."""
    costs = np.vstack([mixture.costs, np.full(len(mixture.points), mixture.code.outlier_bits)])
    return costs + np.roll(mixture.code.label_bits(mixture.counts), -1)[:, None]

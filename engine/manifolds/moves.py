"""Candidate changes to a mixture: dividing one of its classes, or doing without a cluster."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.manifolds.flats import Moments
from engine.manifolds.kernels import Floats
from engine.manifolds.mixture import OUTLIER, Mixture
from engine.manifolds.trials import (
    Cut,
    Trial,
    best_histograms,
    best_trials,
    draw_flats,
    neighbourhoods,
)

PATCHES, DRAWS = 8, 3
"""Flats tried at each dimension: through a point's neighbours, and through uniform draws."""
TRIAL_DIMENSIONS = (0, 1, 2, 3, 4, 6, 9)
"""A flat of a dimension in between shows up as the next one; refitting finds its own."""
NEIGHBOURS = 20
FINALISTS = 3
"""Trials whose two sides are priced."""
CROSS_CUTS, CROSS_AXES = 2, 8
"""Cuts across a cluster that are priced, of those along this many leading axes."""
REFINED, REFINING_PASSES = 2, 8
"""The cheapest proposals that are reassigned and refitted, and how often at most."""
MERGE_PARTNERS = 2


@dataclass(frozen=True, eq=False)
class Move:
    kind: str
    after: Mixture
    subjects: tuple[int, ...]
    """The class acted on, then the one that it gives to or takes from."""
    trial: Trial | None = None


def division(
    mixture: Mixture, label: int, rng: np.random.Generator, forced: bool = False
) -> Move | None:
    """The best way found to take a new cluster out of a cluster or the outliers, paying or not.

    Unless `forced`, the far side of a cluster may become outliers instead.
    """
    rows = mixture.members(label)
    remains = OUTLIER if label == OUTLIER else 0
    needed = 1 if label == OUTLIER else 2
    if len(rows) < needed * mixture.least:
        return None
    elsewhere = 0 if label == OUTLIER else int(mixture.counts[0])
    pool = Mixture.of_outliers(mixture.points[rows], mixture.code, mixture.least, elsewhere)
    trials = _flat_trials(pool, rng)
    if label != OUTLIER:
        trials += _cross_cuts(pool, Moments.of(pool.points).principal_axes()[1])
    proposals = [(pool.relabelled(np.where(t.near, 1, remains)), t) for t in trials]
    if label == OUTLIER:
        proposals.append((pool.relabelled(np.ones(len(rows), np.int64)), trials[0]))
    elif not forced:
        proposals += [
            (p.relabelled(np.where(t.near, 1, OUTLIER)), t) for p, t in proposals[:FINALISTS]
        ]
    if forced:
        proposals = [(p, t) for p, t in proposals if len(p.fits) == needed]
    proposals.sort(key=lambda proposal: proposal[0].bits)
    refined = [(p.settled(REFINING_PASSES, needed * forced), t) for p, t in proposals[:REFINED]]
    if not refined:
        return None
    best, trial = min(refined, key=lambda proposal: proposal[0].bits)
    return _graft(mixture, label, best, trial)


def _graft(mixture: Mixture, label: int, parts: Mixture, trial: Trial) -> Move:
    """Put a divided class back. Of two parts, the larger keeps the cluster's id."""
    new = mixture.free_label()
    by_size = sorted(parts.fits, key=lambda part: -parts.fits[part].count)
    names = np.full(3, OUTLIER)
    fits = {other: fit for other, fit in mixture.fits.items() if other != label}
    for part, name in zip(by_size, [new] if label == OUTLIER else [label, new], strict=False):
        names[part], fits[name] = name, parts.fits[part]
    labels = mixture.labels.copy()
    labels[labels == label] = names[parts.labels]
    costs = {other: row for other, row in mixture.known_costs.items() if other != label}
    after = replace(mixture, labels=labels, fits=fits, known_costs=costs)
    return Move("trial" if label == OUTLIER else "split", after, (label, new), trial)


def _flat_trials(pool: Mixture, rng: np.random.Generator) -> list[Trial]:
    points, limit = pool.points, pool.code.max_rank
    patches = neighbourhoods(points, PATCHES, min(NEIGHBOURS, max(len(points) // 4, 3)), rng)
    centres = patches.mean(1)
    local_axes = np.linalg.svd(patches - centres[:, None], full_matrices=False)[2]
    dimensions = sorted({min(d, limit, local_axes.shape[1]) for d in TRIAL_DIMENSIONS})
    drawn_origins, drawn_axes = draw_flats(points, dimensions[-1], DRAWS, rng)
    seeds = [*zip(centres, local_axes, strict=True), *zip(drawn_origins, drawn_axes, strict=True)]
    origins = [origin for origin, _ in seeds for _ in dimensions]
    bases = [axes[:dimension] for _, axes in seeds for dimension in dimensions]
    return best_trials(points, origins, bases, pool.least, FINALISTS)


def _cross_cuts(pool: Mixture, axes: Floats) -> list[Trial]:
    """Trials of the hyperplanes that touch a cluster at the end of one of its principal axes.

    They part what lies side by side, such as close parallel lines, which no flat's tube does.
    """
    along = np.einsum("ad,nd->an", axes[:CROSS_AXES], pool.points, order="C")
    ends = along.argmin(1)
    along -= along.min(1, keepdims=True)
    return [
        Trial(
            Cut(pool.points[ends[a]].copy(), np.delete(axes, a, 0), h.threshold),
            h,
            along[a] < h.threshold,
        )
        for a, h in best_histograms(along, pool.least, CROSS_CUTS)
    ]


def reductions(mixture: Mixture) -> list[tuple[float, tuple[int, ...]]]:
    """Each deletion and each likely merge, cheapest first: the bits it adds, and its clusters."""
    return sorted(_priced_reductions(mixture))


def _priced_reductions(mixture: Mixture) -> Iterator[tuple[float, tuple[int, ...]]]:
    labels, prices, code, counts = (
        list(mixture.fits),
        _prices(mixture),
        mixture.code,
        mixture.counts,
    )
    pairs = set()
    for k, label in enumerate(labels):
        own = prices[:, mixture.members(label)]
        paid = own[k].sum() + mixture.fits[label].model_bits
        own[k] = np.inf
        others = np.delete(counts, k + 1)
        freed = others @ (np.delete(code.label_bits(counts), k + 1) - code.label_bits(others))
        yield float(own.min(0).sum() - paid - freed), (label,)
        partners = np.argsort(own[:-1].mean(1), kind="stable")[
            : min(MERGE_PARTNERS, len(labels) - 1)
        ]
        pairs |= {(min(label, labels[j]), max(label, labels[j])) for j in partners}
    if labels and counts[0]:
        pairs.add((OUTLIER,))
    for pair in pairs:
        yield reduction(mixture, pair).after.bits - mixture.bits, pair


def reduction(mixture: Mixture, subjects: tuple[int, ...]) -> Move:
    """Merge two clusters, or delete one and give each of its points to the next cheapest class."""
    labels = mixture.labels.copy()
    if len(subjects) == 2:
        kept, gone = sorted(subjects, key=lambda label: -mixture.fits[label].count)
        labels[labels == gone] = kept
        return Move("merge", mixture.relabelled(labels), (kept, gone))
    rows, names = mixture.members(subjects[0]), np.array([*mixture.fits, OUTLIER])
    others = names != subjects[0]
    labels[rows] = names[others][_prices(mixture)[others][:, rows].argmin(0)]
    return Move("delete", mixture.relabelled(labels), subjects)


def _prices(mixture: Mixture) -> Floats:
    """(clusters + 1, points): bits with the label, in each cluster and last as an outlier."""
    costs = np.vstack([mixture.costs, np.full(len(mixture.points), mixture.code.outlier_bits)])
    return costs + np.roll(mixture.code.label_bits(mixture.counts), -1)[:, None]

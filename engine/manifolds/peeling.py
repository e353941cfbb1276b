"""LMCLUS as published: separate a cluster by trials, test it, remove it, and repeat."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from engine.manifolds.criteria import Length
from engine.manifolds.flats import a_noun, noun
from engine.manifolds.kernels import Floats, Indices
from engine.manifolds.mixture import OUTLIER, Mixture
from engine.manifolds.paper import Precision, Quantised
from engine.manifolds.pictures import Event
from engine.manifolds.trials import Cut, Trial, draw_flats, ranked_trials
from engine.parallel import each, spans

MISS_RATE = 1e-4
"""The chance allowed that no trial draws all its points from one cluster."""
FEWEST_TRIALS = 50
"""The published formula allows only 2 trials on 200 rows."""
JUDGING_POINTS = 2000
"""Trials are ranked on this many points, and the winner is measured on all."""
BATCH_TRIALS, STEP_BATCHES = 100, 16
"""Trials that a thread takes at once, and batches that fit in one step."""


@dataclass(frozen=True, eq=False)
class Peel:
    """The points left by earlier peels that are near every one of these cuts."""

    cuts: tuple[Cut, ...]
    label: int
    """-1 if the cluster was refused."""
    goodness: float
    """Of the last cut; 0 for the remainder, which nothing separated."""
    compression: float | None = None
    """Raw bits over description bits, under a criterion that has a description length."""


def peel_labels(points: Floats, peels: tuple[Peel, ...]) -> Indices:
    labels, left = np.full(len(points), OUTLIER), np.ones(len(points), bool)
    for peel in peels:
        rows = np.flatnonzero(left)
        for cut in peel.cuts:
            rows = rows[cut.near(points[rows])]
        labels[rows], left[rows] = peel.label, False
    return labels


def trial_count(points: int, dimension: int, rough_count: int, sampling_factor: float) -> int:
    hit = float(rough_count) ** -dimension
    enough = math.log(MISS_RATE) / math.log1p(-hit) if 0 < hit < 1 else 0
    return max(math.ceil(min(enough, sampling_factor * points)), FEWEST_TRIALS)


@dataclass(frozen=True)
class Rules:
    goodness_bound: float
    sampling_factor: float
    rough_count: int
    max_dimension: int
    max_clusters: int
    precision: Precision
    rows_a_point: float
    """How many of the table's rows each point stands for."""
    length: Length | None
    compression_bound: float = 0


@dataclass
class Peeling:
    mixture: Mixture
    rules: Rules
    rng: np.random.Generator
    peels: list[Peel] = field(default_factory=list)

    def run(self) -> Iterator[Event]:
        left = np.arange(len(self.mixture.points))
        while len(left) >= self.mixture.least and len(self.mixture.fits) < self.rules.max_clusters:
            peel, rows, dimension = yield from self._find(left)
            self.peels.append(peel)
            left = np.setdiff1d(left, rows, assume_unique=True)
            if peel.label != OUTLIER:
                self.mixture = self.mixture.with_cluster(peel.label, rows, dimension)
                name = a_noun(self.mixture.fits[peel.label].flat.dimension)
                found = "lie near it" if peel.cuts else "are left, and nothing separates them"
                sentence = f"Kept {name} as cluster {peel.label + 1}: {len(rows):,} points {found}."
                yield Event.of("cluster", sentence, self.mixture, True)

    def _find(self, left: Indices) -> Generator[Event, None, tuple[Peel, Indices, int]]:
        """Raise the dimension until a cluster passes. Failing that, give up the first refused."""
        refused = None
        for dimension in range(min(self.rules.max_dimension, 1), self.rules.max_dimension + 1):
            rows, trials = left, []
            while trial := (yield from self._separate(rows, dimension)):
                rows = rows[trial.near]
                trials.append(trial)
            if trials:
                peel = yield from self._judge(rows, dimension, trials)
                if peel.label != OUTLIER:
                    return peel, rows, dimension
                refused = refused or (peel, rows, dimension)
        if refused:
            return refused
        own = self.mixture.code.fit(self.mixture.points[left]).flat.dimension
        return (yield from self._judge(left, own, [])), left, own

    def _separate(self, rows: Indices, dimension: int) -> Generator[Event, None, Trial | None]:
        """The best of many trials, if it is good enough."""
        rules, least, points = self.rules, self.mixture.least, self.mixture.points[rows]
        if len(rows) <= max(least, dimension + 1):
            return None
        count = trial_count(len(rows), dimension, rules.rough_count, rules.sampling_factor)
        judges = points[:JUDGING_POINTS]  # They are in random order.
        fewest = math.ceil(least * len(judges) / len(points))
        pool, leaders = np.isin(np.arange(len(self.mixture.points)), rows), []
        for start, stop in spans(count, BATCH_TRIALS * STEP_BATCHES):
            sizes = [end - begin for begin, end in spans(stop - start, BATCH_TRIALS)]
            batches = [draw_flats(points, dimension, size, self.rng) for size in sizes]
            leaders += each(lambda flats: next(ranked_trials(judges, *flats, fewest)), batches)
            cut = max(leaders, key=lambda trial: trial.histogram.goodness).cut
            best = next(ranked_trials(points, [cut.origin], [cut.basis], least))
            goodness, near = best.histogram.goodness, int(np.count_nonzero(best.near))
            passed = goodness >= rules.goodness_bound and least <= near < len(rows)
            kept = passed if stop == count else None
            verdicts = {True: f"Its {near:,} near points go on.", False: "It fails.", None: "…"}
            sentence = (
                f"The best of {stop:,} {noun(dimension)}s through {len(rows):,} points has "
                f"goodness {goodness:.2f}; the bound is {rules.goodness_bound:g}. {verdicts[kept]}"
            )
            yield Event.of("trial", sentence, self.mixture, kept, best, pool)
        return best if passed else None

    def _judge(
        self, rows: Indices, dimension: int, trials: list[Trial]
    ) -> Generator[Event, None, Peel]:
        rules, points = self.rules, self.mixture.points[rows]
        goodness = trials[-1].histogram.goodness if trials else 0.0
        peel = Peel(tuple(trial.cut for trial in trials), len(self.mixture.fits), goodness)
        if rules.length is None:
            return peel
        count = round(len(rows) * rules.rows_a_point)
        cluster = Quantised.of(points, dimension, self.mixture.code.epsilon)
        raw = count * points.shape[1] * rules.precision.data
        ratio = raw / rules.length(cluster, count, rules.precision)
        if ratio >= rules.compression_bound:
            return replace(peel, compression=ratio)
        sentence = (
            f"Refused {a_noun(dimension)} of {len(rows):,} points: it compresses them "
            f"{ratio:.2f} times, under the bound of {rules.compression_bound:.2f}."
        )
        yield Event.of("cluster", sentence, self.mixture, False)
        return replace(peel, label=OUTLIER, compression=ratio)


def automatic_bound(plain: list[Peel]) -> float:
    """The climate study's compression bound: μ - σ/2 of the ratios of plain LMCLUS's clusters."""
    ratios = [peel.compression for peel in plain if peel.compression is not None] or [0]
    return max(math.floor(1000 * (np.mean(ratios) - np.std(ratios) / 2)) / 1000, 0)

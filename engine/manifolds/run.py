"""One run, from table to result: prepare, search a sample, then label every row."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from engine.data import Table
from engine.errors import InputError
from engine.manifolds import space as spaces
from engine.manifolds.coding import Code, Fit, label_bits
from engine.manifolds.criteria import CRITERIA
from engine.manifolds.descent import Descent
from engine.manifolds.kernels import Floats, Indices
from engine.manifolds.labelling import Census, Rows
from engine.manifolds.mixture import OUTLIER, Mixture
from engine.manifolds.paper import Precision
from engine.manifolds.peeling import Peel, Peeling, Rules, automatic_bound, peel_labels
from engine.manifolds.pictures import SHOWN, Event, Picture, Sample
from engine.manifolds.result import ManifoldResult
from engine.search import Step

if TYPE_CHECKING:
    from engine.manifolds.search import ManifoldClustering

Steps = Iterator[Step[Picture]]

SEARCHED, PEELED = 4000, 20_000
"""Rows in the sample of the default search, and of LMCLUS, which cannot look again."""
LEAST_SIZE, LEAST_PEELED = 4, 20
"""Automatic least sizes. The default code makes a small cluster pay for itself; LMCLUS does not."""
PEELED_DIMENSION = 5
"""LMCLUS's automatic limit. Drawing more than 6 points from one cluster is hopeless."""
POLISHED_ROWS, FEWEST_PASSES, MOST_PASSES = 200_000, 2, 12
"""The whole table is labelled and refitted until this many rows are done, within these bounds."""
TYPICAL_STEPS = 50


class Run:
    def __init__(self, settings: ManifoldClustering, table: Table) -> None:
        self.settings, self.table = settings, table
        self.criterion = CRITERIA[settings.criterion]
        self.rng = np.random.default_rng(settings.seed)
        self.survey = spaces.survey(table)
        space, epsilon = spaces.prepare(
            table, self.survey, settings.scaling, settings.groups, settings.epsilon
        )
        self.code = Code(epsilon, space.widths, settings.max_dimension)
        self.rows = Rows(table.values, self.survey.rows, space)
        self.searched = self._distinct(
            self.survey.drawn[: PEELED if self.criterion.peels else SEARCHED]
        )
        shown = self.rows.complete[self.searched[:SHOWN]]
        self.sample = Sample.of(table, shown, space)
        self.mixture = Mixture.of_outliers(
            self.rows.points(self.searched), self.code, self._least()
        )
        self.chosen = {"epsilon": epsilon}
        self.remarks = list(self.survey.remarks)
        self.progress = 0.0

    def steps(self) -> Steps:
        yield self._step(self._opening())
        peels: tuple[Peel, ...] = ()
        if self.criterion.peels:
            peels = yield from self._peel()
            fits = self.mixture.fits
            cuts = sum(len(cut.basis) + 2 for peel in peels for cut in peel.cuts)
            census = yield from self._census(lambda p, _: peel_labels(p, peels), len(fits), cuts, 1)
            fits = {
                k: self.code.fit(census.moments[k + 1], fit.flat.dimension)
                for k, fit in fits.items()
            }
            counts = census.counts
        else:
            yield from self._descend()
            fits, counts, census = yield from self._polish()
        yield self._closing(fits, counts, census, peels)

    def _distinct(self, chosen: Indices) -> Indices:
        return chosen[
            spaces.distinct_rows(self.table.values[self.rows.complete[chosen]], self.survey)
        ]

    def _least(self) -> int:
        """The least cluster size, in the sample."""
        count, points = self.settings.clusters or 1, len(self.searched)
        if self.settings.least_size is None:
            self.least_rows = min(
                LEAST_PEELED if self.criterion.peels else LEAST_SIZE, max(points // (2 * count), 1)
            )
            least = self.least_rows
        else:
            self.least_rows = self.settings.least_size
            least = max(
                math.ceil(self.least_rows * points / len(self.rows)),
                min(self.least_rows, LEAST_SIZE),
            )
        if self.settings.clusters and count * least > points:
            raise InputError(
                f"The table has too few distinct rows ({points:,}) for {count:,} clusters of at least "
                f"{self.least_rows:,}. Ask for fewer clusters, or lower least_size."
            )
        return least

    def _step(self, event: Event, progress: float | None = None) -> Step[Picture]:
        if progress is None:  # A search does not know its length, so it closes in on its share.
            share = 0.9 if len(self.rows) < POLISHED_ROWS else 0.3
            progress = self.progress + (share - self.progress) / TYPICAL_STEPS
        self.progress = max(self.progress, progress)
        draw = partial(event.picture, self.sample)
        bits = event.model_bits, event.bits_a_point * len(self.rows)
        return Step(event.kind, event.sentence, self.progress, draw, event.kept, *bits)

    def _opening(self) -> Event:
        points, rows = len(self.searched), len(self.rows)
        which = (
            f"a sample of {points:,} of the {rows:,} rows"
            if points < rows
            else f"all {rows:,} rows"
        )
        sentence = (
            f"Starting with {which} as outliers: at ε = {self.code.epsilon:g}, "
            f"each takes {self.code.outlier_bits:,.1f} bits."
        )
        return Event.of("start", sentence, self.mixture)

    def _descend(self) -> Steps:
        descent = Descent(self.mixture, self.rng)
        yield from map(self._step, descent.run(self.settings.clusters, self.settings.max_clusters))
        self.mixture = descent.mixture

    def _peel(self) -> Generator[Step[Picture], None, tuple[Peel, ...]]:
        given = self.settings
        limit = PEELED_DIMENSION if given.max_dimension is None else given.max_dimension
        rules = Rules(
            given.goodness_bound,
            given.sampling_factor,
            given.rough_count,
            min(limit, len(self.code.widths) - 1),
            given.clusters or given.max_clusters,
            Precision(given.model_precision, given.data_precision),
            len(self.rows) / len(self.searched),
            self.criterion.length,
        )
        bound = given.compression_bound
        if rules.length is not None and bound is None:
            plain = Peeling(self.mixture, rules, np.random.default_rng(given.seed))
            for event in plain.run():
                yield self._step(replace(event, sentence=f"Setting the bound. {event.sentence}"))
            bound = self.chosen["compression_bound"] = max(automatic_bound(plain.peels), 0)
        peeling = Peeling(self.mixture, replace(rules, compression_bound=bound or 0), self.rng)
        yield from map(self._step, peeling.run())
        self.mixture = peeling.mixture
        self.chosen["max_dimension"] = rules.max_dimension
        return tuple(peeling.peels)

    def _census(
        self, label: Callable[[Floats, slice], Indices], clusters: int, axes: int, passes_left: int
    ) -> Generator[Step[Picture], None, Census]:
        start, total = self.progress, len(self.rows)
        counting = self.rows.census(label, clusters, axes)
        while True:
            try:
                done = next(counting)
            except StopIteration as end:
                return end.value
            if total > len(self.searched):
                sentence = f"Labelled {done:,} of the table's {total:,} rows."
                progress = start + (0.99 - start) * done / total / passes_left
                yield self._step(Event.of("assign", sentence, self.mixture), progress)

    def _polish(self) -> Generator[Step[Picture], None, tuple[dict[int, Fit], Indices, Census]]:
        """Label every row and refit, in turn. Returns the fits and counts that gave the last labels."""
        fits, counts, earlier = self.mixture.fits, self.mixture.counts, None
        passes = min(max(POLISHED_ROWS // len(self.rows), FEWEST_PASSES), MOST_PASSES)
        for left in range(passes, 0, -1):
            census = yield from self._assign(fits, counts, left)
            if left == 1 or np.array_equal(census.labels, earlier):
                break
            enough = 1 if self.settings.clusters else self.least_rows
            parts = zip(fits, census.moments[1:], strict=True)
            fits = {label: self.code.fit(part) for label, part in parts if part.count >= enough}
            if earlier is None and not self.settings.clusters:
                fits |= yield from self._look_again(census, fits)
            sizes = [fit.moments.count for fit in fits.values()]
            counts, earlier = np.array([len(self.rows) - sum(sizes), *sizes]), census.labels
        return fits, counts, census

    def _assign(
        self, fits: dict[int, Fit], counts: Indices, passes_left: int
    ) -> Generator[Step[Picture], None, Census]:
        flats = [fit.flat for fit in fits.values()]

        def cheapest(points: Floats, _: slice) -> Indices:
            return self.code.assign(self.code.costs(points, flats), counts)

        axes = sum(len(flat.axes) + 3 for flat in flats)
        census = yield from self._census(cheapest, len(flats), axes, passes_left)
        if not self.settings.clusters or (census.counts[1:] >= self.mixture.least).all():
            return census
        # The count is fixed, so a cluster that would starve keeps the rows that the search gave it.
        labels, ids = census.labels, list(fits)
        while len(
            starved := np.flatnonzero(
                np.bincount(labels + 1, minlength=len(ids) + 1)[1:] < self.mixture.least
            )
        ):
            labels[self.searched[self.mixture.members(ids[starved[0]])]] = starved[0]
        return (yield from self._census(lambda _, chunk: labels[chunk], len(flats), 0, passes_left))

    def _look_again(
        self, census: Census, fits: dict[int, Fit]
    ) -> Generator[Step[Picture], None, dict[int, Fit]]:
        """Search the table's outliers for clusters too small to show in the sample."""
        outliers = np.flatnonzero(census.labels == OUTLIER)
        if len(self.rows) <= SEARCHED or len(outliers) < 2 * self.least_rows:
            return {}
        drawn = self._distinct(
            self.rng.choice(outliers, min(SEARCHED, len(outliers)), replace=False)
        )
        start = Mixture.of_outliers(self.rows.points(drawn), self.code, self.mixture.least)
        descent = Descent(start, self.rng)
        for _ in descent.descend(self.settings.max_clusters - len(fits)):
            sentence = (
                f"Looking again among the table's {len(outliers):,} outliers: "
                f"{len(descent.mixture.fits)} more clusters so far."
            )
            yield self._step(Event.of("look", sentence, self.mixture), self.progress)
        return dict(
            enumerate(descent.mixture.fits.values(), max(self.mixture.fits, default=-1) + 1)
        )

    def _closing(
        self, fits: dict[int, Fit], counts: Indices, census: Census, peels: tuple[Peel, ...]
    ) -> Step[Picture]:
        """Number the clusters by size, and price the whole table."""
        sizes, code, total = census.counts[1:], self.code, len(self.rows)
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        ids, numbers = list(fits), np.full(len(fits) + 1, OUTLIER)
        numbers[order] = np.arange(len(order))
        labels = np.full(len(self.table), OUTLIER)
        labels[self.rows.complete] = numbers[census.labels]
        kept = np.array([0, *(order + 1)])
        naming = census.counts[kept] * label_bits(census.counts[kept])
        share = math.log2(total) / 2
        bits = np.array(
            [
                (
                    fits[ids[k]].model_bits + share,
                    name,
                    *code.split_bits(fits[ids[k]].flat, census.moments[k + 1]),
                )
                for k, name in zip(order, naming[1:], strict=True)
            ]
        ).reshape(-1, 4)
        one = np.array([0, total])
        baseline = min(
            total * code.outlier_bits,
            code.fit(census.pooled).bits + share + float(one @ label_bits(one)),
        )
        if (wanted := self.settings.clusters) and len(order) < wanted:
            self.remarks.append(f"Found only {len(order)} of the {wanted} clusters asked for.")
        if not self.settings.clusters and len(order) >= self.settings.max_clusters:
            self.remarks.append(
                f"Stopped at {len(order)} clusters. Raise max_clusters for more, or ε for fewer."
            )
        if self.rows.space.components is not None:
            self.remarks.append(f"Clustered on the first {len(code.widths)} principal components.")
        chosen = self.chosen | {"clusters": len(order), "least_size": self.least_rows}
        given = self.settings.values()
        result = ManifoldResult(
            data=self.table,
            settings=given,
            chosen={name: value for name, value in chosen.items() if given[name] is None},
            baseline_bits=baseline,
            model_bits=float(bits[:, 0].sum()),
            data_bits=float(bits[:, 1:].sum() + naming[0] + census.counts[0] * code.outlier_bits),
            remarks=tuple(self.remarks),
            labels=labels,
            epsilon=code.epsilon,
            space=self.rows.space,
            flats=tuple(fits[ids[k]].flat for k in order),
            fitted_counts=counts[kept],
            cluster_bits=bits,
            peels=tuple(replace(peel, label=int(numbers[peel.label])) for peel in peels),
            sample_rows=self.sample.rows,
        )
        draw = partial(result.picture, {ids[k]: int(numbers[k]) for k in order})
        return Step(
            "done", result.sentence, 1.0, draw, None, result.model_bits, result.data_bits, result
        )

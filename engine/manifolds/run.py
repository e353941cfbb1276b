"""One run, from table to result: prepare, search a sample, then label every row."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from engine.data import Table
from engine.errors import InputError
from engine.manifolds.coding import Code, Fit
from engine.manifolds.criteria import CRITERIA
from engine.manifolds.descent import Descent
from engine.manifolds.kernels import Indices
from engine.manifolds.labelling import Labeller, Rows
from engine.manifolds.mixture import OUTLIER, Mixture
from engine.manifolds.outcome import Outcome
from engine.manifolds.paper import Precision
from engine.manifolds.peeling import Peeling, Rules, automatic_bound, peel_labels
from engine.manifolds.pictures import SHOWN, Event, Picture, Sample
from engine.manifolds.result import ManifoldResult
from engine.manifolds.space import prepare
from engine.manifolds.survey import SEARCHED, distinct_rows, survey
from engine.search import Step

if TYPE_CHECKING:
    from engine.manifolds.search import ManifoldClustering

T = TypeVar("T")
Stage = Generator[Step[Picture], None, T]

PEELED = 20_000
"""Rows in LMCLUS's sample, at most. It is larger than the default search's, which looks again."""
LEAST_SIZE, LEAST_PEELED = 4, 20
"""Automatic least sizes. The default code makes a small cluster pay for itself; LMCLUS does not."""
PEELED_DIMENSION = 5
"""LMCLUS's automatic limit. Drawing more than 6 points from one cluster is hopeless."""
POLISHED_ROWS, FEWEST_PASSES, MOST_PASSES = 100_000, 2, 10
"""A sampled table is labelled and refitted until this many rows are done, within these bounds."""
SETTLED_SHARE = 0.002
"""A pass that moves fewer of the rows is the last."""
TYPICAL_STEPS = 40
"""Sets the pace of the progress bar."""


class Run:
    def __init__(self, settings: ManifoldClustering, table: Table) -> None:
        self.settings, self.table = settings, table
        self.criterion = CRITERIA[settings.criterion]
        self.rng = np.random.default_rng(settings.seed)
        self.survey = seen = survey(table)
        space, epsilon = prepare(table, seen, settings.scaling, settings.groups, settings.epsilon)
        self.code = Code(epsilon, space.widths, settings.max_dimension)
        self.rows = Rows(table.values, seen.rows, space)
        drawn = seen.drawn[: PEELED if self.criterion.peels else SEARCHED]
        self.sampled = len(drawn) < len(self.rows)
        self.searched = self._distinct(drawn)
        self.sample = Sample.of(table, seen.rows[self.searched[:SHOWN]], space)
        self.least_rows, least = self._least_sizes()
        self.mixture = Mixture.of_outliers(self.rows.points(self.searched), self.code, least)
        self.chosen = {"epsilon": epsilon, "least_size": self.least_rows}
        self.progress = 0.0

    def steps(self) -> Iterator[Step[Picture]]:
        yield self._step(self._opening())
        outcome = yield from (self._peel() if self.criterion.peels else self._descend())
        baseline = yield from self._baseline(outcome)
        yield self._closing(outcome.by_size(), baseline)

    def _distinct(self, chosen: Indices) -> Indices:
        return chosen[distinct_rows(self.table.values[self.rows.complete[chosen]], self.survey)]

    def _least_sizes(self) -> tuple[int, int]:
        """The fewest rows in a cluster, in the table and in the sample."""
        count, points = self.settings.clusters or 1, len(self.searched)
        if (rows := self.settings.least_size) is None:
            usual = LEAST_PEELED if self.criterion.peels else LEAST_SIZE
            rows = min(usual, max(points // (2 * count), 1))
        least = max(math.ceil(rows * points / len(self.rows)), min(rows, LEAST_SIZE))
        if self.settings.clusters and count * least > points:
            raise InputError(
                f"The table has too few distinct rows for {count:,} clusters of {rows:,} or more. "
                "Ask for fewer clusters, or a lower least size."
            )
        return rows, least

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
        which = f"{points:,} of the {rows:,} rows" if points < rows else f"all {rows:,} rows"
        sentence = (
            f"Starting with {which} as outliers: at ε = {self.code.epsilon:g}, "
            f"each takes {self.code.outlier_bits:,.1f} bits."
        )
        return Event.of("start", sentence, self.mixture)

    def _descend(self) -> Stage[Outcome]:
        """The default search. A sampled table is then labelled and refitted in turn."""
        descent, count = Descent(self.mixture, self.rng), self.settings.clusters
        search = (
            descent.fix_count(count) if count else descent.find_count(self.settings.max_clusters)
        )
        yield from map(self._step, search)
        self.mixture = descent.mixture
        passes = min(max(POLISHED_ROWS // len(self.rows), FEWEST_PASSES), MOST_PASSES)
        outcome = yield from self._assign(self.mixture.fits, self.mixture.counts, passes)
        least, settled = 1 if count else self.least_rows, not self.sampled
        fits = outcome.refitted(least)
        if self.sampled and not count:
            fits |= yield from self._look_again(outcome)
        while not settled:
            earlier, passes = outcome.census.labels, max(passes - 1, 1)
            sizes = [fit.count for fit in fits.values()]
            counts = np.array([len(self.rows) - sum(sizes), *sizes])
            outcome = yield from self._assign(fits, counts, passes)
            fits, moved = outcome.refitted(least), np.mean(outcome.census.labels != earlier)
            settled = (passes == 1 or moved < SETTLED_SHARE) and len(fits) == len(outcome.fits)
        return outcome

    def _assign(self, fits: dict[int, Fit], counts: Indices, passes_left: int) -> Stage[Outcome]:
        """Put every row where it is cheapest."""
        code, flats, ids = self.code, [fit.flat for fit in fits.values()], list(fits)
        if self.mixture.code.even_labels:
            counts = np.array([counts[0], *[counts[1:].sum() // max(len(ids), 1)] * len(ids)])
        outcome = yield from self._census(
            lambda points, _: code.assign(code.costs(points, flats), counts), fits, passes_left
        )
        labels, least = outcome.census.labels, self.mixture.least
        last_word = self.settings.clusters or not self.sampled
        if last_word and (outcome.census.counts[1:] < least).any():
            # The search has settled the count, so a cluster that would starve keeps its rows.
            while (starved := np.bincount(labels + 1, minlength=len(ids) + 1)[1:] < least).any():
                k = int(starved.argmax())
                labels[self.searched[self.mixture.members(ids[k])]] = k
            outcome = yield from self._census(lambda _, chunk: labels[chunk], fits, passes_left)
        return replace(outcome, fitted_counts=counts)

    def _look_again(self, outcome: Outcome) -> Stage[dict[int, Fit]]:
        """Search the table's outliers for clusters too small to show in the sample."""
        outliers = np.flatnonzero(outcome.census.labels == OUTLIER)
        if len(outliers) < self.least_rows:
            return {}
        drawn = self._distinct(
            self.rng.choice(outliers, min(SEARCHED, len(outliers)), replace=False)
        )
        least = max(math.ceil(self.least_rows * len(drawn) / len(outliers)), self.mixture.least)
        descent = Descent(Mixture.of_outliers(self.rows.points(drawn), self.code, least), self.rng)
        for _ in descent.descend(self.settings.max_clusters - len(outcome.fits)):
            sentence = (
                f"Looking again among the table's {len(outliers):,} outliers. "
                f"New clusters so far: {len(descent.mixture.fits)}."
            )
            yield self._step(Event.of("look", sentence, self.mixture), self.progress)
        return dict(enumerate(descent.mixture.fits.values(), max(outcome.fits, default=-1) + 1))

    def _peel(self) -> Stage[Outcome]:
        given = self.settings
        limit = PEELED_DIMENSION if given.max_dimension is None else given.max_dimension
        rules = Rules(
            goodness_bound=given.goodness_bound,
            sampling_factor=given.sampling_factor,
            rough_count=given.rough_count,
            max_dimension=min(limit, len(self.code.widths) - 1),
            max_clusters=given.clusters or given.max_clusters,
            precision=Precision(given.model_precision, given.data_precision),
            rows_a_point=len(self.rows) / len(self.searched),
            length=self.criterion.length,
        )
        self.chosen["max_dimension"], bound = rules.max_dimension, given.compression_bound
        if rules.length is not None and bound is None:
            plain = Peeling(self.mixture, rules, np.random.default_rng(given.seed))
            for event in plain.run():
                yield self._step(replace(event, sentence=f"Setting the bound. {event.sentence}"))
            bound = self.chosen["compression_bound"] = automatic_bound(plain.peels)
        peeling = Peeling(self.mixture, replace(rules, compression_bound=bound or 0), self.rng)
        yield from map(self._step, peeling.run())
        self.mixture, peels = peeling.mixture, tuple(peeling.peels)
        outcome = yield from self._census(lambda p, _: peel_labels(p, peels), self.mixture.fits, 1)
        return replace(outcome, peels=peels)

    def _census(
        self, label: Labeller, fits: dict[int, Fit], passes_left: int, verb: str = "Labelled"
    ) -> Stage[Outcome]:
        start, total = self.progress, len(self.rows)
        event = Event.of("assign", "", self.mixture)
        for done, census in self.rows.census(label, [fit.flat for fit in fits.values()], self.code):
            outcome = Outcome(self.code, fits, census, census.counts)
            if self.sampled:
                progress = start + (1 - start) * done / total / (passes_left + 0.5)
                yield self._step(
                    replace(event, sentence=f"{verb} {done:,} of the {total:,} rows."), progress
                )
        return outcome

    def _baseline(self, outcome: Outcome) -> Stage[float]:
        """The bits of the whole table as outliers or as one cluster, whichever is shorter."""
        total, bits = len(self.rows), outcome.bits
        if total not in outcome.census.counts[1:]:
            fit = self.code.fit(self.mixture.points)
            one = yield from self._census(
                lambda points, _: np.zeros(len(points), np.int64),
                {0: fit},
                1,
                "As one cluster, priced",
            )
            bits = one.bits
            if not fit.flat.heavy:  # A Gaussian's refit is priced without another pass.
                bits += one.refitted(1)[0].bits - fit.model_bits - one.census.tallies[0].bits
        return (
            min(bits, total * self.code.outlier_bits) if outcome.fits else min(bits, outcome.bits)
        )

    def _closing(self, outcome: Outcome, baseline: float) -> Step[Picture]:
        labels = np.full(len(self.table), OUTLIER)
        labels[self.rows.complete] = outcome.census.labels
        given, chosen = self.settings.values(), self.chosen | {"clusters": len(outcome.fits)}
        result = ManifoldResult(
            data=self.table,
            settings=given,
            chosen={name: value for name, value in chosen.items() if given[name] is None},
            baseline_bits=baseline,
            model_bits=outcome.model_bits,
            data_bits=outcome.data_bits,
            remarks=(*self.survey.remarks, *self._remarks(len(outcome.fits))),
            labels=labels,
            epsilon=self.code.epsilon,
            space=self.rows.space,
            flats=tuple(fit.flat for fit in outcome.fits.values()),
            fitted_counts=outcome.fitted_counts,
            cluster_bits=outcome.cluster_bits,
            peels=outcome.peels,
            sample_rows=self.sample.rows,
        )
        draw = partial(result.picture, {label: k for k, label in enumerate(outcome.fits)})
        bits = result.model_bits, result.data_bits
        return Step("done", result.sentence, 1.0, draw, None, *bits, result)

    def _remarks(self, found: int) -> Iterator[str]:
        if self.rows.space.components is not None:
            yield f"Clustered on the first {len(self.code.widths)} principal components."
        if found < (self.settings.clusters or 0):
            yield f"Found only {found} of the {self.settings.clusters} clusters asked for."
        if not self.settings.clusters and found >= self.settings.max_clusters:
            yield f"Stopped at {found} clusters. Raise max_clusters for more, or ε for fewer."

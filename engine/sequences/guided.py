"""The default search: climb by the most promising splits, then repair by re-seeding and merging.

A large file is searched on a growing sample, so that most trials are cheap.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np

from engine.sequences import moves
from engine.sequences.counting import Batch, Indices
from engine.sequences.criteria import Fit
from engine.sequences.fitting import Limits, Work, assign, converge, one_chain, together
from engine.sequences.ladder import Ladder, Move, Moves, Task

Reports = Generator[Move | float, None, None]

LOOK_AHEAD = 3  # Counts tried past the best one: a split may only pay once the next is made.
FIRST_SAMPLE = 2000  # Distinct sequences, at the least; enough to find the large clusters.
GROWTH = 5  # From one sample to the next.
TRIAL_ITERATIONS = 40
FINAL_ITERATIONS = 300
REPAIR_EFFORT = 2e8  # Spent on repairs, at most, on each sample.
PATIENCE = 12  # Rounds of repairs that may fail in a row.
TRIALS = 4
SPROUT = 0.5
SOFT = (-1.5, 1)


@dataclass(frozen=True, eq=False)
class Trial:
    action: str
    fit: Fit
    parent: int | None = None


class Stage:
    """The search on one sample of the data."""

    def __init__(self, task: Task, span: tuple[float, float]) -> None:
        self.batch, self.criterion, self.rng = task.batch, task.criterion, task.rng
        self.most = min(task.most, len(task.batch))
        self.ladder = Ladder(task.batch.cells, task.wanted)
        self.span, self.done = span, 0.0

    @property
    def best(self) -> Fit:
        return self.ladder[self.ladder.answer]

    def report(self, kind: str, action: str, fit: Fit, decides: bool = True) -> Move:
        kept = self.ladder.offer(fit)
        self.done += (1 - self.done) / 25  # The number of moves to come is unknown.
        progress = self.span[0] + self.done * (self.span[1] - self.span[0])
        return Move(kind, action, fit, kept if decides else None, self.best, progress)

    def limits(self, rival: float) -> Limits:
        return Limits(TRIAL_ITERATIONS, 0.02 + 1e-5 * self.ladder.score(1), rival)

    def settle(self, trial: Trial, rival: float) -> Work[Trial]:
        fit = yield from converge(self.batch, self.criterion, trial.fit, self.limits(rival))
        return replace(trial, fit=fit)

    def members_of(self, labels: Indices, index: int) -> Batch:
        return self.batch.take(np.flatnonzero(labels == index))

    def climb(self) -> Reports:
        """Split from the answer upwards, until that has stopped paying."""
        fit, ladder = self.best, self.ladder
        cuts: list[moves.Split] = []
        while fit.n_clusters < min((ladder.wanted or ladder.answer) + LOOK_AHEAD, self.most):
            labels = (yield from assign(self.batch, self.criterion.logs(fit))).labels
            known = {cut.parent for cut in cuts}
            untried = [k for k in range(fit.n_clusters) if fit.ids[k] not in known] * 2
            cuts += yield from together(
                [
                    moves.propose_split(self.members_of(labels, k), self.criterion, fit, k, rng)
                    for k, rng in zip(untried, self.rng.spawn(len(untried)), strict=True)
                ]
            )
            cuts.sort(key=lambda cut: -cut.gain)
            rival = ladder.score(fit.n_clusters + 1)
            trials = [
                Trial(
                    f"Split {moves.name(fit, fit.ids.index(cut.parent))} in two",
                    moves.split(fit, cut),
                    cut.parent,
                )
                for cut in cuts[:2]
            ]
            winner = yield from contest([self.settle(trial, rival) for trial in trials])
            yield self.report("split", winner.action, winner.fit)
            cuts = [cut for cut in cuts[2:] if cut.parent != winner.parent]
            fit = winner.fit

    def descend(self, start: int, stop: int) -> Reports:
        """Merge downwards from one count to another."""
        for count in range(start, max(stop, 2), -1):
            fit, rival = self.ladder[count], self.ladder.score(count - 1)
            trials = [
                Trial(
                    f"Merged {moves.name(fit, gone)} into its nearest", moves.merge(fit, gone, kept)
                )
                for gone, kept in moves.closest_pairs(self.criterion, fit)[:2]
            ]
            winner = yield from contest([self.settle(trial, rival) for trial in trials])
            yield self.report("merge", winner.action, winner.fit)

    def vary(
        self,
        kind: str,
        fit: Fit,
        labels: Indices,
        pairs: list[tuple[int, int]],
        rng: np.random.Generator,
    ) -> Work[Trial]:
        grown = fit
        if kind != "merge":
            member = int(rng.integers(len(self.batch)))
            parent = labels[member]
            action = f"Split {moves.name(fit, parent)} in two"
            if rng.random() < SPROUT:
                grown = moves.sprout(self.batch, fit, parent, member)
            else:
                own = self.members_of(labels, parent)
                cut = yield from moves.propose_split(own, self.criterion, fit, parent, rng)
                grown = moves.split(fit, cut)
        if kind != "split":
            gone, kept = pairs[int(len(pairs) * rng.random() ** 2)]
            action = f"Merged {moves.name(fit, gone)} into its nearest"
            grown = moves.merge(
                grown, grown.ids.index(fit.ids[gone]), grown.ids.index(fit.ids[kept])
            )
        grown = yield from moves.unlock(self.batch, self.criterion, grown, 10 ** rng.uniform(*SOFT))
        return (yield from self.settle(Trial(action, grown), fit.nats))

    def repair(self) -> Reports:
        failures, spent, turn = 0, 0.0, 0
        while failures < PATIENCE and spent < REPAIR_EFFORT:
            fit = self.best
            kinds = ["reseed"] * 2 * (fit.n_clusters > 1)
            if self.ladder.wanted is None:
                kinds += ["split"] * (fit.n_clusters < self.most) + ["merge"] * (fit.n_clusters > 1)
            if not kinds:
                return
            kind = kinds[turn % len(kinds)]
            turn += 1
            labels = (yield from assign(self.batch, self.criterion.logs(fit))).labels
            pairs = moves.closest_pairs(self.criterion, fit)
            work = contest(
                [self.vary(kind, fit, labels, pairs, rng) for rng in self.rng.spawn(TRIALS)]
            )
            while True:
                try:
                    effort = next(work)
                except StopIteration as stop:
                    winner = stop.value
                    break
                spent += effort
                yield effort
            move = self.report(kind, winner.action, winner.fit)
            failures = 0 if move.kept else failures + 1
            yield move

    def carry(self, earlier: Ladder) -> Reports:
        """Refit a smaller sample's models to this one."""
        for count in sorted(earlier.scores)[1:]:
            fit = earlier[count]
            fit = replace(fit, counts=fit.counts * self.batch.total / fit.sizes.sum())
            near = abs(count - earlier.answer) <= 1
            limits = replace(self.limits(math.inf), iterations=TRIAL_ITERATIONS if near else 2)
            self.ladder.offer((yield from converge(self.batch, self.criterion, fit, limits)))
        action = f"Widened the search to {self.batch.total:,.0f} sequences"
        yield self.report("sample", action, self.best, decides=False)

    def polish(self) -> Reports:
        limits = Limits(FINAL_ITERATIONS, 0.002 + 1e-7 * self.best.nats)
        fit = yield from converge(self.batch, self.criterion, self.best, limits)
        yield self.report("polish", "Ran EM until the best model settled", fit, decides=False)


def contest(trials: list[Work[Trial]]) -> Work[Trial]:
    """Run trials side by side, and return the best."""
    return min((yield from together(trials)), key=lambda trial: trial.fit.nats)


def guided_search(task: Task) -> Moves:
    samples = [task.batch]
    while len(samples[0]) >= GROWTH * FIRST_SAMPLE:
        sample = samples[0].thin(1 / GROWTH, task.rng)
        while 2 * len(sample) > len(samples[0]):  # Heavy weights: the same members, only lighter.
            sample = sample.thin(1 / GROWTH, task.rng)
        samples.insert(0, sample)
        yield float(len(samples[1]) * 20)
    edges = np.cumsum([0] + [math.sqrt(len(sample)) for sample in samples])
    earlier = None
    for number, sample in enumerate(samples):
        stage = Stage(replace(task, batch=sample), tuple(edges[number : number + 2] / edges[-1]))
        chain = yield from one_chain(sample, task.criterion)
        if earlier is None:
            which = "all" if sample is task.batch else "a sample of"
            action = f"Fitted one chain to {which} {sample.total:,.0f} sequences"
            yield stage.report("start", action, chain, decides=False)
        else:
            stage.ladder.offer(chain)
            yield from stage.carry(earlier)
        yield from stage.climb()
        yield from stage.descend(max(stage.ladder.scores), stage.ladder.answer - 1)
        yield from stage.repair()
        earlier = stage.ladder
    yield from stage.polish()
    return stage.ladder

"""The default search: climb by the most promising splits, then repair by re-seeding and merging.

A large file is searched on a growing sample, so that most trials are cheap.
"""

import itertools
import math
from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np

from engine.sequences import moves
from engine.sequences.counting import Batch, Indices
from engine.sequences.criteria import Fit
from engine.sequences.fitting import (
    CELL_EFFORT,
    MEMBER_EFFORT,
    SLICE,
    Limits,
    Work,
    assign,
    converge,
    effort_of,
    metered,
    one_chain,
    together,
)
from engine.sequences.ladder import Ladder, Move, Moves, Task
from engine.words import counted

Reports = Generator[Move | float, None, None]

LOOK_AHEAD = 3  # Counts tried past the best one: a split may only pay once the next is made.
FIRST_SAMPLE = 2000  # Distinct sequences, at the least; enough to find the large clusters.
GROWTH = 5  # From one sample to the next.
TRIAL_ITERATIONS, FINAL_ITERATIONS = 40, 300
# EM stops when an iteration gains less than this part of what is at stake.
ROUGH, FINE, FINAL = 3e-4, 1e-4, 2e-6
LEAST_STAKE = 0.005  # Of one chain's score; what is at stake before anything has been saved.
CLOSE = 10 * ROUGH  # A lead that unfinished EM could account for.
# Repairs end after this many fruitless rounds, or this much fruitless effort, or this much in all.
PATIENCE, FRUITLESS_EFFORT, REPAIR_EFFORT = 8, 4e7, 1e8
PERSISTENCE = 2  # With the count given, all the time saved on other counts goes into this one.
SOFTNESS = (0.03, 10)  # The range of counts a cell by which a repair is smoothed at first.


@dataclass(frozen=True, eq=False)
class Trial:
    action: str
    fit: Fit
    parent: int | None = None
    """The id of the cluster that was split."""


class Stage:
    """The search on one sample of the data."""

    def __init__(self, task: Task, span: tuple[float, float]) -> None:
        self.batch, self.criterion, self.rng = task.batch, task.criterion, task.rng
        self.most = min(task.most, len(task.batch))
        self.ladder = Ladder(task.batch.cells, task.wanted)
        self._span, self._done = span, 0.0

    @property
    def best(self) -> Fit:
        return self.ladder[self.ladder.answer]

    @property
    def stake(self) -> float:
        """The nats that clustering has saved so far, and a little of the whole to start with."""
        whole = self.ladder.score(1)
        return abs(whole - self.ladder.score(self.ladder.answer)) + whole * LEAST_STAKE

    def report(self, kind: str, trial: Trial, decides: bool = True) -> Move:
        kept = self.ladder.offer(trial.fit)
        self._done += (1 - self._done) / 20  # The number of moves to come is unknown.
        progress = self._span[0] + self._done * (self._span[1] - self._span[0])
        return Move(kind, trial.action, trial.fit, kept if decides else None, self.best, progress)

    def width(self, most: int) -> int:
        """How many trials to run at once: where a trial is cheap, more are better."""
        affordable = SLICE / effort_of(self.batch, self.ladder.answer)
        return 1 if affordable < 1 else 2 if affordable < 2 * TRIAL_ITERATIONS else most

    def settle(
        self,
        trial: Trial,
        tolerance: float,
        rival: float = math.inf,
        iterations: int = TRIAL_ITERATIONS,
    ) -> Work[Trial]:
        limits = Limits(iterations, tolerance * self.stake, rival)
        return replace(
            trial, fit=(yield from converge(self.batch, self.criterion, trial.fit, limits))
        )

    def rematch(self, rival: Fit) -> Work[None]:
        """Let the answer catch up with a larger model that is only just ahead of it.

        That model has had more iterations, and a new cluster must not get the credit for those.
        """
        lead = self.ladder.score(self.ladder.answer) - rival.nats
        if self.ladder.wanted is None and 0 < lead < CLOSE * self.stake:
            trial = Trial("", replace(self.best, prior=rival.prior))
            self.ladder.offer((yield from self.settle(trial, FINE)).fit)

    def labels(self, fit: Fit) -> Work[Indices]:
        return (yield from assign(self.batch, self.criterion.logs(fit))).labels

    def cut(
        self, fit: Fit, labels: Indices, index: int, rng: np.random.Generator
    ) -> Work[moves.Split]:
        own = self.batch.take(np.flatnonzero(labels == index))
        return (yield from moves.propose_split(own, self.criterion, fit, index, rng))

    def climb(self, look_ahead: int) -> Reports:
        """Split from the answer upwards, until that has stopped paying."""
        fit, ladder = self.best, self.ladder
        cuts: list[moves.Split] = []  # A cluster's cut stays good while others are split.
        while fit.n_clusters < min((ladder.wanted or ladder.answer) + look_ahead, self.most):
            labels, known = (yield from self.labels(fit)), {cut.parent for cut in cuts}
            untried = [k for k in range(fit.n_clusters) if fit.ids[k] not in known]
            untried *= self.width(2)
            tries = zip(untried, self.rng.spawn(len(untried)), strict=True)
            cuts += yield from together([self.cut(fit, labels, k, rng) for k, rng in tries])
            cuts.sort(key=lambda cut: -cut.gain)
            count, rival = self.width(2), ladder.score(fit.n_clusters + 1)
            trials = [self.settle(_split(fit, cut), ROUGH, rival) for cut in cuts[:count]]
            winner = yield from _contest(trials)
            yield from self.rematch(winner.fit)
            yield self.report("split", winner)
            fit, cuts = winner.fit, [cut for cut in cuts[count:] if cut.parent != winner.parent]

    def gather(self) -> Reports:
        """Make clusters of the worst-coded sequences: no split finds a few among very many."""
        while self.ladder.wanted is None and self.ladder.answer < self.most:
            fit = self.best
            places = yield from assign(self.batch, self.criterion.logs(fit))
            grown, size = yield from moves.gather_misfits(self.batch, fit, places)
            trial = Trial(f"Gave the {counted(size, 'worst-coded sequence')} a new cluster", grown)
            trial = yield from self.settle(trial, ROUGH, fit.nats)
            yield from self.rematch(trial.fit)
            yield (move := self.report("split", trial))
            if not move.kept:
                return
            yield from self.climb(look_ahead=1)

    def descend(self, count: int, tolerance: float) -> Reports:
        """Merge downwards from a count, until one merge past the answer has failed."""
        while count >= max(self.ladder.answer, 2):
            fit, rival = self.ladder[count], self.ladder.score(count - 1)
            pairs = moves.closest_pairs(self.criterion, fit)[: self.width(2)]
            trials = [self.settle(_merge(fit, *pair), tolerance, rival) for pair in pairs]
            yield self.report("merge", (yield from _contest(trials)))
            count -= 1

    def repair(self) -> Reports:
        """Try random changes to the answer, for as long as some of them help."""
        scale = PERSISTENCE if self.ladder.answer in (self.ladder.wanted, self.most) else 1
        self.ladder.offer((yield from self.settle(Trial("", self.best), FINE)).fit)
        if TRIAL_ITERATIONS * effort_of(self.batch, self.ladder.answer) > REPAIR_EFFORT * scale:
            return
        spent, fruitless = 0.0, list[float]()
        for turn in itertools.count():
            kinds = self.repairs()
            tired = len(fruitless) >= PATIENCE * scale or sum(fruitless) >= FRUITLESS_EFFORT * scale
            if tired or spent >= REPAIR_EFFORT * scale or not kinds:
                return
            kind = kinds[turn % len(kinds)]
            winner, effort = yield from metered(self.vary(kind))
            yield (move := self.report(kind, winner))
            spent, fruitless = spent + effort, [] if move.kept else [*fruitless, effort]

    def repairs(self) -> list[str]:
        count, free = self.ladder.answer, self.ladder.wanted is None
        allowed = (
            ("reseed", count > 1),
            ("split", free and count < self.most),
            ("shake", count > 1),
            ("merge", free and count > 1),
        )
        return [kind for kind, open_ in allowed if open_]

    def vary(self, kind: str) -> Work[Trial]:
        """The best of a few random moves of one kind. To re-seed is to merge, and then to split."""
        fit = self.best
        labels, pairs = (yield from self.labels(fit)), moves.closest_pairs(self.criterion, fit)

        def attempt(rng: np.random.Generator) -> Work[Trial]:
            trial, own = Trial("", fit), labels
            if kind == "shake":
                trial = Trial("Blurred the clusters, and let EM sharpen them", moves.blur(fit, rng))
            if kind in ("merge", "reseed"):
                gone, kept = pairs[int(len(pairs) * rng.random() ** 2)]  # Mostly the cheap ones.
                trial, own = _merge(fit, gone, kept), np.where(labels == gone, kept, labels)
                own -= own > gone
            if kind in ("split", "reseed"):
                parent = int(rng.choice(own))
                grown = _split(trial.fit, (yield from self.cut(trial.fit, own, parent, rng)))
                both = f"Merged two clusters, and {grown.action.lower()}"
                trial = grown if kind == "split" else replace(grown, action=both)
            softness = math.exp(rng.uniform(*np.log(SOFTNESS)))
            loose = yield from moves.unlock(self.batch, self.criterion, trial.fit, softness)
            return (yield from self.settle(replace(trial, fit=loose), FINE, fit.nats))

        return (yield from _contest([attempt(rng) for rng in self.rng.spawn(self.width(4))]))

    def carry(self, earlier: Ladder) -> Reports:
        """Refit a smaller sample's models to this one. Those far from its answer get one look."""
        for count in sorted(earlier.scores)[1:]:
            trial = self.rescaled(earlier[count])
            iterations = TRIAL_ITERATIONS if count == earlier.answer else 1
            self.ladder.offer((yield from self.settle(trial, FINE, iterations=iterations)).fit)
        action = f"Widened the search to {self.batch.total:,.0f} sequences"
        yield self.report("sample", Trial(action, self.best), decides=False)

    def rehearse(self, sample: Batch) -> Reports:
        """Repair the answer on a smaller sample, which could not pay for so many clusters."""
        count = self.ladder.answer
        small = Stage(Task(sample, self.criterion, count, self.most, self.rng), self._span)
        small.ladder.offer((yield from one_chain(sample, self.criterion)))
        small.ladder.offer((yield from small.settle(small.rescaled(self.best), FINE)).fit)
        yield from (event for event in small.repair() if not isinstance(event, Move))
        action = f"Re-seeded clusters on a sample of {sample.total:,.0f} sequences"
        trial = replace(self.rescaled(small.best), action=action)
        yield self.report("reseed", (yield from self.settle(trial, FINE, self.ladder.score(count))))

    def rescaled(self, fit: Fit) -> Trial:
        """Another sample's fit, at the size of this one."""
        return Trial("", replace(fit, counts=fit.counts * self.batch.total / fit.sizes.sum()))

    def polish(self) -> Reports:
        trial = Trial("Ran EM until the best model settled", self.best)
        trial = yield from self.settle(trial, FINAL, iterations=FINAL_ITERATIONS)
        yield self.report("polish", trial, decides=False)


def _split(fit: Fit, cut: moves.Split) -> Trial:
    action = f"Split {moves.name(fit, fit.ids.index(cut.parent))} in two"
    return Trial(action, moves.split(fit, cut), cut.parent)


def _merge(fit: Fit, gone: int, kept: int) -> Trial:
    action = f"Merged {moves.name(fit, gone)} into the one most like it"
    return Trial(action, moves.merge(fit, gone, kept))


def _contest(trials: list[Work[Trial]]) -> Work[Trial]:
    """Run trials side by side, and return the best."""
    return min((yield from together(trials)), key=lambda trial: trial.fit.nats)


def _samples(batch: Batch, rng: np.random.Generator) -> Work[list[Batch]]:
    """Nested samples, from the smallest up to the whole."""
    samples = [batch]
    # With very many states the tables take the time, and a sample saves none.
    while len(samples[0]) >= GROWTH * FIRST_SAMPLE and samples[0].entries > CELL_EFFORT * len(
        batch.cells
    ):
        sample = samples[0].thin(1 / GROWTH, rng)
        while 2 * len(sample) > len(samples[0]):  # Heavy weights: the same members, only lighter.
            sample = sample.thin(1 / GROWTH, rng)
        yield 2.0 * MEMBER_EFFORT * len(samples[0])
        samples.insert(0, sample)
    return samples


def guided_search(task: Task) -> Moves:
    samples = yield from _samples(task.batch, task.rng)
    edges = np.cumsum([0] + [math.sqrt(len(sample)) for sample in samples])
    earlier = None
    for sample, span in zip(samples, itertools.pairwise((edges / edges[-1]).tolist()), strict=True):
        stage = Stage(replace(task, batch=sample), span)
        chain = yield from one_chain(sample, task.criterion)
        if earlier is None:
            which = "all" if sample is task.batch else "a sample of"
            action = f"Fitted one chain to {which} {sample.total:,.0f} sequences"
            yield stage.report("start", Trial(action, chain), decides=False)
        else:
            stage.ladder.offer(chain)
            yield from stage.carry(earlier.ladder)
            yield from stage.climb(look_ahead=1)
        # Where more data changes nothing, what was tried on less need not be tried again.
        if earlier is None or stage.ladder.answer != earlier.ladder.answer:
            yield from stage.climb(LOOK_AHEAD)
            yield from stage.descend(max(stage.ladder.scores), ROUGH)
        yield from stage.gather()
        if earlier is not None and stage.ladder.answer > earlier.ladder.answer:
            yield from stage.rehearse(earlier.batch)
        yield from stage.repair()
        earlier = stage
    yield from stage.polish()
    if task.wanted is None:
        yield from stage.descend(stage.ladder.answer, FINAL)
    return stage.ladder

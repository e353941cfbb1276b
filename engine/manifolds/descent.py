"""The default search: trials propose, and the description length decides."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from engine.manifolds.flats import a_noun
from engine.manifolds.mixture import OUTLIER, SETTLED_BITS, Mixture
from engine.manifolds.moves import Move, division, reduction, reductions
from engine.manifolds.pictures import Event
from engine.words import counted

MAX_ROUNDS, MAX_DETOURS = 40, 60
PASSES = 12
"""Of reassigning and refitting, after each round of moves."""
STEP_WORK = 1e8
"""Multiplications that fit in one step."""
PATIENCE = 2
"""Divisions that must fail before a class is left alone."""
RENEWAL = 0.15
"""A class whose size has changed by this share is worth dividing again."""
HOPEFUL_REDUCTIONS = 2
"""Merges and deletions that are given a reassignment to pay, though they do not at once."""
DETOUR_CELLS, DETOUR_PATIENCE = 12_000, 6
"""Detours stop once those that failed in a row have covered this many cells, or number this many.
Small tables need them most, as a lone cluster there barely pays for itself."""
DETOUR_DEPTH = 3


@dataclass
class Descent:
    mixture: Mixture
    rng: np.random.Generator
    failures: dict[int, tuple[int, int]] = field(default_factory=dict)
    """For each class, how many divisions failed, and its size at the first."""

    def find_count(self, limit: int) -> Iterator[Event]:
        """Descend, then try divisions that do not pay one by one but may together."""
        yield from self.descend(limit)
        failed = 0
        for _ in range(MAX_DETOURS):
            if failed >= self._patience() or len(self.mixture.fits) + DETOUR_DEPTH > limit:
                return
            failed += 1
            if (yield from self._detour(Descent._overreach)):
                failed = 0
                yield from self.descend(limit)

    def fix_count(self, count: int) -> Iterator[Event]:
        """Overshooting and merging back finds better optima than stopping at the count."""
        yield from self.find_count(2 * count + DETOUR_DEPTH + 1)
        if len(self.mixture.fits) == count:
            return
        if not self.mixture.fits:  # Or the cheapest answer would be a few specks among outliers.
            self.mixture = self.mixture.relabelled(np.zeros_like(self.mixture.labels))
        self.mixture = self.mixture.with_even_labels(True)
        reason = f"The count is fixed at {count}. "
        while len(self.mixture.fits) > count:
            yield self._take(
                reduction(self.mixture, reductions(self.mixture)[0][1]),
                True,
                reason,
            )
            yield from self._settle(count)
        while len(self.mixture.fits) < count:
            if not (yield from self._force_division(reason)):
                return
        failed = 0
        for turn in range(MAX_DETOURS * (count > 1)):
            if failed > count + 2 * self._patience():
                return
            label = [*self.mixture.fits, OUTLIER][turn % (count + 1)]
            kept = yield from self._detour(partial(Descent._exchange, label=label))
            failed = 0 if kept else failed + 1

    def descend(self, limit: int) -> Iterator[Event]:
        """Divide, settle and reduce in rounds, until none of them pays."""
        for _ in range(MAX_ROUNDS):
            before = self.mixture.bits
            open_classes = self._open_classes() if len(self.mixture.fits) < limit else []
            for label in open_classes:
                if len(self.mixture.fits) < limit:
                    yield from self._divide(label)
            if self.mixture.bits < before:
                yield from self._settle()
                yield from self._reduce(0)
            elif not open_classes:
                yield from self._reduce(HOPEFUL_REDUCTIONS)
                if self.mixture.bits >= before:
                    return

    def _open_classes(self) -> list[int]:
        """Those still worth dividing, largest first."""
        sizes = dict(zip([OUTLIER, *self.mixture.fits], self.mixture.counts.tolist(), strict=True))
        self.failures = {
            label: (tries, size)
            for label, (tries, size) in self.failures.items()
            if abs(sizes.get(label, 0) - size) <= RENEWAL * size
        }
        labels = [label for label in sizes if self.failures.get(label, (0, 0))[0] < PATIENCE]
        return sorted(labels, key=lambda label: -sizes[label])

    def _divide(self, label: int) -> Iterator[Event]:
        move = division(self.mixture, label, self.rng, again=label in self.failures)
        kept = move is not None and move.after.bits < self.mixture.bits - SETTLED_BITS
        tries, size = self.failures.pop(label, (0, len(self.mixture.members(label))))
        if not kept:
            self.failures[label] = tries + 1, size
        if move is not None:
            yield self._take(move, kept)

    def _force_division(self, reason: str) -> Generator[Event, None, bool]:
        """Make the cheapest division of any class, if there is one."""
        moves = []
        for label in [OUTLIER, *self.mixture.fits]:
            if move := division(self.mixture, label, self.rng, forced=True):
                moves.append(move)
                yield self._take(move, None, reason)
        if moves:
            yield self._take(min(moves, key=lambda move: move.after.bits), True, reason)
            yield from self._settle(len(self.mixture.fits))
        return bool(moves)

    def _reduce(self, hopes: int) -> Iterator[Event]:
        """Make every merge and deletion that pays, and try `hopes` that might once settled."""
        touched: set[int] = set()
        for added, subjects in reductions(self.mixture):
            if touched & set(subjects) or not self.mixture.fits.keys() >= set(subjects):
                continue
            if added >= 0 and (hopes := hopes - 1) < 0:
                break
            move, goal = reduction(self.mixture, subjects), self.mixture.bits
            move = replace(move, after=move.after.settled(min(self._passes_a_step(), 3), goal=goal))
            kept = move.after.bits < goal
            touched.update(subjects * kept)
            yield self._take(move, kept)

    def _settle(self, floor: int = 0) -> Iterator[Event]:
        passes = min(self._passes_a_step(), PASSES)
        for _ in range(PASSES // passes):
            before, self.mixture = self.mixture, self.mixture.settled(passes, floor)
            saved = before.bits - self.mixture.bits
            if saved < SETTLED_BITS:
                return
            moved = int(np.count_nonzero(before.labels != self.mixture.labels))
            sentence = (
                f"Reassigning {counted(moved, 'point')} and refitting saves {saved:,.0f} bits."
            )
            yield Event.of("refit", sentence, self.mixture)

    def _detour(
        self, route: Callable[["Descent"], Iterator[Event]]
    ) -> Generator[Event, None, bool]:
        """Send a scout along moves that need not pay, and follow if it ends with fewer bits."""
        scout, events = Descent(self.mixture, self.rng), []
        for event in route(scout):
            events.append(event)
            if len(events) % max(self._passes_a_step() // PASSES, 1) == 0:
                yield replace(event, sentence=f"On a detour: {event.sentence}", kept=None)
        saved = self.mixture.bits - scout.mixture.bits
        kept = saved > SETTLED_BITS
        if kept:
            self.mixture = scout.mixture
        if events:
            outcome = f"saves {saved:,.0f} bits: kept" if kept else "saves nothing: undone"
            sentence = f"Forcing a division, then refitting and merging, {outcome}."
            yield replace(Event.of("swap", sentence, self.mixture, kept), trial=events[0].trial)
        return kept

    def _overreach(self) -> Iterator[Event]:
        goal = self.mixture.bits - SETTLED_BITS
        for _ in range(DETOUR_DEPTH):
            shares = self.mixture.counts / len(self.mixture.points)
            label = int(self.rng.choice([OUTLIER, *self.mixture.fits], p=shares))
            if move := division(self.mixture, label, self.rng, forced=True):
                yield self._take(move, True)
                yield from self._settle()
            if self.mixture.bits < goal:
                return
        for _ in range(DETOUR_DEPTH):
            yield from self._reduce(0)

    def _exchange(self, label: int) -> Iterator[Event]:
        """Divide one class, and give up another cluster for it."""
        start, count = self.mixture, len(self.mixture.fits)
        if (move := division(start, label, self.rng, forced=True)) is None:
            return
        yield self._take(move, True)
        yield from self._settle(count + 1)
        wider = self.mixture
        cheapest = next(s for _, s in reductions(wider) if set(s) - set(move.subjects))
        yield self._take(reduction(wider, cheapest), True)
        yield from self._settle(count)
        # Even labels reward halving any large cluster, which is no reason to lose a real small one.
        first, second, third = (
            m.with_even_labels(False).data_bits for m in (start, wider, self.mixture)
        )
        if first < second < third or len(self.mixture.fits) != count:
            self.mixture = start

    def _patience(self) -> int:
        return min(DETOUR_CELLS // self.mixture.points.size, DETOUR_PATIENCE)

    def _passes_a_step(self) -> int:
        space = self.mixture.points.shape[1]
        axes = space + sum(len(fit.flat.axes) + 3 for fit in self.mixture.fits.values())
        fitting = 10 * space**3 * len(self.mixture.fits)
        return max(int(STEP_WORK / (self.mixture.points.size * axes + fitting)), 1)

    def _take(self, move: Move, kept: bool | None, reason: str = "") -> Event:
        before = self.mixture
        if kept:
            self.mixture = move.after
        saved = before.bits - move.after.bits
        effect = f"{'saves' if saved >= 0 else 'costs'} {abs(saved):,.0f} bits"
        verdict = {True: ": kept", False: ": rejected", None: ""}[kept]
        sentence = f"{reason}{_describe(move, before)} {effect}{verdict}."
        pool = before.labels == move.subjects[0]
        return Event.of(move.kind, sentence, self.mixture, kept, move.trial, pool)


def _describe(move: Move, before: Mixture) -> str:
    """The move as the subject of a sentence."""
    first, last = move.subjects[0], move.subjects[-1]
    parts = " and ".join(
        f"{a_noun(fit.flat.dimension)} of {fit.count:,} points"
        for label in move.subjects
        if (fit := move.after.fits.get(label))
    )
    size = len(before.members(first))
    return {
        "trial": f"Taking {parts or 'the near points'} out of the outliers",
        "split": f"Cutting cluster {first + 1} into {parts or 'outliers'}",
        "merge": f"Merging clusters {first + 1} and {last + 1} into {parts or 'one'}",
        "delete": f"Deleting cluster {first + 1} and rehousing its {size:,} points",
    }[move.kind]

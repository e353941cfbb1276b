"""The default search: trials propose, and the description length decides."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field

import numpy as np

from engine.manifolds.flats import noun
from engine.manifolds.mixture import OUTLIER, SETTLED_BITS, Mixture
from engine.manifolds.moves import Move, division, reduction, reductions
from engine.manifolds.pictures import Event

import os

MAX_ROUNDS = 40
PASSES = 12
"""Of reassigning and refitting, after each round of moves."""
STEP_WORK = 2e8
"""Multiplications that fit in one step."""
PATIENCE = 2
"""Divisions that must fail before a class is left alone."""
RENEWAL = 0.15
"""A class whose size has changed by this share is worth dividing again."""
HOPEFUL_REDUCTIONS = 2
"""Merges and deletions that are given a reassignment to pay, though they do not at once."""
SWAP_PATIENCE = int(os.environ.get("SW", 6))


@dataclass
class Descent:
    mixture: Mixture
    rng: np.random.Generator
    failures: dict[int, tuple[int, int]] = field(default_factory=dict)
    """For each class, how many divisions failed, and its size at the first."""

    def run(self, clusters: int | None, max_clusters: int) -> Iterator[Event]:
        if clusters is None:
            yield from self.descend(max_clusters)
            return
        # Overshooting and merging back finds better optima than stopping at the count.
        yield from self.descend(2 * clusters)
        yield from self.force_count(clusters)
        yield from self.swap(clusters)

    def descend(self, limit: int) -> Iterator[Event]:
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

    def force_count(self, count: int) -> Iterator[Event]:
        while len(self.mixture.fits) > count:
            move = reduction(self.mixture, reductions(self.mixture)[0][1])
            yield self._take(move, True, f"The count is fixed at {count}.")
            yield from self._settle(count)
        while len(self.mixture.fits) < count:
            moves = []
            for label in [OUTLIER, *self.mixture.fits]:
                if move := division(self.mixture, label, self.rng, forced=True):
                    moves.append(move)
            if not moves:
                return
            yield self._take(
                min(moves, key=lambda m: m.after.bits), True, f"The count is fixed at {count}."
            )
            yield from self._settle(len(self.mixture.fits))

    def swap(self, count: int) -> Iterator[Event]:
        """Divide one class and give up another cluster, while some such exchange pays."""
        failed, turn = 0, 0
        while failed < SWAP_PATIENCE + count and turn < 100:
            start, classes = self.mixture, [*self.mixture.fits, OUTLIER]
            label = classes[turn % len(classes)]
            failed, turn = failed + 1, turn + 1
            move = division(start, label, self.rng, forced=True)
            if move is None:
                continue
            wider = move.after.settled(4, count + 1)
            options = [s for _, s in reductions(wider) if set(s) - set(move.subjects)]
            if not options:
                continue
            after = reduction(wider, options[0]).after.settled(PASSES, count)
            kept = len(after.fits) == count and after.bits < start.bits - SETTLED_BITS
            yield self._take(Move("swap", after, move.subjects, move.trial), kept)
            failed *= not kept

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
        move = division(self.mixture, label, self.rng)
        kept = move is not None and move.after.bits < self.mixture.bits - SETTLED_BITS
        tries, size = self.failures.pop(label, (0, len(self.mixture.members(label))))
        if not kept:
            self.failures[label] = tries + 1, size
        if move is not None:
            yield self._take(move, kept)

    def _reduce(self, hopes: int) -> Iterator[Event]:
        """Make every merge and deletion that pays, and try `hopes` that might once settled."""
        touched: set[int] = set()
        for added, subjects in reductions(self.mixture):
            if touched & set(subjects) or not self.mixture.fits.keys() >= set(subjects):
                continue
            if added >= 0 and (hopes := hopes - 1) < 0:
                break
            move = reduction(self.mixture, subjects)
            move = Move(move.kind, move.after.settled(3), move.subjects)
            kept = move.after.bits < self.mixture.bits
            touched.update(subjects * kept)
            yield self._take(move, kept)

    def _settle(self, floor: int = 0) -> Iterator[Event]:
        work = self.mixture.points.size * sum(
            len(f.flat.axes) + 3 for f in self.mixture.fits.values()
        )
        passes = int(np.clip(STEP_WORK / (work + 1), 1, PASSES))
        for _ in range(PASSES // passes):
            before, self.mixture = self.mixture, self.mixture.settled(passes, floor)
            saved = before.bits - self.mixture.bits
            if saved < SETTLED_BITS:
                return
            moved = np.count_nonzero(before.labels != self.mixture.labels)
            sentence = f"Moved {moved:,} points to where they cost least, and refitted: {saved:,.0f} bits saved."
            yield Event.of("refit", sentence, self.mixture)

    def _take(self, move: Move, kept: bool, reason: str = "") -> Event:
        before = self.mixture
        if kept:
            self.mixture = move.after
        saved = before.bits - move.after.bits
        effect = f"{'saves' if saved >= 0 else 'costs'} {abs(saved):,.0f} bits"
        sentence = f"{reason} {_describe(move, before)} {effect}: {'kept' if kept else 'rejected'}."
        pool = before.labels == move.subjects[0]
        return Event.of(move.kind, sentence.strip(), self.mixture, kept, move.trial, pool)


def _describe(move: Move, before: Mixture) -> str:
    """The move as the subject of a sentence."""
    first, last = move.subjects[0], move.subjects[-1]
    source = "the outliers" if first == OUTLIER else f"cluster {first + 1}"
    parts = " and ".join(
        f"a {noun(fit.flat.dimension)} of {fit.moments.count:,} points"
        for label in move.subjects
        if (fit := move.after.fits.get(label))
    )
    return {
        "trial": f"Taking {parts or 'the near points'} out of the outliers",
        "split": f"Cutting {source} at the threshold into {parts or 'outliers'}",
        "merge": f"Merging {source} and cluster {last + 1} into {parts or 'one'}",
        "delete": f"Deleting {source} and rehousing its {len(before.members(first)):,} points",
        "swap": f"Dividing {source} and giving up another cluster for it",
    }[move.kind]

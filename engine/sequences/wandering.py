"""The paper's own search: EM, broken off by a split, a merge or a return to the best, at random."""

import numpy as np

from engine.sequences import moves
from engine.sequences.criteria import Fit
from engine.sequences.fitting import Work, assign, one_chain, run_em, tally_by
from engine.sequences.ladder import Ladder, Move, Moves, Task

ITERATIONS = 500  # Of EM, in all, as in the paper. It does not give the next three values.
FIRST_COUNTS = 10  # The first number of clusters is drawn from 1 to this.
SETTLED = 1e-3  # An iteration that gains less than this part of the score ends a run of EM,
INTERRUPTION = 0.05  # and so does any iteration with this probability.
GRACE = 3  # Iterations that always follow a move: halves drawn at random take some to part.


def random_search(task: Task) -> Moves:
    batch, criterion, rng = task.batch, task.criterion, task.rng
    ladder, most = Ladder(batch.cells, task.wanted), min(task.most, len(batch))
    fit = yield from one_chain(batch, criterion)
    ladder.offer(fit)
    count = task.wanted or int(rng.integers(1, min(FIRST_COUNTS, most) + 1))
    counts = yield from tally_by(batch, rng.permutation(len(batch)) % count, count)
    fit = Fit(batch.cells, counts, criterion.first_prior(batch.cells), ids=tuple(range(count)))
    kind, action, spent = "start", f"Dealt the sequences into {count} clusters at random", 0
    while spent < ITERATIONS:
        fit, iterations = yield from _run(task, fit, ITERATIONS - spent)
        spent += iterations
        kept = ladder.offer(fit)
        verdict = kept if kind in ("split", "merge") else None
        yield Move(kind, action, fit, verdict, fit, spent / ITERATIONS)
        kind = str(rng.choice(_open_moves(fit.n_clusters, task.wanted, most)))
        if kind == "split":
            action, fit = yield from _split(task, fit)
        elif kind == "merge":
            gone, other = map(int, rng.choice(fit.n_clusters, 2, replace=False))
            action = f"Merged {moves.name(fit, gone)} into {moves.name(fit, other)}, at random"
            fit = moves.merge(fit, gone, other)
        else:
            action, fit = "Went back to the best model so far", ladder[ladder.answer]
    return ladder


def _open_moves(count: int, wanted: int | None, most: int) -> list[str]:
    """With a fixed number of clusters, the walk stays within one of it."""
    low, high = (1, most) if wanted is None else (max(wanted - 1, 1), min(wanted + 1, most))
    return ["revert"] + ["split"] * (count < high) + ["merge"] * (count > low)


def _run(task: Task, fit: Fit, budget: int) -> Work[tuple[Fit, int]]:
    """EM until it settles or is interrupted; returns the iterations spent too."""
    spent = min(GRACE, budget)
    fit = task.criterion.judge((yield from run_em(task.batch, task.criterion, fit, spent)))
    while spent < budget and task.rng.random() > INTERRUPTION:
        last, spent = fit.nats, spent + 1
        fit = task.criterion.judge((yield from run_em(task.batch, task.criterion, fit, 1)))
        if last - fit.nats < SETTLED * fit.nats:
            break
    return fit, spent


def _split(task: Task, fit: Fit) -> Work[tuple[str, Fit]]:
    """Move a random half of a random cluster's members into a new cluster."""
    parent = int(task.rng.integers(fit.n_clusters))
    labels = (yield from assign(task.batch, task.criterion.logs(fit))).labels
    leaving = np.flatnonzero((labels == parent) & (task.rng.random(len(labels)) < 0.5))
    moved = yield from tally_by(task.batch.take(leaving), np.zeros_like(leaving), 1)
    share = np.minimum(moved[:, 0] / np.maximum(fit.counts[:, parent], 1e-12), 1)
    cut = moves.Split(fit.ids[parent], share, gain=0.0)
    return f"Split {moves.name(fit, parent)} at random", moves.split(fit, cut)

"""Kernels that fit motif models to a series. Costs are in nats, relative to the background.

A model is a left-to-right chain with a state for each frame of a typical occurrence. A state
lasts one frame, lasts two, or is skipped, so an occurrence runs at half to twice the model's pace.
With no unbounded self-loop, a state's row of the Viterbi table depends only on the two rows above,
and a whole row is computed in vector lanes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.motifs.arrays import Doubles, Floats, Integers
from engine.motifs.lanes import WIDTH, any_less, least, load, spread, store, where_less
from engine.parallel import kernel

TILE = 256
"""Frames that pass through all the states together, while their features are in the cache."""
_ROW = TILE + WIDTH
NEXT, HOLD, SKIP = 0, 1, 2


class Chain(NamedTuple):
    """A model as the kernels read it. State s costs sum_f (x_f * scale - shift)^2 + constant."""

    features: Integers
    """(used,): the rows of the series' features that the model describes."""
    scales: Floats
    shifts: Floats
    """(states, used)"""
    constants: Floats
    """(states,)"""
    moves: Floats
    """The cost of NEXT, HOLD and SKIP."""
    ceiling: float
    """The most that one frame can cost, so that a spike does not lose an occurrence."""
    beam: float
    """A tile is given up once every path in it has lost this much to the background."""


class Profile(NamedTuple):
    """The cheapest occurrence of one model that ends at each frame."""

    costs: Floats
    lengths: Floats
    """(frames,)"""
    moves: NDArray[np.int8]
    """(states, frames): how the cheapest path came to leave each state at each frame."""


@kernel
def _emit(chain: Chain, state: int, features: Floats, tile: int, base: Floats, out: Floats) -> None:
    """out[WIDTH + t] = base[t] + the cost of frame `tile + t` in a state, up to the ceiling."""
    used, count = chain.features, features.shape[1]
    constant, cap = spread(chain.constants[state]), spread(chain.ceiling)
    for t in range(0, TILE, 2 * WIDTH):
        left, right = load(base, t) + constant, load(base, t + WIDTH) + constant
        for f in range(len(used)):
            scale, shift = spread(chain.scales[state, f]), spread(chain.shifts[state, f])
            at = used[f] * count + tile + t
            first = load(features, at) * scale - shift
            second = load(features, at + WIDTH) * scale - shift
            left, right = left + first * first, right + second * second
        store(out, WIDTH + t, least(left, cap) + load(base, TILE + t))
        store(out, 2 * WIDTH + t, least(right, cap) + load(base, TILE + t + WIDTH))


@kernel
def viterbi(chain: Chain, features: Floats, background: Floats, gaps: Floats, out: Profile) -> None:
    """Fill in a profile. `features` and `background` are (features, frames); `gaps` is 0 or inf.

    With e(s, t) the cost of frame t in state s, V(s, t) = e(s, t) + the least of
    V(s-1, t-1) + NEXT,  V(s-1, t-2) + e(s, t-1) + HOLD  and  V(s-2, t-1) + SKIP.
    """
    states, count, moves = len(chain.constants), len(gaps), chain.moves
    # Each row holds a tile after the last WIDTH frames of the tile before; row 1 is the entry.
    totals = np.empty((states + 2) * _ROW, np.float32)
    lengths, emitted = np.empty(len(totals), np.float32), np.empty(len(totals), np.float32)
    base = np.empty(2 * TILE, np.float32)
    far, zero, one, two = spread(np.inf), spread(0.0), spread(1.0), spread(2.0)
    for at in range(0, len(totals), WIDTH):
        store(totals, at, zero if _ROW <= at < 2 * _ROW else far)
        store(lengths, at, zero)
        store(emitted, at, far)
    step, hold, skip = spread(moves[NEXT]), spread(moves[HOLD]), spread(moves[SKIP])
    beam, deepest = spread(chain.beam), 0
    for tile in range(0, count, TILE):
        for t in range(0, TILE, WIDTH):
            total = zero
            for feature in chain.features:
                total = total - load(background, feature * count + tile + t)
            store(base, t, total)
            store(base, TILE + t, load(gaps, tile + t))
        arriving, deepest, lost = deepest, 0, 0
        for state in range(states):
            row = (state + 2) * _ROW
            store(totals, row, load(totals, row + TILE))
            store(lengths, row, load(lengths, row + TILE))
            store(emitted, row, load(emitted, row + TILE))
            if lost >= 2 and state > arriving + 2:
                store(totals, row + TILE, far)
                lost = states
                continue
            _emit(chain, state, features, tile, base, emitted[row:])
            lowest = far
            for t in range(0, TILE, WIDTH):
                at = row + WIDTH + t
                above = at - _ROW
                best = load(totals, above - 1) + step
                held = load(totals, above - 2) + load(emitted, at - 1) + hold
                skipped = load(totals, above - _ROW - 1) + skip
                length = load(lengths, above - 1)
                length = where_less(held, best, load(lengths, above - 2) + one, length)
                move, best = where_less(held, best, one, zero), least(held, best)
                length = where_less(skipped, best, load(lengths, above - _ROW - 1), length)
                store(out.moves, state * count + tile + t, where_less(skipped, best, two, move))
                best = least(skipped, best) + load(emitted, at)
                store(totals, at, best)
                store(lengths, at, length + one)
                lowest = least(lowest, best)
            lost = 0 if any_less(lowest, beam) else lost + 1
            deepest = state if any_less(load(totals, row + TILE), beam) else deepest
        last = (states + 1) * _ROW + WIDTH
        for t in range(0, TILE, WIDTH):
            store(out.costs, tile + t, far if lost == states else load(totals, last + t))
            store(out.lengths, tile + t, load(lengths, last + t))


@kernel
def schedule(spans: Integers, gains: Doubles, frames: int, chosen: Integers) -> int:
    """Choose the (start, end) spans that do not overlap and gain most; return how many, last first.

    B(t) is the larger of B(t-1) and B(start) + gain, over the spans that end at t.
    """
    ending, sibling = np.empty(frames + 1, np.int32), np.empty(len(spans), np.int32)
    for frame in range(frames + 1):
        ending[frame] = -1
    for index in range(len(spans)):
        sibling[index], ending[spans[index, 1]] = ending[spans[index, 1]], index
    best, last = np.empty(frames + 1), np.empty(frames + 1, np.int32)
    total, winner = 0.0, -1
    for frame in range(frames + 1):
        index = ending[frame]
        while index >= 0:
            if best[spans[index, 0]] + gains[index] > total:
                total, winner = best[spans[index, 0]] + gains[index], index
            index = sibling[index]
        best[frame], last[frame] = total, winner
    count = 0
    while winner >= 0:
        chosen[count] = winner
        winner = last[spans[winner, 0]]
        count += 1
    return count


@kernel
def trace(moves: NDArray[np.int8], ends: Integers, times: Doubles) -> None:
    """Follow paths back from `ends`. `times` (occurrences, states) gets each state's mid-frame."""
    for index in range(len(ends)):
        frame, state = ends[index] - 1, len(moves) - 1
        while state >= 0:
            move = moves[state, frame]
            times[index, state] = frame - 0.5 * (move == HOLD)
            if move == SKIP:
                state -= 1
                times[index, state] = frame - 0.5
            frame -= 2 if move == HOLD else 1
            state -= 1


@kernel
def tally(table: Floats, frames: Integers, sums: Doubles) -> None:
    """sums[s] += table[frames[i, s]] over the occurrences i; a frame of -1 is left out."""
    for index in range(len(frames)):
        for state in range(frames.shape[1]):
            if frames[index, state] >= 0:
                row, total = table[frames[index, state]], sums[state]
                for column in range(len(total)):
                    total[column] += row[column]

"""Expectation and maximisation.

Tables are (cells + 1, clusters): a line a transition, and a last line for the clusters themselves,
which holds their sizes among counts and their weights among probabilities. The cluster index is
innermost and padded to whole vectors, so that a transition costs one vector operation.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from engine.parallel import kernel
from engine.sequences.counting import Floats, Indices, Tally

LANES = 8
BLOCK = 64  # Sequences whose memberships are worked out together, within the first-level cache.
NEGLIGIBLE = -32.0  # A cluster this many nats behind the best gets no share of a sequence.
NEVER = -1e30  # The log-weight of padding.
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class Smoothing(NamedTuple):
    """An estimate is (count + pseudocounts[cell]) / (its source's count + strength)."""

    sources: Indices
    pseudocounts: Floats
    strength: float
    per_cluster: float
    """The pseudocount of each cluster's weight."""


# LLVM leaves loops over a handful of clusters scalar, so the vector type is spelt out.
class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


_instruction: Any = intrinsic  # Callers omit the first argument, which numba supplies.


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, arguments[0])
    pointer = cgutils.get_item_pointer(
        context, builder, kind, array, arguments[1:3], boundscheck=context.enable_boundscheck
    )
    return builder.bitcast(pointer, _VECTOR.as_pointer())


@_instruction
def _load(_: Any, table: Any, line: Any, lane: Any) -> Any:
    """`table[line, lane:lane + LANES]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _Lanes()(table, types.intp, types.intp), emit


@_instruction
def _store(_: Any, table: Any, line: Any, lane: Any, lanes: Any) -> Any:
    """`table[line, lane:lane + LANES] = lanes`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=8)

    return types.none(table, types.intp, types.intp, lanes), emit


@_instruction
def _add_scaled(_: Any, total: Any, scale: Any, lanes: Any) -> Any:
    """`total + scale * lanes`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scales = _VECTOR(None)
        for lane in range(LANES):
            scales = builder.insert_element(scales, arguments[1], ir.IntType(32)(lane))
        product = builder.fmul(scales, arguments[2], flags=("contract",))
        return builder.fadd(arguments[0], product, flags=("contract",))

    return total(total, types.float64, lanes), emit


@kernel
def _exponentiate(values: Floats) -> None:
    """exp of numbers up to 0, in place, as a series for exp(x / 64) squared six times.

    Unlike the library's exp this vectorises. It is within 1e-13 of the truth.
    """
    for i in range(len(values)):
        x = max(values[i], NEGLIGIBLE) / 64
        y = 1 / 720 + x * (1 / 5040 + x * (1 / 40320 + x / 362880))
        y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * y)))))
        for _ in range(6):
            y *= y
        values[i] = y if values[i] > NEGLIGIBLE else 0.0


@kernel
def apportion(tally: Tally, members: Indices, logs: Floats, shares: Floats, nats: Floats) -> None:
    """Fill in each member's `shares` (members, padded clusters) and its cost in `nats`.

    With joint_k = ln weight_k + sum over cells of repeats * logs[cell, k], the cost is
    -ln sum_k exp(joint_k), and share k is exp(joint_k + cost).
    """
    starts, stops, cells, repeats, _ = tally
    padded = logs.shape[1]
    for i in range(len(members)):
        first, last = np.uint64(starts[members[i]]), np.uint64(stops[members[i]])
        for lane in range(0, padded, LANES):
            joint = _load(logs, len(logs) - 1, lane)
            for j in range(first, last):
                joint = _add_scaled(joint, repeats[j], _load(logs, cells[j], lane))
            _store(shares, i, lane, joint)
    for i in range(len(members)):
        peak = NEVER
        for lane in range(0, padded, LANES):
            for k in range(LANES):
                peak = max(peak, shares[i, np.uint64(lane + k)])
        for lane in range(0, padded, LANES):
            for k in range(LANES):
                shares[i, np.uint64(lane + k)] -= peak
        nats[i] = -peak
    _exponentiate(shares.reshape(-1)[: len(members) * padded])
    for i in range(len(members)):
        total = 0.0
        for lane in range(0, padded, LANES):
            for k in range(LANES):
                total += shares[i, np.uint64(lane + k)]
        for lane in range(0, padded, LANES):
            for k in range(LANES):
                shares[i, np.uint64(lane + k)] *= 1 / total
        nats[i] -= math.log(total)


@kernel
def expect(tally: Tally, members: Indices, weights: Floats, logs: Floats, counts: Floats) -> float:
    """Add the members' expected counts to `counts`; return their weighted cost in nats."""
    starts, stops, cells, repeats, _ = tally
    padded, sizes = logs.shape[1], len(logs) - 1
    shares, nats, total = np.empty((BLOCK, padded)), np.empty(BLOCK), 0.0
    for start in range(0, len(members), BLOCK):
        block = members[start : start + BLOCK]
        apportion(tally, block, logs, shares, nats)
        for i in range(len(block)):
            weight = weights[start + i]
            total += weight * nats[i]
            first, last = np.uint64(starts[block[i]]), np.uint64(stops[block[i]])
            for lane in range(0, padded, LANES):
                share = _load(shares, i, lane)
                _store(counts, sizes, lane, _add_scaled(_load(counts, sizes, lane), weight, share))
                for j in range(first, last):
                    line = _load(counts, cells[j], lane)
                    _store(counts, cells[j], lane, _add_scaled(line, weight * repeats[j], share))
    return total


@kernel
def maximise(counts: Floats, n_clusters: int, smoothing: Smoothing, logs: Floats) -> None:
    """Fill `logs` (cells + 1, padded clusters) with the logs of the smoothed estimates."""
    sources, pseudocounts, strength, per_cluster = smoothing
    n_cells, totals = len(sources), np.empty(n_clusters)
    first = 0
    while first < n_cells:
        last = first
        for k in range(n_clusters):
            totals[k] = strength
        while last < n_cells and sources[last] == sources[first]:
            for k in range(n_clusters):
                totals[k] += counts[last, k]
            last += 1
        for k in range(n_clusters):
            totals[k] = math.log(totals[k])
        for cell in range(first, last):
            pseudocount = pseudocounts[cell]
            unused = math.log(pseudocount)
            for k in range(n_clusters):
                count = counts[cell, k]
                logs[cell, k] = (math.log(count + pseudocount) if count > 0 else unused) - totals[k]
            for k in range(n_clusters, logs.shape[1]):
                logs[cell, k] = 0.0
        first = last
    total = 0.0
    for k in range(n_clusters):
        total += counts[n_cells, k] + per_cluster
    for k in range(logs.shape[1]):
        logs[n_cells, k] = (
            math.log((counts[n_cells, k] + per_cluster) / total) if k < n_clusters else NEVER
        )


@kernel
def coded_nats(counts: Floats, logs: Floats) -> float:
    """-sum of counts * logs: the cost of the data, with each sequence's cluster named in full."""
    total = 0.0
    for line in range(len(counts)):
        for k in range(counts.shape[1]):
            total -= counts[line, k] * logs[line, k]
    return total


@kernel
def iterate(
    tally: Tally,
    members: Indices,
    weights: Floats,
    start: Floats,
    smoothing: Smoothing,
    iterations: int,
) -> tuple[Floats, float]:
    """Run EM from the counts `start`; return padded counts and the memberships' entropy in nats."""
    lines, n_clusters = start.shape
    padded = (n_clusters + LANES - 1) // LANES * LANES
    logs, counts, nats = np.empty((lines, padded)), start, 0.0
    for _ in range(iterations):
        maximise(counts, n_clusters, smoothing, logs)
        counts = np.zeros((lines, padded))
        nats = expect(tally, members, weights, logs, counts)
    return counts, coded_nats(counts, logs) - nats


def log_estimates(counts: Floats, smoothing: Smoothing) -> Floats:
    """The padded table of log-probabilities that `counts` (cells + 1, clusters) imply."""
    lines, n_clusters = counts.shape
    logs = np.empty((lines, -(-n_clusters // LANES) * LANES))
    maximise(counts, n_clusters, smoothing, logs)
    return logs


def pad(logs: Floats) -> Floats:
    """Widen a table of log-probabilities to whole vectors."""
    padded = np.pad(logs, ((0, 0), (0, -logs.shape[1] % LANES)))
    padded[-1, logs.shape[1] :] = NEVER
    return padded

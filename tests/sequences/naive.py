"""Plain, slow twins of the kernels, on dense tables."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np

from engine.sequences import SequenceRecipe
from engine.sequences.fitting import finish
from engine.sequences.preparing import tallied


def planted(**recipe):
    return SequenceRecipe(**{"size": 200, "length": 20, **recipe}).generate()


def batch_of(data, has_end=False):
    return finish(tallied(data, has_end)).batch


def as_lists(data):
    return [data.events[a:b].tolist() for a, b in pairwise(data.offsets)]


def transitions(sequence, n_states, has_end=False):
    """Counts by (source, target). The start is the last source, and -1 is a gap."""
    path = [n_states + has_end, *sequence] + [n_states] * has_end
    return Counter((a, b) for a, b in pairwise(path) if a >= 0 and b >= 0)


def dense_counts(batch):
    """(members, cells)."""
    table, tally = np.zeros((len(batch), len(batch.cells))), batch.tally
    for row, member in enumerate(batch.members):
        entries = slice(tally.starts[member], tally.stops[member])
        table[row, tally.cells[entries]] = tally.repeats[entries]
    return table


def em_step(batch, counts, smoothing):
    """New counts, the memberships' entropy, and the cost in nats."""
    sources, pseudocounts, strength, per_cluster = smoothing
    totals = np.array([counts[:-1][sources == source].sum(0) for source in sources])
    chances = (counts[:-1] + pseudocounts[:, None]) / (totals + strength)
    weights = (counts[-1] + per_cluster) / (counts[-1] + per_cluster).sum()
    table = dense_counts(batch)
    joint = table @ np.log(chances) + np.log(weights)
    likelihood = np.logaddexp.reduce(joint, axis=1, keepdims=True)
    shares = np.exp(joint - likelihood) * batch.weights[:, None]
    entropy = -np.sum(shares * (joint - likelihood))
    return np.vstack([table.T @ shares, shares.sum(0)]), entropy, -batch.weights @ likelihood[:, 0]


def urn_nats(counts, pseudocounts, strength):
    """The cost of one row's whole counts, sent an event at a time."""
    nats, sent = 0.0, 0
    for count, pseudocount in zip(counts, pseudocounts, strict=True):
        for seen in range(int(count)):
            nats -= math.log((seen + pseudocount) / (sent + strength))
            sent += 1
    return nats


def bisect(batch, strength, passes):
    """Leave-one-out reassignment between two chains, with exact logarithms."""
    table, sources = dense_counts(batch), batch.cells.sources
    same_source = sources[:, None] == sources
    pooled = batch.weights @ table
    pseudocounts = 1e-6 + strength * pooled / (same_source @ pooled + 1e-6)
    shares = np.arange(len(batch)) % 2.0
    for _ in range(passes):
        for i, row in enumerate(table):
            logs = []
            for side in (1 - shares, shares):
                counts, own = (batch.weights * side) @ table, side[i] * row
                chances = (counts - own + pseudocounts) / (same_source @ counts - own + strength)
                logs.append(row @ np.log(chances) + np.log(batch.weights @ side + 1))
            shares[i] = np.exp(logs[1] - np.logaddexp(*logs))
    return (batch.weights * shares) @ table


def bits(result, sequence):
    """The cost of a list of state indices, from the result's public tables."""
    joint = np.log(result.weights) + np.log(result.initial[:, sequence[0]])
    for source, target in pairwise(sequence):
        joint += np.log(result.transitions[:, source, target])
    return -np.logaddexp.reduce(joint) / math.log(2)

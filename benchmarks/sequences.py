"""Sequence clustering beside the usual practice: EM from random starts, chosen by BIC."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy import sparse
from scipy.special import softmax

from benchmarks.measure import in_fresh_process, print_table, timed
from engine.data import Sequences
from engine.sequences import MarkovMixture, SequenceRecipe

STARTS, MOST_CLUSTERS, ITERATIONS = 10, 8, 200


def planted(size: int, clusters: int = 5) -> Sequences:
    return SequenceRecipe(
        size=size, clusters=clusters, states=13, length=21, separation=0.6
    ).generate()


def many_states(size: int, states: int = 5000, clusters: int = 5) -> Sequences:
    """Popular and rare pages, each with four links common to all and four for each cluster."""
    rng, length = np.random.default_rng(0), 20
    popularity = 1 / np.arange(1, states + 1)
    links = rng.choice(states, (clusters + 1, states, 4), p=popularity / popularity.sum())
    truth, events = rng.integers(clusters, size=size), rng.integers(states, size=(size, length))
    for step in range(1, length):
        table = np.where(rng.random(size) < 0.5, truth, clusters)
        events[:, step] = links[table, events[:, step - 1], rng.integers(4, size=size)]
    flat, offsets = events.astype(np.int32).ravel(), np.arange(size + 1) * length
    return Sequences(states=tuple(range(states)), events=flat, offsets=offsets, truth=truth)


def bic(nats: float, clusters: int, data: Sequences) -> float:
    return 2 * nats + (clusters * len(data.states) ** 2 - 1) * np.log(len(data))


def restarts(data: Sequences) -> tuple[float, int]:
    """The best BIC and its count, over sparse SciPy EM from STARTS starts at each count."""
    size, rng, events = (
        len(data.states),
        np.random.default_rng(0),
        data.events.reshape(len(data), -1),
    )
    cells = np.pad(events[:, :-1] + 1, ((0, 0), (1, 0))) * size + events
    rows = np.indices(events.shape)[0].ravel()
    counts = sparse.csr_array(
        (np.ones(events.size), (rows, cells.ravel())), (len(data), (size + 1) * size)
    )
    transposed, fits = counts.T.tocsr(), []
    for clusters, _ in product(range(1, MOST_CLUSTERS + 1), range(STARTS)):
        shares, nats = rng.dirichlet(np.ones(clusters), len(data)), np.inf
        for _ in range(ITERATIONS):
            tables = (transposed @ shares).reshape(size + 1, size, clusters) + 0.01 / size
            logs = np.log(tables / tables.sum(1, keepdims=True)).reshape(-1, clusters)
            joint = counts @ logs + np.log(shares.mean(0) + 1e-12)
            shares = softmax(joint, axis=1)
            last, nats = nats, np.sum(np.log(shares.max(1)) - joint.max(1))
            if last - nats < 1e-6 * nats:
                break
        fits.append((bic(nats, clusters, data), clusters))
    return min(fits)


def races() -> Iterator[list[object]]:
    search = MarkovMixture(criterion="bic", max_clusters=MOST_CLUSTERS)
    search.fit(planted(500))
    for size, clusters in ((1000, 3), (10_000, 5), (10_000, 12)):
        data = planted(size, clusters)
        theirs, (score, count) = timed(restarts, data)
        ours, result = timed(search.fit, data)
        lead = score - bic(result.costs.sum() * np.log(2), result.n_clusters, data)
        yield [
            f"{size:,} from {clusters} chains",
            f"{theirs:.1f} s",
            f"{ours:.2f} s",
            f"{theirs / ours:.0f}",
            f"{count} and {result.n_clusters}",
            f"{lead:.1f}",
        ]


def large_run(size: int, sparse_states: bool) -> list[object]:
    MarkovMixture().fit(planted(500))
    data = many_states(size) if sparse_states else planted(size)
    steps, pauses, result = MarkovMixture().steps(data), [], None
    while result is None:
        pause, step = timed(next, steps)
        pauses.append(pause)
        result = step.result
    timing = f"{sum(pauses):.1f} s", f"{1000 * max(pauses):.0f} ms"
    return [data.describe(), *timing, result.n_clusters, f"{result.accuracy()[1]:.3f}"]


def large_runs() -> Iterator[list[object]]:
    for case in ((100_000, False), (1_000_000, False), (32_000, True)):
        megabytes, row = in_fresh_process(large_run, *case)
        yield [*row, f"{megabytes:,.0f} MB"]


if __name__ == "__main__":
    header = (
        "Sequences",
        "SciPy restarts + BIC",
        "Ours",
        "Times faster",
        "Clusters",
        "Our BIC is lower by",
    )
    print_table(header, races())
    print()
    header = (
        "Data from 5 chains",
        "Time",
        "Longest step",
        "Clusters",
        "Adjusted Rand",
        "Peak memory",
    )
    print_table(header, large_runs())

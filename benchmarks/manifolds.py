"""Manifold clustering beside scikit-learn's Gaussian mixtures, chosen by BIC from 1 to 16."""

import time
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from benchmarks.measure import in_fresh_process, print_table, timed
from engine.agreement import adjusted_rand
from engine.manifolds import ManifoldClustering, PlantedFlats

SEEDS = 3
LAYOUTS = {
    "two planes and a line in 3-D": PlantedFlats(),
    "5 flats in 10-D, 10% outliers": PlantedFlats(
        columns=10, clusters=5, shapes="mixed", outliers=0.1
    ),
    "12 flats in 24-D": PlantedFlats(columns=24, clusters=12, shapes="mixed", separation=0.15),
    "uniform noise in 5-D": PlantedFlats(columns=5, clusters=0),
}
TIMED = LAYOUTS["12 flats in 24-D"]
PEER_ROWS = 15_000


def gaussian_sweep(values: NDArray[np.floating]) -> NDArray[np.integer]:
    from sklearn.mixture import GaussianMixture  # Here, to stay out of our peak memory.
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):  # At these sizes more threads slow it down.
        fits = [GaussianMixture(count, random_state=0).fit(values) for count in range(1, 17)]
        return min(fits, key=lambda fit: fit.bic(values)).predict(values)


def quality() -> Iterator[tuple[object, ...]]:
    for name, layout in LAYOUTS.items():
        ours, theirs, right = [], [], 0
        for seed in range(SEEDS):
            table = layout.changed(size=3000, seed=seed).generate()
            result = ManifoldClustering(seed=seed).fit(table)
            ours.append(adjusted_rand(table.truth, result.labels))
            theirs.append(adjusted_rand(table.truth, gaussian_sweep(table.values)))
            right += sorted(result.dimensions) == sorted(layout.dimensions)
        yield name, f"{min(ours):.3f}", f"{right} of {SEEDS}", f"{min(theirs):.3f}"


def one_run(size: int) -> tuple[float, float, float]:
    """Seconds in all, seconds of the longest step, and the adjusted Rand index."""
    ManifoldClustering().fit(TIMED.generate())  # Loads the kernels.
    table, times = TIMED.changed(size=size).generate(), [time.perf_counter()]
    for step in ManifoldClustering().steps(table):
        times.append(time.perf_counter())
        result = step.result
    return times[-1] - times[0], np.diff(times).max(), adjusted_rand(table.truth, result.labels)


def speed() -> Iterator[tuple[object, ...]]:
    table = TIMED.changed(size=PEER_ROWS).generate()
    peer, labels = timed(gaussian_sweep, table.values)
    index = adjusted_rand(table.truth, labels)
    yield "Gaussian mixtures", f"{PEER_ROWS:,}", f"{peer:.2f}", "1", "", f"{index:.3f}", ""
    for size in (PEER_ROWS, 100_000, 1_000_000):
        peak, (seconds, longest, index) = in_fresh_process(one_run, size)
        times = f"{seconds:.2f}", f"{seconds / peer:.3f}", f"{1000 * longest:.0f}"
        yield "Occam", f"{size:,}", *times, f"{index:.3f}", f"{peak:,.0f}"


if __name__ == "__main__":
    print(f"Adjusted Rand index on 3,000 rows, worst of {SEEDS} seeds\n")
    print_table(["Layout", "Occam", "Every dimension right", "Gaussian mixtures"], quality())
    print("\n12 flats in 24-D\n")
    columns = ["Seconds", "Share of the peer's time", "Longest step, ms", "Index", "Peak MB"]
    print_table(["Method", "Rows", *columns], speed())

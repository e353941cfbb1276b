"""Motif discovery beside STUMPY and LoCoMotif: `python -m benchmarks.motifs [--frames N]`.

The peers are in the `benchmarks` extra. They grow with the square of the length: the paper's size,
`--frames 20711`, takes LoCoMotif about 8 GB.
"""

import argparse
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np

import engine
from benchmarks.measure import in_fresh_process, print_table, timed
from engine.motifs import PlantedMotifs
from engine.motifs.scoring import f1_score

WINDOW, COUNT, CHANNELS = 32, 6, 6
WARM_UP = 1000
"""Frames run first and not timed, so that no contender pays for compiling."""


def neighbours(frames: np.ndarray) -> None:
    engine.nearest_neighbours(frames, window=WINDOW, neighbours=5, radius=3)


def mstump(frames: np.ndarray) -> None:
    import stumpy

    stumpy.mstump(frames.T.copy(), WINDOW)


def discovery(frames: np.ndarray) -> np.ndarray:
    return engine.MotifDiscovery(window=WINDOW).fit(frames).occurrences


def automatic(frames: np.ndarray) -> np.ndarray:
    return engine.MotifDiscovery().fit(frames).occurrences


def locomotif(frames: np.ndarray) -> np.ndarray:
    from locomotif.locomotif import apply_locomotif

    sets = apply_locomotif(frames, l_min=24, l_max=48, rho=0.8, nb=COUNT)
    rows = [(motif, *span) for motif, (_, spans) in enumerate(sets) for span in spans]
    return np.array(rows, int).reshape(-1, 3)


def measure(work: Callable[[np.ndarray], Any], count: int) -> tuple[float, str]:
    """Seconds, and the F1 of whatever finds occurrences."""
    data = PlantedMotifs(size=count, count=COUNT, channels=CHANNELS, length=WINDOW).generate()
    work(data.values[:WARM_UP])
    seconds, found = timed(work, data.values)
    return seconds, "" if found is None else f"{f1_score(np.asarray(data.truth), found):.2f}"


def rows(count: int, longest: int) -> Iterator[tuple[str, ...]]:
    # Each job, its size, the package that it needs, and the peer that it is compared with.
    jobs: list[tuple[str, Callable[[np.ndarray], Any], int, str, Any]] = [
        ("STUMPY mstump, no warping", mstump, count, "stumpy", None),
        ("Exact DTW neighbours", neighbours, count, "engine", mstump),
        ("LoCoMotif, given count and lengths", locomotif, count, "locomotif", None),
        ("Discovery, given the window", discovery, count, "engine", locomotif),
        ("Discovery, given nothing", automatic, count, "engine", locomotif),
        ("Discovery, given the window", discovery, longest // 10, "engine", None),
        ("Discovery, given the window", discovery, longest, "engine", None),
    ]
    times: dict[Any, float] = {}
    for name, work, frames, package, peer in jobs:
        if find_spec(package) is None:
            yield name, f"{frames:,}", "not installed", "", "", ""
            continue
        megabytes, (times[work], score) = in_fresh_process(measure, work, frames)
        ratio = f"{times[peer] / times[work]:.0f}" if peer in times else ""
        yield name, f"{frames:,}", f"{times[work]:.2f}", ratio, score, f"{megabytes:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=10_000, help="the size beside the peers")
    parser.add_argument("--longest", type=int, default=1_000_000, help="the largest size")
    arguments = parser.parse_args()
    header = f"{CHANNELS} channels", "Frames", "Seconds", "Times faster", "F1", "Peak MB"
    print_table(header, rows(arguments.frames, arguments.longest))


if __name__ == "__main__":
    main()

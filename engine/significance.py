"""Is the structure real? The same search on copies of the data that have none."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.data import Dataset
from engine.methods import method
from engine.result import Result

COPIES = 19
"""The fewest that can give p = 0.05."""
LEVEL = 0.05
TIE_BITS = 1e-6
"""Savings this close differ only by rounding."""


def structureless_copies(result: Result) -> Iterator[Dataset]:
    surrogate = method(result.method).surrogate
    for rng in np.random.default_rng(result.settings["seed"]).spawn(COPIES):
        yield surrogate(result.data, rng)


def p_value(bits_saved: float, by_copies: Sequence[float]) -> float:
    """The share of all the runs, the real one included, that save at least as much as it."""
    as_good = sum(bits >= bits_saved - TIE_BITS for bits in by_copies)
    return (1 + as_good) / (1 + len(by_copies))

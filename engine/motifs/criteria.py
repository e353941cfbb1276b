"""When to stop adding motifs (step 8 of the paper's algorithm)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from engine.motifs.arrays import Doubles
from engine.motifs.learning import MAX_MOTIFS, Learner, Move

_NEGLIGIBLE = 0.03
"""Differences among densities under this share of the median say nothing."""
_BEYOND = 4
"""The paper's rule needs spurious motifs to compare with: this many, past those that save bits."""


def inflection(densities: Doubles) -> int:
    """How many motifs come before the steepest fall of the smoothed log densities."""
    if len(densities) < 2:
        return len(densities)
    slopes = np.pad(np.diff(np.log(densities + _NEGLIGIBLE * np.median(densities))), 1)
    return int(np.convolve(slopes, [0.2, 0.6, 0.2], "valid").argmin()) + 1


def _stop_at_shortest(learner: Learner) -> Iterator[Move]:
    """Learning has already stopped there."""
    return iter(())


def _stop_at_inflection(learner: Learner) -> Iterator[Move]:
    yield from learner.resize(min(len(learner.mixture) + _BEYOND, MAX_MOTIFS))
    mixture = learner.mixture
    densities = np.array([mixture.density_of(index) for index in range(len(mixture))])
    order = np.argsort(-densities)
    yield from learner.drop(order[inflection(densities[order]) :].tolist())


@dataclass(frozen=True)
class Criterion:
    stop: Callable[[Learner], Iterator[Move]]
    """Takes a learner from the shortest description to where this criterion stops."""
    rule: str


CRITERIA = {
    "mdl": Criterion(_stop_at_shortest, "Stop when no further motif shortens the description."),
    "inflection": Criterion(
        _stop_at_inflection, "Stop where the smoothed curve of motif densities falls most steeply."
    ),
}

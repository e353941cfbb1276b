"""What the plots need of a step. Every position is a frame of the series."""

from dataclasses import dataclass, field

import numpy as np

from engine.motifs.arrays import Doubles, Floats, Integers


def _no_rows(width: int) -> Integers:
    return np.empty((0, width), int)


@dataclass(frozen=True, eq=False)
class Curve:
    """The motifs in the mixture, then the candidates that were turned down."""

    densities: Doubles = field(default_factory=lambda: np.empty(0))
    """Occurrences over the square of their variance about the model's states."""
    gains: Doubles = field(default_factory=lambda: np.empty(0))
    """The bits that each saves."""
    stop: int = 0
    """How many are in the mixture."""


@dataclass(frozen=True, eq=False)
class Picture:
    """The state of the search after a step."""

    window: int = 0
    """0 until one is chosen."""
    starts: Integers = field(default_factory=lambda: np.empty(0, int))
    """The windows searched so far, in order."""
    density: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    """One a start."""
    seeds: Integers = field(default_factory=lambda: np.empty(0, int))
    """The starts of the seed windows, best first."""
    occurrences: Integers = field(default_factory=lambda: _no_rows(3))
    """(motif, start, end) rows, where `motif` indexes `ids` and the curve."""
    ids: tuple[int, ...] = ()
    """For each motif, a number that it keeps from step to step."""
    trial: Integers = field(default_factory=lambda: _no_rows(2))
    """The (start, end) occurrences of the candidate that this step judged."""
    rest: Integers = field(default_factory=lambda: _no_rows(2))
    """(start, end) stretches of rest or silence."""
    curve: Curve = field(default_factory=Curve)

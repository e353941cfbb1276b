"""Choosing the window."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.motifs.timeline import Source


@dataclass(frozen=True)
class Trial:
    window: int
    """The best so far."""
    progress: float
    sentence: str


def choose_window(source: Source, seed: int) -> Iterator[Trial]:
    yield Trial(max(4, min(32, source.longest // 4)), 1.0, "Chose a window.")

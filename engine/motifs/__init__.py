"""Motifs in a multichannel time series, by density estimation and greedy mixture learning."""

from engine.methods import Method
from engine.motifs.neighbours import nearest_neighbours
from engine.motifs.result import MotifResult
from engine.motifs.search import MotifDiscovery
from engine.motifs.study import study
from engine.motifs.synthetic import PlantedMotifs, surrogate
from engine.reading import SeriesReading, read_series

__all__ = ["METHOD", "MotifDiscovery", "MotifResult", "PlantedMotifs", "nearest_neighbours"]

METHOD = Method(
    search=MotifDiscovery,
    result=MotifResult,
    read=read_series,
    reading=SeriesReading,
    recipe=PlantedMotifs,
    surrogate=surrogate,
    surrogate_name="phase-randomised copies",
    study=study,
)

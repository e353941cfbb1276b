"""Tables: clusters that lie on lines, planes and flats. See docs/manifolds.md."""

from engine.manifolds.result import ManifoldResult
from engine.manifolds.search import ManifoldClustering
from engine.manifolds.study import study
from engine.manifolds.synthetic import PlantedFlats, surrogate
from engine.methods import Method
from engine.reading import TableReading, read_table

__all__ = ["METHOD", "ManifoldClustering", "ManifoldResult", "PlantedFlats"]

METHOD = Method(
    search=ManifoldClustering,
    result=ManifoldResult,
    read=read_table,
    reading=TableReading,
    recipe=PlantedFlats,
    surrogate=surrogate,
    surrogate_name="copies with each column shuffled",
    study=study,
)

"""The criteria, as a table."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.manifolds.paper import Precision, Quantised

Length = Callable[[Quantised, int, Precision], float]


@dataclass(frozen=True)
class Criterion:
    peels: bool
    """Whether LMCLUS peels the clusters off, rather than the default code deciding everything."""
    length: Length | None
    """The paper's description length that a peeled cluster must compress by."""
    formula: str


CRITERIA = {
    "mdl": Criterion(
        False, None, "bits = models + labels + on manifolds + off manifolds + outliers"
    ),
    "points": Criterion(True, Quantised.points_length, "L = Pm·N(N+1)/2 + J·(Pd·M + Σ log₂ bins)"),
    "population": Criterion(
        True, Quantised.population_length, "L = Pm·N(N+1)/2 + Pd·(N + 2 Σ bins)"
    ),
    "separation": Criterion(True, None, "goodness = depth of J · |μ₁ − μ₂| / √(s₁² + s₂²)"),
}

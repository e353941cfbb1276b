"""A cluster's manifold as equations in the user's columns, such as mass ≈ 49·flipper − 5,780."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.manifolds.kernels import Floats

NEARLY_BEST = 0.7
"""An earlier column is taken as free if it has this share of the best one's hold on the flat."""
STANDARD_ERRORS = 3
"""A term closer to 0 than this is left out."""
EXACT = 1e-9
"""A spread under this share of a column's size is floating-point rounding."""


@dataclass(frozen=True)
class Equation:
    """column ≈ Σ coefficient × free column + constant, rounded as far as the spread allows."""

    column: str
    terms: dict[str, float]
    constant: float
    spread: float
    """The root mean square error, in the column's units."""

    def __str__(self) -> str:
        parts = [
            (c, name if abs(c) == 1 else f"{_spell(c)}·{name}") for name, c in self.terms.items()
        ]
        if self.constant or not parts:
            parts.append((self.constant, _spell(self.constant)))
        right = "".join(f" {'−' if value < 0 else '+'} {text}" for value, text in parts)
        right = "−" + right[3:] if right[1] == "−" else right[3:]
        if not self.spread:
            return f"{self.column} = {right}"
        return f"{self.column} ≈ {right} (± {_spell(self.spread)})"


def equations(values: Floats, columns: tuple[str, ...], basis: Floats) -> Iterator[Equation]:
    """One for each column that the free ones fix, by least squares on a cluster's `values`.

    The columns that change most along the flat come first.
    """
    free, means = _free_columns(basis), values.mean(0)
    centred = values - means
    sizes = np.maximum(centred.std(0), np.finfo(float).tiny)
    inputs = centred[:, free] / sizes[free]
    inverse = np.linalg.pinv(inputs.T @ inputs, hermitian=True)
    by_hold = np.argsort(-np.linalg.norm(basis, axis=0).round(6), kind="stable")
    for column in by_hold[~np.isin(by_hold, free)]:
        target, floor = centred[:, column], EXACT * (sizes[column] + abs(means[column]) / 1000)
        slopes = inverse @ (inputs.T @ target)
        noise = max(float(np.std(target - inputs @ slopes)), floor)
        real = np.abs(slopes) > STANDARD_ERRORS * noise * np.sqrt(np.abs(inverse.diagonal()))
        slopes = np.linalg.lstsq(inputs[:, real], target)[0] / sizes[free][real]
        kept = np.array(free, int)[real]
        slopes = np.array(
            [_round(s, noise / sizes[j] / 10) for s, j in zip(slopes, kept, strict=True)]
        )
        errors = values[:, column] - values[:, kept] @ slopes
        spread = float(errors.std()) if errors.std() > floor else 0.0
        terms = {columns[j]: float(slope) for j, slope in zip(kept, slopes, strict=True) if slope}
        constant = _round(errors.mean(), noise / 10)
        yield Equation(columns[column], terms, constant, _round(spread, spread / 10))


def _free_columns(basis: Floats) -> list[int]:
    """Columns that place a point on the flat, by pivoting that favours the table's order."""
    rest, free = basis.copy(), []
    for _ in basis:
        holds = np.linalg.norm(rest, axis=0)
        free.append(int(np.argmax(holds >= NEARLY_BEST * holds.max())))
        pivot = rest[:, free[-1]] / holds[free[-1]]
        rest -= np.outer(pivot, pivot @ rest)
    return sorted(free)


def _round(value: float, tolerance: float) -> float:
    """To the power of ten at or under the tolerance."""
    return (
        round(float(value), -math.floor(math.log10(tolerance))) if tolerance > 0 else float(value)
    )


def _spell(value: float) -> str:
    return f"{abs(value):,.12g}"

"""Tables with planted flats, and copies of a table with its structure destroyed."""

from dataclasses import replace

import numpy as np
import param

from engine.data import Table
from engine.manifolds.flats import noun
from engine.manifolds.kernels import Floats
from engine.settings import Settings

SHAPES = {
    "planes and lines": (2, 2, 1),
    "lines": (1,),
    "planes": (2,),
    "balls": (0,),
    "mixed": (1, 2, 3, 4, 0),
}
"""The dimensions that the clusters take in turn, as far as the columns allow."""
BALL_RADIUS = 0.08
"""A ball's standard deviation: small beside the default separation."""
LINE_TILT = 0.35
"""Radians between the line of the paper's first figure and the normal of its planes."""


class PlantedFlats(Settings):
    """Flats that reach from -1 to 1. By default, two parallel planes and a line through both."""

    headline = ("size", "noise", "clusters", "separation")
    logarithmic = ("size",)

    size = param.Integer(
        1500, bounds=(10, 2_000_000), softbounds=(30, 100_000), label="Rows", doc="How many rows."
    )
    noise = param.Number(
        0.02,
        bounds=(0, 1),
        softbounds=(0, 0.2),
        step=0.005,
        label="Noise",
        doc="The standard deviation added to every column.",
    )
    clusters = param.Integer(
        3,
        bounds=(0, 50),
        softbounds=(0, 12),
        label="True clusters",
        doc="How many flats are planted. 0 gives uniform noise.",
    )
    separation = param.Number(
        0.5,
        bounds=(0, 10),
        softbounds=(0, 2),
        step=0.02,
        label="Separation",
        doc="The distance between the first two flats, which are parallel. "
        "The others lie about as far from the middle.",
    )
    columns = param.Integer(
        3, bounds=(2, 64), softbounds=(2, 24), label="Columns", doc="The dimension of the space."
    )
    shapes: param.Selector[str] = param.Selector(
        objects=list(SHAPES), label="Shapes", doc="Which flats are planted."
    )
    outliers = param.Number(
        0.0,
        bounds=(0, 0.9),
        step=0.01,
        label="Outliers",
        doc="The share of rows scattered uniformly.",
    )
    seed = param.Integer(
        0,
        bounds=(0, 2**32 - 1),
        softbounds=(0, 20),
        label="Data seed",
        doc="Picks another table of the same kind.",
    )

    @property
    def dimensions(self) -> list[int]:
        """Of each planted cluster."""
        turns = SHAPES[self.shapes]
        return [min(turns[k % len(turns)], self.columns - 1) for k in range(self.clusters)]

    def generate(self) -> Table:
        rng = np.random.default_rng(self.seed)
        planted = round(self.size * (1 - self.outliers)) if self.clusters else 0
        truth = np.full(self.size, -1)
        truth[:planted] = np.arange(planted) % max(self.clusters, 1)
        rng.shuffle(truth)
        values = rng.normal(0, self.noise, (self.size, self.columns))
        for label, (origin, basis) in enumerate(self._flats(rng)):
            rows = np.flatnonzero(truth == label)
            if len(basis):
                values[rows] += origin + rng.uniform(-1, 1, (len(rows), len(basis))) @ basis
            else:
                values[rows] += rng.normal(origin, BALL_RADIUS, (len(rows), self.columns))
        low, high = (values.min(0), values.max(0)) if planted else (-1, 1)
        values[truth < 0] = rng.uniform(low, high, (self.size - planted, self.columns))
        names = (
            "xyz"[: self.columns]
            if self.columns <= 3
            else [f"x{j + 1}" for j in range(self.columns)]
        )
        return Table(
            name="Planted flats" if planted else "Uniform noise",
            values=values,
            columns=tuple(names),
            truth=truth,
            truth_names=tuple(f"{noun(d)} {k + 1}" for k, d in enumerate(self.dimensions)),
        )

    def _flats(self, rng: np.random.Generator) -> list[tuple[Floats, Floats]]:
        """Origins and bases: two parallel flats, one that pierces both, and others at random."""
        frame = _rotation(self.columns, rng)
        normal, flats = frame[-1], []
        for label, dimension in enumerate(self.dimensions):
            if label < 2:
                origin, axes = (label - 0.5) * self.separation * normal, frame
            elif label == 2 and dimension:
                piercing = np.cos(LINE_TILT) * normal + np.sin(LINE_TILT) * frame[0]
                origin, axes = 0 * normal, np.vstack([piercing, frame[1:]])
            else:
                origin = (
                    rng.uniform(-1, 1, self.columns) * self.separation * (1 if dimension else 2)
                )
                axes = _rotation(self.columns, rng)
            flats.append((origin, axes[:dimension]))
        return flats


def _rotation(space: int, rng: np.random.Generator) -> Floats:
    return np.linalg.qr(rng.normal(size=(space, space)))[0].T


def surrogate(table: Table, rng: np.random.Generator) -> Table:
    """Each column shuffled on its own: the same values, and no relation between columns."""
    return replace(
        table, values=rng.permuted(table.values, axis=0), rows=None, truth=None, truth_names=()
    )

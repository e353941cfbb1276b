"""Rows on a map, for a table with latitude and longitude columns."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource, TapTool

from engine.data import Table
from engine.manifolds import ManifoldResult
from engine.manifolds.kernels import Floats
from engine.reading.roles import LATITUDE, LONGITUDE, named
from explorer.manifolds.wording import sample_note
from explorer.workbench.palette import Palette
from explorer.workbench.plots import Plot, new_figure, on_tap

MOST_DEGREES = {LONGITUDE: 360, LATITUDE: 90}
MOST_CELLS = 20_000
"""A one-degree grid of the land fits."""
LEAST_GRID_FILL = 0.1
"""Places that fill this share of the grid of their coordinates are drawn as its cells."""


def map_columns(table: Table) -> tuple[Floats, Floats] | None:
    """Each row's longitude and latitude, if the table has them."""
    frame = table.rows
    if frame is None:
        frame = pd.DataFrame(table.values, columns=list(table.columns), copy=False)
    east, north = (_degrees(frame, names, most) for names, most in MOST_DEGREES.items())
    return None if east is None or north is None else (east, north)


def _degrees(frame: pd.DataFrame, names: str, most: float) -> Floats | None:
    for name, column in frame.items():
        if named([str(name)], names) and column.dtype.kind in "iuf":
            degrees = column.to_numpy(float, na_value=np.nan)
            if (possible := np.abs(degrees) <= most).mean() > 0.5:
                return np.where(possible, degrees, np.nan)
    return None


class Map:
    def __init__(
        self, result: ManifoldResult, degrees: tuple[Floats, Floats], palette: Palette
    ) -> None:
        total = len(result.data)
        rows = np.random.default_rng(0).choice(total, min(total, MOST_CELLS), replace=False)
        east, north = (each[rows] for each in degrees)
        self._labels = result.labels[rows]
        self._source = ColumnDataSource({"east": east, "north": north}, name="map")
        self.recolour(palette)
        made = new_figure(
            "The clusters on a map",
            "longitude",
            "latitude",
            match_aspect=True,
            tools="pan,wheel_zoom,reset",
        )
        made.x_range.range_padding = made.y_range.range_padding = 0.03
        style = {"source": self._source, "fill_color": "colour", "line_color": None}
        if cell := _cell(east, north):
            self._cells = made.rect("east", "north", *cell, dilate=True, **style)
        else:
            self._cells = made.scatter("east", "north", size=6 if total < 2000 else 3, **style)
        self._cells.nonselection_glyph = None
        caption = "Each row at its place, in its cluster's colour. Grey rows are in no cluster."
        self.plot = Plot(made, caption + sample_note(len(rows), total))

    def recolour(self, palette: Palette) -> None:
        self._source.data.update(colour=palette.colours(self._labels))

    def on_tap(self, select: Callable[[int], None]) -> None:
        self.plot.figure.add_tools(TapTool(renderers=[self._cells], visible=False))
        on_tap(self._source, lambda cell: select(int(self._labels[cell])))


def _cell(east: Floats, north: Floats) -> list[float]:
    """The width and height of a cell if the places lie on a grid, and otherwise nothing."""
    levels = [np.unique(each[np.isfinite(each)]) for each in (east, north)]
    columns, rows = map(len, levels)
    if min(columns, rows) < 1 / LEAST_GRID_FILL + 1 or len(east) < LEAST_GRID_FILL * columns * rows:
        return []
    return [float(np.median(np.diff(each))) for each in levels]

"""Small pieces that the motif plots share."""

from typing import Any

import numpy as np
import panel as pn
from bokeh.models import ColumnDataSource, HoverTool, TapTool
from bokeh.plotting import figure

from engine.motifs import MotifResult
from explorer.workbench.palette import INK, Palette
from explorer.workbench.panes import card
from explorer.workbench.plots import Plot

NAME_LENGTH = 14
NOTE: dict[str, Any] = {"text_color": INK, "text_font_size": "0.8em"}


def empty(name: str, columns: str) -> ColumnDataSource:
    return ColumnDataSource({column: [] for column in columns.split()}, name=name)


def shortened(name: str, length: int = NAME_LENGTH) -> str:
    """A name cut in the middle, since names that start alike often differ at the end."""
    tail = length // 3
    return name if len(name) <= length else f"{name[: length - tail - 1]}…{name[-tail:]}"


def brief(value: float) -> str:
    """A number to about three figures."""
    plain = f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value:.3g}"
    return plain.replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def pointable(made: figure, glyphs: Any) -> None:
    """Let glyphs be tapped, and show their source's `about` column under the pointer."""
    glyphs.nonselection_glyph = None
    made.add_tools(
        TapTool(renderers=[glyphs], visible=False),
        HoverTool(renderers=[glyphs], tooltips="@about", visible=False),
    )


def selected(result: MotifResult, palette: Palette) -> int | None:
    """The selected motif. A replay can select one that the search later gave up."""
    motif = palette.selected
    return motif if motif is not None and motif < result.n_motifs else None


def spans_of(result: MotifResult, motif: int | None) -> np.ndarray:
    """The (start, end) occurrences of one motif, or of all."""
    rows = result.occurrences
    return rows[:, 1:] if motif is None else rows[rows[:, 0] == motif, 1:]


def above(upper: figure, lower: Plot, ratio: float, **options: Any) -> pn.Column:
    """Two plots in a column, with one caption. The upper is `ratio` times as tall."""
    column = card(lower, **options)
    pane = pn.pane.Bokeh(upper, sizing_mode="stretch_both", margin=0, styles={"flex": f"{ratio}"})
    column.insert(0, pane)
    return column

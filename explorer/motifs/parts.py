"""Small pieces that the motif plots share."""

from typing import Any

import numpy as np
import panel as pn
from bokeh.models import HoverTool, TapTool
from bokeh.plotting import figure

from engine.motifs import MotifResult
from explorer.workbench.palette import INK
from explorer.workbench.panes import card
from explorer.workbench.plots import Plot

FAR = 1e12  # Bits. An unseen bar this long makes a whole row or column a target for a click.
BADGE: dict[str, Any] = {
    "text_color": "white",
    "text_font_size": "0.9em",
    "text_font_style": "bold",
}
NOTE: dict[str, Any] = {"text_color": INK, "text_font_size": "0.95em"}


def brief(value: float) -> str:
    """A number to about three figures."""
    plain = f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value:.3g}"
    return plain.replace("-", "−")


def pointable(made: figure, glyphs: Any) -> None:
    """Let glyphs be tapped, and show their source's `about` column under the pointer."""
    glyphs.nonselection_glyph = None
    made.add_tools(
        TapTool(renderers=[glyphs], visible=False),
        HoverTool(renderers=[glyphs], tooltips="@about", visible=False),
    )


def spans_of(result: MotifResult, motif: int | None) -> np.ndarray:
    """The (start, end) occurrences of one motif, or of all."""
    rows = result.occurrences
    return rows[:, 1:] if motif is None else rows[rows[:, 0] == motif, 1:]


def above(upper: figure, lower: Plot, ratio: float, **options: Any) -> pn.Column:
    """Two plots in a column, with one caption. The upper is `ratio` times as tall."""
    column = card(lower, **options)
    pane = pn.pane.Bokeh(upper, sizing_mode="stretch_both", margin=0)
    column.insert(0, pn.Column(pane, sizing_mode="stretch_both", styles={"flex": f"{ratio}"}))
    return column

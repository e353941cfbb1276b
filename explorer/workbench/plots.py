"""Plain Bokeh figures in the house style. The page, the report and the studies all draw these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bokeh.models import (
    BasicTickFormatter,
    ColumnDataSource,
    FixedTicker,
    NoOverlap,
    NumeralTickFormatter,
    SaveTool,
)
from bokeh.palettes import interp_palette
from bokeh.plotting import figure
from bokeh.transform import linear_cmap

SHADES = interp_palette(["#E4F0F9", "#4A9FE0"], 32)
"""All light enough to carry dark text."""

# The page gives every plot this type once it is drawn. Having it already saves a second layout.
FONT = '"Roboto", "Helvetica", "Arial", sans-serif'
AXIS_TYPE = {
    "major_label_text_font": FONT,
    "major_label_text_font_size": "0.925em",
    "axis_label_text_font": FONT,
    "axis_label_text_font_size": "1em",
    "axis_label_text_font_style": "normal",
    "axis_label_standoff": 12,
    "minor_tick_line_alpha": 0,
}


@dataclass(frozen=True)
class Plot:
    figure: figure
    caption: str
    """One line on how to read it."""


def new_figure(title: str, x: str | None, y: str | None, **options: Any) -> figure:
    """A figure that fills its place and saves as a picture. An axis named `None` is hidden."""
    options.setdefault("tools", "")
    return styled(figure(title=title, x_axis_label=x, y_axis_label=y, **options))


def styled(made: figure) -> figure:
    """Put any figure, such as one that HoloViews rendered, in the house style."""
    made.update(sizing_mode="stretch_both", toolbar_location="right", toolbar_inner=True)
    made.update(outline_line_color=None, min_border_right=14, output_backend="canvas")
    made.title.update(text_font=FONT, text_font_size="1.15em")
    made.toolbar.update(logo=None, autohide=True)
    if not made.select(SaveTool):
        made.add_tools(SaveTool(filename=made.title.text))
    for axis, grid in ((made.xaxis, made.xgrid), (made.yaxis, made.ygrid)):
        for each in axis:
            each.update(**AXIS_TYPE)
            each.visible = grid.visible = bool(each.axis_label)
            if isinstance(each.formatter, BasicTickFormatter):
                each.formatter.power_limit_high = 8
    return made


def empty(name: str, columns: str) -> ColumnDataSource:
    """A named source with no rows yet, whose columns are given between spaces."""
    return ColumnDataSource({column: [] for column in columns.split()}, name=name)


def with_thousands(axis: Any) -> None:
    """Write an axis's whole numbers as 21,400."""
    axis.formatter = NumeralTickFormatter(format="0,0.[00]")


def label_ticks(axis: Any, labels: Mapping[Any, str]) -> None:
    """Tick an axis at these places. Its models are reused, since a new one is slow to send."""
    if not isinstance(axis.ticker, FixedTicker):
        axis.update(ticker=FixedTicker(), major_label_policy=NoOverlap())
    axis.ticker.ticks, axis.major_label_overrides = sorted(labels), dict(labels)


def label_places(axis: Any, labels: Sequence[str]) -> None:
    """Name the positions 0, 1, 2... of an axis."""
    for each in axis:
        label_ticks(each, dict(enumerate(labels)))


def heat_map(made: figure, source: ColumnDataSource, value: str, words: str, **cells: Any) -> Any:
    """Draw a source's `x` and `y` as cells shaded by `value`, with `words` in them."""
    shades = linear_cmap(value, SHADES, None, None)
    drawn = made.rect(
        "x", "y", 0.94, 0.94, source=source, **{"fill_color": shades, "line_color": None, **cells}
    )
    drawn.nonselection_glyph = None
    made.text(
        "x",
        "y",
        words,
        source=source,
        text_align="center",
        text_baseline="middle",
        text_color="#111",
        text_font_size="0.9em",
    )
    made.grid.visible = False
    return drawn


def on_tap(source: ColumnDataSource, respond: Callable[[int], None]) -> None:
    """Call back with the row of `source` that a tap tool hit.

    Bokeh's own selection is cleared at once, since the palette does the highlighting.
    """

    def tapped(attr: str, old: list[int], new: list[int]) -> None:
        if len(new):
            source.selected.indices = []
            respond(int(new[0]))

    source.selected.on_change("indices", tapped)


def select_on_tap(source: ColumnDataSource, select: Callable[[int], None]) -> None:
    """Select the group that a tapped row names in its `group` column."""
    on_tap(source, lambda row: select(int(source.data["group"][row])))

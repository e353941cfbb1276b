"""Panel pieces that keep a user's text as text."""

import math
from html import escape
from typing import Any

import pandas as pd
import panel as pn
from bokeh.models.widgets.tables import NumberFormatter, ScientificFormatter

from explorer.workbench.plots import Plot

TEXT_STYLES = {
    "body": {"font-size": "0.95rem"},
    "heading": {"font-size": "1.05rem", "font-weight": "700"},
    "caption": {"font-size": "0.8rem", "opacity": "0.78", "line-height": "1.25"},
    "code": {"font-size": "0.85rem", "font-family": "monospace"},
}


def text(content: str, style: str = "body", **options: Any) -> pn.pane.HTML:
    """Plain text, with its line breaks. Change it later with `rewrite`."""
    styles = {"white-space": "pre-wrap", "overflow-wrap": "anywhere", **TEXT_STYLES[style]}
    options = {"sizing_mode": "stretch_width", "margin": (2, 10), **options}
    return pn.pane.HTML(escape(content), styles=styles, disable_math=True, **options)


def rewrite(pane: pn.pane.HTML, content: str) -> None:
    pane.object = escape(content)


def card(plot: Plot, **options: Any) -> pn.Column:
    """A plot above its caption. It fills its place, unless given a height."""
    sizing = "stretch_width" if "height" in options else "stretch_both"
    return pn.Column(
        pn.pane.Bokeh(plot.figure, sizing_mode="stretch_both", margin=0),
        text(plot.caption, "caption"),
        **{"sizing_mode": sizing, "margin": (2, 6), **options},
    )


def table(frame: pd.DataFrame, **options: Any) -> pn.widgets.Tabulator:
    """A sortable, read-only table, sent a page at a time.

    Tabulator renders headers as HTML and reads a dot in a name as nesting, so the columns go by
    their positions ("0", "1", ...) and the names are escaped titles.
    """
    keys = [str(position) for position in range(frame.shape[1])]
    shown = frame.set_axis(keys, axis=1).reset_index(drop=True)
    defaults = {
        "titles": {key: escape(str(name)) for key, name in zip(keys, frame.columns, strict=True)},
        "formatters": {key: _formatter(shown[key]) for key in keys if shown[key].dtype.kind == "f"},
        "disabled": True,
        "show_index": False,
        "pagination": "remote" if len(frame) > 50 else None,
        "page_size": 12,
        "theme": "materialize",
        "sizing_mode": "stretch_width",
    }
    return pn.widgets.Tabulator(shown, **{**defaults, **options})


def _formatter(column: pd.Series) -> NumberFormatter:
    """About four figures of the column's usual value, however large or small that is."""
    sizes = column.head(1000).abs()
    usual = sizes[(sizes > 0) & (sizes < math.inf)].median()
    decimals = 1 if pd.isna(usual) else max(3 - math.floor(math.log10(usual)), 1)
    pattern = f"0,0.[{'0' * decimals}]"
    if decimals > 8:
        return ScientificFormatter(precision=3, text_align="right", nan_format="")
    return NumberFormatter(format=pattern, text_align="right", nan_format="")

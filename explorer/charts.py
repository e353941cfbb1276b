"""A study's exhibits as plots."""

from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh  # The backend, without hv.extension's notebook set-up.

from engine.studies import Exhibit
from explorer.workbench.palette import COLOURS
from explorer.workbench.plots import Plot, styled


def exhibit_plot(exhibit: Exhibit) -> Plot:
    chart = exhibit.chart
    assert chart is not None
    by = [chart.by] if chart.by else []
    colour = hv.Cycle(list(COLOURS))
    shared = {"backend": "bokeh", "logy": chart.log_y, "tools": ["hover"], "default_tools": []}
    shared["padding"] = 0.05
    drawn: Any
    if chart.kind == "bars":
        rows = exhibit.table.astype(dict.fromkeys([chart.x, *by], str))
        drawn = hv.Bars(rows, [chart.x, *by], chart.y)
        drawn.opts(color=colour, line_color=None, multi_level=False, xrotation=40, **shared)
    else:
        rows = hv.Dataset(exhibit.table, [chart.x, *by], chart.y)
        drawn = rows.to(hv.Curve, chart.x).overlay(sort=False) if by else hv.Curve(rows)
        drawn.opts("Curve", color=colour, line_width=2.5, logx=chart.log_x, **shared)
    made = hv.render(drawn, backend="bokeh")
    made.title.text = exhibit.title
    for legend in made.legend:
        made.add_layout(legend, "right")
    return Plot(styled(made), exhibit.caption)

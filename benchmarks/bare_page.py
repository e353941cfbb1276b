"""The least that a Panel page with three plots can be, for `benchmarks.page` to compare with."""

import panel as pn
import panel_material_ui as pmui
from bokeh.plotting import figure

plots = [figure(title="A plot", x_axis_label="x", y_axis_label="y") for _ in range(3)]
for plot in plots:
    plot.line(range(100), range(100))
panes = [pn.pane.Bokeh(plot, sizing_mode="stretch_both") for plot in plots]
pmui.Page(main=[pn.Row(*panes, sizing_mode="stretch_both")]).servable()

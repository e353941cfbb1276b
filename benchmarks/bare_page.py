"""Three plots and nothing else, for `benchmarks.page`. With `?shell` they stand in a pmui page."""

import panel as pn
from bokeh.plotting import figure

plots = [figure(title="A plot", x_axis_label="x", y_axis_label="y") for _ in range(3)]
for plot in plots:
    plot.line(list(range(100)), list(range(100)))
panes = [pn.pane.Bokeh(plot, sizing_mode="stretch_both") for plot in plots]
row = pn.Row(*panes, sizing_mode="stretch_both")
if "shell" in pn.state.session_args:
    import panel_material_ui as pmui

    pmui.Page(main=[row]).servable()
else:
    row.servable()

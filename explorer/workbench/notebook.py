"""The workbench without the page around it."""

from typing import Any

import panel as pn
from panel.viewable import Viewable

from engine.errors import InputError
from engine.methods import METHODS, method
from explorer.origins import Origin
from explorer.workbench.bench import Bench
from explorer.workbench.sidebar import Sidebar
from explorer.workbench.stage import Stage

HEIGHT = 720


def notebook_view(data: Any, name: str, settings: dict[str, Any]) -> Viewable:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Use one of: {', '.join(METHODS)}.")
    search = method(name).search(**settings)
    pn.extension("tabulator", inline=True)
    bench = Bench(Origin(name, given=search.convert(data)), search.values())
    sidebar = Sidebar(bench, hidden=["data"])
    stage = Stage(bench, (), sidebar.draw, owns_window=False)
    side = pn.Column(*sidebar.widgets, width=260, sizing_mode="stretch_height", scroll="y-auto")
    return pn.Row(side, stage.layout, height=HEIGHT, sizing_mode="stretch_width")

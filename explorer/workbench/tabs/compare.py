"""A pinned run beside the present one."""

from typing import Any

import numpy as np
import pandas as pd
import panel as pn
from bokeh.models import ColumnDataSource, Range1d
from panel.viewable import Viewable

from engine.agreement import adjusted_rand, crosstab, moved_items
from engine.methods import method
from engine.result import Result
from explorer.spelling import brief
from explorer.workbench.bench import Bench, Outcome
from explorer.workbench.contract import views
from explorer.workbench.forms import button
from explorer.workbench.palette import Palette
from explorer.workbench.panes import card, rewrite, table, text
from explorer.workbench.plots import Plot, heat_map, label_places, new_figure

LISTED = 1000


class CompareTab:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._pinned: Outcome | None = None
        self._shown: Any = None
        self._verdict = text("", css_classes=["verdict"], align="center")
        self._body = pn.Column(sizing_mode="stretch_both", scroll="y-auto")
        pin = button("Pin this run", self._pin, icon="push_pin", align="center")
        top = pn.Row(pin, self._verdict, sizing_mode="stretch_width")
        self.layout = pn.Column(top, self._body, sizing_mode="stretch_both")

    def _pin(self) -> None:
        self._pinned = self._bench.current
        self._bench.changed()

    def draw(self) -> bool:
        if not (now := self._bench.current):
            return False
        if self._pinned is None or not self._pinned.setup.has_items_of(now.setup):
            self._pinned = now
        if (state := (self._pinned, now, self._bench.palette)) == self._shown:
            return False
        self._shown = state
        pinned, palette = self._pinned, self._bench.palette
        if pinned is now:
            rewrite(self._verdict, "This run is pinned. Now change a setting, to see what moves.")
            self._body.objects = [_side("Pinned", now.result, palette)]
            return True
        before, after = pinned.result, now.result
        moved = moved_items(before.groups, after.groups)
        rewrite(self._verdict, _verdict(pinned, now, len(moved)))
        sides = (
            _side("Pinned", before, palette.continued(after, before)),
            _side("Now", after, palette),
        )
        details = card(flow_plot(before, after), height=330), _moved_table(before, after, moved)
        self._body.objects = [
            pn.Row(*sides, sizing_mode="stretch_width", height=360),
            pn.Row(*details, sizing_mode="stretch_width"),
        ]
        return True


def _side(name: str, result: Result, palette: Palette) -> Viewable:
    plot = next(views(result.method).report(result, palette))
    return pn.Column(
        text(f"{name}: {result.sentence}", height=42), card(plot), sizing_mode="stretch_both"
    )


def _verdict(pinned: Outcome, now: Outcome, moved: int) -> str:
    before, after = pinned.result, now.result
    declared = method(after.method).search.declared()
    changes = [
        f"{setting.label} {brief(before.settings[name])} → {brief(after.settings[name])}"
        for name, setting in declared.items()
        if before.settings[name] != after.settings[name]
    ]
    changes += ["the data"] * (before.data is not after.data)
    agreement = adjusted_rand(before.groups, after.groups)
    return (
        f"{moved:,} of {len(after.data):,} {after.data.item}s moved (agreement {agreement:.2f}); "
        f"scroll down to see which. Changed: {'; '.join(changes) or 'nothing'}."
    )


def _names(groups: Any) -> list[str]:
    return [str(group + 1) if group >= 0 else "none" for group in groups]


def flow_plot(before: Result, after: Result) -> Plot:
    counts = crosstab(before.groups, after.groups)
    rows, columns = np.nonzero(counts)
    cells = {
        "x": columns,
        "y": rows,
        "share": (counts / counts.sum(1, keepdims=True).clip(1))[rows, columns],
    }
    source = ColumnDataSource(
        {**cells, "words": [f"{n:,}" for n in counts[rows, columns]]}, name="flow"
    )
    made = new_figure(f"Where the {after.data.item}s went", "group now", "pinned group")
    made.x_range, made.y_range = (
        Range1d(-0.5, counts.shape[1] - 0.5),
        Range1d(len(counts) - 0.5, -0.5),
    )
    label_places(made.xaxis, _names(range(-1, counts.shape[1] - 1)))
    label_places(made.yaxis, _names(range(-1, len(counts) - 1)))
    heat_map(made, source, "share", "words")
    return Plot(made, "A row with one cell kept its members; a row with several was split.")


def _moved_table(before: Result, after: Result, moved: Any) -> Viewable:
    shown, item = moved[:LISTED], after.data.item
    places = {
        item: shown + 1,
        "pinned": _names(before.groups[shown]),
        "now": _names(after.groups[shown]),
    }
    listing = pd.concat([pd.DataFrame(places), after.data.listing(shown).iloc[:, :6]], axis=1)
    title = f"The {item}s that moved" + (f" (the first {LISTED:,})" if len(moved) > LISTED else "")
    return pn.Column(
        text(title, "heading"), table(listing, page_size=7), sizing_mode="stretch_width"
    )

"""The method's live plots, above the description length over the search."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import panel as pn
from bokeh.models import Range1d

from engine.search import Step
from explorer.workbench.bench import Bench
from explorer.workbench.contract import views
from explorer.workbench.palette import ACCENT, INK
from explorer.workbench.plots import empty, new_figure, with_thousands


class LengthPlot:
    def __init__(self) -> None:
        self.source = empty("lengths", "step data total")
        self.now = empty("length-now", "step total")
        self.steps = Range1d(0.5, 1.5)
        self.figure = made = new_figure(
            "Description length: the data's bits (grey) + the model's (band). Lower is better.",
            "step",
            "bits",
            x_range=self.steps,
        )
        made.varea("step", "data", "total", source=self.source, color=ACCENT, alpha=0.25)
        made.line("step", "data", source=self.source, color=INK, line_width=1.5)
        made.line("step", "total", source=self.source, color=ACCENT, line_width=2.5)
        made.scatter("step", "total", source=self.now, color=ACCENT, size=9)
        made.update(min_border_left=84)  # Wider numbers then never move the plot.
        made.yaxis.ticker.desired_num_ticks = 3
        made.xaxis.ticker.min_interval = made.yaxis.ticker.min_interval = 1
        with_thousands(made.yaxis)

    def show(self, steps: Sequence[Step[Any]], recorded: int) -> None:
        rows = [
            (number, step.data_bits, step.data_bits + step.model_bits)
            for number, step in enumerate(steps, 1)
            if step.data_bits is not None and step.model_bits is not None
        ]
        number, data, total = np.array(rows, float).reshape(-1, 3).T.copy()
        self.source.data = {"step": number, "data": data, "total": total}
        self.now.data = {"step": number[-1:], "total": total[-1:]}
        self.steps.end = recorded + 0.5


class SearchTab:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._live = views(bench.method).live(bench.select)
        self._lengths = LengthPlot()
        self._data: Any = None
        self._shown: Any = None
        strip = pn.Column(
            pn.pane.Bokeh(self._lengths.figure, sizing_mode="stretch_both", margin=0),
            sizing_mode="stretch_both",
            styles={"max-height": "max(8rem, 17vh)"},
            margin=(0, 6),
        )
        self.layout = pn.Column(self._live.layout, strip, sizing_mode="stretch_both")

    def draw(self) -> bool:
        bench = self._bench
        steps = bench.steps[: bench.playback.position + 1]
        last = bench.steps[-1] if steps and not bench.searching else None
        state = steps[-1:], last, bench.palette
        if not steps or state == self._shown:
            return False
        self._shown = state
        if self._data is not bench.setup.data:
            self._data = bench.setup.data
            self._live.load(self._data)
        self._live.show(steps, bench.palette, last)
        self._lengths.show(steps, len(bench.steps))
        return True

"""A sweep as curves (one setting) or heat maps (two), filled in as its runs end."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource, HoverTool, Range1d, TapTool
from bokeh.transform import dodge

from engine.errors import InputError
from engine.result import Result
from engine.sweeps import Outline
from explorer.spelling import brief
from explorer.workbench.palette import ACCENT, COLOURS, KEPT
from explorer.workbench.plots import (
    Plot,
    heat_map,
    label_places,
    new_figure,
    on_tap,
    with_thousands,
)

MEASURES = {
    "count": (
        "How many are found",
        "count",
        "Click a run to load it. Orange marks the present one.",
    ),
    "bits": ("Bits saved", "bits", "Higher is better; an over-fitted model loses bits."),
    "agreement": (
        "Agreement with this result",
        "adjusted Rand index",
        "Green runs give the present answer.",
    ),
}


class SweepPlots:
    def __init__(
        self, axes: dict[str, list[str]], grid: list[dict[str, Any]], load: Callable[[int], None]
    ) -> None:
        """`axes` gives each swept setting's label and values, in the order of `grid`."""
        self._axes, self._grid = axes, grid
        self._rows = len(list(axes.values())[1]) if len(axes) > 1 else 1
        self._source = ColumnDataSource(self._columns([], None), name="sweep")
        self._present = ColumnDataSource(self._columns([], None))
        on_tap(self._source, lambda row: load(int(self._source.data["run"][row])))
        self.plots = [self._plot(name, *words) for name, words in MEASURES.items()]

    def show(self, outlines: Sequence[Outline | InputError], result: Result) -> str:
        """Draw the runs so far against the present result, and say what they show."""
        self._source.data = columns = self._columns(outlines, Outline.of(result))
        here = [row for row, run in enumerate(columns["run"]) if self._is_present(run, result)]
        self._present.data = {
            name: [column[row] for row in here] for name, column in columns.items()
        }
        held = {run for run, holds in zip(columns["run"], columns["holds"], strict=True) if holds}
        if len(outlines) < len(self._grid):
            return f"Run {len(outlines) + 1} of {len(self._grid)}…"
        refused = [each for each in outlines if isinstance(each, InputError)]
        return self._verdict(held) + (
            f" {len(refused)} could not run: {refused[0]}" if refused else ""
        )

    def _is_present(self, run: int, result: Result) -> bool:
        now = result.settings | result.chosen
        return all(
            brief(value) in (brief(now[name]), brief(result.settings[name]))
            for name, value in self._grid[run].items()
        )

    def _verdict(self, held: set[int]) -> str:
        if not held:
            return "No run gives the present answer: it depends closely on these settings."
        share = f"in {len(held)} of {len(self._grid)} runs"
        if len(self._axes) > 1:
            return f"The present answer holds {share}, outlined in green."
        ((label, values),) = self._axes.items()
        runs = [list(run) for holds, run in groupby(range(len(values)), held.__contains__) if holds]
        ordered = all(isinstance(v, int | float) for each in self._grid for v in each.values())
        spans = [
            f"{values[run[0]]} to {values[run[-1]]}"
            if ordered and len(run) > 1
            else ", ".join(values[i] for i in run)
            for run in runs
        ]
        return f"The present answer holds {share}: {label} {', '.join(spans)}."

    def _columns(self, outlines: Sequence[Any], present: Any) -> dict[str, Any]:
        runs = [run for run, each in enumerate(outlines) if isinstance(each, Outline)]
        found = [outlines[run] for run in runs]
        agreement = [each.agreement(present) for each in found]
        holds = [each.same_answer(present) for each in found]
        return {
            "run": runs,
            "x": [run // self._rows for run in runs],
            "y": [run % self._rows for run in runs],
            "count": [each.count for each in found],
            "bits": [float(each.bits_saved) for each in found],
            "agreement": agreement,
            "count_text": [str(each.count) for each in found],
            "bits_text": [_short(each.bits_saved) for each in found],
            "agreement_text": [f"{each:.2f}".replace("0.", ".") for each in agreement],
            "holds": holds,
            "green": np.array(holds, float),
            "band": 0.18 * np.array(holds, float),
        }

    def _plot(self, name: str, title: str, unit: str, caption: str) -> Plot:
        (across, columns), *down = self._axes.items()
        made = new_figure(title, across, down[0][0] if down else unit, name=f"sweep-{name}")
        made.x_range = Range1d(-0.5, len(columns) - 0.5)
        label_places(made.xaxis, columns)
        if sum(map(len, columns)) > 24:
            made.xaxis.major_label_orientation = 0.8
        runs = self._cells(made, name, down[0][1]) if down else self._curve(made, name)
        tips = [
            ("found", "@count"),
            ("bits saved", "@bits{0,0}"),
            ("agreement", "@agreement{0.00}"),
        ]
        made.add_tools(TapTool(renderers=[runs]), HoverTool(renderers=[runs], tooltips=tips))
        return Plot(made, caption)

    def _cells(self, made: Any, name: str, rows: list[str]) -> Any:
        made.y_range = Range1d(-0.5, len(rows) - 0.5)
        label_places(made.yaxis, rows)
        outline = {"line_color": KEPT, "line_alpha": "green", "line_width": 3}
        runs = heat_map(made, self._source, name, f"{name}_text", **outline)
        made.rect(
            "x",
            "y",
            0.94,
            0.94,
            source=self._present,
            fill_color=None,
            line_color=COLOURS[1],
            line_width=4,
        )
        return runs

    def _curve(self, made: Any, name: str) -> Any:
        left, right = dodge("x", -0.5), dodge("x", 0.5)
        made.vstrip(
            left, right, source=self._source, fill_color=KEPT, fill_alpha="band", line_color=None
        )
        made.line("x", name, source=self._source, color=ACCENT, line_width=2.5)
        made.scatter(
            "x",
            name,
            source=self._present,
            size=22,
            fill_color=None,
            line_color=COLOURS[1],
            line_width=3,
        )
        if name == "agreement":
            made.y_range = Range1d(-0.05, 1.05)
        else:
            with_thousands(made.yaxis)
            made.yaxis.ticker.min_interval = 1
        return made.scatter("x", name, source=self._source, color=ACCENT, size=13)


def _short(bits: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if abs(bits) >= size:
            return f"{bits / size:.{int(abs(bits) < 10 * size)}f}{suffix}"
    return f"{bits:.0f}"

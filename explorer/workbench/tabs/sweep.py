"""One or two settings swept, with the range over which the answer holds."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
import param

from engine.errors import InputError
from engine.methods import method
from engine.result import Result
from engine.sweeps import Outline, combinations
from explorer.spelling import brief, parse, spell, split
from explorer.workbench.bench import Bench, Outcome
from explorer.workbench.forms import Field, select, stops
from explorer.workbench.jobs import Job
from explorer.workbench.panes import card, rewrite, text
from explorer.workbench.runner import Setup, fits
from explorer.workbench.sweep_plots import SweepPlots

NOTHING = "nothing else"
MOST_RUNS = 150
POINTS = 9


def usual_values(kind: Any, name: str, now: Any) -> list[Any]:
    """A few values round the present one."""
    setting = kind.declared()[name]
    if isinstance(setting, param.Selector):
        return list(setting.objects)
    if isinstance(setting, param.Boolean):
        return [False, True]
    allowed = stops(kind, name)
    if len(allowed) <= POINTS or (not now and isinstance(setting, param.Integer)):
        return allowed[:POINTS]
    if not now:
        return allowed[:: len(allowed) // POINTS]
    reach = 64 if name in kind.logarithmic and not isinstance(setting, param.Integer) else 3
    wanted = now * np.geomspace(1 / reach, reach, POINTS)
    nearest = [min(allowed, key=lambda stop: abs(stop - value)) for value in wanted]
    nearest[POINTS // 2] = type(now)(brief(now))
    return sorted(set(nearest))


class Axis:
    """The choice of a setting and of its values."""

    def __init__(self, label: str, choices: dict[str, str], changed: Callable[[], None]) -> None:
        self._changed = changed
        self.name = Field(select(label, choices, width=210, sizing_mode=None), self._renamed)
        box = pmui.TextInput(
            label="over the values", size="small", sizing_mode="stretch_width", margin=(8, 12)
        )
        self._text = Field(box, lambda _: changed())
        self.widgets = [self.name.widget, box]

    def _renamed(self, name: str) -> None:
        self.reset()
        self._changed()

    def reset(self) -> None:
        self._text.show("")

    def values(self, result: Result) -> dict[str, list[Any]]:
        """Where no values are typed, some are filled in."""
        name, kind = self.name.widget.value, method(result.method).search
        self._text.widget.disabled = name == NOTHING
        if name == NOTHING:
            return {}
        if not self._text.widget.value:
            now = result.chosen.get(name, result.settings[name])
            self._text.show(", ".join(map(spell, usual_values(kind, name, now))))
        values = (
            parse(kind, name, each.strip()) for each in split(self._text.widget.value) if each
        )
        return {name: list(dict.fromkeys(values))}


class SweepTab:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        declared = method(bench.method).search.declared()
        names = sorted(declared, key=lambda name: not isinstance(declared[name], param.Number))
        self._labels = {name: declared[name].label for name in names}
        choices = {label: name for name, label in self._labels.items()}
        self._axes = [
            Axis("Vary", choices, bench.changed),
            Axis("and", {NOTHING: NOTHING, **choices}, bench.changed),
        ]
        self._verdict = text("", css_classes=["verdict"], margin=(0, 12), height=40)
        self._body = pn.Row(sizing_mode="stretch_both")
        self._outlines: list[Outline | InputError] = []
        self._plots: SweepPlots | None = None
        self._data: Any = None
        self._started: Any = None
        self._shown: Any = None
        controls = pn.Row(
            *(each for axis in self._axes for each in axis.widgets), sizing_mode="stretch_width"
        )
        self.layout = pn.Column(controls, self._verdict, self._body, sizing_mode="stretch_both")

    def draw(self) -> bool:
        if not (outcome := self._bench.current):
            return False
        if self._data is not outcome.setup.data:
            self._data = outcome.setup.data
            for axis in self._axes:
                axis.reset()
        try:
            self._keep_running(outcome)
        except InputError as error:
            self._shown = None
            rewrite(self._verdict, str(error))
            return False
        state = outcome, self._started, len(self._outlines)
        if state == self._shown or not self._plots:
            return False
        self._shown = state
        rewrite(self._verdict, self._plots.show(self._outlines, outcome.result))
        return True

    def _keep_running(self, outcome: Outcome) -> None:
        first, second = (axis.values(outcome.result) for axis in self._axes)
        if first.keys() & second.keys():
            raise InputError("Both lists name the same setting. Choose two different ones.")
        vary = first | second
        rest = {name: value for name, value in outcome.result.settings.items() if name not in vary}
        if (wanted := (self._data, repr(vary), rest)) == self._started:
            return
        if len(grid := combinations(vary)) > MOST_RUNS:
            raise InputError(
                f"That is {len(grid):,} runs. Give at most {MOST_RUNS}, or use occam sweep."
            )
        self._started, self._outlines = wanted, []
        job, on_show = (
            Job(_outlines(outcome.setup, grid)),
            partial(self._bench.shows_data, self._data),
        )
        self._bench.inbox.watch("sweep", job, self._outlines.append, on_show)
        axes = {self._labels[name]: list(map(brief, values)) for name, values in vary.items()}
        self._plots = SweepPlots(axes, grid, partial(_load, self._bench, grid))
        self._body.objects = [card(plot) for plot in self._plots.plots]


def _load(bench: Bench, grid: list[dict[str, Any]], index: int) -> None:
    bench.change(**grid[index])


def _outlines(setup: Setup, grid: list[dict[str, Any]]) -> Iterator[Outline | InputError | None]:
    for each in fits((setup.search(**change), setup.data) for change in grid):
        yield Outline.of(each) if isinstance(each, Result) else each

"""Where points are drawn: on two axes, or in a box that turns when it is dragged."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource, CustomJS, CustomJSExpr, Range1d

from engine.manifolds.kernels import Floats
from engine.words import shortened
from explorer.resources import ASSETS
from explorer.workbench.palette import INK
from explorer.workbench.plots import new_figure

PERSPECTIVE, TURN = (
    (ASSETS / "scripts" / f"{name}.js").read_text("utf-8") for name in ("perspective", "turn")
)
YAWS, PITCHES = [yaw for yaw in range(0, 180, 6) if 15 < yaw % 90 < 75], (10, 16, 22, 28)
"""Degrees from which a box may first be seen. From these, no axis is too short for its labels."""
ASIDE = 7
"""Degrees off the clearest view, from which a plane would look like a line."""
JUDGED_POINTS, JUDGED_CELLS = 600, 4
"""A view is judged on this many points, with this many cells to a standard deviation."""
LEAST_VARIANCE = 0.01
"""Spread under a twentieth of the box is not worth seeing."""
STRAY_SPANS = 3
"""A point this many times the span of the central 90% outside that span is left off the plot."""
MARGIN = 0.07
WALLS = {
    "u": [[-1, 1, 1, -1], [-1, -1, -1, -1], [-1, 1, 1, -1]],
    "v": [[-1, -1, 1, 1], [-1, 1, 1, -1], [-1, -1, -1, -1]],
    "w": [[-1, -1, -1, -1], [-1, -1, 1, 1], [-1, -1, 1, 1]],
    "front_u": [True] * 3,
    "front_v": [True] * 3,
}
TICK_OUT = 1.2
"""How far from the box's middle its numbers stand; its walls are at 1."""
NAME_PLACES = (0.62, -1.16), (0.62, -1.16), (0.8, 1.05)
"""Each axis's name stands this far aside, on the side where its edge is, and this high."""
THOUSANDS = ("", "k", "M", "G", "T")


def extent(places: Floats) -> tuple[Floats, Floats]:
    """The least and greatest of each coordinate, strays apart. They are never equal."""
    low, high = np.quantile(places, [0.05, 0.95], axis=0)
    reach = np.where(high > low, STRAY_SPANS * (high - low), np.inf)
    usual = (places >= low - reach) & (places <= high + reach)
    low, high = (
        places.min(0, where=usual, initial=np.inf),
        places.max(0, where=usual, initial=-np.inf),
    )
    return low - (low == high), high + (low == high)


class Axes:
    """Two ordinary axes. Sources hold the coordinates u and v."""

    def __init__(self, title: str, name: str) -> None:
        self.figure = new_figure(
            title,
            "u",
            "v",
            name=name,
            x_range=Range1d(),
            y_range=Range1d(),
            tools="pan,wheel_zoom,reset",
        )
        self.x: Any = "u"
        self.y: Any = "v"
        self.figure.xaxis.ticker.desired_num_ticks = 5

    def source(self, name: str | None = None) -> ColumnDataSource:
        return ColumnDataSource(name=name)

    def fit(self, names: Sequence[str], places: Floats) -> None:
        low, high = extent(places)
        made, margin = self.figure, MARGIN * (high - low)
        made.xaxis.axis_label, made.yaxis.axis_label = (shortened(name, 44) for name in names)
        for shown, start, end in zip(
            (made.x_range, made.y_range), low - margin, high + margin, strict=True
        ):
            shown.update(start=start, end=end, reset_start=start, reset_end=end)

    def coordinates(self, places: Floats) -> dict[str, Floats]:
        return dict(zip("uv", places.T.copy(), strict=True))


class Box:
    """Three axes. Sources hold u, v and w from -1 to 1, and the browser projects them."""

    def __init__(self, title: str, name: str) -> None:
        self.figure = made = new_figure(
            title, None, None, name=name, x_range=(-1.3, 1.3), y_range=(-1.24, 1.12)
        )
        made.styles = {"cursor": "grab"}
        self.camera = ColumnDataSource(name=f"{name}-camera")
        self.turn(0, 0)
        self._suggested = self.angles
        self.x, self.y = (
            {"expr": CustomJSExpr(code=PERSPECTIVE, args={"camera": self.camera, "upward": upward})}
            for upward in (False, True)
        )
        self._redraw = CustomJS(code=TURN, args={"camera": self.camera, "sources": []})
        for event in ("panstart", "pan", "panend"):
            made.js_on_event(event, self._redraw)
        self._low, self._high = np.zeros(3), np.ones(3)
        self.camera.js_on_change("data", self._redraw)
        walls, self._labels = self.source(), self.source()
        walls.data = WALLS
        made.patches(self.x, self.y, source=walls, color=INK, fill_alpha=0.07, line_alpha=0.45)
        made.text(
            self.x,
            self.y,
            "text",
            source=self._labels,
            text_align="center",
            text_baseline="middle",
            text_color=INK,
            text_font_size="1em",
            text_font_style="style",
            level="overlay",
        )

    @property
    def angles(self) -> tuple[float, float]:
        """Yaw and pitch, in degrees."""
        return self.camera.data["yaw"][0], self.camera.data["pitch"][0]

    def aim(self, places: Floats, lines: Floats) -> None:
        """Show these points, and lines (count, 2 ends, 3), at their best, unless the user has
        turned the box."""
        if self.angles == self._suggested:
            inside, ends = self._inside(places[:JUDGED_POINTS]), self._inside(lines)
            self._suggested = _clearest_view(inside.clip(-1, 1), ends[:, 1] - ends[:, 0])
            self.turn(*self._suggested)

    def turn(self, yaw: float, pitch: float) -> None:
        self.camera.data = {"yaw": [yaw], "pitch": [pitch]}

    def source(self, name: str | None = None) -> ColumnDataSource:
        """A source that is drawn again whenever the box turns."""
        made = ColumnDataSource(name=name)
        self._redraw.args["sources"] = [*self._redraw.args["sources"], made]
        return made

    def fit(self, names: Sequence[str], places: Floats) -> None:
        self._low, self._high = low, high = extent(places)
        labels = []
        for axis, name in enumerate(names):
            ticks = _ticks(low[axis], high[axis])
            alongs = 2 * (ticks - low[axis]) / (high[axis] - low[axis]) - 1
            for along, words in zip(alongs, _spelled(ticks), strict=True):
                labels.append((*_beside(axis, along), 0.0, 0.0, words, "normal"))
            labels.append((*_beside(axis, 0), *NAME_PLACES[axis], shortened(name, 24), "bold"))
        keys = ("u", "v", "w", "front_u", "front_v", "aside", "height", "text", "style")
        self._labels.data = dict(zip(keys, map(list, zip(*labels, strict=True)), strict=True))

    def coordinates(self, places: Floats) -> dict[str, Floats]:
        return dict(zip("uvw", self._inside(places).T.astype(np.float32, order="C"), strict=True))

    def _inside(self, places: Floats) -> Floats:
        return 2 * (places - self._low) / (self._high - self._low) - 1


def _clearest_view(inside: Floats, lines: Floats) -> tuple[float, float]:
    """A yaw and pitch near those from which the points crowd into the fewest cells, for the
    length that they cover. There planes are seen edge-on and clusters apart, but no line end-on."""

    def blur(angles: tuple[int, int]) -> float:
        (sin, rise), (cos, level) = np.sin(np.radians(angles)), np.cos(np.radians(angles))
        screen = np.array([[cos, -sin * rise], [sin, cos * rise], [0, level]])
        variances, axes = np.linalg.eigh(np.cov((inside @ screen).T))
        deviations = np.sqrt(variances + LEAST_VARIANCE)
        cells = np.floor(JUDGED_CELLS * inside @ screen @ axes / deviations)
        shown = (np.sum((lines @ screen) ** 2) + LEAST_VARIANCE) / (
            np.sum(lines**2) + LEAST_VARIANCE
        )
        return len(np.unique(cells[:, 0] + 1j * cells[:, 1])) / deviations[-1] / np.sqrt(shown)

    yaw, pitch = min(product(YAWS, PITCHES), key=blur)
    return yaw + (ASIDE if yaw % 90 < 45 else -ASIDE), pitch


def _beside(axis: int, along: float) -> tuple[float, float, float, bool, bool]:
    """A label's place by the edge of the box that stands for an axis, in the terms of WALLS."""
    out = TICK_OUT
    if axis == 2:
        return (1 + out) / 2, -(1 + out) / 2, along, True, True
    drop = -1 - (out - 1) / 4
    return (along, out, drop, False, True) if axis == 0 else (out, along, drop, True, False)


def _spelled(ticks: Floats) -> list[str]:
    """Briefly, such as 250k."""
    power = int(np.log10(max(np.abs(ticks).max(initial=0) / 10, 1)) // 3)
    power *= power < len(THOUSANDS)
    return [
        f"{t / 1000**power:,.9g}{THOUSANDS[power] if t else ''}".replace("-", "−") for t in ticks
    ]


def _ticks(low: float, high: float) -> Floats:
    """Two to four round values, clear of the corners where two axes meet."""
    span = high - low
    steps = 10 ** np.floor(np.log10(span / 3)) * np.array([1, 2, 5])
    step = steps[steps <= span / 2.4][-1]
    first, last = np.ceil((low + 0.08 * span) / step), np.floor((high - 0.08 * span) / step)
    return np.arange(first, last + 1) * step + 0.0  # Adding 0 turns -0 into 0.

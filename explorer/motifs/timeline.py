"""The stretch of time that plots show together, and its zoom."""

from collections.abc import Callable
from typing import Any

from bokeh.models import CustomJS, PanTool, Range1d, ResetTool, WheelZoomTool
from bokeh.plotting import figure

from engine.data import Series
from engine.motifs.arrays import Integers
from explorer.motifs.clock import Clock
from explorer.motifs.lanes import bucket_size
from explorer.workbench.plots import new_figure

LEFT_BORDER = 124  # Pixels. Room for any label, so that plots above one another line up.
FEWEST_FRAMES = 8
# The server hears of a zoom only once the hand rests, so that requests never queue up.
SETTLE = """
clearTimeout(cb_obj.timer)
cb_obj.timer = setTimeout(() => cb_obj.tags = [cb_obj.start, cb_obj.end], 60)
"""


class Timeline:
    """An x range in frames. The plots on it hold only what it shows, and a margin to pan into."""

    def __init__(self, zoomable: bool = False) -> None:
        self.range = Range1d(0, 1, min_interval=FEWEST_FRAMES)
        self.redraws: list[Callable[[], None]] = []
        self.first = self.stop = 0
        self._zoomable = zoomable
        self._axes: list[Any] = []
        if zoomable:
            settle = CustomJS(code=SETTLE)
            self.range.js_on_change("start", settle)
            self.range.js_on_change("end", settle)
            self.range.on_change("tags", lambda attr, old, new: self._moved(*new))

    def load(self, data: Series) -> "Timeline":
        """Take a series, and show all of it. Plots draw it when they are next told to."""
        self.data, self.clock = data, Clock(data)
        self.first, self.stop = whole = 0, len(data)
        self.range.update(bounds=whole, start=0, end=len(data), reset_start=0, reset_end=len(data))
        self._label()
        return self

    def figure(self, title: str, y: str | None, timed: bool = True, **options: Any) -> figure:
        """A plot along this timeline. Of several in a column, only the lowest need be `timed`."""
        made = new_figure(title, None, y, x_range=self.range, **options)
        made.min_border_left = LEFT_BORDER
        if self._zoomable:
            wheel = WheelZoomTool(dimensions="width", maintain_focus=False, speed=1 / 400)
            made.add_tools(PanTool(dimensions="width"), wheel, ResetTool())
            made.toolbar.active_scroll = wheel
        if timed:
            self._axes.append(made.xaxis[0])
            self._label()
        return made

    def show(self, start: float, frames: float) -> None:
        """Move to so many frames from `start`, or as near as the series allows."""
        frames = min(max(frames, FEWEST_FRAMES), len(self.data))
        start = min(max(start, 0), len(self.data) - frames)
        self.range.update(start=start, end=start + frames)
        self._moved(start, start + frames)

    def centre(self, span: Integers, frames: float) -> None:
        self.show((int(span.sum()) - frames) / 2, frames)

    @property
    def frames(self) -> int:
        return self.stop - self.first

    @property
    def held(self) -> tuple[int, int, int]:
        """The first and the last frame to draw, and the frames in a bucket."""
        margin = self.frames // 2 if self._zoomable else 0
        first, stop = max(self.first - margin, 0), min(self.stop + margin, len(self.data))
        return first, stop, bucket_size(self.first, self.stop)

    def _moved(self, start: float, end: float) -> None:
        view = max(round(start), 0), min(round(end), len(self.data))
        if view != (self.first, self.stop) and view[0] < view[1]:
            self.first, self.stop = view
            self._label()
            for redraw in self.redraws:
                redraw()

    def _label(self) -> None:
        for axis in self._axes if self.stop else ():
            axis.update(visible=True, axis_label=self.clock.name)
            self.clock.label(axis, self.first, self.stop)

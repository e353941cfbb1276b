"""The density of each window, along the series."""

import numpy as np
from bokeh.models import Range1d

from engine.motifs.arrays import Floats, Integers
from explorer.motifs.lanes import envelope, thinned
from explorer.motifs.parts import brief
from explorer.motifs.timeline import Timeline
from explorer.workbench.palette import ACCENT, INK, REJECTED, Palette
from explorer.workbench.plots import empty, label_ticks

SEEDS = 20  # The best; the search seldom tries more.
HEADROOM = 0.2  # Of the curve's height, for the marks above it.


def _ticks(low: float, high: float) -> list[float]:
    """A few round values for a logarithmic axis, which may span far less than a decade."""
    if high < 5 * low:
        return [float(f"{value:.2g}") for value in np.geomspace(low, high, 7)[1::2]]
    leading = (1, 2, 5) if high < 30 * low else (1,)
    powers = range(int(np.log10(low)) - 1, int(np.log10(high)) + 1)
    ticks = (float(f"{digit}e{power}") for power in powers for digit in leading)
    return [tick for tick in ticks if low <= tick <= high]


class DensityPlot:
    """A window's density stands at its middle, so that a peak lies under the shape that recurs."""

    def __init__(self, timeline: Timeline, name: str) -> None:
        self.timeline = timeline
        self.source = empty(name, "frame density")
        self._seeds = empty(f"{name}-seeds", "frame density")
        self._bands = empty(f"{name}-bands", "start end colour")
        self.figure = made = timeline.figure(
            "Density of each window searched",
            "density",
            y_axis_type="log",
            y_range=Range1d(1, 10),
            name=f"{name}-plot",
        )
        made.vstrip("start", "end", color="colour", alpha=0.2, line_width=0, source=self._bands)
        made.line(
            "frame", "density", source=self.source, color=ACCENT, line_width=1.5, line_join="bevel"
        )
        made.scatter(
            "frame",
            "density",
            source=self._seeds,
            marker="inverted_triangle",
            size=10,
            fill_color=REJECTED,
            line_color=INK,
            line_width=0.5,
        )
        self._density, self._middle = np.empty(0, np.float32), 0.0
        self._rows, self._palette = np.empty((0, 3), int), Palette()
        timeline.redraws += [self._draw, self._draw_bands]

    def show(self, density: Floats, window: int, seeds: Integers) -> None:
        """`density` has a value for each window's start, and 0 where there is none."""
        self._density, self._middle = np.where(density > 0, density, np.nan), (window - 1) / 2
        best = seeds[:SEEDS]
        self._seeds.data = {"frame": best + self._middle, "density": self._density[best]}
        self._draw()

    def scale(self, density: Floats) -> None:
        """Make room for these densities."""
        if len(known := density[density > 0]):
            low, high = float(known.min()) / 1.1, float(known.max()) * 1.1
            high *= (high / low) ** HEADROOM
            self.figure.y_range.update(start=low, end=high, reset_start=low, reset_end=high)
            label_ticks(self.figure.yaxis[0], {tick: brief(tick) for tick in _ticks(low, high)})

    def colour(self, occurrences: Integers, palette: Palette) -> None:
        self._rows, self._palette = occurrences[palette.lit(occurrences[:, 0])], palette
        self._draw_bands()

    def _draw(self) -> None:
        first, stop, size = self.timeline.held
        frames, values = envelope(self._density, max(first - int(self._middle), 0), stop, size)
        self.source.data = {
            "frame": (frames + self._middle).astype(np.float32),
            "density": values.astype(np.float32),
        }

    def _draw_bands(self) -> None:
        groups, start, end = thinned(self._rows, *self.timeline.held).T
        colours = self._palette.colours(groups)
        self._bands.data = {"start": start - 0.5, "end": end - 0.5, "colour": colours}

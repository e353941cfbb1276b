"""The Search tab: the series above its density curve, beside the curve of motifs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import panel as pn
from panel.viewable import Viewable

from engine.data import Series
from engine.motifs.arrays import Floats, Integers
from engine.motifs.pictures import Picture
from engine.search import Step
from explorer.motifs.curves import CountCurve
from explorer.motifs.density import DensityPlot
from explorer.motifs.parts import above
from explorer.motifs.series import SeriesPlot
from explorer.motifs.timeline import Timeline
from explorer.workbench.palette import REJECTED, Palette
from explorer.workbench.panes import card
from explorer.workbench.plots import Plot, select_on_tap

LANES = 3
CAPTION = (
    "A dense window has close neighbours. ▼ seeds: dense, and not flat. Colours: motifs. "
    "Hatched: rest. Red boxes: a candidate that was turned down. Scroll to zoom."
)


class LiveMotifs:
    def __init__(self, select: Callable[[int | None], None]) -> None:
        self._timeline = timeline = Timeline(zoomable=True)
        self._series = SeriesPlot(timeline, "live-series", timed=False)
        self._density, self._curve = DensityPlot(timeline, "live-density"), CountCurve("live-count")
        self._drawn: dict[str, tuple[Any, ...]] = {}
        for source in (self._series.found.source, self._curve.source):
            select_on_tap(source, select)
        self.layout: Viewable = pn.Row(
            above(
                self._series.figure, Plot(self._density.figure, CAPTION), 1, styles={"flex": "2.2"}
            ),
            card(Plot(self._curve.figure, CountCurve.caption)),
            sizing_mode="stretch_both",
        )

    def load(self, data: Series) -> None:
        self._timeline.load(data)
        self._series.choose(range(min(len(data.channels), LANES)))
        self._drawn.clear()

    def show(
        self, steps: Sequence[Step[Picture]], palette: Palette, last: Step[Picture] | None
    ) -> None:
        step, picture = steps[-1], steps[-1].picture
        if self._changed("density", picture.density, picture.seeds, last):
            self._density.show(_by_frame(picture), picture.window, picture.seeds)
            self._density.scale((last or step).picture.density)
        if self._changed(
            "motifs", picture.occurrences, picture.rest, picture.curve, palette, last, step.result
        ):
            groups, rows = _groups(steps, last), picture.occurrences.copy()
            rows[:, 0] = groups[rows[:, 0]]
            self._series.show(rows, picture.rest, palette)
            self._curve.show(picture.curve, groups, palette, ended=step.result is not None)
        if self._changed("trial", picture.trial):
            self._series.box(picture.trial if step.kept is False else picture.trial[:0], REJECTED)

    def _changed(self, part: str, *inputs: Any) -> bool:
        """Pictures share the arrays that a step left alone, so those need not be sent again."""
        known, self._drawn[part] = self._drawn.get(part), inputs
        return known is None or any(
            old is not new and not (isinstance(new, Palette) and old == new)
            for old, new in zip(known, inputs, strict=True)
        )


def _by_frame(picture: Picture) -> Floats:
    """A density for each start so far. Long windows are searched only every so many frames."""
    starts = picture.starts
    stride = int(np.diff(starts).min()) if len(starts) > 1 else 1
    density = np.zeros(starts.max(initial=-stride) + stride, np.float32)
    density[starts[:, None] + np.arange(stride)] = picture.density[:, None]
    return density


def _groups(steps: Sequence[Step[Picture]], last: Step[Picture] | None) -> Integers:
    """Each present motif's group: its number in the result, or else one past the result's."""
    pictures = [step.picture for step in [last, *(s for s in steps if s.kept), steps[-1]] if step]
    order = list(dict.fromkeys(name for picture in pictures for name in picture.ids))
    return np.array([order.index(name) for name in steps[-1].picture.ids], int)

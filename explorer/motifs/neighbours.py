"""One window, its nearest neighbours, and the warping that matches them."""

from dataclasses import replace

import numpy as np
from bokeh.models import LinearScale, Range1d

from engine.motifs import MotifResult
from engine.motifs.result import Neighbourhood
from engine.words import shortened
from explorer.motifs.clock import Clock
from explorer.motifs.density import DensityPlot
from explorer.motifs.lanes import Lane, end_to_end, name_lanes, stack
from explorer.motifs.parts import BADGE, brief, pointable
from explorer.workbench.palette import ACCENT, INK, REJECTED
from explorer.workbench.plots import empty, new_figure

LANES = 3
POINTS = 400  # In a drawn window, at most.
OWN, CHOSEN = REJECTED, ACCENT


class NeighbourPlots:
    """Three plots of a neighbourhood, and its places marked on a density plot."""

    def __init__(self, result: MotifResult, density: DensityPlot) -> None:
        self._result, self._density, self._clock = result, density, Clock(result.data)
        self._offsets = np.unique(np.linspace(0, result.window - 1, POINTS).astype(int))
        self._places = empty("neighbour-places", "middle colour label")
        self._windows = empty("neighbour-windows", "xs ys colour width")
        self._pair = empty("warped-pair", "xs ys colour")
        self._ties = empty("warping", "own other top bottom")
        self.bars = empty("neighbours", "rank distance colour about")
        self._add_places()
        across = f"{self._clock.unit} from its start"
        frame = {
            "x_range": Range1d(0, (result.window - 1) * self._clock.per_frame),
            "y_range": (0, 1),
        }
        self.overlay = new_figure("The window and its neighbours", across, None, **frame)
        self.overlay.multi_line(
            "xs", "ys", color="colour", line_width="width", source=self._windows
        )
        self.warping = new_figure("", across, "channel", **frame)
        self.warping.yaxis.ticker = []
        self.warping.segment(
            "own", "top", "other", "bottom", color=INK, alpha=0.55, source=self._ties
        )
        self.warping.multi_line("xs", "ys", color="colour", line_width=3, source=self._pair)
        self.overlay.xgrid.visible = self.warping.xgrid.visible = False
        self.distances = made = new_figure(
            "Their distances", "neighbour", "DTW distance", name="neighbours-plot"
        )
        pointable(
            made, made.vbar("rank", 0.8, "distance", color="colour", line_width=0, source=self.bars)
        )
        made.y_range.start, made.xgrid.visible = 0, False
        made.xaxis.ticker.update(min_interval=1, num_minor_ticks=0)

    def _add_places(self) -> None:
        made = self._density.figure
        made.update(
            extra_y_ranges={"share": Range1d(0, 1)}, extra_y_scales={"share": LinearScale()}
        )
        shared = {"source": self._places, "y_range_name": "share"}
        made.segment("middle", 0, "middle", 0.9, color="colour", line_width=2, **shared)
        made.text(
            "middle",
            1,
            "label",
            anchor="top_center",
            background_fill_color="colour",
            padding=(4, 1),
            border_radius=3,
            **BADGE,
            **shared,
        )

    def show(self, found: Neighbourhood, chosen: int) -> None:
        """`chosen` is the rank, from 0, of the neighbour whose warping is drawn."""
        self.found = found
        result, clock, ranks = self._result, self._clock, np.arange(len(found.starts))
        colours = [CHOSEN if rank == chosen else INK for rank in ranks]
        self.bars.data = {
            "rank": ranks + 1.0,
            "distance": found.distances,
            "colour": colours,
            "about": [
                f"From {clock.when(start)}, at distance {brief(distance)}"
                for start, distance in zip(found.starts, found.distances, strict=True)
            ],
        }
        # The window comes last, so that it is drawn on top.
        starts, colours = np.append(found.starts, found.start), [*colours, OWN]
        self._places.data = {
            "middle": starts + (result.window - 1) / 2,
            "colour": colours,
            "label": [*map(str, ranks + 1), "◆"],
        }
        channels = self._liveliest(found.start)
        windows = [result.data.values[starts[:, None] + self._offsets, c] for c in channels]
        lanes, xs = stack(windows), self._offsets * clock.per_frame
        heights = np.stack([lane.place(each) for lane, each in zip(lanes, windows, strict=True)], 1)
        name_lanes(self.overlay.yaxis[0], lanes, [result.data.channels[c] for c in channels])
        self._windows.data = {
            "xs": [end_to_end([xs] * len(lanes))] * len(starts),
            "ys": list(map(end_to_end, heights)),
            "colour": [colour + "90" * (colour == INK) for colour in colours],
            "width": [{OWN: 3, CHOSEN: 2, INK: 1}[colour] for colour in colours],
        }
        self._show_warping(found, chosen, channels[0], lanes[0])

    def _liveliest(self, start: int) -> list[int]:
        """The channels that move most in a window, for their usual size; the liveliest first."""
        values, used = self._result.data.values, self._result.frontend.ranges.channels
        sample = values[:: max(len(values) // 2000, 1)]
        own, usual = (
            np.ma.masked_invalid(part[:, used]).std(0)
            for part in (values[start + self._offsets], sample)
        )
        return used[np.argsort(-(own / usual).filled(0))[:LANES]].tolist()

    def _show_warping(self, found: Neighbourhood, chosen: int, channel: int, scale: Lane) -> None:
        result, per_frame = self._result, self._clock.per_frame
        if not len(found.starts):
            self.warping.title.text = "This window has no neighbour"
            for source in (self._pair, self._ties):
                source.data = {column: [] for column in source.data}
            return
        values = result.data.values[:, channel]
        upper = replace(scale, bottom=0.5, top=1).place(values[found.start :][: result.window])
        lower = replace(scale, bottom=0, top=0.5).place(
            values[found.starts[chosen] :][: result.window]
        )
        own, other = np.minimum(found.paths[chosen], result.window - 1).T
        self._pair.data = {
            "xs": [self._offsets * per_frame] * 2,
            "ys": [upper[self._offsets], lower[self._offsets]],
            "colour": [OWN, CHOSEN],
        }
        self._ties.data = {
            "own": own * per_frame,
            "other": other * per_frame,
            "top": upper[own],
            "bottom": lower[other],
        }
        self.warping.yaxis.axis_label = shortened(result.data.channels[channel])
        self.warping.title.text = f"The warping to neighbour {chosen + 1}"

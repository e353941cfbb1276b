"""Distances to a flat, with the threshold and the curve that set it."""

import numpy as np
from bokeh.models import ColumnDataSource, LinearAxis, Range1d

from engine.manifolds.clusters import Cluster
from engine.manifolds.kernels import Floats
from engine.manifolds.pictures import SHOWN
from engine.manifolds.trials import Histogram
from explorer.manifolds.wording import cluster_title
from explorer.workbench.palette import GREY, INK, Palette
from explorer.workbench.plots import Plot, new_figure

CURVE = "#8A6FE8"
HEADROOM = 1.36
"""The tallest bar leaves this much for the words above it."""
LEAST_SPAN = 1
"""J is never magnified beyond this range, or the ripples of noise would look like valleys."""
SHALLOW = 0.4
"""The lowest goodness that the paper ever accepts."""
CAPTION = (
    "A heap near 0 with a valley after it is a cluster. J scores each possible cut, and the "
    "threshold is at its deepest dip."
)


class DistancePlot:
    def __init__(self, name: str) -> None:
        self._bars = ColumnDataSource(name=f"{name}-bars")
        self._curve, self._cut = ColumnDataSource(), ColumnDataSource(name=f"{name}-threshold")
        self._heading = ColumnDataSource(name=f"{name}-heading")
        self._distances, self._rows, self._scores = Range1d(), Range1d(), Range1d()
        made = new_figure(
            "How far the rows lie from a flat",
            "distance to the flat, in scaled units",
            "rows",
            name=name,
            x_range=self._distances,
            y_range=self._rows,
            extra_y_ranges={"J": self._scores},
        )
        bars = {"left": "left", "right": "right", "source": self._bars, "line_color": None}
        made.quad(bottom="near", top="count", fill_color=GREY, fill_alpha="far_alpha", **bars)
        made.quad(bottom=0, top="near", fill_color="colour", fill_alpha="near_alpha", **bars)
        made.line("cut", "J", source=self._curve, y_range_name="J", color=CURVE, line_width=2.5)
        made.segment(
            "x", 0, "x", "top", source=self._cut, color=INK, line_width=2, line_dash=[6, 4]
        )
        words = {"text_font_size": "1.05em", "text_font_style": "bold"}
        made.text(
            "x", "top", "words", source=self._cut, text_align="align", text_color=INK, **words
        )
        made.text(
            "x",
            "y",
            "words",
            source=self._heading,
            anchor="top_left",
            text_color="white",
            background_fill_color="colour",
            padding=(8, 3),
            border_radius=4,
            **words,
        )
        made.add_layout(LinearAxis(y_range_name="J", axis_label="J (purple curve)"), "right")
        made.update(min_border_left=64, min_border_right=68)  # Wider numbers then move nothing.
        made.xgrid.visible = False
        made.left[0].ticker.min_interval = 1
        made.axis.minor_tick_line_width = 0
        self.plot = Plot(made, CAPTION)
        self.clear()

    def clear(self) -> None:
        nothing = Histogram(np.array([0.0, 1.0]), np.zeros(1), np.full(1, np.nan), np.nan, 0)
        self.show(nothing, np.zeros(1), INK, "No trial yet")

    def show_trial(self, histogram: Histogram, colour: str, heading: str, past: bool) -> None:
        middles = (histogram.edges[:-1] + histogram.edges[1:]) / 2
        near = histogram.counts * (middles < histogram.threshold)
        self.show(histogram, near, colour, heading, 0.45 if past else 1)

    def show_cluster(self, cluster: Cluster, palette: Palette) -> None:
        heading = cluster_title(cluster) + ", in a sample" * (len(cluster.result.data) > SHOWN)
        self.show(*cluster.histogram(), palette.colour(cluster.label), heading)

    def show(
        self, histogram: Histogram, near: Floats, colour: str, heading: str, strength: float = 1
    ) -> None:
        """`near` is how much of each bar takes the colour."""
        edges, bins = histogram.edges, len(near)
        end, tallest = max(edges[-1], 1e-12), max(histogram.counts.max(), 1)
        gap = 0.06 * (edges[1] - edges[0])
        self._distances.update(start=-0.01 * end, end=1.01 * end)
        self._rows.update(start=0, end=HEADROOM * tallest)
        self._bars.data = {
            "left": edges[:-1] + gap,
            "right": np.maximum(edges[1:] - gap, edges[:-1] + end / 200),
            "count": histogram.counts,
            "near": near,
            "colour": [colour] * bins,
            "near_alpha": np.full(bins, strength),
            "far_alpha": np.full(bins, 0.75 * strength),
        }
        self._heading.data = {
            "x": [0],
            "y": [0.99 * HEADROOM * tallest],
            "words": [heading],
            "colour": [colour],
        }
        self._show_curve(histogram)
        self._show_cut(histogram, tallest)

    def _show_curve(self, histogram: Histogram) -> None:
        known = np.isfinite(histogram.curve)
        scores = histogram.curve[known]
        self._curve.data = {"cut": histogram.edges[:-1][known], "J": scores}
        low, span = (scores.min(), max(np.ptp(scores), LEAST_SPAN)) if len(scores) else (0, 1)
        self._scores.update(start=low - 0.4 * span, end=low + 1.5 * span)

    def _show_cut(self, histogram: Histogram, tallest: float) -> None:
        threshold, goodness = histogram.threshold, histogram.goodness
        verdict = f"threshold {threshold:.2g}" if goodness >= SHALLOW else "only a shallow dip"
        words = f"{verdict}, goodness {goodness:.2f}" if goodness else "no valley"
        share = threshold / self._distances.end
        self._cut.data = {
            "x": [threshold],
            "top": [1.04 * tallest],
            "words": [words],
            "align": ["left" if share < 0.35 else "center" if share < 0.65 else "right"],
        }

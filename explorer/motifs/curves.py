"""Curves for choosing: the number of motifs, the window, and the accuracy that each count gives."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from bokeh.models import (
    Label,
    LinearAxis,
    NumeralTickFormatter,
    Range1d,
    Span,
)
from numpy.typing import ArrayLike

from engine.motifs import MotifResult
from engine.motifs.arrays import Doubles
from engine.motifs.pictures import Curve
from engine.motifs.scoring import f1_score, paper_accuracy
from engine.words import counted
from explorer.motifs.parts import FAR, NOTE, brief, pointable
from explorer.workbench.palette import ACCENT, INK, REJECTED, Palette
from explorer.workbench.plots import Plot, empty, label_ticks, new_figure, with_thousands

FEWEST_PLACES = 5  # So that a first bar is not as wide as the plot.
LEAST_TOP = 5  # So that an empty plot counts in whole numbers.
HEADROOM = 1.15
STAGES = {"before re-estimation": (INK, "dashed"), "after re-estimation": (ACCENT, "solid")}
SCORES = {
    "accuracy": (
        "The paper's accuracy",
        paper_accuracy,
        "(Correct − false detections) / true occurrences, using only the first so many motifs.",
    ),
    "F1": (
        "F1",
        f1_score,
        "An occurrence is correct if it overlaps a true one of its kind by more than half.",
    ),
}


class CountCurve:
    """Each motif's gain and density, then those of the candidates that were turned down."""

    caption = "Bars: bits saved. Dots: density. Grey: turned down."

    def __init__(self, name: str) -> None:
        self.source = empty(name, "number gain density colour about")
        self._densities = Range1d(0, 1)
        self.figure = made = new_figure(
            "Where to stop",
            "motif",
            "bits saved (bars)",
            x_range=Range1d(0.4, FEWEST_PLACES),
            y_range=Range1d(0, 1),
            extra_y_ranges={"density": self._densities},
            name=f"{name}-plot",
        )
        made.add_layout(
            LinearAxis(y_range_name="density", axis_label="motif density (dots)"), "right"
        )
        with_thousands(made.yaxis)
        made.yaxis.minor_tick_line_color = None
        made.xaxis.ticker.update(min_interval=1, num_minor_ticks=0)
        made.xgrid.visible = False
        made.update(min_border_left=72, min_border_right=62)  # Wider numbers then move nothing.
        made.vbar(
            "number", 0.75, "gain", color="colour", line_width=0, source=self.source
        ).nonselection_glyph = None
        dots = {
            "source": self.source,
            "y_range_name": "density",
            "line_color": INK,
            "line_width": 2,
        }
        made.line("number", "density", **dots).nonselection_glyph = None
        made.scatter(
            "number", "density", size=8, fill_color="white", **dots
        ).nonselection_glyph = None
        pointable(made, made.vbar("number", 1, FAR, -FAR, alpha=0, source=self.source))
        self._stop = Span(dimension="height", line_color=REJECTED, line_dash="dashed", line_width=2)
        self._word = Label(
            x=0,
            y=1,
            text="stop",
            anchor="top_left",
            x_offset=4,
            text_color=REJECTED,
            text_font_size="0.9em",
        )
        made.add_layout(self._stop)
        made.add_layout(self._word)

    def show(self, curve: Curve, groups: ArrayLike, palette: Palette, ended: bool = True) -> None:
        """`groups` holds the palette's group for each motif in the mixture."""
        count = len(curve.gains)
        groups = np.append(groups, np.full(count - curve.stop, -1)).astype(np.int32)
        self.source.data = {
            "number": np.arange(1.0, count + 1),
            "gain": curve.gains,
            "density": np.where(curve.densities > 0, curve.densities, np.nan),
            "group": groups,
            "colour": palette.colours(groups),
            "about": [
                f"{'Turned down' if group < 0 else f'Motif {group + 1}'}: "
                f"{gain:,.0f} bits, density {brief(density)}"
                for group, gain, density in zip(groups, curve.gains, curve.densities, strict=True)
            ],
        }
        # Zero is at one height on both axes.
        top = HEADROOM * max(curve.gains.max(initial=LEAST_TOP), -curve.gains.min(initial=0) / 2)
        depth = HEADROOM * curve.gains.min(initial=0) / top
        densest = HEADROOM * curve.densities.max(initial=LEAST_TOP)
        self.figure.x_range.end = max(count, 1.2 * curve.stop + 1, FEWEST_PLACES) + 0.6
        self.figure.y_range.update(start=depth * top, end=top)
        self._densities.update(start=depth * densest, end=densest)
        self.figure.yaxis[1].bounds = 0, densest
        stopped = ended or count > curve.stop
        self._stop.update(location=curve.stop + 0.5, visible=stopped and count > 0)
        word = "stop" if count else "no candidates"
        self._word.update(x=curve.stop + 0.5, y=top, text=word, visible=stopped)


class WindowCurve:
    """What the search saves with each window. Windows stand at their logarithm."""

    caption = (
        "Numbers count the motifs found. The ring is this result. Click a point to use its window."
    )

    def __init__(self, result: MotifResult, windows: list[int]) -> None:
        self.source = empty("windows", "place bits label left right about")
        places = np.log2(windows)
        self.figure = made = new_figure(
            "Bits saved against the window",
            "window w, in frames",
            "bits saved",
            x_range=(places[0] - 0.4, places[-1] + 0.4),
            name="windows-plot",
        )
        names = map("{:,}".format, windows)
        label_ticks(made.xaxis[0], dict(zip(places.round(3).tolist(), names, strict=True)))
        with_thousands(made.yaxis)
        line = made.line("place", "bits", source=self.source, color=ACCENT, line_width=2.5)
        dots = made.scatter("place", "bits", source=self.source, color=ACCENT, size=10)
        words = made.text(
            "place",
            "bits",
            "label",
            source=self.source,
            anchor="bottom_center",
            y_offset=-13,
            **NOTE,
        )
        for each in (line, dots, words):
            each.nonselection_glyph = None
        made.scatter(
            np.log2(result.window),
            result.bits_saved,
            size=20,
            fill_color=None,
            line_color=REJECTED,
            line_width=2.5,
        )
        made.y_range.update(
            renderers=[dots, made.scatter(places[0], 0, alpha=0)], range_padding=0.2
        )
        pointable(made, made.quad("left", "right", FAR, -FAR, alpha=0, source=self.source))

    def show(self, runs: Mapping[int, tuple[float, int]]) -> None:
        """Draw the bits saved and the motif count of each window tried."""
        windows = sorted(runs)
        places = np.log2(windows)
        edges = np.concatenate(
            [places[:1] - 0.3, (places[1:] + places[:-1]) / 2, places[-1:] + 0.3]
        )
        self.source.data = {
            "window": windows,
            "place": places,
            "left": edges[:-1],
            "right": edges[1:],
            "bits": np.array([runs[window][0] for window in windows]),
            "label": [str(runs[window][1]) for window in windows],
            "about": [
                f"w = {window:,}: {counted(runs[window][1], 'motif')}, {runs[window][0]:,.0f} bits"
                for window in windows
            ],
        }


def score_plot(result: MotifResult, scores: pd.DataFrame, column: str) -> Plot:
    """One column of an `accuracy_curve`, with the result's own score and the true count."""
    name, score, caption = SCORES[column]
    own, true_count = (
        score(np.asarray(result.data.truth), result.occurrences),
        result.data.true_count,
    )
    values: Doubles = np.append(scores[column].to_numpy(float), [own, 0])
    most = max(len(scores) // len(STAGES), true_count, result.n_motifs)
    made = new_figure(
        f"{name} against the number of motifs",
        "motifs",
        column,
        x_range=(min(result.n_motifs, 1) - 0.5, most + 0.5),
        y_range=(values.min() - 0.05, 1.07),
    )
    made.vspan([true_count], color=INK, line_dash="2 4", line_width=2, legend_label="true count")
    for stage, (colour, dash) in STAGES.items():
        rows, source = scores[scores["stage"] == stage], empty(f"{column} {stage}", "")
        source.data = {
            "motifs": rows["motifs"].to_numpy(float),
            "score": rows[column].to_numpy(float),
        }
        shared = {"source": source, "color": colour, "legend_label": stage}
        made.line("motifs", "score", line_dash=dash, line_width=2.5, **shared)
        made.scatter("motifs", "score", size=7, **shared)
    made.scatter(
        result.n_motifs,
        own,
        size=18,
        fill_color=None,
        line_color=REJECTED,
        line_width=2.5,
        legend_label="this result",
    )
    made.add_layout(made.legend[0], "below")
    made.legend.update(
        ncols=2,
        location="center",
        border_line_width=0,
        border_line_alpha=0,
        padding=0,
        margin=2,
        spacing=0,
        label_standoff=4,
    )
    made.xaxis.ticker.update(min_interval=1, num_minor_ticks=0)
    made.yaxis.formatter = NumeralTickFormatter(format="0%" if column == "accuracy" else "0.0")
    return Plot(made, caption)

"""The score at each number of clusters, and clusters against another column."""

from typing import Any

import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource, HoverTool, Legend, Range1d, TapTool
from bokeh.transform import linear_cmap

from engine.sequences.summaries import against
from engine.words import shortened
from explorer.sequences.live import HELD_OUT
from explorer.workbench.palette import ACCENT, INK, Palette
from explorer.workbench.plots import (
    SHADES,
    Plot,
    empty,
    heat_map,
    label_places,
    new_figure,
    with_thousands,
)

# Each criterion's colour and dash; the dashes tell them apart without colour.
LINES = {
    "mml": (ACCENT, "solid"),
    "mml-paper": ("#009E73", "dashed"),
    "aic": ("#E69F00", "dotdash"),
    "bic": ("#CC79A7", "dotted"),
    "cadez": ("#D55E00", "dashdot"),
}
STRENGTHS = ((0.1, "hardly"), (0.3, "weakly"), (0.5, "clearly"), (np.inf, "strongly"))
WORDED = 16  # A table with more clusters has no room for numbers.


class CountCurve:
    caption = (
        "Each criterion's saving on the models that this search found. A star is where it would "
        "stop; + means that it is still rising at the last count tried."
    )

    def __init__(self, result: Any) -> None:
        saved = result.scores.iloc[0] - result.scores
        counts, own = saved.index.to_numpy(), result.settings["criterion"]
        # One criterion may plunge far below the rest; the stars matter more than its tail.
        high = max(saved.max().max(), 10)
        low = max(saved.min().min(), min(saved[own].min(), -0.3 * high))
        margin = 0.07 * (high - low)
        self.figure = made = new_figure(
            "How many clusters pay for themselves?",
            "clusters",
            "bits saved against one chain",
            x_range=(0.5, counts[-1] + 0.5),
            y_range=(low - margin, high + margin),
            name="counts-plot",
        )
        made.add_layout(
            Legend(location="center", ncols=3, padding=2, margin=2, border_line_color=None), "below"
        )
        self.columns = ColumnDataSource({"count": counts, "alpha": 0.0 * counts}, name="counts")
        strips = made.vbar(
            "count",
            1,
            high + margin,
            low - margin,
            source=self.columns,
            fill_color=INK,
            fill_alpha="alpha",
            line_color=None,
            hover_fill_alpha=0.12,
        )
        strips.nonselection_glyph = None
        for name, (colour, dash) in LINES.items():
            stop = int(saved[name].idxmax())
            label = f"{name}: {stop}{'+' * bool(1 < stop == counts[-1])}"
            width = 4 if name == own else 2
            made.line(
                counts,
                saved[name],
                color=colour,
                line_dash=dash,
                line_width=width,
                legend_label=label,
            )
            made.scatter([stop], [saved[name][stop]], marker="star", size=18, color=colour)
        made.add_tools(
            TapTool(renderers=[strips], visible=False),
            HoverTool(renderers=[strips], tooltips=[("clusters", "@count")], visible=False),
        )
        with_thousands(made.yaxis)
        made.xaxis.ticker.update(min_interval=1, num_minor_ticks=0)
        self.mark(result.n_clusters)

    def mark(self, count: int) -> None:
        self.columns.data["alpha"] = 0.22 * (self.columns.data["count"] == count)


def held_out_plot(bits: pd.Series) -> Plot:
    made = new_figure("Cost of the held-out sequences", "clusters", "bits an event")
    source = ColumnDataSource({"count": bits.index, "bits": bits}, name="held-out")
    made.line("count", "bits", source=source, color=HELD_OUT, line_width=3)
    made.scatter([bits.idxmin()], [bits.min()], marker="star", size=18, color=HELD_OUT)
    made.x_range = Range1d(0.5, bits.index[-1] + 0.5)
    made.xaxis.ticker.update(min_interval=1, num_minor_ticks=0)
    made.yaxis.ticker.desired_num_ticks = 4
    return Plot(made, "Lower predicts better. Where it turns up, further clusters only fit noise.")


class CrossTable:
    caption = "The number of sequences. Shading is their share of the cluster's row."

    def __init__(self, result: Any) -> None:
        self.result = result
        self.source = empty("crosstab", "x y share words alpha")
        self.figure = made = new_figure(
            "", "value", "cluster", x_range=Range1d(), y_range=(result.n_clusters - 0.5, -0.5)
        )
        shades = linear_cmap("share", SHADES, 0, None)
        cells = heat_map(made, self.source, "share", "words", fill_color=shades, fill_alpha="alpha")
        tips = [
            ("cluster", "@cluster"),
            ("value", "@value"),
            ("sequences", "@count{0,0} (@share{0%})"),
        ]
        made.add_tools(
            HoverTool(renderers=[cells], tooltips=tips, visible=False),
            TapTool(renderers=[cells], visible=False),
        )
        every = 1 + result.n_clusters // 25
        label_places(made.yaxis, [str(k + 1) * (k % every == 0) for k in range(result.n_clusters)])

    def show(self, name: str, column: pd.Series, palette: Palette) -> str:
        """Draw the table, and say in a sentence how closely the clusters follow the column."""
        table, association = against(self.result, column)
        counts = table.to_numpy()
        y, x = np.indices(counts.shape).reshape(2, -1)
        self.source.data = {
            "x": x,
            "y": y,
            "group": y,
            "cluster": y + 1,
            "count": counts.ravel(),
            "share": (counts / np.maximum(counts.sum(1, keepdims=True), 1)).ravel(),
            "words": [f"{n:,}" if n and len(counts) <= WORDED else "" for n in counts.flat],
            "value": list(table.columns[x]),
            "alpha": np.where(counts.ravel() > 0, np.where(palette.lit(y), 1, 0.5), 0.15),
        }
        made = self.figure
        made.title.text, made.xaxis.axis_label = f"Clusters against {name}", name
        made.x_range.update(start=-0.5, end=counts.shape[1] - 0.5)
        label_places(
            made.xaxis, [shortened(value, 120 // counts.shape[1]) for value in table.columns]
        )
        strength = next(word for limit, word in STRENGTHS if association < limit)
        return f"The clusters are {strength} related to {name} (Cramér's V is {association:.2f})."

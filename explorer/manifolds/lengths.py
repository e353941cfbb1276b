"""Plots of description lengths: against a cluster's dimension, against ε, and by part."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh.events import Tap
from bokeh.models import (
    ColumnDataSource,
    HoverTool,
    Legend,
    LegendItem,
    PrintfTickFormatter,
    TapTool,
)
from bokeh.plotting import figure

from engine.manifolds import ManifoldResult
from engine.manifolds.clusters import BIT_PARTS, Cluster
from engine.manifolds.kernels import Floats
from explorer.manifolds.wording import cluster_title
from explorer.workbench.palette import INK, Palette
from explorer.workbench.plots import Plot, empty, new_figure, on_tap, with_thousands

RULES = {
    "The default code": "mdl",
    "The paper's equation 6 (points)": "points",
    "The paper's equation 8 (population)": "population",
}
"""The columns of `Cluster.lengths`, by what the page calls them."""
EPSILON_FACTORS = {0.2: "dotted", 1: "solid", 5: "dashed"}
"""Curves are drawn at these multiples of the result's ε."""
EPSILONS, FINEST_SHARE = 32, 3e-4
"""How many ε are tried, from this share of the table's diagonal up to the whole of it."""
PART_STYLES = {
    "model": (1.0, " "),
    "labels": (0.25, "/"),
    "on manifold": (0.7, " "),
    "off manifold": (0.25, " "),
}
"""Each part's strength and hatching. The hue is the cluster's."""
MOST_TICKS = 16


def _add_legend(made: figure, items: list[LegendItem]) -> None:
    plain = {"border_line_width": 0, "background_fill_alpha": 0, "padding": 0, "margin": 4}
    legend = Legend(
        items=items, orientation="horizontal", location="left", spacing=14, glyph_width=28, **plain
    )
    made.add_layout(legend, "below")


def _whole_numbers(axis: Any) -> None:
    axis.ticker.update(min_interval=1, num_minor_ticks=0)


def dimension_plot(cluster: Cluster, rule: str, palette: Palette) -> Plot:
    """The paper's Figure 3, for one cluster."""
    colour, items = palette.colour(cluster.label), []
    made = new_figure(
        f"{cluster_title(cluster)}: bits at each dimension",
        "dimension",
        "bits",
    )
    for factor, dash in EPSILON_FACTORS.items():
        epsilon, now = factor * cluster.result.epsilon, factor == 1
        lengths = cluster.lengths(epsilon)
        curve = ColumnDataSource(
            {"dimension": lengths["dimension"].to_numpy(), "bits": lengths[rule].to_numpy()},
            name="dimension-lengths" if now else None,
        )
        style = {"source": curve, "color": colour if now else INK}
        line = made.line("dimension", "bits", line_dash=dash, line_width=3 if now else 1.5, **style)
        made.scatter("dimension", "bits", size=8 if now else 4, **style)
        least = lengths.loc[[lengths[rule].idxmin()]]
        ring = {"size": 20 if now else 13, "fill_color": None, "line_width": 2.5 if now else 1.5}
        made.scatter(least["dimension"], least[rule], line_color=style["color"], **ring)
        items.append(LegendItem(label=f"ε = {epsilon:.2g}{' (now)' * now}", renderers=[line]))
    _whole_numbers(made.xaxis)
    made.x_range.update(start=-0.5, end=len(lengths) - 0.5)
    made.y_range.range_padding = 0.16
    with_thousands(made.yaxis)
    _add_legend(made, items)
    return Plot(
        made, "The ring marks the shortest description: the dimension that this rule names."
    )


class EpsilonPlot:
    """The dimension that a rule names for one cluster's rows, over a wide range of ε.

    The curve takes up to a second to `measure`, so the plot starts without it.
    """

    def __init__(self, cluster: Cluster, rule: str, palette: Palette) -> None:
        self._cluster, self._rule = cluster, rule
        now, colour = cluster.result.epsilon, palette.colour(cluster.label)
        whole = float(np.linalg.norm(cluster.result.space.widths))
        self._ends = min(now / 2, FINEST_SHARE * whole), max(2 * now, whole)
        self._curve, named = empty("named-dimensions", "epsilon dimension"), self._named(now)
        made = new_figure(
            "The dimension that ε gives it",
            "error ε",
            "dimension",
            name="epsilons",
            x_axis_type="log",
            x_range=self._ends,
            y_range=(-0.4, named + 0.6),
        )
        made.styles = {"cursor": "pointer"}
        made.vspan(x=[now], color=INK, line_dash=[6, 4], line_width=2)
        made.line("epsilon", "dimension", source=self._curve, color=colour, line_width=3)
        made.scatter([now], [named], color=colour, size=13)
        made.xaxis.formatter = PrintfTickFormatter(format="%g")
        _whole_numbers(made.yaxis)
        self.plot = Plot(
            made, "Spread below ε is free. The dot is at the present ε; click to move it."
        )

    def measure(self) -> dict[str, Floats]:
        """The corners of the staircase. Each step is halfway between two of the ε tried."""
        tried = np.union1d(np.geomspace(*self._ends, EPSILONS), [self._cluster.result.epsilon])
        edges = np.concatenate([tried[:1], np.sqrt(tried[1:] * tried[:-1]), tried[-1:]])
        named = np.array([self._named(epsilon) for epsilon in tried], float)
        return {"epsilon": edges.repeat(2)[1:-1], "dimension": named.repeat(2)}

    def show(self, corners: dict[str, Floats]) -> None:
        self._curve.data = corners
        self.plot.figure.y_range.end = corners["dimension"].max() + 0.6

    def on_tap(self, choose: Callable[[float], None]) -> None:
        self.plot.figure.on_event(
            Tap, lambda tap: choose(float(f"{np.clip(tap.x, *self._ends):.2g}"))
        )

    def _named(self, epsilon: float) -> int:
        return int(self._cluster.lengths(epsilon)[self._rule].to_numpy().argmin())


class BitsPlot:
    """A stacked bar for each cluster, and one for the outliers."""

    def __init__(self, result: ManifoldResult, palette: Palette, each_row: bool) -> None:
        bits, sizes = result.cluster_bits, [cluster.size for cluster in result.clusters]
        groups, names = list(range(result.count)), [str(k + 1) for k in range(result.count)]
        if len(result.outliers):  # Nothing of an outlier is on a manifold.
            numbers = len(result.outliers) * result.code.outlier_bits
            bits = np.vstack([bits, [0, result.outlier_bits - numbers, 0, numbers]])
            sizes, groups, names = (
                [*sizes, len(result.outliers)],
                [*groups, -1],
                [*names, "none"],
            )
        bits = bits / np.array(sizes)[:, None] if each_row else bits
        self._groups = np.array(groups)
        self._source = ColumnDataSource(
            {
                "place": np.arange(len(groups)),
                "name": names,
                **dict(zip(BIT_PARTS, bits.T.copy(), strict=True)),
            },
            name="bits-a-row" if each_row else "bits",
        )
        self.recolour(palette)
        scattered = result.code.outlier_bits if each_row else 0
        made = new_figure(
            "Bits a row" if each_row else "Where the bits go",
            "cluster",
            "bits a row" if each_row else "bits",
            name=f"{self._source.name}-plot",
            x_range=(-0.7, len(groups) - 0.3),
            y_range=(0, 1.12 * max(bits.sum(1).max(), scattered, 1)),
        )
        self._draw_bars(made)
        _name_bars(made, names)
        caption = "Labels say which cluster a row is in. Bits off a manifold fall as ε rises."
        if each_row:
            made.hspan(y=[scattered], color=INK, line_dash=[6, 4], line_width=2)
            caption = (
                f"The dashed line is a row's cost with no clusters at all: {scattered:,.1f} bits."
            )
        self.plot = Plot(made, caption)

    def recolour(self, palette: Palette) -> None:
        colours = [palette.colour(group) for group in self._groups]
        lit = np.where(palette.lit(self._groups), 1, 0.25)
        strengths = {f"{part} alpha": lit * alpha for part, (alpha, _) in PART_STYLES.items()}
        self._source.data.update(colour=colours, lit=lit, **strengths)

    def on_tap(self, select: Callable[[int], None]) -> None:
        self.plot.figure.add_tools(TapTool(renderers=self._bars, visible=False))
        on_tap(self._source, lambda bar: select(int(self._groups[bar])))

    def _draw_bars(self, made: figure) -> None:
        alphas, hatches = zip(*(PART_STYLES[part] for part in BIT_PARTS), strict=True)
        self._bars = made.vbar_stack(
            BIT_PARTS,
            x="place",
            width=0.7,
            source=self._source,
            color="colour",
            fill_alpha=[f"{part} alpha" for part in BIT_PARTS],
            line_alpha="lit",
            hatch_color="colour",
            hatch_alpha="lit",
            hatch_pattern=list(hatches),
            hatch_scale=7,
        )
        for bar in self._bars:
            bar.nonselection_glyph = None
        keys = [
            made.vbar(
                [-1],  # Out of sight: it is drawn only in the legend.
                0,
                [0],
                color=INK,
                fill_alpha=alpha,
                hatch_pattern=hatch,
                hatch_color=INK,
                hatch_scale=7,
            )
            for alpha, hatch in zip(alphas, hatches, strict=True)
        ]
        _add_legend(
            made,
            [
                LegendItem(label=part, renderers=[key])
                for part, key in zip(BIT_PARTS, keys, strict=True)
            ],
        )
        parts = [(part, f"@{{{part}}}{{0,0.[0]}}") for part in reversed(BIT_PARTS)]
        made.add_tools(
            HoverTool(renderers=self._bars, tooltips=[("cluster", "@name"), *parts], visible=False)
        )
        made.xgrid.visible = False
        with_thousands(made.yaxis)


def _name_bars(made: figure, names: list[str]) -> None:
    """Name the last bar, and as many others as have room."""
    every, last = -(-len(names) // MOST_TICKS), len(names) - 1
    places = [*range(0, last - 2 * (every - 1), every), last]
    made.xaxis.ticker = places
    made.xaxis.major_label_overrides = {place: names[place] for place in places}

"""One cluster's chain as a heat map and as a graph, and what sets it apart."""

from typing import Any

import numpy as np
from bokeh.models import AllLabels, FixedTicker, HoverTool, NumeralTickFormatter, Range1d
from bokeh.transform import linear_cmap

from engine.sequences.chains import START
from engine.sequences.contrasts import contrast
from engine.sequences.summaries import Excerpt
from engine.words import shortened
from explorer.workbench.palette import GREY, INK, Palette
from explorer.workbench.plots import SHADES, empty, heat_map, label_places, new_figure

WORDED = 14  # A heat map with more states has no room for numbers.
RARE = 0.005  # A chance that rounds to 0%.
ARROWS = 2.5  # A state, in the graph.
FAINT = 0.04  # A less likely transition gets no arrow.
BEND = 0.14  # Of an arrow, as a part of its length, so that the two directions part.


class HeatMap:
    caption = "Percent: the chance of going from the row's state to the column's."

    def __init__(self) -> None:
        self.source = empty("transitions", "x y chance words alpha")
        self.figure = made = new_figure("", "to", "from", x_range=Range1d(), y_range=Range1d())
        cells = heat_map(
            made,
            self.source,
            "chance",
            "words",
            fill_color=linear_cmap("chance", SHADES, 0, None),
            fill_alpha="alpha",
        )
        made.axis.major_label_policy = AllLabels()  # Bokeh would drop those that touch.
        tips = [
            ("from", "@source"),
            ("to", "@target"),
            ("chance", "@chance{0.0%}"),
            ("times", "@times{0,0}"),
        ]
        made.add_tools(HoverTool(renderers=[cells], tooltips=tips, visible=False))

    def show(self, chain: Excerpt, cluster: int) -> None:
        sources, count = [START, *chain.names], len(chain.names)
        # A row that the cluster never leaves holds only the prior's guess.
        y, x = np.nonzero(np.broadcast_to(chain.departures[:, None] >= 0.5, (count + 1, count)))
        chances = chain.probabilities[y, x]
        self.source.data = {
            "x": x,
            "y": y,
            "chance": chances,
            "alpha": np.where(chances >= RARE, 1, 0.15),
            "times": chances * chain.departures[y],
            "words": [f"{100 * p:.0f}" if p >= RARE and count <= WORDED else "" for p in chances],
            "source": [sources[row] for row in y],
            "target": [chain.names[column] for column in x],
        }
        made = self.figure
        made.title.text = f"Cluster {cluster + 1}: where each state leads"
        made.x_range.update(start=-0.5, end=count - 0.5)
        made.y_range.update(start=count + 0.5, end=-0.5)
        label_places(made.xaxis, list(map(shortened, chain.names)))
        label_places(made.yaxis, list(map(shortened, sources)))
        made.xaxis.major_label_orientation = np.pi / 2 * (count * max(map(len, chain.names)) > 36)


class Graph:
    """States on a circle, joined by the transitions that are taken most often."""

    caption = (
        "A disc grows with its visits and its ring with staying. Arrows share out the leaving."
    )

    def __init__(self) -> None:
        self.nodes = empty("graph-states", "x y size ring colour name label_x label_y align")
        self.arrows = empty("graph-arrows", "x0 y0 x1 y1 cx cy width head_x head_y head angle")
        self.figure = made = new_figure("", None, None, x_range=(-1.9, 1.9), y_range=(-1.4, 1.4))
        made.quadratic(
            "x0",
            "y0",
            "x1",
            "y1",
            "cx",
            "cy",
            line_width="width",
            line_color=INK,
            line_alpha=0.6,
            source=self.arrows,
        )
        heads = made.scatter(
            "head_x",
            "head_y",
            marker="triangle",
            size="head",
            angle="angle",
            color=INK,
            source=self.arrows,
        )
        discs = made.scatter(
            "x",
            "y",
            size="size",
            fill_color="colour",
            line_color=INK,
            line_width="ring",
            source=self.nodes,
        )
        made.text(
            "label_x",
            "label_y",
            "name",
            text_align="align",
            text_baseline="middle",
            text_color=INK,
            text_font_size="0.95em",
            text_font_style="bold",
            source=self.nodes,
        )
        state = [("state", "@full"), ("visits", "@visits{0.0%}"), ("stays", "@stays{0.0%}")]
        made.add_tools(
            HoverTool(renderers=[discs], tooltips=state, visible=False),
            HoverTool(renderers=[heads], tooltips=[("", "@words")], visible=False),
        )

    def show(self, chain: Excerpt, cluster: int, colour: str) -> None:
        count, chances = len(chain.names), chain.probabilities[1:]
        places = 1j * np.exp(-2j * np.pi * np.arange(count) / count)  # Points as complex numbers.
        stays = np.diag(chances) * (chain.departures[1:] >= 0.5)
        self.nodes.data = {
            "x": places.real,
            "y": places.imag,
            "size": 7 + 30 * np.sqrt(chain.visits / (chain.visits.max() or 1)) * min(1, 12 / count),
            "ring": 8 * stays,
            "colour": [colour] * count,
            "name": list(map(shortened, chain.names)),
            "full": chain.names,
            "label_x": 1.2 * places.real,
            "label_y": 1.24 * places.imag,
            "align": [
                ("right", "center", "left")[int(np.sign(round(x, 1))) + 1] for x in places.real
            ],
            "visits": chain.visits,
            "stays": stays,
        }
        # Where states mostly persist, an arrow shows its share of the departures that do happen.
        onward = chances * (1 - np.eye(count)) / np.maximum(1 - stays, 1e-9)[:, None]
        traffic = chances * chain.departures[1:, None] * (onward >= FAINT)
        busiest = np.argsort(-traffic, axis=None, kind="stable")[: round(ARROWS * count)]
        sources, targets = np.unravel_index(busiest[traffic.flat[busiest] >= 0.5], traffic.shape)
        start, stop, strength = places[sources], places[targets], onward[sources, targets]
        control = (start + stop) / 2 + 1j * BEND * (stop - start)
        along = 0.7
        head = (1 - along) ** 2 * start + 2 * along * (1 - along) * control + along**2 * stop
        heading = (1 - along) * (control - start) + along * (stop - control)
        self.arrows.data = {
            "x0": start.real,
            "y0": start.imag,
            "x1": stop.real,
            "y1": stop.imag,
            "cx": control.real,
            "cy": control.imag,
            "head_x": head.real,
            "head_y": head.imag,
            "width": 0.5 + 8 * strength,
            "head": 8 + 14 * strength,
            "angle": np.angle(heading) - np.pi / 2,
            "words": [
                f"{chain.names[i]} → {chain.names[j]}: {chances[i, j]:.1%}"
                for i, j in zip(sources, targets, strict=True)
            ],
        }
        self.figure.title.text = f"Cluster {cluster + 1}: its busiest transitions"


class Differences:
    caption = (
        "The coloured dot is this cluster's chance of the transition and the ring is the others'. "
        "At the top are those that save it the most bits."
    )

    def __init__(self, result: Any) -> None:
        self.result = result
        self.source = empty("differences", "y here there colour rival words")
        self.figure = made = new_figure(
            "", "chance of the transition", "transition", x_range=(-0.02, 1.14), y_range=Range1d()
        )
        made.segment(
            "here",
            "y",
            "there",
            "y",
            line_color="colour",
            line_width=4,
            line_alpha=0.45,
            source=self.source,
        )
        rings = made.scatter(
            "there",
            "y",
            size=12,
            fill_color=None,
            line_color="rival",
            line_width=3,
            source=self.source,
        )
        dots = made.scatter("here", "y", size=16, color="colour", source=self.source)
        made.text(
            1.135,
            "y",
            "words",
            text_align="right",
            text_baseline="middle",
            text_color=INK,
            text_font_size="0.85em",
            source=self.source,
        )
        tips = [
            ("from", "@source"),
            ("to", "@target"),
            ("here", "@here{0.0%}"),
            ("there", "@there{0.0%}"),
        ]
        made.add_tools(HoverTool(renderers=[dots, rings], tooltips=tips, visible=False))
        made.xaxis.update(
            ticker=FixedTicker(ticks=np.linspace(0, 1, 6)),
            formatter=NumeralTickFormatter(format="0%"),
        )

    def show(self, cluster: int, other: int | None, palette: Palette) -> None:
        table = contrast(self.result.chains, cluster, other)
        self.source.data = {
            **table.to_dict("list"),
            "y": np.arange(len(table)),
            "colour": [palette.colour(cluster)] * len(table),
            "rival": [GREY if other is None else palette.colour(other)] * len(table),
            "words": [f"{bits:,.0f} bits" for bits in table.bits],
        }
        names = [
            f"{shortened(row.source, 24)} → {shortened(row.target, 24)}"
            for row in table.itertuples()
        ]
        label_places(self.figure.yaxis, names)
        self.figure.y_range.update(start=max(len(table), 1) - 0.4, end=-0.6)
        rival = "the rest" if other is None else f"cluster {other + 1}"
        self.figure.title.text = f"What sets cluster {cluster + 1} apart from {rival}"

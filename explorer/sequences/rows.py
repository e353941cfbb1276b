"""Sequences as coloured rows, and the share of each state over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource, HoverTool, Legend, NumeralTickFormatter, Range1d
from bokeh.plotting import figure

from engine.data import MISSING, Sequences
from engine.sequences import summaries
from engine.sequences.counting import Indices
from engine.words import shortened
from explorer.workbench.palette import INK, Palette
from explorer.workbench.plots import Plot, empty, new_figure

# Paul Tol's light and muted schemes, so that a state is not taken for a cluster.
STATE_COLOURS = (
    "#77AADD", "#EE8866", "#EEDD88", "#44BB99", "#882255", "#FFAABB", "#5546A8", "#BBCC33",
    "#99DDFF", "#117733", "#CC6677", "#AAAA00", "#AA4499", "#8C613C", "#225577",
)  # fmt: skip
OTHER_STATES = "#B8BCC2"
LONGEST = 300  # Events drawn of a sequence.
FADED_ALPHA = 0x38
LEGEND_WIDTH = 42  # In letters, below a narrow plot; a swatch takes four.
STRIPE = 0.06  # The width of the clusters' stripe, as a part of the plot's.


@dataclass(frozen=True, eq=False)
class StateKey:
    """The colours of a data set's commonest states."""

    data: Sequences

    @cached_property
    def states(self) -> Indices:
        return summaries.common_states(self.data, len(STATE_COLOURS))

    @cached_property
    def length(self) -> int:
        return summaries.usual_length(self.data, LONGEST)

    @property
    def axis_label(self) -> str:
        cut = np.diff(self.data.offsets).max() > self.length
        return f"event (the first {self.length})" if cut else "event"

    def entries(self, limit: int = 16) -> dict[str, list[str]]:
        names = [str(self.data.states[state]) for state in self.states]
        short = [shortened(name, limit) for name in names]
        if len(set(short)) < len(short):  # A legend would merge equal names.
            short = [f"{name} ({number})" for number, name in enumerate(short, 1)]
        others = len(self.data.states) - len(names)
        return {
            "name": short + [f"{others:,} more"] * bool(others),
            "colour": [*STATE_COLOURS[: len(names)]] + [OTHER_STATES] * bool(others),
        }

    def paint(self, indices: Indices) -> np.ndarray:
        """(sequences, events, 4): RGBA, clear where an event is missing or the sequence is over."""
        table = np.zeros((len(self.data.states) + 2, 4), np.uint8)
        table[:-2] = list(bytes.fromhex(f"{OTHER_STATES[1:]}FF"))
        for state, colour in zip(self.states, STATE_COLOURS, strict=False):
            table[state] = list(bytes.fromhex(f"{colour[1:]}FF"))
        table[MISSING] = table[summaries.PAST_END] = 0
        return table[summaries.event_grid(self.data, indices, self.length)]


def add_state_legend(made: figure, place: str) -> ColumnDataSource:
    """A legend that follows a source of `StateKey.entries`."""
    source = empty("state-key", "name colour")
    sizes = {"glyph_width": 11, "glyph_height": 11, "label_height": 11, "label_standoff": 3}
    made.add_layout(Legend(location="center", padding=2, margin=2, spacing=0, **sizes), place)
    made.rect(0, 0, 0, 0, source=source, fill_color="colour", line_color=None, legend_field="name")
    made.legend.update(border_line_color=None)
    return source


class Carpet:
    """Blocks of sequences, one block a cluster, with a stripe in its colour."""

    def __init__(self, title: str, name: str, narrow: bool = False) -> None:
        self.narrow = narrow
        self.picture = empty(f"{name}-picture", "image width")
        self.blocks = empty(
            f"{name}-blocks", "top middle bottom left centre edge right colour label"
        )
        self.rows = empty(name, "top bottom right")
        self.figure = made = new_figure(
            title,
            "event",
            "sequences",
            x_range=Range1d(0, 1),
            y_range=Range1d(0, 1),
            name=f"{name}-plot",
        )
        made.image_rgba("image", 0.5, 0, "width", 1, source=self.picture)
        edges = {"top": "top", "bottom": "bottom", "left": "left", "source": self.blocks}
        made.quad(right="edge", fill_color="colour", line_color=None, **edges)
        self.targets = made.quad(right="right", fill_alpha=0, line_color=None, **edges)
        made.text(
            "centre",
            "middle",
            "label",
            source=self.blocks,
            text_color="white",
            text_align="center",
            text_baseline="middle",
            text_font_size="0.8em",
            text_font_style="bold",
        )
        outline = {
            "fill_alpha": 0,
            "line_color": None,
            "hover_line_color": INK,
            "hover_fill_alpha": 0,
        }
        rows = made.quad(0.5, "right", "top", "bottom", source=self.rows, **outline)
        tip = '<div style="max-width: 26em; color: #111"><b>@name</b><br>@words</div>'
        made.add_tools(HoverTool(renderers=[rows], tooltips=tip, visible=False))
        for renderer in made.renderers:
            renderer.nonselection_glyph = None
        made.grid.visible = False
        made.yaxis.ticker = []
        made.yaxis.axis_line_color = None
        made.xaxis.ticker.min_interval = 1
        self.legend = add_state_legend(made, "below" if narrow else "right")

    def load(self, key: StateKey) -> None:
        self.key = key
        self.legend.data = entries = key.entries(10 if self.narrow else 16)
        if self.narrow:
            columns = LEGEND_WIDTH // (4 + max(map(len, entries["name"])))
            # A taller legend would crowd out the rows, which name their states when pointed at.
            self.figure.legend.update(ncols=columns, visible=len(entries["name"]) <= 2 * columns)
        self.figure.xaxis.axis_label = key.axis_label
        self.figure.x_range.update(start=0.5 - STRIPE * 1.15 * key.length, end=key.length + 0.5)

    def show(self, blocks: Sequence[tuple[int, Indices]], palette: Palette) -> None:
        """Draw each (group, its sequences), from the top down."""
        blocks = [(group, indices) for group, indices in blocks if len(indices)]
        groups = np.array([group for group, _ in blocks], np.int64)
        heights = np.array([len(indices) for _, indices in blocks], np.int64)
        indices = np.concatenate([[], *(indices for _, indices in blocks)]).astype(np.int64)
        total, length = max(len(indices) + len(blocks) - 1, 1), self.key.length
        tops = total - (np.cumsum(heights + 1) - heights - 1)
        lines = total - 1 - np.arange(len(indices)) - np.repeat(np.arange(len(blocks)), heights)
        image = np.zeros((total, length, 4), np.uint8)
        image[lines] = self.key.paint(indices)
        image[lines[~np.repeat(palette.lit(groups), heights)], :, 3] &= FADED_ALPHA
        self.picture.data = {"image": [image.view(np.uint32)[..., 0]], "width": [length]}
        across = np.ones(len(blocks)) * STRIPE * length
        self.blocks.data = {
            "top": tops / total,
            "bottom": (tops - heights) / total,
            "middle": (tops - heights / 2) / total,
            "left": 0.5 - 1.15 * across,
            "centre": 0.5 - 0.65 * across,
            "edge": 0.5 - 0.15 * across,
            "right": 0.5 + across / STRIPE,
            "colour": palette.colours(groups),
            "label": [
                str(g + 1) * bool(g >= 0 and h > total / 25)
                for g, h in zip(groups, heights, strict=True)
            ],
            "group": groups,
        }
        self.rows.data = {
            "top": (lines + 1) / total,
            "bottom": lines / total,
            "right": np.full(len(lines), length + 0.5),
            "number": indices + 1,
            "name": summaries.identify(self.key.data, indices),
            "words": [summaries.spell_runs(self.key.data, index) for index in indices],
        }


def share_out(sizes: np.ndarray, rows: int) -> Indices:
    """Rows for each cluster: in proportion to its size, but at least two."""
    return np.minimum(sizes, np.maximum(np.rint(rows * sizes / sizes.sum()), 2)).astype(np.int64)


def clusters_plot(result: Any, palette: Palette, name: str = "clusters") -> Plot:
    carpet = Carpet("Each cluster's most typical sequences", name)
    carpet.load(StateKey(result.data))
    carpet.show(leading_blocks(result, "Typical first"), palette)
    return Plot(
        carpet.figure, "A row is a sequence and a colour a state. Larger clusters get more rows."
    )


def leading_blocks(result: Any, order: str, rows: int = 80) -> list[tuple[int, Indices]]:
    """The first sequences of every cluster."""
    heights = enumerate(share_out(result.sizes, rows))
    return [(k, summaries.ranked(result, k, order, height)) for k, height in heights if height]


class Shares:
    """The states' shares at each position, stacked."""

    caption = "The share of sequences in each state. What is left blank has ended or is missing."

    def __init__(self, result: Any, key: StateKey) -> None:
        self.result, self.key = result, key
        self.source = empty("state-shares", "xs ys colour")
        self.figure = made = new_figure(
            "",
            key.axis_label,
            "share of sequences",
            x_range=(0.5, key.length + 0.5),
            y_range=(0, 1),
        )
        bands = made.patches("xs", "ys", fill_color="colour", line_color=None, source=self.source)
        made.add_tools(HoverTool(renderers=[bands], tooltips=[("state", "@name")], visible=False))
        made.yaxis.formatter = NumeralTickFormatter(format="0%")
        made.xaxis.ticker.min_interval = 1
        made.grid.visible = False

    def show(self, cluster: int | None) -> None:
        entries, length = self.key.entries(60), self.key.length
        shares = summaries.state_shares(self.result, cluster, self.key.states, length)
        levels = np.vstack([np.zeros(length), shares.cumsum(0)]).repeat(2, axis=1)
        xs, bands = (np.arange(length + 1) + 0.5).repeat(2)[1:-1], range(len(entries["name"]))
        self.source.data = {
            "xs": [np.append(xs, xs[::-1]) for _ in bands],
            "ys": [np.append(levels[band], levels[band + 1, ::-1]) for band in bands],
            **entries,
        }
        whose = "all sequences" if cluster is None else f"cluster {cluster + 1}"
        self.figure.title.text = f"States over time in {whose}"

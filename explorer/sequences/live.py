"""The Search tab: the criterion move by move, the clusters' family tree, and the sequences."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import panel as pn
from bokeh.models import DataRange1d, HoverTool, LinearAxis, Range1d, TapTool
from panel.viewable import Viewable

from engine.data import Sequences
from engine.search import Step
from engine.sequences.counting import Floats, Indices
from engine.sequences.pictures import Clusters, Picture, flows
from explorer.sequences.rows import Carpet, StateKey, share_out
from explorer.workbench.palette import ACCENT, INK, KEPT, REJECTED, Palette
from explorer.workbench.panes import card
from explorer.workbench.plots import Plot, empty, new_figure, select_on_tap, with_thousands

MARKERS = {
    "split": "triangle",
    "merge": "inverted_triangle",
    "reseed": "diamond",
    "shake": "diamond",
}
HELD_OUT = "#B05FC4"
GENERATIONS = 9  # Models in the family tree; a longer history is thinned evenly.
NODE = 0.16  # Half the width of a cluster's bar, where generations are 1 apart.
STRAY = 0.15  # A flow that is less than this part of both its clusters is not drawn.
ROWS = 64


class Progress:
    """The score of each trial, against the model that the search stands at."""

    caption = "▲ split, ▼ merge, ◆ rearrange. Filled green: kept. Hollow red: rejected."

    def __init__(self) -> None:
        self.trials = empty("trials", "step bits marker line fill")
        self.standing = empty("standing", "step bits held_out")
        self.figure = made = new_figure("Score of each move", "step", "bits", x_range=Range1d(0, 1))
        line = made.line("step", "bits", source=self.standing, color=INK, line_width=2)
        marks = made.scatter(
            "step",
            "bits",
            marker="marker",
            size=11,
            line_color="line",
            fill_color="fill",
            line_width=1.5,
            source=self.trials,
        )
        made.y_range.renderers = [line, marks]
        made.extra_y_ranges = {"held_out": DataRange1d()}
        tested = made.line(
            "step",
            "held_out",
            source=self.standing,
            color=HELD_OUT,
            line_width=2.5,
            y_range_name="held_out",
        )
        made.extra_y_ranges["held_out"].renderers = [tested]
        with_thousands(made.yaxis)
        made.xaxis.ticker.min_interval = 1
        made.min_border_left = 78
        self.axis = LinearAxis(
            y_range_name="held_out", axis_label="held-out bits an event (purple)", visible=False
        )
        made.add_layout(self.axis, "right")
        tip = '<div style="max-width: 22em; color: #111">@sentence</div>'
        made.add_tools(HoverTool(renderers=[marks], tooltips=tip, visible=False))

    def show(self, steps: Sequence[Step[Picture]]) -> None:
        numbered = list(enumerate(steps, 1))
        tried = [(number, step) for number, step in numbered if step.picture.trial_bits is not None]
        colours = [{True: KEPT, False: REJECTED, None: ACCENT}[step.kept] for _, step in tried]
        self.trials.data = {
            "step": np.array([number for number, _ in tried], float),
            "bits": np.array([step.picture.trial_bits for _, step in tried], float),
            "marker": [MARKERS.get(step.kind, "circle") for _, step in tried],
            "line": colours,
            "fill": [colour + "00" * (colour == REJECTED) for colour in colours],
            "sentence": [step.sentence for _, step in tried],
        }
        models = [(number, model) for number, step in numbered if (model := step.picture.clusters)]
        rows = [(number, model.bits, model.held_out_bits) for number, model in models]
        number, bits, held_out = np.array(rows, float).reshape(-1, 3).T.copy()
        self.standing.data = {"step": number, "bits": bits, "held_out": held_out}
        self.figure.x_range.end = 10 * (len(steps) // 10 + 1)
        if models:
            self.axis.visible = models[0][1].held_out_bits is not None


class FamilyTree:
    """The models that the search has stood at, left to right, joined by their sequences."""

    caption = "A bar is a cluster, as tall as its share. Ribbons follow the sequences."

    def __init__(self) -> None:
        self.bars = empty("family", "left right top bottom colour")
        self.ribbons = empty("family-ribbons", "xs ys colour")
        self.counts = empty("family-counts", "x count")
        self.figure = made = new_figure(
            "Family tree",
            "clusters in each model kept",
            None,
            x_range=Range1d(0, 1),
            y_range=(1.09, -0.01),
            name="family-plot",
        )
        made.patches(
            "xs", "ys", fill_color="colour", fill_alpha=0.45, line_color=None, source=self.ribbons
        )
        bars = made.quad(
            "left", "right", "top", "bottom", fill_color="colour", line_color=None, source=self.bars
        )
        bars.nonselection_glyph = None
        made.text(
            "x",
            1.085,
            "count",
            source=self.counts,
            text_align="center",
            text_color=INK,
            text_font_size="0.9em",
        )
        made.add_tools(
            TapTool(renderers=[bars], visible=False),
            HoverTool(renderers=[bars], tooltips=[("share", "@share{0.0%}")], visible=False),
        )
        made.xaxis.ticker = []
        made.grid.visible = False

    def show(self, models: list[Clusters], groups: Indices, palette: Palette) -> None:
        """`groups` maps a cluster's id to its group in the palette."""
        if len(models) > GENERATIONS:
            models = [models[i] for i in np.linspace(0, len(models) - 1, GENERATIONS).astype(int)]
        sizes = [len(model.ids) for model in models]
        x = np.repeat(np.arange(len(models), dtype=float), sizes)
        edges = np.hstack([np.empty((2, 0)), *map(_stack, models)])
        own = groups[[name for model in models for name in model.ids]]
        self.bars.data = {
            "left": x - NODE,
            "right": x + NODE,
            "top": edges[0],
            "bottom": edges[1],
            "colour": palette.colours(own),
            "group": own,
            "share": np.concatenate([[], *(model.weights for model in models)]),
        }
        outlines = defaultdict(list)
        for place, (before, after) in enumerate(pairwise(models)):
            for target, outline in zip(*_ribbons(before, after), strict=True):
                outlines[groups[after.ids[target]]].append(outline + np.array([[place], [0]]))
        joined = [np.hstack(parts).astype(np.float32) for parts in outlines.values()]
        self.ribbons.data = {
            "xs": [xs for xs, _ in joined],
            "ys": [ys for _, ys in joined],
            "colour": palette.colours(list(outlines)),
        }
        self.counts.data = {"x": np.arange(len(models)), "count": list(map(str, sizes))}
        self.figure.x_range.update(start=-2 * NODE, end=max(len(models), 3) - 1 + 2 * NODE)


def _stack(model: Clusters) -> Floats:
    """The top and the bottom of each cluster's bar, with a tenth of the height left for gaps."""
    count = len(model.ids)
    gaps = np.linspace(0, 0.1, count) if count > 1 else 0.05
    bottoms = 0.9 * model.weights.cumsum() + gaps
    return np.array([bottoms - 0.9 * model.weights, bottoms])


def _ribbons(before: Clusters, after: Clusters) -> tuple[Indices, Floats]:
    """Each flow's target, and its outline (flows, x or y, points), which ends in a NaN."""
    counts = flows(before, after)
    counts *= (counts >= STRAY * counts.sum(1, keepdims=True)) | (counts >= STRAY * counts.sum(0))
    sources, targets = np.nonzero(counts)

    def ends(model: Clusters, table: Indices, own: Indices, other: Indices) -> Floats:
        top, bottom = _stack(model)[:, own]
        reached = table.cumsum(1)[own, other]
        return (
            top
            + (bottom - top) * np.array([reached - table[own, other], reached]) / table.sum(1)[own]
        )

    start, stop = ends(before, counts, sources, targets), ends(after, counts.T, targets, sources)
    along = np.linspace(0, 1, 9)
    upper, lower = start[..., None] + (stop - start)[..., None] * along**2 * (3 - 2 * along)
    ys = np.hstack([upper, lower[:, ::-1], np.full((len(sources), 1), np.nan)])
    xs = NODE + (1 - 2 * NODE) * np.concatenate([along, along[::-1], [np.nan]])
    return targets, np.stack(np.broadcast_arrays(xs, ys), axis=1)


def _generations(steps: Sequence[Step[Picture]]) -> list[Clusters]:
    """The models stood at. One that only refines the last takes its place."""
    models: list[Clusters] = []
    for step in steps:
        model = step.picture.clusters
        if model and step.kind != "done":
            if models and models[-1].ids == model.ids:
                models.pop()
            models.append(model)
    return models


def _groups(models: list[Clusters], last: Step[Picture] | None) -> Indices:
    """Each id's group: its number in the result, or else one past the result's."""
    final = list(last.picture.earlier_ids) if last else []
    ids = range(max(final + [max(model.ids) for model in models], default=0) + 1)
    return np.argsort(final + [name for name in ids if name not in final])


class LiveSequences:
    def __init__(self, select: Callable[[int | None], None]) -> None:
        self._progress, self._tree = Progress(), FamilyTree()
        self._carpet = carpet = Carpet("The sequences, by cluster", "live-rows", narrow=True)
        carpet.figure.add_tools(TapTool(renderers=[carpet.targets], visible=False))
        self._drawn: object = None
        for source in (carpet.blocks, self._tree.bars):
            select_on_tap(source, select)
        self.layout: Viewable = pn.Row(
            card(Plot(self._progress.figure, Progress.caption)),
            card(Plot(self._tree.figure, FamilyTree.caption)),
            card(Plot(carpet.figure, "A sample: a row is a sequence, and a colour a state.")),
            sizing_mode="stretch_both",
        )

    def load(self, data: Sequences) -> None:
        self._carpet.load(StateKey(data))
        self._drawn = None

    def show(
        self, steps: Sequence[Step[Picture]], palette: Palette, last: Step[Picture] | None
    ) -> None:
        self._progress.show(steps)
        models = _generations(steps)
        if self._drawn == (models, palette, last):
            return
        self._drawn = models, palette, last
        groups, shown = _groups(models, last), steps[-1].picture.shown
        self._tree.show(models, groups, palette)
        blocks = [(-1, shown[:ROWS])]
        if models:
            labels, ids = models[-1].labels, models[-1].ids
            heights = share_out(np.bincount(labels, minlength=len(ids)), ROWS)
            blocks = [
                (groups[name], shown[labels == k][: heights[k]]) for k, name in enumerate(ids)
            ]
        self._carpet.show(blocks, palette)

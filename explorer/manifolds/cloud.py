"""A table's points and the flats among them, in two dimensions or three."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from bokeh.models import HoverTool, TapTool
from numpy.typing import ArrayLike, NDArray

from engine.manifolds import ManifoldResult
from engine.manifolds.clusters import Cluster
from engine.manifolds.kernels import Floats, Indices
from engine.manifolds.pictures import Patch, Projection, Sample
from engine.words import counted
from explorer.manifolds.frames import Axes, Box, extent
from explorer.manifolds.wording import sample_note
from explorer.workbench.palette import Palette
from explorer.workbench.plots import Plot, on_tap

MOST_PLANES, MOST_NUMBERED = 6, 16
"""With more clusters than these, planes and then even lines and numbers would hide the points."""
DOT_SIZES = (200, 1500), (8, 4.5)
"""From so many points to so many, a dot shrinks from so many pixels to so many."""
TRIAL = "#E0245E"
"""The trial flat and the points near it. No cluster has this colour."""
TRIAL_RGBA = int(f"{TRIAL[1:]}FF", 16)
BADGE_OUT, BADGE_LIFT = 1.14, 18
"""A number stands just past its flat's end, or some pixels above a ball that it might hide."""
BYSTANDER_ALPHA = 0x48
"""Rows that a view is not about, but that show what its subject stands out from."""


@dataclass(frozen=True)
class Outline:
    patch: Patch
    colour: str
    badge: str


def usual_projection(sample: Sample, most: int = 3) -> Projection:
    """The columns themselves if `most` axes hold them, and otherwise principal axes."""
    if len(sample.columns) <= most:
        return sample.by_columns(*sample.columns)
    return principal_projection(sample, most)


def principal_projection(sample: Sample, axes: int) -> Projection:
    """The second axis goes up the page, so that a third is the one seen foreshortened."""
    plain, order = sample.by_principal_axes(axes), [0, *range(axes - 1, 0, -1)]
    return Projection(
        tuple(plain.names[k] for k in order), plain.matrix[order], plain.offset[order]
    )


def faint(colours: NDArray[np.uint32], alpha: ArrayLike = BYSTANDER_ALPHA) -> NDArray[np.uint32]:
    """RGBA colours, no more opaque than `alpha`."""
    return colours & 0xFFFFFF00 | np.minimum(colours & 0xFF, alpha).astype(np.uint32)


def result_caption(result: ManifoldResult) -> str:
    if not result.count:
        return "No row is in a cluster."
    if not result.dimensions.any():
        return "Each cluster is a ball around a centre. Grey rows are in no cluster."
    flats = "Select a cluster for its flat" if result.count > MOST_PLANES else "Flats are outlined"
    higher = " (two axes at most)" * bool(result.dimensions.max() > 2)
    return f"{flats}{higher}. Grey rows are in no cluster."


def outlines(
    patches: Mapping[int, Patch], palette: Palette, group_of: Callable[[int], int] = int
) -> list[Outline]:
    """The flats to draw. `group_of` gives the group whose colour each key of `patches` takes."""
    if palette.selected is None and len(patches) > MOST_NUMBERED:
        return []
    if palette.selected is None and len(patches) > MOST_PLANES:
        patches = {key: _middle(p) if p.dimension > 1 else p for key, p in patches.items()}
    return [
        Outline(patch, palette.colour(group_of(key)), str(key + 1))
        for key, patch in patches.items()
        if palette.selected in (None, group_of(key))
    ]


def _middle(patch: Patch) -> Patch:
    return Patch(patch.origin, patch.basis[:0], patch.low[:0], patch.high[:0])


class Cloud:
    """Nothing shows until `paint`. With a projection onto three axes, it can be turned."""

    def __init__(
        self,
        title: str,
        sample: Sample,
        projection: Projection,
        name: str,
        lines: Sequence[Patch] = (),
    ) -> None:
        self._lines = lines
        self.frame = frame = (Box if len(projection.names) == 3 else Axes)(title, name)
        self.figure = made = frame.figure
        self._points = frame.source(f"{name}-points")
        self._flats, self._badges = frame.source(f"{name}-flats"), frame.source()
        self._groups = np.zeros(0, int)
        self._dots = made.scatter(
            frame.x, frame.y, source=self._points, fill_color="colour", line_color=None
        )
        self._dots.nonselection_glyph = None
        made.patches(
            frame.x,
            frame.y,
            source=self._flats,
            color="colour",
            fill_alpha=0.13,
            line_width="width",
        )
        made.text(
            frame.x,
            frame.y,
            "badge",
            source=self._badges,
            anchor="center",
            y_offset="lift",
            text_color="white",
            text_font_size="1em",
            text_font_style="bold",
            background_fill_color="colour",
            padding=(6, 2),
            border_radius=8,
            border_line_color="white",
        )
        made.add_tools(
            HoverTool(renderers=[self._dots], tooltips="row @row{0,0}", limit=3, visible=False)
        )
        self.project(sample, projection)

    @classmethod
    def of(cls, result: ManifoldResult, title: str, projection: Projection) -> "Cloud":
        """A result's sample, turned so that its lines show."""
        lines = [each.patch for each in result.clusters if each.dimension == 1]
        return cls(title, result.sample, projection, "cloud", lines)

    def suits(self, projection: Projection) -> bool:
        return isinstance(self.frame, Box) == (len(projection.names) == 3)

    def project(self, sample: Sample, projection: Projection) -> None:
        self.sample, self._projection = sample, projection
        places, names = self._places(sample.points), projection.names
        if len(names) == 1:
            places[:, 1] = np.random.default_rng(0).uniform(-1, 1, len(places))
            names = (*names, "spread out at random")
        self._low, self._high = low, high = extent(places)
        self._strays = int(((places < low) | (places > high)).any(1).sum())
        self.frame.fit(names, places)
        if isinstance(self.frame, Box):
            ends = [projection(line.outline()) for line in self._lines]
            self.frame.aim(places, np.reshape(ends, (-1, 2, 3)))
        self._dots.glyph.size = float(np.interp(len(places), *DOT_SIZES))
        self._points.data = {
            **self.frame.coordinates(places),
            "row": (sample.rows + 1).astype(np.int32),
            "colour": np.zeros(len(places), np.uint32),
        }

    def paint(self, groups: Indices, colours: NDArray[np.uint32], flats: list[Outline]) -> None:
        """`groups` is what a click on each point selects."""
        self._groups = groups
        self._points.data.update(colour=colours)
        corners = [self._places(flat.patch.outline()) for flat in flats]
        shapes = [self.frame.coordinates(each) for each in corners]
        ends = np.reshape([_badge_place(each) for each in corners], (-1, len(self._low)))
        badges = self.frame.coordinates(ends.clip(self._low, self._high))
        self._flats.data = {
            **{key: [shape[key] for shape in shapes] for key in badges},
            "colour": [flat.colour for flat in flats],
            "width": [3 if flat.patch.dimension == 1 else 1.5 for flat in flats],
        }
        self._badges.data = {
            **badges,
            "colour": [flat.colour for flat in flats],
            "lift": [0 if flat.patch.dimension else -BADGE_LIFT for flat in flats],
            "badge": [flat.badge for flat in flats],
        }

    def paint_result(self, result: ManifoldResult, palette: Palette) -> None:
        labels = result.labels[self.sample.rows]
        drawn = outlines(result.picture().patches, palette)
        self.paint(labels, palette.colours(labels), drawn)

    def paint_cluster(self, cluster: Cluster, palette: Palette, outlined: bool = True) -> None:
        labels = cluster.result.labels[self.sample.rows]
        colours = palette.selecting(None).colours(labels)
        flats = outlines({cluster.label: cluster.patch}, palette.selecting(None)) * outlined
        self.paint(labels, np.where(labels == cluster.label, colours, faint(colours)), flats)

    def on_tap(self, select: Callable[[int], None]) -> None:
        self.figure.add_tools(TapTool(renderers=[self._dots], visible=False))
        on_tap(self._points, lambda point: select(int(self._groups[point])))

    def plot(self, caption: str, rows: int) -> Plot:
        """With a caption that also says how to turn it, and what of `rows` rows is left out."""
        turning = " Drag to turn it." * isinstance(self.frame, Box)
        strays = f" Off the plot: {counted(self._strays, 'far stray')}." * (self._strays > 0)
        return Plot(
            self.figure, caption + turning + sample_note(len(self.sample.rows), rows) + strays
        )

    def _places(self, points: Floats) -> Floats:
        places = self._projection(points)
        return np.pad(places, ((0, 0), (0, 1))) if places.shape[1] == 1 else places


def _badge_place(corners: Floats) -> Floats:
    middle = corners.mean(0)
    return middle + BADGE_OUT * (corners[1:3].mean(0) - middle) if len(corners) > 1 else middle

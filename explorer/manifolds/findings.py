"""The sections that say what was found: equations, rows, outliers and agreement with labels."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import panel as pn
from bokeh.models import Slope
from panel.viewable import Viewable

from engine.manifolds import ManifoldResult
from engine.manifolds.clusters import Cluster
from engine.manifolds.equations import Equation
from engine.manifolds.kernels import Indices
from engine.manifolds.pictures import SHOWN, Projection, Sample
from engine.words import counted
from explorer.manifolds.agreement import AgreementPlot, classes, label_columns
from explorer.manifolds.cloud import TRIAL_RGBA, Cloud, faint, outlines, usual_projection
from explorer.manifolds.parts import (
    focused,
    following,
    message,
    of_clusters,
    tappable_cloud,
)
from explorer.manifolds.wording import cluster_title
from explorer.workbench.contract import Scene
from explorer.workbench.forms import choice
from explorer.workbench.panes import card, table, text

LISTED_CLUSTERS, LISTED_EQUATIONS = 8, 4
"""How much is written out until a cluster is selected."""
LISTED_ROWS, LISTED_COLUMNS = 10_000, 30
WORST_ROWS, WORST_DRAWN = 20, 80
LINE_LENGTH = 64
"""Equations longer than this wrap, so they are set apart."""


@of_clusters
def equations(scene: Scene) -> Viewable:
    result = scene.result

    def build() -> list[Viewable]:
        cluster = focused(result, scene.palette)
        whole = scene.palette.selected is not None or result.count == 1
        listed = [cluster] if whole else result.clusters[:LISTED_CLUSTERS]
        blocks = [part for each in listed for part in _equation_block(scene, each, whole)]
        note = "± is the root mean square error."
        note += " Select a cluster to see it alone and in full." * (not whole)
        words = pn.Column(
            text(note, "caption"), *blocks, sizing_mode="stretch_both", scroll="y-auto"
        )
        return [words, _equation_card(scene, cluster)]

    return following(scene, build)


def _equation_block(scene: Scene, cluster: Cluster, whole: bool) -> list[Viewable]:
    lines = [str(each).replace("± ", "±\N{NO-BREAK SPACE}") for each in cluster.equations]
    if not whole and len(lines) > LISTED_EQUATIONS + 1:
        lines[LISTED_EQUATIONS:] = [f"and {len(lines) - LISTED_EQUATIONS:,} more"]
    heading = text(cluster_title(cluster), "heading", margin=(10, 10, 0, 10))
    wrapping = max(map(len, lines)) > LINE_LENGTH
    body = text(
        ("\n\n" if wrapping else "\n").join(lines), margin=(0, 10), css_classes=["equations"]
    )
    bar = {
        "border-left": f"5px solid {scene.palette.colour(cluster.label)}",
        "padding-left": "10px",
    }
    heading.styles = heading.styles | bar
    body.styles = body.styles | bar | {"line-height": "1.15" if wrapping else "1.6"}
    return [heading, body]


def _equation_card(scene: Scene, cluster: Cluster) -> Viewable:
    sample, name = scene.result.sample, f"Cluster {cluster.label + 1}"
    if equation := next((each for each in cluster.equations if each.terms), None):
        cloud = tappable_cloud(
            scene, f"{name}: how well an equation fits", _sides(sample, equation)
        )
        colour = scene.palette.colour(cluster.label)
        cloud.figure.add_layout(Slope(gradient=1, y_intercept=0, line_color=colour, line_width=2))
        caption = "On the line, the equation is exact."
    else:
        cloud = tappable_cloud(scene, f"{name}: where it lies", usual_projection(sample, 2))
        caption = "Its equations give only its centre."
    cloud.paint_cluster(cluster, scene.palette, outlined=not equation)
    return card(cloud.plot(caption, len(scene.result.data)))


def _sides(sample: Sample, equation: Equation) -> Projection:
    """Onto an equation's right side and its left."""
    columns = sample.by_columns(*equation.terms, equation.column)
    weights = np.array([[*equation.terms.values(), 0], [0] * len(equation.terms) + [1]])
    names = (f"{equation.column}, by the equation", equation.column)
    offset = weights @ columns.offset + [equation.constant, 0]
    return Projection(names, weights @ columns.matrix, offset)


def _listing(result: ManifoldResult, rows: Indices, words: str, clusters: bool) -> Viewable:
    """A table of these rows under some words."""
    words += f" The first {LISTED_ROWS:,} are listed; Export has all." * (len(rows) > LISTED_ROWS)
    rows = rows[:LISTED_ROWS]
    found = pd.DataFrame({"row": rows + 1})
    if clusters:
        names = [*map(str, range(1, result.count + 1)), "none"]
        found["cluster"] = pd.Categorical.from_codes(result.labels[rows] % len(names), names, True)
    if result.count:
        found["distance"] = result.distances[rows]
    found = pd.concat([found, result.data.listing(rows).iloc[:, :LISTED_COLUMNS]], axis=1)
    return pn.Column(
        text(words, css_classes=["rows-note"]),
        table(found, page_size=None, sizing_mode="stretch_both"),
        sizing_mode="stretch_both",
    )


def _measured(scene: Scene, build: Callable[[], Viewable]) -> Viewable:
    """What `build` makes once every row's distance is known, which can take a second."""
    place = pn.Column(message("Measuring the distances."), sizing_mode="stretch_both")
    scene.compute(lambda: scene.result.distances, lambda _: setattr(place, "objects", [build()]))
    return place


def rows(scene: Scene) -> Viewable:
    result = scene.result

    def build() -> list[Viewable]:
        if scene.palette.selected is None or not result.count:
            shown, title = np.arange(len(result.data)), f"All {len(result.data):,} rows"
        else:
            cluster = focused(result, scene.palette)
            shown, title = cluster.rows, cluster_title(cluster)
        about = " Distance is to the row's flat, or an outlier's nearest, in scaled units."
        return [_listing(result, shown, f"{title}.{about * (result.count > 0)}", clusters=True)]

    return _measured(scene, lambda: following(scene, build))


def outliers(scene: Scene) -> Viewable:
    result = scene.result

    def build() -> Viewable:
        shown, words = _worst_rows(result)
        title = "The outliers" if len(result.outliers) else "The rows that fit worst"
        cloud = tappable_cloud(scene, title, projection := usual_projection(result.sample))
        # A large table's sample would miss the very rows that head the list.
        drawn = pd.unique(np.append(shown[:WORST_DRAWN], result.sample.rows))[:SHOWN][::-1]
        cloud.project(sample := Sample.of(result.data, drawn, result.space), projection)
        labels, listed = result.labels[sample.rows], np.isin(sample.rows, shown)

        def paint() -> None:
            colours = faint(scene.palette.colours(labels))
            colours[listed] = TRIAL_RGBA
            cloud.paint(labels, colours, outlines(result.picture().patches, scene.palette))

        paint()
        scene.on_select(paint)
        listing = _listing(result, shown, words, clusters=not len(result.outliers))
        plot = cloud.plot("The listed rows are red.", len(result.data))
        return pn.Row(listing, card(plot), sizing_mode="stretch_both")

    return _measured(scene, build)


def _worst_rows(result: ManifoldResult) -> tuple[Indices, str]:
    """The outliers or, if there are none, the rows nearest to being so; and words for them."""
    if count := len(result.outliers):
        shown, order = result.outliers, ", the farthest from any flat first" * (result.count > 0)
        words = f"{counted(count, 'outlier')}{order}."
    else:
        shown = np.flatnonzero(result.labels >= 0)
        count = min(WORST_ROWS, len(shown))
        words = f"No outliers. These {count} rows lie farthest from their flats."
    if skipped := int(np.sum(result.labels < 0)) - len(result.outliers):
        words += f" {counted(skipped, 'row')} with an empty cell could not be placed."
    return shown[np.argsort(-result.distances[shown], kind="stable")[:count]], words


class _Comparison:
    """The clusters against a chosen column of labels, as counts and as points."""

    def __init__(self, scene: Scene, options: list[str]) -> None:
        self._scene, self._plots = scene, pn.Row(sizing_mode="stretch_both")
        self._column = choice(scene, "Compare with", options, self._draw, width=320)
        controls = [self._column] if len(options) > 1 else []
        self.layout = pn.Column(*controls, self._plots, sizing_mode="stretch_both")
        self._draw()
        scene.on_select(self._paint)

    def _draw(self) -> None:
        scene, result, sample = self._scene, self._scene.result, self._scene.result.sample
        known = classes(result.data, self._column.value)
        self._counts = AgreementPlot(result, known, scene.palette)
        self._counts.on_tap(scene.select)
        self._cloud = Cloud.of(result, "The rows by their labels", usual_projection(sample))
        self._groups = self._counts.groups[known.labels[sample.rows]]
        self._paint()
        points = self._cloud.plot("A label takes its cluster's colour.", len(result.data))
        self._plots.objects = [card(self._counts.plot), card(points)]

    def _paint(self) -> None:
        self._counts.recolour(self._scene.palette)
        self._cloud.paint(self._groups, self._scene.palette.colours(self._groups), [])


def agreement(scene: Scene) -> Viewable:
    if options := label_columns(scene.result.data):
        return _Comparison(scene, options).layout
    return message("This table has no column of labels to compare the clusters with.")

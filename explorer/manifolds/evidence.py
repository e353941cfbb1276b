"""The sections that show why a cluster is one: its distances, its dimension and its bits."""

import panel as pn
from panel.viewable import Viewable

from explorer.manifolds.histogram import DistancePlot
from explorer.manifolds.lengths import RULES, BitsPlot, EpsilonPlot, dimension_plot
from explorer.manifolds.parts import (
    PICK_ANOTHER,
    edge_on,
    focused,
    of_clusters,
    tappable_cloud,
)
from explorer.workbench.contract import Scene
from explorer.workbench.forms import choice
from explorer.workbench.panes import card, text


@of_clusters
def distances(scene: Scene) -> Viewable:
    result, histogram = scene.result, DistancePlot("distances")
    cloud = tappable_cloud(scene, "The same flat, edge-on", edge_on(focused(result, scene.palette)))

    def draw() -> None:
        cluster = focused(result, scene.palette)
        histogram.show_cluster(cluster, scene.palette)
        cloud.project(result.sample, edge_on(cluster))
        cloud.paint_cluster(cluster, scene.palette)

    draw()
    scene.on_select(draw)
    points = cloud.plot("Click a row to see its cluster's distances.", len(result.data))
    return pn.Row(card(histogram.plot), card(points), sizing_mode="stretch_both")


@of_clusters
def dimension(scene: Scene) -> Viewable:
    plots = pn.Row(sizing_mode="stretch_both")

    def draw() -> None:
        cluster, chosen = focused(scene.result, scene.palette), RULES[rule.value]
        stairs = EpsilonPlot(cluster, chosen, scene.palette)
        stairs.on_tap(lambda epsilon: scene.change(epsilon=epsilon))
        plots.objects = [card(dimension_plot(cluster, chosen, scene.palette)), card(stairs.plot)]
        scene.compute(stairs.measure, stairs.show)

    rule = choice(scene, "Count the bits by", list(RULES), draw, width=320)
    draw()
    scene.on_select(draw)
    hint = text(PICK_ANOTHER * (scene.result.count > 1), "caption", align="center")
    return pn.Column(
        pn.Row(rule, hint, sizing_mode="stretch_width"), plots, sizing_mode="stretch_both"
    )


def bits(scene: Scene) -> Viewable:
    charts = [BitsPlot(scene.result, scene.palette, each_row) for each_row in (False, True)]

    def recolour() -> None:
        for chart in charts:
            chart.recolour(scene.palette)

    for chart in charts:
        chart.on_tap(scene.select)
    scene.on_select(recolour)
    return pn.Row(*(card(chart.plot) for chart in charts), sizing_mode="stretch_both")

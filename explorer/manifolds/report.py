"""A result's plots, for the report."""

from collections.abc import Iterator

from engine.manifolds import ManifoldResult
from explorer.manifolds.agreement import TRUTH, AgreementPlot, classes
from explorer.manifolds.cloud import Cloud, result_caption, usual_projection
from explorer.manifolds.histogram import DistancePlot
from explorer.manifolds.lengths import BitsPlot, dimension_plot
from explorer.manifolds.maps import Map, map_columns
from explorer.workbench.palette import Palette
from explorer.workbench.plots import Plot

DETAILED_CLUSTERS = 4
"""The largest clusters have plots of their own."""


def report(result: ManifoldResult, palette: Palette) -> Iterator[Plot]:
    if degrees := map_columns(result.data):
        yield Map(result, degrees, palette).plot
    cloud = Cloud.of(result, "The rows and their clusters", usual_projection(result.sample))
    cloud.paint_result(result, palette)
    yield cloud.plot(result_caption(result), len(result.data))
    if result.data.truth is not None:
        yield AgreementPlot(result, classes(result.data, TRUTH), palette).plot
    yield BitsPlot(result, palette, each_row=False).plot
    for cluster in result.clusters[:DETAILED_CLUSTERS]:
        histogram = DistancePlot(f"distances-{cluster.label}")
        histogram.show_cluster(cluster, palette)
        yield histogram.plot
        yield dimension_plot(cluster, "mdl", palette)

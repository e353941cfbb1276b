"""What the sections of the Result tab are made of."""

from collections.abc import Callable

import panel as pn
from panel.viewable import Viewable

from engine.manifolds import ManifoldResult
from engine.manifolds.clusters import Cluster
from engine.manifolds.pictures import Projection
from explorer.manifolds.cloud import Cloud
from explorer.workbench.contract import Scene
from explorer.workbench.palette import Palette
from explorer.workbench.panes import text

Section = Callable[[Scene], Viewable]
PICK_ANOTHER = "The numbered buttons above pick another cluster."


def focused(result: ManifoldResult, palette: Palette) -> Cluster:
    """The selected cluster, or else the largest."""
    selected = palette.selected or 0
    return result.clusters[selected if selected < result.count else 0]


def message(words: str) -> Viewable:
    return text(words, margin=(24, 16), css_classes=["nothing-to-show"])


def of_clusters(section: Section) -> Section:
    """For a section that has nothing to show without clusters."""

    def guarded(scene: Scene) -> Viewable:
        if scene.result.count:
            return section(scene)
        return message("No cluster was found. To see the best there is, set Clusters to 1 or more.")

    return guarded


def following(scene: Scene, build: Callable[[], list[Viewable]]) -> pn.Row:
    """A row that is built again whenever the selection changes."""
    row = pn.Row(*build(), sizing_mode="stretch_both")
    scene.on_select(lambda: setattr(row, "objects", build()))
    return row


def tappable_cloud(scene: Scene, title: str, projection: Projection) -> Cloud:
    cloud = Cloud.of(scene.result, title, projection)
    cloud.on_tap(scene.select)
    return cloud


def edge_on(cluster: Cluster) -> Projection:
    sample = cluster.result.sample
    if len(sample.columns) == 1:
        return sample.by_columns(*sample.columns)
    return sample.edge_on(cluster.patch)

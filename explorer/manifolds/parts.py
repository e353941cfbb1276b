"""What the sections of the Result tab are made of."""

from collections.abc import Callable, Sequence
from typing import Any

import panel as pn
from panel.viewable import Viewable

from engine.manifolds import ManifoldResult
from engine.manifolds.clusters import Cluster
from engine.manifolds.pictures import Projection
from explorer.manifolds.cloud import Cloud
from explorer.workbench.contract import Scene
from explorer.workbench.forms import select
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


def choice(
    scene: Scene,
    label: str,
    options: Sequence[str],
    changed: Callable[[], None],
    *,
    key: str = "",
    usual: int = 0,
    width: int = 206,
) -> Any:
    """A drop-down list that keeps its value from one result to the next. Lists that share a label
    differ in `key`. At first it shows the option at `usual`."""
    key += label
    value = scene.memory[key] if scene.memory.get(key) in options else options[usual]
    made = select(label, list(options), value=value, width=width, sizing_mode=None)

    def moved(event: Any) -> None:
        scene.memory[key] = event.new
        changed()

    made.param.watch(moved, "value")
    return made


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

"""The sections that show the rows as points: in three dimensions, in two, and on a map."""

import panel as pn
from panel.viewable import Viewable

from engine.manifolds.pictures import Projection
from explorer.manifolds.cloud import Cloud, principal_projection, result_caption
from explorer.manifolds.frames import Box
from explorer.manifolds.maps import Map, map_columns
from explorer.manifolds.parts import edge_on, focused, tappable_cloud
from explorer.manifolds.wording import cluster_title
from explorer.workbench.contract import Scene
from explorer.workbench.forms import button, choice
from explorer.workbench.panes import card, text

COLUMNS, PRINCIPAL, EDGE_ON, MAP = "Columns", "Principal axes", "Edge-on", "Map"
HELP = {
    COLUMNS: "In the file's own units.",
    PRINCIPAL: "The directions in which the scaled rows spread most.",
    EDGE_ON: "Along the selected cluster's flat, so that it shows as a line or a point.",
    MAP: "By the table's latitude and longitude.",
}
AXES = {1: ("Across",), 2: ("Across", "Up"), 3: ("Across", "Back", "Up")}
TURN = 30
"""Degrees for each press of the button."""


class Points:
    """A plot on `axes` axes, or on as many as there are columns, beside the choice of them."""

    def __init__(self, scene: Scene, axes: int) -> None:
        self._scene, result = scene, scene.result
        self._axes = min(axes, len(result.columns))
        self._degrees = map_columns(result.data) if axes == 2 else None
        views = [COLUMNS, PRINCIPAL] if len(result.columns) <= 4 else [PRINCIPAL, COLUMNS]
        views = views if self._axes > 1 else [COLUMNS]
        views += [EDGE_ON] * (axes == 2 == self._axes and result.count > 0)
        views = [MAP] * (self._degrees is not None) + views
        self._view = choice(scene, "View", views, self._draw, key=str(axes))
        self._columns = [
            choice(scene, label, result.columns, self._draw, key=str(axes), usual=place)
            for place, label in enumerate(AXES[self._axes])
        ]
        self._few = "Three dimensions need three columns, and this table has fewer. " * (
            axes == 3 > self._axes
        )
        self._turn = [button("Turn", self._turn_box, icon="360")] * (self._axes == 3)
        self._side = pn.Column(width=230, margin=(8, 0))
        self._place = pn.Column(sizing_mode="stretch_both")
        self.layout = pn.Row(self._side, self._place, sizing_mode="stretch_both")
        self._draw()
        scene.on_select(self._recolour)

    def _draw(self) -> None:
        scene, view = self._scene, self._view.value
        self._shown: Cloud | Map
        if view == MAP and self._degrees:
            self._shown = Map(scene.result, self._degrees, scene.palette)
            self._shown.on_tap(scene.select)
            plot = self._shown.plot
        else:
            self._shown = cloud = tappable_cloud(scene, *self._projection())
            cloud.paint_result(scene.result, scene.palette)
            if isinstance(cloud.frame, Box):
                self._keep_angles(cloud.frame)
            plot = cloud.plot(result_caption(scene.result), len(scene.result.data))
        about = text(self._few + HELP[view], "caption", margin=(4, 12))
        self._side.objects = [self._view, *self._columns * (view == COLUMNS), about, *self._turn]
        self._place.objects = [card(plot)]

    def _projection(self) -> tuple[str, Projection]:
        result = self._scene.result
        if self._view.value == EDGE_ON:
            cluster = focused(result, self._scene.palette)
            return f"{cluster_title(cluster)}, edge-on", edge_on(cluster)
        title = "The rows and their clusters"
        if self._view.value == PRINCIPAL:
            return title, principal_projection(result.sample, self._axes)
        return title, result.sample.by_columns(*(each.value for each in self._columns))

    def _recolour(self) -> None:
        if isinstance(self._shown, Map):
            self._shown.recolour(self._scene.palette)
        elif self._view.value == EDGE_ON:
            self._draw()
        else:
            self._shown.paint_result(self._scene.result, self._scene.palette)

    def _keep_angles(self, box: Box) -> None:
        """So that moving a setting does not turn the box."""
        memory, self._box = self._scene.memory, box
        key = f"angles {self._projection()[1].names}"
        box.turn(*memory.setdefault(key, box.angles))
        box.camera.on_change("data", lambda attr, old, new: memory.update({key: box.angles}))

    def _turn_box(self) -> None:
        yaw, pitch = self._box.angles
        self._box.turn((yaw + TURN) % 360, pitch)


def in_three_dimensions(scene: Scene) -> Viewable:
    return Points(scene, 3).layout


def in_two_dimensions(scene: Scene) -> Viewable:
    return Points(scene, 2).layout

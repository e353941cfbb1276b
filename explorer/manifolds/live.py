"""The Search tab: the current trial's histogram, beside the points and the trial flat."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import panel as pn
from panel.viewable import Viewable

from engine.data import Table
from engine.manifolds.flats import noun
from engine.manifolds.pictures import Picture, Sample
from engine.search import Step
from explorer.manifolds.cloud import (
    TRIAL,
    TRIAL_RGBA,
    Cloud,
    Outline,
    faint,
    outlines,
    usual_projection,
)
from explorer.manifolds.histogram import DistancePlot
from explorer.manifolds.parts import focused
from explorer.workbench.palette import Palette
from explorer.workbench.panes import card, rewrite, text

MEASURED_ALPHA, UNMEASURED_ALPHA = 0x90, 0x38
"""In a trial the other rows fade, so that the near ones stand out by more than their hue."""
CAPTION = "Red: a trial flat and the rows near it. Grey: in no cluster."


class LiveTrials:
    def __init__(self, select: Callable[[int | None], None]) -> None:
        self._select = select
        self._histogram = DistancePlot("trial")
        self._cloud: Cloud | None = None
        self._rows = self._found = 0
        self._placed = False
        self._place = pn.pane.Bokeh(sizing_mode="stretch_both", margin=0)
        self._caption = text("", "caption")
        points = pn.Column(self._place, self._caption, sizing_mode="stretch_both", margin=(2, 6))
        self.layout: Viewable = pn.Row(
            card(self._histogram.plot), points, sizing_mode="stretch_both"
        )

    def load(self, data: Table) -> None:
        self._rows, self._placed = len(data), False

    def show(self, steps: Sequence[Step[Any]], palette: Palette, last: Step[Any] | None) -> None:
        self._found = last.result.count if last else 0
        self._show_points(steps[-1].picture, palette, _groups(steps[-1], last))
        result = steps[-1].result
        if result is not None and result.count:
            self._histogram.show_cluster(focused(result, palette), palette)
            return
        for number in range(len(steps), 0, -1):
            if trial := steps[number - 1].picture.trial:
                past = number < len(steps)
                heading = f"{'Last trial' if past else 'Trial'}: {noun(trial.patch.dimension)}"
                self._histogram.show_trial(trial.histogram, TRIAL, heading, past)
                return
        self._histogram.clear()

    def _show_points(self, picture: Picture, palette: Palette, groups: dict[int, int]) -> None:
        by_id = np.full(max(groups, default=0) + 2, -1)
        by_id[list(groups)] = list(groups.values())
        labels = by_id[picture.labels]
        colours = palette.colours(labels)
        flats = outlines(picture.patches, palette, groups.__getitem__)
        if trial := picture.trial:
            colours = faint(colours, np.where(trial.pool, MEASURED_ALPHA, UNMEASURED_ALPHA))
            colours[trial.near] = TRIAL_RGBA
            flats.append(Outline(trial.patch, TRIAL, "trial"))
        self._cloud_of(picture.sample).paint(labels, colours, flats)

    def _cloud_of(self, sample: Sample) -> Cloud:
        cloud = self._cloud
        if cloud and self._placed and np.array_equal(cloud.sample.points, sample.points):
            return cloud
        self._placed = True
        projection = usual_projection(sample)
        if cloud and cloud.suits(projection):
            cloud.project(sample, projection)
        else:
            self._cloud = cloud = Cloud(
                "The rows, and the flats so far", sample, projection, "live"
            )
            cloud.on_tap(self._tapped)
            self._place.object = cloud.figure
        rewrite(self._caption, cloud.plot(CAPTION, self._rows).caption)
        return cloud

    def _tapped(self, group: int) -> None:
        self._select(group if group < self._found else None)


def _groups(step: Step[Any], last: Step[Any] | None) -> dict[int, int]:
    """The group whose colour each of a step's clusters takes: the one that it ends as, if any."""
    if last is None or step is last:
        return {key: key for key in step.picture.patches}
    numbers, found = last.picture.numbers, last.result.count
    return {key: numbers.get(key, found + key) for key in step.picture.patches}

"""Every view of a table's clusters, on awkward tables. These need no browser."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from bokeh.document import Document
from bokeh.models import ColumnDataSource, Plot, Range1d

from engine.data import Table
from engine.manifolds import ManifoldClustering, PlantedFlats
from engine.manifolds.pictures import SHOWN
from explorer.manifolds.cloud import TRIAL_RGBA
from explorer.manifolds.maps import map_columns
from explorer.manifolds.views import VIEWS
from explorer.workbench.palette import Palette


@dataclass
class PlainScene:
    result: object
    palette: Palette = field(default_factory=Palette)
    memory: dict = field(default_factory=dict)
    redraws: list = field(default_factory=list)

    def select(self, group):
        self.palette = self.palette.selecting(group)
        for redraw in self.redraws:
            redraw()

    def on_select(self, redraw):
        self.redraws.append(redraw)

    def compute(self, work, then):
        then(work())


def planted(**recipe):
    return PlantedFlats(**{"size": 300, **recipe}).generate()


def table(frame, features):
    return Table(values=frame[features].to_numpy(float), columns=tuple(features), rows=frame)


def untidy():
    frame = pd.DataFrame(planted(outliers=0.1).values, columns=["a", "b", "c"])
    frame.loc[::9, "b"], frame.loc[1, "a"] = np.nan, 9999
    places = {"Lat": np.arange(300) // 20, "Lon": np.arange(300) % 20}
    frame = frame.assign(constant=1, kind=["p", "q", None] * 100, **places)
    return table(frame, ["a", "b", "c", "constant"])


CASES = {
    "1 column": (Table(values=planted().values[:, :1], columns=("x",)), {"clusters": 2}),
    "60 columns": (planted(columns=60), {}),
    "3 rows": (table(pd.DataFrame({"a": [1, 2, 3], "b": [2, 4, 6]}), ["a", "b"]), {}),
    "2 exact columns": (planted(noise=0, columns=2), {}),
    "no clusters": (planted(clusters=0), {}),
    "50 clusters": (planted(size=600, clusters=50, shapes="balls"), {"clusters": 50}),
    "untidy": (untidy(), {}),
    "sampled": (planted(size=30_000), {}),
    **{name: (planted(), {"criterion": name}) for name in ("points", "population", "separation")},
}


def check(root):
    """Each source is rectangular and bounded, and each fixed range shows something."""
    for source in root.select({"type": ColumnDataSource}):
        lengths = {len(column) for column in source.data.values()}
        assert len(lengths) <= 1 and max(lengths, default=0) <= SHOWN
    for shown in root.select({"type": Range1d}):
        assert np.isfinite(shown.end - shown.start) and shown.end != shown.start
    return len(list(root.select({"type": Plot})))


@pytest.mark.parametrize("case", CASES)
def test_every_view_copes(case):
    data, settings = CASES[case]
    steps = list(ManifoldClustering(**settings).steps(data))
    result, live = steps[-1].result, VIEWS.live(print)
    live.load(data)
    for end in [*range(len(steps), 0, -max(len(steps) // 12, 1)), 1]:
        live.show(steps[:end], Palette(selected=0), steps[-1] if end % 2 else None)
    assert check(live.layout.get_root(Document())) == 2
    plots = 0
    for section in VIEWS.sections.values():
        view = section(scene := PlainScene(result))
        scene.select(result.count - 1 if result.count else None)
        plots += check(view.get_root(Document()))
    assert plots >= (10 if result.count else 5)
    assert sum(check(plot.figure) for plot in VIEWS.report(result, Palette())) >= 2


def test_a_replay_gives_each_cluster_its_final_colour():
    steps = list(ManifoldClustering().steps(data := planted()))
    live, colours = VIEWS.live(print), []
    live.load(data)
    quiet = max(n for n, step in enumerate(steps[:-1], 1) if step.picture.trial is None)
    for end in (quiet, len(steps)):
        live.show(steps[:end], Palette(slots=(4, 2, 7)), steps[-1])
        points = live.layout.get_root(Document()).select_one({"name": "live-points"})
        colours.append(points.data["colour"])
    assert len(set(colours[1])) >= 3
    assert np.mean(colours[0] == colours[1]) > 0.9


def test_the_worst_rows_of_a_large_table_are_drawn():
    result = ManifoldClustering().fit(planted(size=30_000, outliers=0.001))
    root = VIEWS.sections["Outliers"](PlainScene(result)).get_root(Document())
    points = root.select_one({"name": "cloud-points"}).data
    assert len(result.outliers) > 10
    assert set(points["row"][points["colour"] == TRIAL_RGBA] - 1) == set(result.outliers)


def test_a_map_needs_both_coordinates_in_degrees():
    frame = untidy().rows
    east, north = map_columns(table(frame, ["a"]))
    assert (east.max(), north.max()) == (19, 14)
    assert map_columns(table(frame.drop(columns="Lon"), ["a"])) is None
    assert map_columns(table(frame.assign(Lat=frame["Lat"] + 500), ["a"])) is None

"""What the motif views draw, checked without a browser."""

from dataclasses import replace

import numpy as np
import panel as pn
import pytest
from bokeh.document import Document
from bokeh.models import ColumnDataSource

from engine.motifs import MotifDiscovery, PlantedMotifs
from explorer.motifs.clock import Clock
from explorer.motifs.lanes import BUCKETS, envelope
from explorer.motifs.series import SeriesPlot
from explorer.motifs.timeline import Timeline
from explorer.motifs.views import VIEWS
from explorer.workbench.palette import Palette


def planted(**recipe):
    return PlantedMotifs(**{"size": 900, **recipe}).generate()


def broken():
    """Three dated recordings, with a gap, a flat stretch and a constant channel."""
    data = planted()
    data.values[100:140], data.values[500:600, 0], data.values[:, 2] = np.nan, 0, 7
    times = np.datetime64("2024-03-01T00:00") + np.tile(np.arange(300), 3) * np.timedelta64(15, "m")
    offsets = np.array([0, 300, 600, 900])
    return replace(data, times=times, offsets=offsets, recordings=("a", "b", "c"), truth=None)


class Scene:
    """Does at once what the page does in the background."""

    def __init__(self, result):
        self.result, self.memory, self.palette, self.redraws = result, {}, Palette(), []
        self.on_select = self.redraws.append

    def truth_upload(self, label):
        return pn.Spacer()

    def compute(self, work, then):
        then(work())

    def refit(self, changes, then):
        for change in changes[:1]:
            then(MotifDiscovery(**self.result.settings | change).fit(self.result.data))


def assert_sendable(root):
    for source in root.select({"type": ColumnDataSource}):
        assert len({len(column) for column in source.data.values()}) <= 1, source.name
    document = Document()
    document.add_root(root)
    document.to_json()


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (planted(channels=1), {"window": 32}),
        (planted(channels=30, count=10, size=1500, length=16), {"window": 16}),
        (planted(count=0), {"window": 32}),
        (planted(), {"window": 32, "motifs": 0}),
        (planted(size=100), {"window": 50}),
        (planted(length=100), {"window": 101, "neighbours": 1, "motifs": 2}),
        (broken(), {}),
    ],
    ids=["one channel", "many", "noise", "none asked", "two windows", "long window", "broken"],
)
def test_every_view_draws_awkward_data(data, settings):
    steps = list(MotifDiscovery(**settings).steps(data))
    result, live = steps[-1].result, VIEWS.live(print)
    live.load(data)
    for shown in [*range(len(steps), 0, -3), *range(1, len(steps) + 1)]:
        live.show(steps[:shown], Palette(), steps[-1] if shown % 2 or shown == len(steps) else None)
    root = live.layout.get_root()
    drawn = root.select_one({"name": "live-series-occurrences"}).data
    assert list(drawn["group"]) == result.occurrences[:, 0].tolist()
    assert_sendable(root)
    for section in VIEWS.sections.values():
        view = section(scene := Scene(result))
        for motif in (*range(result.n_motifs)[-1:], None):
            scene.palette = Palette(selected=motif)
            for redraw in scene.redraws:
                redraw()
        assert_sendable(view.get_root())
    for plot in VIEWS.report(result, Palette()):
        assert plot.figure.title.text and plot.caption
        assert not any(
            model._callbacks or model._event_callbacks for model in plot.figure.references()
        )
        assert_sendable(plot.figure)


@pytest.mark.parametrize("size", [3, 7, 100])
def test_an_envelope_holds_each_buckets_extremes(size):
    values = np.random.default_rng(size).normal(size=1000)
    values[::11] = np.nan
    frames, line = envelope(values, 0, 1000, size)
    buckets = [values[first : first + size] for first in range(0, 1000, size)]
    extremes = [[np.nanmin(bucket), np.nanmax(bucket)] for bucket in buckets]
    assert np.sort(line.reshape(-1, 2)).tolist() == extremes
    assert (np.diff(frames) >= 0).all()


def test_a_million_frames_are_few_points_and_keep_a_spike():
    data = planted(size=1_000_000, channels=1)
    data.values[654_321] = 50
    plot = SeriesPlot(Timeline(zoomable=True).load(data), "series")
    plot.choose([0])
    plot.show(data.truth, np.empty((0, 2), int), Palette())
    for start, frames in ((0, 1_000_000), (600_000, 80_000), (654_300, 50)):
        plot.timeline.show(start, frames)
        xs, ys = (np.concatenate(plot.traces.data[column]) for column in ("xs", "ys"))
        assert len(xs) < 12 * BUCKETS and len(plot.found.rows) < 2 * BUCKETS
        assert abs(xs[np.nanargmax(ys)] - 654_321) <= frames / BUCKETS


def test_times_are_in_the_files_units():
    clock = Clock(replace(planted(), times=np.arange(900) * 0.01, time_name="seconds"))
    assert clock.ticks(0, 400) == {frame: f"{frame / 100:.1f}" for frame in range(50, 400, 50)}
    assert (clock.when(123), clock.lasting(28, 40)) == ("1.23", "0.28 to 0.4 seconds")

    clock = Clock(broken())
    assert clock.ticks(200, 500) == {
        288: "2024-03-04\na",
        396: "2024-03-02\nb",
        492: "2024-03-03\nb",
    }
    assert (clock.when(605), clock.lasting(32)) == ("c, 2024-03-01 01:15", "8 hours")

    months = np.arange("1950-01", "2025-01", dtype="datetime64[M]").astype("datetime64[us]")
    clock = Clock(replace(planted(), times=months))
    assert clock.ticks(0, 900) == {240: "1970", 480: "1990", 720: "2010"}
    assert clock.when(13) == "1951-02"

"""The motif views, in a real browser."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from engine.motifs import PlantedMotifs

MARKUP = "<img src=x onerror=document.title='ran'>"
PLANTED = PlantedMotifs(size=1200, count=2, channels=2, noise=0.1).generate()
SPIKE = 1100
LINK = {"method": "motifs", "window": 32}


@pytest.fixture
def recording(tmp_path):
    frame = pd.DataFrame(PLANTED.values, columns=[MARKUP, "b"])
    frame.loc[SPIKE, "b"] = 9
    frame.to_csv(path := tmp_path / "recording.csv", index=False)
    return path


def until(app, condition):
    for _ in range(300):
        if condition():
            return
        app.page.wait_for_timeout(100)
    pytest.fail("The page never came to the expected state.")


def test_an_upload_is_searched_and_the_window_changes_the_answer(app, recording):
    app.open(method="motifs", **{"data.size": 300}).upload(recording)
    answer, density = app.answer, app.source("live-density")
    assert answer.startswith("2 motifs")
    assert len(app.source("live-series-occurrences")["start"]) == len(PLANTED.truth)
    assert min(app.source("live-count")["gain"][:2]) > 0
    assert app.source("live-density-seeds")["frame"]

    app.slide("window", "Home")
    assert app.answer != answer
    assert app.source("live-density")["frame"] != density["frame"]

    app.page.get_by_label("First step").click()
    until(app, lambda: not app.source("live-density")["frame"])
    assert not app.source("live-series-occurrences")["start"]


def test_each_section_shows_an_upload_and_keeps_its_names_as_text(app, recording, tmp_path):
    app.open(**LINK, view="Result/Series", **{"data.size": 300}).upload(recording)
    app.pick("Channels", f"1: {MARKUP}")

    app.tab("Gallery")
    assert [title[:7] for title in app.source("gallery")["title"]] == ["Motif 1", "Motif 2"]
    app.page.mouse.move(*app.point("gallery-plot", 0.5, -0.5))
    expect(app.page.get_by_text("Motif 1 is carried by")).to_be_visible()

    app.tab("Anomalies")
    box = app.source("anomaly-boxes")
    assert box["start"][0] < SPIKE < box["end"][0]

    app.tab("Accuracy")
    truth = pd.DataFrame(PLANTED.truth, columns=["label", "start", "end"])
    truth.assign(label=np.where(truth.label, MARKUP, "calm")).to_csv(
        path := tmp_path / "truth.csv", index=False
    )
    with app.new_result():
        app.page.locator(".truth-upload input[type=file]").set_input_files(path)
    expect(app.page.locator(".score")).to_contain_text(f"{len(truth)} true occurrences of 2 kinds")
    one, two, *_ = app.source("F1 after re-estimation")["score"]
    assert one < 0.8 < two

    app.tab("Series")
    ribbon = app.source("series-truth")
    assert any("<img" in about for about in ribbon["about"])
    assert app.page.title() != "ran" and not app.page.locator("img[src=x]").count()


def test_a_selection_and_a_click_on_the_density_are_followed(app):
    app.open(**LINK, view="Result/Series", **{"data.size": 1200})
    found = app.source("series-occurrences")
    row = found["group"].index(1)
    app.click_plot("series-plot", found["middle"][row], 0.5)
    lit = app.source("series-occurrences")
    assert [colour % 256 == 255 for colour in lit["colour"]] == [g == 1 for g in lit["group"]]

    app.tab("Gallery")
    assert np.argmax(app.source("gallery")["outline"]) == 1

    app.tab("Neighbours")
    app.click_plot("density-plot", 600, np.nanmedian(app.source("density")["density"]))
    *others, own = app.source("neighbour-places")["middle"]
    assert abs(own - 600) <= 3 and len(others) == 5
    assert min(abs(np.array(others) - own)) >= 32
    distances, pair = app.source("neighbours")["distance"], app.source("warped-pair")["ys"]
    assert distances == sorted(distances) and len(app.source("warping")["own"]) >= 32
    app.click_plot("neighbours-plot", 3, distances[2] / 2)
    until(app, lambda: app.source("warped-pair")["ys"][1] != pair[1])


def test_a_click_chooses_the_window_or_the_count(app):
    app.open(**LINK, view="Result/Window and count", **{"data.size": 800})
    runs = app.source("windows")
    assert len(runs["window"]) >= 7 and 16 <= runs["window"][np.argmax(runs["bits"])] <= 48
    with app.new_result():
        app.click_plot("windows-plot", np.log2(24), max(runs["bits"]) / 2)
    assert "window=24" in app.page.url
    with app.new_result():
        app.click_plot("count-plot", 1, 1)
    assert app.answer.startswith("1 motif ")


def test_zooming_fetches_the_frames_in_view(app):
    app.open(**LINK, view="Result/Series", **{"data.size": 6000})

    def frames():
        return np.unique([x for xs in app.source("series")["xs"] for x in xs if x and x == x])

    app.page.get_by_role("button", name="Whole series").click()
    until(app, lambda: np.ptp(frames()) > 5900)
    assert len(frames()) < 2000
    app.page.mouse.move(*app.point("series-plot", 4000, 0.5))
    for _ in range(8):
        app.page.mouse.wheel(0, -200)
    until(app, lambda: np.ptp(frames()) < 2000)
    assert frames()[0] < 4000 < frames()[-1] and set(np.diff(frames())) == {1}

    app.page.mouse.move(*app.point("map-plot", 500, 2))
    app.page.mouse.down()
    app.page.mouse.move(*app.point("map-plot", 900, 2), steps=3)
    app.page.mouse.up()
    until(app, lambda: frames()[0] < 500 and 900 < frames()[-1] < 1300)

    app.page.get_by_role("button", name="Next occurrence").click()
    until(app, lambda: app.source("series-boxes")["start"])
    (start,) = app.source("series-boxes")["start"]
    assert 480 < start < 900 and start in app.source("series-occurrences")["start"]


def test_an_occurrence_can_be_heard(app):
    app.page.add_init_script(
        """const start = AudioBufferSourceNode.prototype.start
        window.heard = []
        AudioBufferSourceNode.prototype.start = function () {
            heard.push([this.buffer.duration, Math.max(...this.buffer.getChannelData(0))])
            start.call(this)
        }"""
    )
    app.open(method="motifs", example="digits", window=48, view="Result/Gallery")
    seconds = app.source("portrait-lengths")["length"][1]
    for clicks in (1, 2):
        app.click_plot("lengths-plot", 1, seconds / 2)
        app.page.wait_for_function(f"heard.length == {clicks}")
    for duration, peak in app.page.evaluate("heard"):
        assert duration == pytest.approx(seconds) and 0.05 < peak <= 1

"""Tables, in a real browser."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from engine.manifolds import PlantedFlats

MARKUP = "<img src=x onerror=document.title='ran'>"


def full_strength(source):
    return np.array(source["colour"]) % 256 == 255


def drag(app, start, end):
    app.page.mouse.move(*start)
    app.page.mouse.down()
    app.page.mouse.move(*end, steps=8)
    app.page.mouse.up()


def screen_places(app, name):
    """Where the browser last drew a source's points, across the plot."""
    return app.page.evaluate(
        """name => Array.from([...Bokeh.index.all_views()]
            .find(view => view.model.data_source?.name == name).glyph.sx)""",
        name,
    )


def test_an_upload_is_clustered_and_epsilon_simplifies_it(app, tmp_path):
    values = PlantedFlats(size=400, columns=2, clusters=2, shapes="lines").generate().values
    pd.DataFrame(values, columns=["width", MARKUP]).to_csv(
        path := tmp_path / "lines.csv", index=False
    )
    app.open(method="manifolds", example="noise", **{"data.size": 100})
    assert app.answer.startswith("No clusters")
    app.upload(path)
    assert app.answer.startswith("2 clusters: two lines")
    bars, points = app.source("trial-bars"), app.source("live-points")
    assert sum(bars["count"]) == len(points["row"]) == 400
    assert 190 < sum(bars["near"]) < 210

    app.tab("Result", "Equations")
    expect(app.page.locator(".equations").first).to_contain_text(MARKUP)
    app.tab("Rows")
    expect(app.page.get_by_role("columnheader", name=MARKUP)).to_be_visible()
    assert app.page.title() != "ran" and not app.page.locator("img[src=x]").count()

    app.tab("Search")
    app.slide("epsilon", "End")
    assert not app.answer.startswith("2 clusters")
    assert app.source("trial-bars") != bars
    assert len(set(app.source("live-points")["colour"])) == 1


def test_the_box_turns_and_each_section_follows_the_selection(app):
    recipe = {"data.size": 600, "data.outliers": 0.1}
    app.open(method="manifolds", example="planted", view="Result/3-D", **recipe)
    assert sorted(map(len, app.source("cloud-flats")["u"])) == [2, 4, 4]
    camera, places = app.source("cloud-camera"), screen_places(app, "cloud-points")
    drag(app, app.point("cloud", -0.3, 0.9), app.point("cloud", 0.3, 0.8))
    assert (turned := app.source("cloud-camera")) != camera
    assert np.abs(np.subtract(screen_places(app, "cloud-points"), places)).mean() > 10

    app.tab("Bits")
    assert app.source("bits")["name"] == ["1", "2", "3", "none"]
    app.click_plot("bits-plot", 1, app.source("bits")["on manifold"][1])
    expect(app.page.get_by_title("Highlight 2")).to_have_attribute("aria-pressed", "true")
    app.tab("3-D")
    assert app.source("cloud-camera") == turned
    size = full_strength(app.source("cloud-points")).sum()
    assert 160 < size < 200 and len(app.source("cloud-flats")["u"]) == 1

    app.tab("Distances")
    assert sum(app.source("distances-bars")["near"]) == size
    app.tab("Equations")
    expect(app.page.locator(".equations")).to_contain_text("≈")
    app.tab("Rows")
    expect(app.page.locator(".rows-note")).to_contain_text(f", {size} rows)")
    app.tab("Outliers")
    expect(app.page.get_by_text("the farthest from any flat first")).to_be_visible()
    app.tab("Agreement")
    assert sum(app.source("agreement")["rows"]) == 600

    app.tab("Dimension")
    assert np.argmin(app.source("dimension-lengths")["bits"]) in (1, 2)
    assert app.source("named-dimensions")["dimension"][-1] == 0
    with app.new_result():
        app.click_plot("epsilons", 0.9, 0.5)
    assert not app.answer.startswith("3 clusters")


def test_places_are_shown_on_a_map(app):
    app.open(method="manifolds", example="climate", clusters=3, view="Result/2-D and map")
    cells = app.source("map")
    assert len(cells["east"]) > 7000 and len(set(cells["colour"])) >= 3
    app.pick("View", "Edge-on")
    assert len(app.source("cloud-points")["u"]) == 2000
    expect(app.page.get_by_text("a sample of 2,000")).to_be_visible()


def test_points_drawn_by_hand_are_clustered(app):
    app.open(method="manifolds", example="noise", **{"data.size": 100})
    app.page.evaluate("let n = 1; Math.random = () => (n = n * 16807 % 2147483647) / 2147483647")
    app.pick("Data", "Draw points by hand")
    pad = app.page.get_by_label("Drawing pad")
    pad.hover()
    x, y = (pad.bounding_box()[key] for key in "xy")
    with app.new_result():
        drag(app, (x + 20, y + 60), (x + 260, y + 110))
    assert app.answer.startswith("1 cluster: a line")
    with app.new_result():
        drag(app, (x + 30, y + 250), (x + 250, y + 170))
    assert app.answer.startswith("2 clusters: two lines")
    with app.new_result():
        app.page.get_by_role("button", name="Undo").click()
    assert app.answer.startswith("1 cluster: a line")

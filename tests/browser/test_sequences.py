import numpy as np
from playwright.sync_api import expect

from engine.sequences import SequenceRecipe


def test_an_upload_is_clustered_and_follows_the_criterion(app, tmp_path):
    data = SequenceRecipe(clusters=3, size=200, length=40).generate()
    path = tmp_path / "visits.txt"
    path.write_text(
        "\n".join(" ".join(row) for row in np.array(data.states)[data.events].reshape(200, -1))
    )
    app.open(method="sequences")
    app.upload(path)
    assert app.answer.startswith("3 clusters")
    assert sorted(app.source("live-rows-blocks")["group"]) == [0, 1, 2]
    assert app.source("family-counts")["count"] == ["1", "2", "3"]
    moves = len(app.source("trials")["step"])
    app.choose("Criterion", "cadez")
    assert int(app.answer.split()[0]) > 20
    assert len(app.source("trials")["step"]) > moves


def test_a_selected_cluster_is_followed_through_the_sections(app):
    app.open(method="sequences", view="Result/Sequences")
    app.click_plot("rows-plot", 10, app.source("rows-blocks")["middle"][1])
    assert app.source("rows-blocks")["group"] == [1]
    first = app.source("rows")["number"]
    app.page.get_by_label("Go to page 2").click()
    app.settle()
    assert not set(first) & set(app.source("rows")["number"])
    app.tab("Transitions")
    cells = app.source("transitions")
    np.testing.assert_allclose(np.bincount(cells["y"], cells["chance"]), 1)
    app.tab("Differences")
    app.pick("Compare with", "cluster 3")
    expect(app.page.locator(".contrast")).to_contain_text("Compared with cluster 3, cluster 2")
    app.tab("Members")
    expect(app.page.get_by_text("sequences of cluster 2")).to_be_visible()
    app.tab("By column")
    expect(app.page.locator(".association")).to_contain_text("strongly")


def test_clicking_a_count_shows_that_model(app):
    app.open(method="sequences", view="Result/How many")
    app.click_plot("counts-plot", 2, 100)
    expect(app.page.locator(".count-answer")).to_contain_text("2 clusters")
    assert app.source("count-rows-blocks")["group"] == [0, 1]
    with app.new_result():
        app.page.get_by_role("button", name="Use 2 clusters").click()
    assert app.answer.startswith("2 clusters")

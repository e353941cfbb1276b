"""The paper's equations, its search and its experiments."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from engine.agreement import adjusted_rand
from engine.manifolds import METHOD, ManifoldClustering, PlantedFlats, paper
from engine.manifolds.peeling import trial_count
from engine.manifolds.rivals import k_means, orclus
from tests.manifolds.naive import flats, planted

PRECISION = paper.Precision(24, 16)


def test_one_axis_of_range_1_has_29_bins_at_a_hundredth():
    assert paper.bins_for_error(np.array([1.0, 0]), 0.01).tolist() == [29, 1]


@pytest.mark.parametrize("epsilon", [0.003, 0.05, 0.4, 5])
def test_bins_have_the_widest_common_width_whose_error_is_under_epsilon(epsilon):
    extents = np.array([2.0, 0.7, 0.31, 0.01])
    candidates = [np.ceil(extents / width) for width in np.geomspace(3, 1e-3, 20_000)]
    first = next(bins for bins in candidates if paper.squared_error(extents, bins) < epsilon**2)
    assert paper.bins_for_error(extents, epsilon).tolist() == first.tolist()


def test_equations_6_to_10_on_a_strip():
    corners = np.array([[-5, -0.5], [-5, 0.5], [5, -0.5], [5, 0.5]])
    line, ball = (paper.Quantised.of(corners, dimension, 0.01) for dimension in (1, 0))
    assert line.points_length(100, PRECISION) == pytest.approx(72 + 100 * (16 + np.log2(29)))
    assert line.population_length(100, PRECISION) == 72 + 16 * (2 + 2 * 29)
    assert ball.points_length(100, PRECISION) == pytest.approx(48 + 100 * np.log2(ball.bins).sum())
    assert paper.centre_distance_length(corners, PRECISION) == pytest.approx(48 + 4 * np.log2(9))


def test_the_number_of_trials():
    assert [trial_count(100_000, m, 10, 0.01) for m in (1, 2, 3)] == [88, 917, 1000]
    assert trial_count(200, 2, 10, 0.01) == 50


def test_lmclus_peels_the_papers_first_figure():
    table = PlantedFlats().generate()
    result = ManifoldClustering(criterion="separation").fit(table)
    assert result.accuracy()[1] > 0.95 and sorted(result.dimensions) == [1, 2, 2]
    assert result.predict(table).tolist() == result.labels.tolist()
    assert 0 < result.bits_saved < ManifoldClustering().fit(table).bits_saved
    assert ManifoldClustering(criterion="separation", goodness_bound=100).fit(table).count == 1


@pytest.mark.parametrize("criterion", ["points", "population"])
def test_the_compression_bound_decides_what_is_accepted(criterion):
    table, search = PlantedFlats().generate(), ManifoldClustering(criterion=criterion)
    plain = search.changed(compression_bound=0).fit(table)
    assert (
        plain.labels.tolist() == search.changed(criterion="separation").fit(table).labels.tolist()
    )
    ratios, automatic = [peel.compression for peel in plain.peels], search.fit(table)
    bound = automatic.chosen["compression_bound"]
    assert bound == pytest.approx(np.mean(ratios) - np.std(ratios) / 2, abs=1e-3)
    assert all((peel.compression >= bound) == (peel.label >= 0) for peel in automatic.peels)
    assert search.changed(compression_bound=1e6).fit(table).n_clusters == 0


def test_each_rival_finds_what_it_is_made_for():
    rng = np.random.default_rng(0)
    balls, by_ball = planted(shapes="balls", clusters=2, separation=2)
    lines, by_line = flats((1, 1, 1), 6, 900, noise=0.01)
    assert adjusted_rand(by_ball, k_means(balls, 2, rng)) == 1
    assert adjusted_rand(by_line, orclus(lines, 3, 1, rng)) > 0.9
    assert adjusted_rand(by_line, k_means(lines, 3, rng)) < 0.4


def test_the_quick_study_on_a_table_with_an_empty_cell():
    table = PlantedFlats(size=400, columns=6).generate()
    table.values[3, 1] = np.nan
    with ThreadPoolExecutor(1) as executor:
        tables = {e.name: e.table for e in METHOD.study(executor, table, True)}
    choices = tables["figure-3-choices"]
    assert choices["equation 6"].tolist() == [9, 9, 5, 1, 1, 1, 1]
    assert choices["default code"].tolist()[:5] == [5] * 5
    for name in ("figure-6", "figure-7"):
        assert {"k-means", "ORCLUS", "LMCLUS", "default"} < set(tables[name]["method"])
        assert (
            tables[name]["squared error"] <= tables[name]["clusters"] * tables[name]["ε"] ** 2
        ).all()
    bits = tables["figure-5"].query("description == 'one line'")["bits"]
    assert bits.is_monotonic_decreasing and len(tables["figure-4"]) == 6 * len(bits)

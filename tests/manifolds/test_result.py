from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import engine
from engine.manifolds import ManifoldClustering, PlantedFlats
from engine.manifolds.equations import Equation


@pytest.fixture(scope="module")
def birds():
    """mass = 49 flipper - 5,780 for the first 300, and a falling line for the others."""
    rng = np.random.default_rng(0)
    flipper = rng.uniform(170, 230, 500)
    mass = np.where(np.arange(500) < 300, 49 * flipper - 5780, 12_000 - 20 * flipper)
    mass += rng.normal(0, 30, 500)
    frame = pd.DataFrame({"flipper": flipper, "mass": mass, "cluster": "mine"})
    return ManifoldClustering().fit(frame)


def test_equations_are_in_the_users_columns_and_units(birds):
    (equation,) = birds.clusters[0].equations
    assert equation.column == "mass" and equation.terms == {"flipper": pytest.approx(49, abs=0.3)}
    assert equation.constant == pytest.approx(-5780, abs=60)
    assert equation.spread == pytest.approx(30, abs=4)
    assert birds.overview()["first equation"][0] == str(equation)


def test_how_equations_read():
    assert str(Equation("mass", {"flipper": 49}, -5780, 390)) == "mass ≈ 49·flipper − 5,780 (± 390)"
    assert str(Equation("z", {"x": -1, "y": 0.25}, 0, 0)) == "z = −x + 0.25·y"


def test_an_exact_plane_gets_its_exact_equation_without_idle_terms():
    x, y = np.random.default_rng(0).random((2, 200))
    (plane,) = ManifoldClustering().fit(np.c_[x, y, 2 * x - 3 * y + 1, 4 * y]).clusters
    assert sorted(map(str, plane.equations)) == ["x3 = 2·x1 − 3·x2 + 1", "x4 = 4·x2"]


def test_patches_agree_in_both_units(birds):
    cluster = birds.clusters[0]
    ends = birds.sample.by_columns("flipper", "mass")(cluster.patch.outline())
    for flipper, mass in (ends.T, cluster.file_patch.outline().T):
        np.testing.assert_allclose(mass, 49 * flipper - 5780, atol=15)
        np.testing.assert_allclose(sorted(flipper), [170, 230], atol=2)


def test_edge_on_a_cluster_is_as_thin_as_its_distances(birds):
    cluster, sample = birds.clusters[0], birds.sample
    own = birds.labels[sample.rows] == 0
    across = sample.edge_on(cluster.patch)(sample.points)[own, 1]
    np.testing.assert_allclose(np.abs(across), birds.distances[sample.rows][own], atol=1e-7)
    assert cluster.spread == pytest.approx(np.sqrt(np.mean(across**2)))
    whole, counts = cluster.histogram()
    assert counts.sum() == counts[whole.edges[:-1] < whole.threshold].sum() == cluster.size


def test_generated_rows_look_like_the_cluster(birds):
    new = birds.clusters[0].generate(2000, seed=1)
    assert np.mean(birds.predict(new) == 0) > 0.95
    assert (new["mass"] - 49 * new["flipper"]).std() == pytest.approx(30, rel=0.2)
    assert new["flipper"].std() == pytest.approx(60 / 12**0.5, rel=0.1)


def test_bits_add_up_and_the_curve_is_least_at_the_dimension():
    result = ManifoldClustering().fit(PlantedFlats(outliers=0.1).generate())
    parts = [bits for cluster in result.clusters for bits in cluster.bits.values()]
    assert min(parts) > 0 and result.outlier_bits > len(result.outliers) * result.code.outlier_bits
    assert sum(parts) + result.outlier_bits == pytest.approx(
        result.baseline_bits - result.bits_saved
    )
    for cluster in result.clusters:
        assert cluster.lengths()["mdl"].argmin() == cluster.dimension
        assert cluster.lengths(epsilon=3)["mdl"].argmin() == 0
    assert result.sentence.startswith("3 clusters: two planes and a line, with 1")
    assert f"= {round(result.bits_saved):,}" in result.formula()


def test_predict_goes_by_name_and_refuses_other_columns(birds):
    new = pd.DataFrame({"note": "a", "mass": [4020, 8000, 50_000, np.nan], "flipper": 200})
    assert birds.predict(new).tolist() == [0, 1, -1, -1]
    assert birds.predict([200, 4020]).tolist() == [0]
    for wrong in (new.rename(columns={"mass": "kg"}), np.ones((2, 3)), [["a", "b"]]):
        with pytest.raises(engine.InputError):
            birds.predict(wrong)


def test_the_frame_keeps_the_users_own_column(birds):
    frame = birds.to_frame()
    assert list(frame) == ["flipper", "mass", "cluster", "cluster_found", "distance"]
    assert set(frame["cluster"]) == {"mine"} and "distance" not in birds.data.rows


@pytest.mark.parametrize("criterion", ["mdl", "population"])
def test_a_saved_result_still_predicts_and_draws(criterion, tmp_path):
    result = ManifoldClustering(criterion=criterion).fit(PlantedFlats(size=600).generate())
    result.save(tmp_path / "flats.occam")
    opened = engine.load(tmp_path / "flats.occam")
    assert opened.predict(opened.data).tolist() == result.labels.tolist()
    assert opened.overview().equals(result.overview()) and opened.formula() == result.formula()


def test_lengths_name_the_dimension_of_a_heavy_tailed_cluster():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1000, 6)) * [1, 0.05, 0.05, 0.05, 0.05, 0.05]
    points[:, 1:] /= np.sqrt(rng.chisquare(2, (1000, 1)) / 2)
    points[:, 1] *= np.where(rng.random(1000) < 0.15, 12, 1)
    result = ManifoldClustering(clusters=1, scaling="none", epsilon=0.01).fit(points)
    (cluster,) = result.clusters
    assert cluster.flat.heavy
    assert cluster.lengths()["mdl"].argmin() == cluster.dimension == 1


def test_equations_are_stated_by_a_column_that_keeps_to_the_flat():
    penguins = engine.read_table(Path(__file__).parents[2] / "demo_data" / "penguins.csv")
    equation = ManifoldClustering(clusters=1).fit(penguins).clusters[0].equations[0]
    assert equation.column == "body_mass_g"
    assert equation.terms == {"flipper_length_mm": pytest.approx(49.7, abs=1)}

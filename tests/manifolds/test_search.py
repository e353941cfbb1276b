import os
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from sklearn import datasets

from engine.agreement import adjusted_rand
from engine.manifolds import ManifoldClustering, PlantedFlats
from tests.manifolds.naive import flats, planted

LAYOUTS = {
    "two planes and a line": {},
    "no noise": {"noise": 0, "shapes": "lines"},
    "outliers": {"columns": 8, "shapes": "mixed", "clusters": 10, "outliers": 0.2},
    "twelve in 24-D": {"columns": 24, "shapes": "mixed", "clusters": 12},
    "balls": {"columns": 4, "shapes": "balls", "clusters": 5, "separation": 1.5},
}


def fit(values, **settings):
    return ManifoldClustering(**settings).fit(values)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_planted_flats_are_found_with_their_dimensions(layout, seed):
    recipe = PlantedFlats(seed=seed, **LAYOUTS[layout])
    result = fit(recipe.generate(), seed=seed)
    assert result.accuracy()[1] > 0.97
    assert sorted(result.dimensions) == sorted(recipe.dimensions)


def test_flats_of_many_dimensions_through_one_point():
    values, truth = flats((12, 12, 11), 15, 2400)
    result = fit(values)
    assert adjusted_rand(truth, result.labels) > 0.97 and sorted(result.dimensions) == [11, 12, 12]


@pytest.mark.parametrize("seed", range(3))
def test_a_few_dozen_points_in_the_plane(seed):
    values, truth = planted(size=45, columns=2, shapes="lines", seed=seed)
    result = fit(values)
    assert result.dimensions.tolist() == [1, 1, 1] and adjusted_rand(truth, result.labels) > 0.8


def test_real_wines():
    values, truth = datasets.load_wine(return_X_y=True)
    assert adjusted_rand(truth, fit(values, clusters=3).labels) > 0.8


@pytest.mark.parametrize("shape", [(30, 2), (2000, 2), (2000, 7), (500, 30)])
def test_uniform_noise_has_no_clusters(shape):
    result = fit(np.random.default_rng(0).random(shape))
    assert result.n_clusters == 0 and result.bits_saved == 0


@pytest.mark.parametrize("dimension", [0, 1, 2, 4])
def test_one_flat_stays_whole_and_saves_nothing(dimension):
    result = fit(flats([dimension], 6, 3000)[0], scaling="none")
    assert result.dimensions.tolist() == [dimension] and abs(result.bits_saved) < 30


def test_badly_measured_rows_stay_with_their_flat():
    values, truth = flats((2, 2), 20, 400, noise=0)
    rng = np.random.default_rng(1)
    values += 0.005 * rng.normal(size=values.shape) * np.exp(rng.normal(0, 0.8, (400, 1)))
    result = fit(values, clusters=2)
    assert adjusted_rand(truth, result.labels) > 0.97 and all(f.heavy for f in result.flats)


def test_raising_epsilon_simplifies_and_the_automatic_one_follows_the_noise():
    rng = np.random.default_rng(0)
    strip = rng.uniform(-1, 1, (800, 3)) * [1, 0.2, 0.005]
    named = [fit(strip, epsilon=e, scaling="none").dimensions.tolist() for e in (0.005, 0.3)]
    assert named == [[2], [1]]
    assert [fit(planted()[0], epsilon=e).n_clusters for e in (0.01, 0.3)] == [3, 1]
    quiet, noisy = (fit(planted(columns=6, noise=noise)[0]).epsilon for noise in (0.01, 0.04))
    assert 2.5 < noisy / quiet < 5


@pytest.mark.parametrize("count", [1, 2, 3, 4, 7])
def test_a_given_count_is_met_and_only_the_true_one_is_best(count):
    values, _ = planted(size=600)
    result, free = fit(values, clusters=count), fit(values)
    assert result.n_clusters == count == len(set(result.labels) - {-1})
    assert result.baseline_bits == pytest.approx(free.baseline_bits)
    assert (
        (result.bits_saved == free.bits_saved)
        if count == 3
        else result.bits_saved < free.bits_saved
    )


def test_a_given_count_shares_out_even_noise_at_a_loss():
    result = fit(np.random.default_rng(0).random((400, 2)), clusters=4)
    assert min(cluster.size for cluster in result.clusters) > 30 and result.bits_saved < 0


def test_a_given_count_does_not_trade_a_small_cluster_for_half_a_large_one():
    values, truth = planted()
    kept = (truth == 0) | (np.arange(len(truth)) % 15 == 0)
    result = fit(values[kept], clusters=4)
    for small in (1, 2):
        assert np.bincount(result.labels[truth[kept] == small] + 1).argmax() > 2


@pytest.mark.parametrize("criterion", ["mdl", "points"])
def test_fixing_what_was_chosen_changes_nothing(criterion):
    table = PlantedFlats(size=500).generate()
    free = fit(table, criterion=criterion)
    assert fit(table, criterion=criterion, **free.chosen).labels.tolist() == free.labels.tolist()


def test_limits_on_dimension_count_and_size():
    values, _ = planted(size=600)
    assert set(fit(values, max_dimension=1).dimensions) == {1}
    capped = fit(values, max_clusters=2)
    assert capped.n_clusters == 2 and "Stopped at 2" in capped.notes[-1]
    assert all(cluster.size >= 250 for cluster in fit(values, least_size=250).clusters)


def test_a_cluster_too_rare_for_the_sample_is_found_among_the_outliers():
    values, truth = planted(size=150_000)
    rng = np.random.default_rng(0)
    values[:60] = rng.random((60, 1)) * [0.5, 0.2, 0.1] + rng.normal([2, 2, 2], 0.01, (60, 3))
    steps = list(ManifoldClustering().steps(values))
    result = steps[-1].result
    assert {"look", "assign"} <= {step.kind for step in steps}
    assert result.dimensions[3:].tolist() == [1] and np.mean(result.labels[:60] == 3) > 0.9
    assert adjusted_rand(truth, result.labels) > 0.98
    assert np.array_equal(result.predict(values), result.labels)


def test_steps_tell_a_consistent_story():
    steps = list(ManifoldClustering().steps(PlantedFlats().generate()))
    result, last = steps[-1].result, steps[-1].picture
    for before, step in pairwise(steps[:-1]):
        change = step.model_bits + step.data_bits - before.model_bits - before.data_bits
        assert change < 0 if step.kept else change <= 0
        assert set(step.picture.labels) - {-1} == set(step.picture.patches)
        if trial := step.picture.trial:
            points, flat = last.sample.points[trial.pool], trial.patch
            offsets = points - flat.origin
            apart = np.linalg.norm(offsets - offsets @ flat.basis.T @ flat.basis, axis=1)
            assert np.mean((apart < trial.histogram.threshold) == trial.near[trial.pool]) > 0.99
            assert trial.histogram.counts.sum() == len(points)
    renamed = [last.numbers[label] for label in steps[-2].picture.labels]
    assert renamed == last.labels.tolist() == result.labels[last.sample.rows].tolist()
    assert steps[-2].data_bits == pytest.approx(result.data_bits)


def test_the_result_depends_on_neither_threads_nor_earlier_runs():
    code = (
        "from engine.manifolds import *; import zlib\n"
        "table = PlantedFlats(size=30_000, columns=12).generate()\n"
        "if {warm}: ManifoldClustering(epsilon=0.1, seed=3).fit(table)\n"
        "for criterion in ('mdl', 'separation'):\n"
        "    result = ManifoldClustering(criterion=criterion).fit(table)\n"
        "    print(zlib.crc32(result.labels), result.bits_saved)"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code.format(warm=threads == "2")],
            env=os.environ | {"NUMBA_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads},
        )
        for threads in "12"
    )
    assert first == second != b""

import numpy as np
import pytest

import engine
from engine.data import Series
from engine.motifs.neighbours import CHUNK, warping_path
from tests.motifs import naive


def walk(count, channels, seed=0):
    return np.random.default_rng(seed).normal(size=(count, channels)).cumsum(0)


def assert_exact(frames, starts, window, wanted, radius):
    indices, distances = engine.nearest_neighbours(frames, window, wanted, radius)
    assert indices.shape == distances.shape == (len(frames) - window + 1, wanted)
    for start in starts:
        expected = np.array(naive.neighbours(frames, start, window, wanted, radius))
        np.testing.assert_array_equal(indices[start], expected[:, 0])
        np.testing.assert_allclose(distances[start], expected[:, 1], rtol=1e-4)


@pytest.mark.parametrize(("window", "radius"), [(1, 0), (2, 1), (7, 0), (8, 2), (9, 30)])
@pytest.mark.parametrize("smooth", [False, True])
def test_neighbours_match_brute_force(window, radius, smooth):
    frames = walk(91, 3) if smooth else np.diff(walk(92, 1), axis=0)
    assert_exact(frames, range(0, 83, 9), window, 4, radius)


def test_neighbours_are_exact_across_chunks():
    assert_exact(walk(CHUNK + 60, 2), [CHUNK - 1, CHUNK, CHUNK + 1, CHUNK + 54], 6, 3, 1)


def test_missing_neighbours_are_marked():
    assert_exact(walk(25, 1), range(18), 8, 3, 2)


def test_gaps_are_stepped_round():
    frames = walk(80, 2)
    frames[[20, 21, 50], 0] = np.nan
    assert_exact(frames, range(10, 60, 4), 6, 3, 1)


def test_an_offset_and_a_spike_cost_no_precision():
    frames = walk(90, 2) + 1e7
    frames[30] = 1e15
    assert_exact(frames, [5, 31, 40, 80], 6, 2, 2)


def test_ties_go_to_the_earliest_window():
    assert_exact(np.zeros((60, 1)), [0, 13, 50], 5, 4, 1)


def test_no_neighbour_spans_two_recordings():
    data = Series(values=walk(100, 1), channels=("x",), offsets=np.array([0, 50, 100]))
    indices, _ = engine.nearest_neighbours(data, window=8, neighbours=3, radius=1)
    assert (indices[43:50] == -1).all()
    assert not np.isin(indices, range(43, 50)).any()


def test_fewer_neighbours_are_a_prefix():
    few, many = (engine.nearest_neighbours(walk(900, 2), 16, k, 2) for k in (2, 6))
    np.testing.assert_array_equal(few[0], many[0][:, :2])


@pytest.mark.parametrize("bad", [{"window": 0}, {"window": 51}, {"neighbours": 0}, {"radius": 1.5}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(engine.InputError, match=next(iter(bad))):
        engine.nearest_neighbours(walk(50, 1), **bad)


def test_a_warping_path_costs_the_distance():
    first, second = walk(12, 2, 1), walk(12, 2, 2)
    path = warping_path(first, second, 3)
    cost = np.square(first[path[:, 0]] - second[path[:, 1]]).sum()
    assert cost == pytest.approx(naive.dtw(first, second, 3))

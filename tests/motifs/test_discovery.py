"""What is found, in series whose answer is known."""

import numpy as np
import pytest

from engine import MotifDiscovery
from engine.data import Series
from engine.motifs import PlantedMotifs, search
from engine.motifs.criteria import inflection
from engine.motifs.scoring import f1_score
from tests.motifs.naive import planted


def assert_found(values, truth, least=0.95, **settings):
    result = MotifDiscovery(**settings).fit(values)
    assert result.n_motifs == len(np.unique(truth[:, 0]))
    assert f1_score(truth, result.occurrences) >= least
    assert result.bits_saved > 0
    return result


@pytest.mark.parametrize("count", [1, 3, 6])
def test_the_count_is_found(count):
    assert_found(*planted(size=4000, count=count, seed=count), window=32)


@pytest.mark.parametrize("length", [14, 32, 120])
def test_the_window_is_found(length):
    result = assert_found(*planted(size=80 * length, length=length))
    assert 0.6 * length < result.window < 1.5 * length
    assert result.chosen["window"] == result.window


@pytest.mark.parametrize("seed", range(3))
def test_noise_and_random_walks_hold_no_motif(seed):
    noise = np.random.default_rng(seed).normal(size=(2000, 1 + seed))
    copies = noise.cumsum(0)[:, :1] * np.ones(5)
    for values in noise, noise.cumsum(0), copies, planted(count=0, seed=seed)[0]:
        result = MotifDiscovery(window=32).fit(values)
        assert (result.n_motifs, result.bits_saved) == (0, 0)


def test_motifs_of_different_lengths_share_a_run():
    short, long = planted(count=1, length=20, size=800), planted(count=1, length=70, seed=1)
    truth = np.vstack([short[1], long[1] + [1, 800, 800]])
    assert_found(np.vstack([short[0], long[0]]), truth)


def test_motifs_that_end_alike_each_keep_the_ending():
    values = planted(size=3000, count=0)[0]
    turns, phases = np.arange(-30, 30)[:, None] / 5, np.array([0, 2.1, 4.2])
    head, ending = np.split(3 * np.sin(turns + phases), 2)
    bump = 6 * np.sin(turns[:30] / 2) ** 4
    rng, truth = np.random.default_rng(0), []
    for index, start in enumerate(range(40, 2900, 130)):
        kind, start = index % 2, start + rng.integers(40)
        shape = np.vstack([head + bump * (-1) ** kind, ending])
        values[start : start + 60] = shape + rng.normal(0, 0.1, shape.shape)
        truth.append([kind, start, start + 60])
    assert_found(values, np.array(truth), window=28)


def test_two_occurrences_in_a_short_series_are_enough():
    values = planted(size=300, count=0)[0]
    shape = planted(size=100, count=0, noise=0, seed=1)[0][:40] * 2
    for start in 50, 190:
        values[start : start + 40] = shape + np.random.default_rng(start).normal(0, 0.1, (40, 3))
    assert_found(values, np.array([[0, 50, 90], [0, 190, 230]]))


def test_a_rhythm_is_one_motif_of_one_cycle():
    phase = np.arange(3000) % 75
    beats = 5 * np.exp(-(((phase - 20) / 1.5) ** 2)) + np.exp(-(((phase - 45) / 6) ** 2))
    result = MotifDiscovery().fit(beats + np.random.default_rng(0).normal(0, 0.05, 3000))
    assert result.n_motifs == 1
    assert np.median(np.diff(result.occurrences[:, 1])) == pytest.approx(75, abs=2)
    assert np.median(np.diff(result.occurrences[:, 1:])) > 37


def test_rest_is_background():
    values, truth = planted()
    rest = np.random.default_rng(0).normal(2, 0.05, (1500, 3))
    result = assert_found(np.vstack([values, rest]), truth, window=32)
    assert np.diff(result.rest[result.rest[:, 0] > 1900]).sum() > 1400


SPOILERS = {
    "drift": lambda x: x + 8 * np.sin(np.arange(len(x))[:, None] / 400 + np.arange(3)),
    "spike": lambda x: np.where(np.arange(len(x))[:, None] == 700, 1e9, x),
    "units": lambda x: x * [1e-9, 1, 1e9] + [0, 1e6, 0],
    "integers": lambda x: np.rint(3 * x).astype(int),
    "constant channel": lambda x: np.column_stack([x, np.ones(len(x))]),
    "empty channel": lambda x: np.column_stack([x, np.full(len(x), np.nan)]),
    "constant stretch": lambda x: np.vstack([x, np.zeros((1000, 3))]),
    "scattered gaps": lambda x: np.where(
        np.random.default_rng(0).random(x.shape) < 0.01, np.nan, x
    ),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_untidy_data_gives_the_same_motifs(spoiler):
    values, truth = planted()
    assert_found(SPOILERS[spoiler](values), truth, window=32)


def test_no_occurrence_crosses_a_gap_or_a_boundary():
    values, truth = planted()
    gap, boundary = truth[[5, 20], 1:].sum(1) // 2
    values[gap] = np.nan
    data = Series(values=values, channels=("a", "b", "c"), offsets=np.array([0, boundary, 2000]))
    _, starts, ends = assert_found(data, truth, 0.9, window=32).occurrences.T
    assert not ((starts <= gap) & (gap < ends)).any()
    assert not ((starts < boundary) & (boundary < ends)).any()


def test_a_motif_in_3_of_30_channels_is_found_and_named():
    values, truth = planted(count=1, pause=3)
    wide = planted(count=0, channels=30, seed=1)[0]
    wide[:, [4, 11, 25]] = values
    assert assert_found(wide, truth, window=32).channels_of(0).tolist() == [4, 11, 25]


def test_a_long_series_is_sampled_and_then_decoded_whole(monkeypatch):
    monkeypatch.setattr(search, "_EXACT_FRAMES", 4000)
    result = assert_found(*planted(size=100_000), 0.99, window=32)
    assert any("sample" in note for note in result.notes)
    assert (result.occurrences[1:, 1] >= result.occurrences[:-1, 2]).all()


@pytest.mark.parametrize("count", [0, 2, 6])
def test_a_given_count_is_kept(count):
    data = PlantedMotifs().generate()
    result = MotifDiscovery(window=32, motifs=count).fit(data)
    assert result.n_motifs == count
    assert result.bits_saved < MotifDiscovery(window=32).fit(data).bits_saved


def test_the_papers_rule_stops_at_the_steepest_fall():
    assert inflection(np.array([90.0, 80, 75, 20, 18, 15])) == 3
    assert_found(*planted(size=4000), window=32, criterion="inflection")


def test_an_odd_stretch_is_the_first_anomaly():
    values = planted()[0]
    values[900:930] += np.random.default_rng(0).normal(0, 2, (30, 3))
    assert abs(MotifDiscovery(window=32).fit(values).anomalies[0, 0] - 900) < 16

"""What holds of every search and every result."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import engine
from engine import InputError, MotifDiscovery
from engine.motifs import METHOD, PlantedMotifs
from engine.motifs.scoring import f1_score, paper_accuracy


@pytest.fixture(scope="module")
def data():
    return PlantedMotifs().generate()


@pytest.fixture(scope="module")
def result(data):
    return MotifDiscovery(window=32).fit(data)


def test_steps_tell_the_story_in_order(data):
    steps = list(MotifDiscovery().steps(replace(data)))
    kinds, last = [step.kind for step in steps], steps[-1]
    assert kinds.index("density") < kinds.index("seeds") < kinds.index("motif")
    assert (np.diff([step.progress for step in steps]) >= 0).all()
    assert (np.diff([len(step.picture.density) for step in steps]) >= 0).all()
    assert (last.kind, last.progress) == ("done", 1)
    assert last.model_bits + last.data_bits == pytest.approx(
        last.result.baseline_bits - sum(motif.bits_saved for motif in last.result.motifs)
    )
    np.testing.assert_array_equal(last.picture.occurrences, last.result.occurrences)


@pytest.mark.parametrize("change", [{"neighbours": 3}, {"neighbours": 6}, {"motifs": 5}, {}])
def test_reuse_changes_nothing(data, result, change):
    steps = list(MotifDiscovery(window=32, **change).steps(data))
    fresh = MotifDiscovery(window=32, **change).fit(replace(data))
    assert [step.kind for step in steps].count("density") == 1
    np.testing.assert_array_equal(steps[-1].result.occurrences, fresh.occurrences)
    assert steps[-1].result.bits_saved == fresh.bits_saved


def test_fixing_what_was_chosen_changes_nothing(data):
    automatic = MotifDiscovery().fit(data)
    fixed = MotifDiscovery(**automatic.chosen).fit(replace(data))
    np.testing.assert_array_equal(fixed.occurrences, automatic.occurrences)


def test_the_thread_count_changes_nothing():
    script = (
        "from engine.motifs import *; r = MotifDiscovery().fit(PlantedMotifs().generate());"
        "print(r.occurrences.tolist(), r.bits_saved, r.density.sum())"
    )
    one, two = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"NUMBA_NUM_THREADS": n}
        )
        for n in "12"
    )
    assert one == two


def degenerate(rng):
    count, channels = rng.choice([1, 8, 9, 20, 70, 300, 700]), rng.choice([1, 2, 5])
    noise, ticks = rng.normal(size=(count, channels)), np.arange(count)[:, None] * np.ones(channels)
    kinds = (
        noise,
        noise.cumsum(0),
        noise > 2,
        ticks,
        ticks % 2,
        ticks % 11,
        np.sin(ticks / 3),
        0 * ticks,
    )
    values = kinds[rng.integers(len(kinds))] * rng.choice([1, 1e-200, 1e200])
    holes = rng.random(values.shape) < rng.choice([0, 0, 0.01, 0.3, 1])
    return np.where(holes, rng.choice([np.nan, np.inf]), values)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(80))
def test_any_input_gives_a_valid_result_or_an_input_error(seed):
    rng = np.random.default_rng(seed)
    values = degenerate(rng)
    before = values.copy()
    options = {
        "window": [None, None, 4, 5, 16, 41, 100],
        "neighbours": [1, 5, 50],
        "radius": [None, 0, 1000],
        "motifs": [None, None, 0, 1, 4],
        "criterion": ["mdl", "inflection"],
    }
    settings = {name: each[rng.integers(len(each))] for name, each in options.items()}
    try:
        result = MotifDiscovery(**settings).fit(values)
    except InputError:
        return
    motifs, starts, ends = result.occurrences.T
    assert set(motifs) == set(range(result.n_motifs))
    assert (np.diff([0, *result.occurrences[:, 1:].ravel(), len(values)]) >= 0).all()
    assert (starts < ends).all()
    assert np.isfinite([result.bits_saved, *result.density, *result.curve.densities]).all()
    assert len(result.overview()) == result.n_motifs
    assert result.neighbourhood(0).start >= 0
    np.testing.assert_array_equal(result.predict(values), result.occurrences)
    np.testing.assert_array_equal(values, before)


@pytest.mark.parametrize(
    ("values", "cause"),
    [(np.arange(5.0), "5 frames"), (np.ones(500), "constant"), (np.arange(50.0), "shorter window")],
)
def test_unusable_series_are_refused_with_the_cause(values, cause):
    with pytest.raises(InputError, match=cause):
        MotifDiscovery(window=32).fit(values)


def test_predict_finds_the_motifs_in_a_new_recording():
    data = PlantedMotifs(size=5000).generate()
    table = pd.DataFrame(data.values, columns=list(data.channels))
    result = MotifDiscovery(window=32).fit(table[:3000])
    found = result.predict(table.iloc[3000:, ::-1]) + np.array([0, 3000, 3000])
    assert f1_score(data.truth, np.vstack([result.occurrences, found])) > 0.97
    with pytest.raises(InputError, match="3 channels"):
        result.predict(data.values[:, :2])


def test_a_shape_is_its_occurrences_in_the_files_units(data):
    result = MotifDiscovery(window=32).fit(100 * data.values + 7000)
    shape = result.shape(0, limit=4)
    assert shape.aligned.shape == (4, *shape.mean.shape)
    assert shape.mean.mean() == pytest.approx(7000, abs=100)
    assert np.median(shape.spread) < 30 < shape.mean.std(0).min()


def test_a_neighbourhood_explains_the_density(result):
    near = result.neighbourhood(result.seeds[0])
    assert len(set(result.groups[near.starts + 16])) == 1
    assert result.density[near.start] == pytest.approx(32 * 3 / near.distances[-1], rel=0.1)
    assert all(path[-1].tolist() == [31, 31] for path in near.paths)


def test_a_saved_result_works_again(result, data, tmp_path):
    result.save(tmp_path / "motifs.occam")
    loaded = engine.load(tmp_path / "motifs.occam")
    assert loaded.summary() == result.summary()
    np.testing.assert_array_equal(loaded.predict(data), result.occurrences)


def test_scores_count_misses_confusions_and_false_detections():
    truth = np.array([[0, 0, 10], [0, 20, 30], [1, 40, 50], [1, 60, 70], [1, 80, 90]])
    found = np.array([[1, 1, 11], [1, 20, 30], [0, 41, 50], [1, 60, 70], [0, 100, 110]])
    assert f1_score(truth, found) == pytest.approx(2 * 3 / 10)
    assert paper_accuracy(truth, found) == pytest.approx((3 - 1) / 5)


def test_a_surrogate_keeps_the_spectrum_and_loses_the_motifs(data):
    copy = METHOD.surrogate(data, np.random.default_rng(0))
    spreads = [np.diff(series.values, axis=0).std(0) for series in (data, copy)]
    np.testing.assert_allclose(*spreads, rtol=0.01)
    assert MotifDiscovery(window=32).fit(copy).n_motifs == 0


def test_the_study_peaks_at_the_true_count(data):
    with ThreadPoolExecutor(2) as executor:
        curve, stops = (exhibit.table for exhibit in METHOD.study(executor, data, True))
    after = curve[curve.stage == "after re-estimation"].set_index("motifs").accuracy
    assert after.idxmax() == 3
    assert stops.set_index("criterion").motifs["mdl"] == 3

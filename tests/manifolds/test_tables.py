"""Untidy and degenerate tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import InputError
from engine.agreement import adjusted_rand
from engine.data import Table
from engine.manifolds import ManifoldClustering
from engine.manifolds.criteria import CRITERIA
from engine.manifolds.space import SCALINGS
from tests.manifolds.naive import flats, planted

VALUES, TRUTH = planted(size=900)
RANDOM = np.random.default_rng(0).random(900)
BLEMISHES = {
    "units": VALUES * [1e6, 1, 1e-5] + [0, 1e4, 0],
    "single precision, by columns": np.asfortranarray(VALUES, np.float32),
    "rounded": VALUES.round(1),
    "one column rounded": np.c_[VALUES[:, :2], VALUES[:, 2].round(1)],
    "constant": np.c_[VALUES, np.full(900, 7)],
    "yes or no": np.c_[VALUES, RANDOM < 0.3],
    "one-hot": np.c_[VALUES, np.eye(5)[(5 * RANDOM).astype(int)]],
    "total": np.c_[VALUES, VALUES.sum(1)],
    "mostly empty": np.c_[VALUES, np.where(RANDOM < 0.8, np.nan, RANDOM)],
}


def fit(values, **settings):
    return ManifoldClustering(**settings).fit(values)


@pytest.mark.parametrize("blemish", BLEMISHES)
def test_a_blemish_changes_neither_clusters_nor_dimensions(blemish):
    given = BLEMISHES[blemish].copy(order="K")
    result = fit(given)
    assert adjusted_rand(TRUTH, result.labels) > 0.96 and sorted(result.dimensions) == [1, 2, 2]
    assert given.flags.writeable and np.array_equal(given, BLEMISHES[blemish], equal_nan=True)


def test_units_change_no_label():
    assert fit(BLEMISHES["units"]).labels.tolist() == fit(VALUES).labels.tolist()


def test_copies_of_rows_make_no_clusters():
    result = fit(np.repeat(VALUES[:200], 8, axis=0))
    assert result.n_clusters == 3 and adjusted_rand(np.repeat(TRUTH[:200], 8), result.labels) > 0.95


def test_a_stray_and_empty_cells_stay_in_line():
    values = VALUES.copy()
    values[5, 1], values[[0, 17], [2, 0]], values[30, 0] = 9999, np.nan, np.inf
    result = fit(values)
    assert np.flatnonzero(result.labels < 0).tolist() == [0, 5, 17, 30]
    assert result.outliers.tolist() == [5] and "3 of 900" in result.notes[-1]
    assert np.flatnonzero(np.isnan(result.distances)).tolist() == [0, 17, 30]
    assert adjusted_rand(TRUTH, result.labels) > 0.96


def test_exact_level_lines_are_lines():
    result = fit(np.c_[RANDOM[:200], np.arange(200) % 2])
    assert sorted(str(c.equations[0]) for c in result.clusters) == ["x2 = 0", "x2 = 1"]


def test_answers_on_a_scale_make_no_clusters():
    assert fit(np.random.default_rng(0).integers(5, size=(2000, 3))).n_clusters == 0


def test_more_columns_than_rows():
    rng, truth = np.random.default_rng(0), np.arange(60) % 3
    result = fit(rng.normal(size=(3, 300))[truth] + rng.normal(0, 0.5, (60, 300)))
    assert adjusted_rand(truth, result.labels) == 1 and "principal components" in result.notes[-1]
    assert result.clusters[0].generate(4).shape == (4, 300)


@pytest.mark.parametrize("shape", [(30, 300), (500, 1000)])
def test_wide_noise_stays_whole(shape):
    assert (
        np.bincount(fit(np.random.default_rng(0).normal(size=shape)).labels + 1).max() == shape[0]
    )


def test_flats_in_a_wide_table():
    values, truth = flats((1, 2, 3), 150, 900)
    result = fit(values)
    assert adjusted_rand(truth, result.labels) > 0.95 and sorted(result.dimensions) == [1, 2, 3]


def test_literal_scalings():
    values = np.c_[VALUES[:, :2] * [1, 3], VALUES[:, 2] * 100]
    frame, ranges = pd.DataFrame(values, columns=["t_jan", "t_feb", "rain"]), np.ptp(values, axis=0)
    both = np.ptp(values[:, :2])
    for chosen, expected in [
        ({"scaling": "none"}, [1, 1, 1]),
        ({"scaling": "min-max"}, ranges),
        ({"scaling": "group"}, [both, both, ranges[2]]),
        ({"scaling": "group", "groups": "t_f, r"}, ranges),
    ]:
        np.testing.assert_allclose(fit(frame, **chosen).space.scale, expected)


@pytest.mark.parametrize(
    ("values", "chosen", "cause"),
    [
        (VALUES[:2], {}, "at least 3 rows"),
        (np.ones((50, 3)), {}, "Every complete row is the same"),
        (VALUES[:5], {"clusters": 6}, "too few distinct rows"),
        (VALUES, {"scaling": "group", "groups": "q"}, "No column starts with 'q'"),
    ],
)
def test_what_cannot_be_clustered_is_refused_with_its_cause(values, chosen, cause):
    with pytest.raises(InputError, match=cause):
        fit(values, **chosen)


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    rows, width = draw(st.sampled_from([3, 4, 7, 20, 90])), draw(st.sampled_from([1, 2, 3, 12, 70]))
    base = rng.normal(size=rows)
    kinds = [
        lambda: rng.normal(size=rows),
        lambda: base * rng.normal(),
        lambda: rng.integers(2, size=rows),
        lambda: np.zeros(rows),
        lambda: np.arange(rows) == 0,
        lambda: rng.standard_cauchy(rows) * 10.0 ** rng.integers(-120, 120),
        lambda: np.where(rng.random(rows) < 0.2, rng.choice([np.nan, np.inf, 1e300, 9999]), base),
    ]
    allowed = draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=3))
    values = np.column_stack([allowed[j % len(allowed)]() for j in range(width)]).astype(float)
    values = (
        values[rng.integers(3, size=rows)]
        if draw(st.booleans()) and draw(st.booleans())
        else values
    )
    return Table(values=values, columns=tuple(f"c{j}" for j in range(width)))


SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "epsilon": st.sampled_from([1e-12, 1e-3, 0.3, 1e12]),
        "criterion": st.sampled_from(list(CRITERIA)),
        "clusters": st.sampled_from([1, 2, 5]),
        "max_dimension": st.sampled_from([0, 1, 100]),
        "max_clusters": st.sampled_from([1, 4]),
        "least_size": st.sampled_from([1, 3, 1000]),
        "scaling": st.sampled_from(list(SCALINGS)),
        "goodness_bound": st.sampled_from([0.01, 100]),
        "compression_bound": st.sampled_from([0, 50]),
    },
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=100)
@given(tables(), SETTINGS)
def test_any_table_gives_a_sound_result_or_a_refusal(table, chosen):
    try:
        steps = list(ManifoldClustering(**chosen).steps(table))
    except InputError:
        return
    result = steps[-1].result
    assert len(result.labels) == len(table) == len(result.predict(table)) == len(result.to_frame())
    assert set(result.labels) - {-1} == set(range(result.n_clusters))
    assert all(np.isfinite(step.model_bits + step.data_bits) and step.picture for step in steps)
    assert (
        np.isfinite(result.bits_saved) and np.isfinite(result.distances[result.labels >= 0]).all()
    )
    assert "nan" not in result.sentence + result.formula() + result.overview().to_string()
    if result.n_clusters != chosen.get("clusters", result.n_clusters):
        assert f"only {result.n_clusters} of" in " ".join(result.notes)
        assert (
            result.settings["criterion"] != "mdl"
            or len(np.unique(result.sample.points, axis=0)) < 20
        )
    for cluster in result.clusters[:2]:
        views = [
            cluster.lengths(),
            cluster.generate(3),
            cluster.histogram()[0].curve,
            cluster.file_patch.outline(),
            result.sample.edge_on(cluster.patch)(result.sample.points),
            result.sample.by_principal_axes(3)(cluster.patch.outline()),
        ]
        assert all(np.isfinite(np.asarray(view, float)).all() for view in views)

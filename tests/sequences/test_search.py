import os
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import InputError, MarkovMixture
from engine.reading.memory import as_sequences
from engine.sequences import SequenceRecipe
from engine.sequences.criteria import CRITERIA
from engine.sequences.synthetic import Source, surrogate
from tests.sequences import naive


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("clusters", [1, 3, 9])
def test_finds_the_planted_count(clusters, seed):
    data = naive.planted(size=900, length=40, states=8, clusters=clusters, seed=seed)
    result = MarkovMixture().fit(data)
    assert result.n_clusters == result.chosen["clusters"] == clusters
    assert result.accuracy()[1] > 0.9
    assert (result.bits_saved > 0) == (clusters > 1)


def test_one_sparse_chain_is_one_cluster():
    result = MarkovMixture().fit(naive.planted(size=500, states=200, clusters=1))
    assert (result.n_clusters, result.bits_saved) == (1, pytest.approx(0, abs=1e-6))


def test_a_rare_cluster_survives_sampling():
    rng = np.random.default_rng(0)
    source = Source(np.array([0.6, 0.399, 0.001]), rng.dirichlet(np.ones(12), (3, 13)))
    data = source.draw(30_000, 30, rng)
    steps = list(MarkovMixture().steps(data))
    assert "sample" in {step.kind for step in steps}
    assert steps[-1].result.n_clusters == 3
    assert np.mean(steps[-1].result.labels[data.truth == 2] == 2) > 0.8


def test_no_penalty_over_fits_and_the_held_out_share_shows_it():
    data = naive.planted(size=300, clusters=1)
    result = MarkovMixture(criterion="cadez", max_clusters=15, held_out=0.3).fit(data)
    assert result.n_clusters == 15
    assert result.bits_saved < 0
    assert result.held_out.sum() == 90
    assert result.fit.sizes.sum() == pytest.approx(210)
    assert result.held_out_bits[15] > result.held_out_bits[1]
    assert result.held_out_bits[15] == pytest.approx(result.costs[result.held_out].sum() / 1800)


@pytest.mark.parametrize("strategy", ["guided", "paper"])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_fixed_count_is_kept_and_fits_well(criterion, strategy):
    search = MarkovMixture(criterion=criterion, strategy=strategy, clusters=3, max_clusters=2)
    result = search.fit(naive.planted(clusters=3, length=60))
    assert result.n_clusters == 3
    assert result.accuracy()[1] > 0.9


@pytest.mark.parametrize("strategy", ["guided", "paper"])
def test_steps_tell_the_search(strategy):
    steps = list(MarkovMixture(strategy=strategy).steps(naive.planted()))
    assert {"start", "split", "merge", "done"} <= {step.kind for step in steps}
    assert {True, False} <= {step.kept for step in steps}
    assert all(a.progress <= b.progress for a, b in pairwise(steps))
    last, result = steps[-1], steps[-1].result
    assert (last.picture.clusters.labels == result.labels[last.picture.shown]).all()
    assert last.model_bits + last.data_bits == pytest.approx(result.model_bits + result.data_bits)


def test_whole_weights_count_as_copies():
    data = naive.planted(clusters=2, length=60)
    weights = np.arange(200) % 3
    copies = [each for each, n in zip(naive.as_lists(data), weights, strict=True) for _ in range(n)]
    weighted = MarkovMixture(clusters=2).fit(replace(data, weights=weights.astype(float)))
    copied = MarkovMixture(clusters=2).fit(copies)
    np.testing.assert_allclose(weighted.transitions, copied.transitions, atol=1e-3)
    assert weighted.bits_saved == pytest.approx(copied.bits_saved, abs=0.5)
    assert len(weighted.labels) == 200


@pytest.mark.parametrize("unit", [0.37, 1000.0])
def test_survey_weights_are_no_extra_evidence(unit):
    data = naive.planted()
    weighted = replace(data, weights=np.full(200, unit))
    plain = MarkovMixture().fit(data).bits_saved
    assert MarkovMixture().fit(weighted).bits_saved == pytest.approx(plain)
    copies = MarkovMixture(weighting="copies", clusters=1).fit(weighted)
    assert copies.fit.sizes.sum() == pytest.approx(200 * unit)


def test_no_transition_is_invented_across_a_gap():
    result = MarkovMixture(criterion="bic").fit([["a", "a", None, "b", "b"]] * 20)
    assert result.transitions[0, 0, 1] < 1e-3


def test_the_end_state_tells_short_from_long():
    data = [["a"] * length for length in [1, 2, 3, 60, 70, 80] * 20]
    assert MarkovMixture().fit(data).n_clusters == 1
    result = MarkovMixture(end_state=True).fit(data)
    assert result.states == ("a", "(end)")
    assert result.labels[0] == result.labels[2] != result.labels[5]
    np.testing.assert_allclose(result.transitions.sum(2), 1)


def test_very_long_sequences_beside_single_events():
    data = naive.planted(size=10, length=100_000, clusters=2, separation=0.1)
    result = MarkovMixture().fit([*naive.as_lists(data), [0], [3]])
    assert result.n_clusters == 2
    assert len(set(zip(result.labels[:10], data.truth, strict=True))) == 2
    assert np.isfinite(result.costs).all()


def test_thousands_of_states_need_no_square_table():
    MarkovMixture().fit(naive.planted())  # Loading the kernels is not what is measured.
    data = as_sequences(np.random.default_rng(0).permutation(10_000).reshape(1000, 10) % 5000)
    tracemalloc.start()
    result = MarkovMixture().fit(data)
    result.overview(), result.predict([[1, 2, 3]])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(result.states), result.n_clusters) == (5000, 1)
    assert peak < 5000**2


def test_the_result_is_the_same_on_any_number_of_threads():
    script = (
        "import engine.sequences as s, hashlib;"
        "r = s.MarkovMixture().fit(s.SequenceRecipe(size=60_000, states=13, length=50).generate());"
        "print(hashlib.sha1(r.costs).hexdigest())"
    )
    digests = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"NUMBA_NUM_THREADS": n}
        )
        for n in "12"
    }
    assert len(digests) == 1


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({}, {"clusters": 11}, "10 distinct sequences"),
        ({"weights": np.full(10, -1.0)}, {}, "Weights must be"),
        ({"weights": np.full(10, 1e13)}, {}, "add up to"),
        ({"events": np.full(200, -1, np.int32)}, {}, "No sequence has"),
    ],
)
def test_bad_input_names_its_cause(change, options, cause):
    with pytest.raises(InputError, match=cause):
        MarkovMixture(**options).fit(replace(naive.planted(size=10), **change))


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "c", None]), max_size=8), min_size=1, max_size=12),
    st.none() | st.lists(st.sampled_from([0, 1e-9, 0.5, 1, 7, 1e9]), min_size=12, max_size=12),
    st.fixed_dictionaries(
        {
            "criterion": st.sampled_from(list(CRITERIA)),
            "clusters": st.none() | st.integers(1, 4),
            "max_clusters": st.integers(1, 6),
            "strategy": st.sampled_from(["guided"] * 5 + ["paper"]),
            "end_state": st.booleans(),
            "held_out": st.sampled_from([0, 0.5]),
        }
    ),
)
def test_degenerate_data_gives_a_valid_result_or_an_input_error(sequences, weights, options):
    try:
        data = as_sequences(sequences)
        data = replace(data, weights=weights and np.array(weights[: len(data)], float))
        result = MarkovMixture(**options).fit(data)
    except InputError:
        return
    assert result.n_clusters == (options["clusters"] or min(result.count, options["max_clusters"]))
    assert len(result.labels) == len(result.to_frame()) == len(sequences)
    assert np.isfinite([result.bits_saved, *result.costs, *result.scores.to_numpy().flat]).all()
    for table in (result.weights, result.initial, result.transitions, result.memberships):
        np.testing.assert_allclose(table.sum(-1), 1)
    np.testing.assert_allclose(result.predict_next(data).sum(axis=1), 1)
    assert len(result.overview()) == result.n_clusters
    assert "nan" not in result.sentence + result.formula()
    copy = surrogate(data, np.random.default_rng(0))
    assert ((copy.events >= 0) == (data.events >= 0)).all()


def test_generated_sequences_follow_their_chain():
    rng = np.random.default_rng(0)
    source = Source(np.ones(1), rng.dirichlet(np.ones(4), (1, 5)))
    result = MarkovMixture(clusters=1).fit(source.draw(20_000, 10, rng))
    np.testing.assert_allclose(result.initial, source.tables[:, 0], atol=0.015)
    np.testing.assert_allclose(result.transitions, source.tables[:, 1:], atol=0.015)


def test_a_surrogate_keeps_the_pooled_chain_and_loses_the_clusters():
    data = SequenceRecipe(size=2000).generate()
    result = MarkovMixture().fit(surrogate(data, np.random.default_rng(0)))
    assert result.n_clusters == 1
    pooled = MarkovMixture(clusters=1).fit(data)
    np.testing.assert_allclose(result.transitions, pooled.transitions, atol=0.03)

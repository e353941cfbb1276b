from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine import InputError, MarkovMixture
from engine.reading.memory import as_sequences
from engine.sequences import summaries
from engine.sequences.contrasts import contrast, explain
from engine.sequences.study import DESIGNS, PAPER_DISTANCES, effects, fold_run, study
from tests.sequences import naive


@pytest.fixture(scope="module")
def result():
    return MarkovMixture().fit(naive.planted(clusters=3, length=50))


def test_costs_and_labels_follow_from_the_public_tables(result):
    expected = [naive.bits(result, sequence) for sequence in naive.as_lists(result.data)]
    np.testing.assert_allclose(result.costs, expected)
    np.testing.assert_allclose(result.score(result.data), expected)
    np.testing.assert_allclose(result.memberships.max(1), result.confidence)
    assert (result.predict(result.data) == result.labels).all()
    assert result.data_bits == pytest.approx(sum(expected), abs=0.1)
    assert (np.diff(result.weights) <= 0).all()


def test_new_sequences_are_matched_by_state_and_unseen_states_cost_more(result):
    known, unseen = result.score([["F", "C", "C"], ["F", "?!", "C"]])
    assert known == pytest.approx(naive.bits(result, [5, 2, 2]))
    assert known < unseen < np.inf


def test_the_next_state_is_the_mixture_of_the_last_rows(result):
    expected = result.predict_proba([list("ABBC")])[0] @ result.transitions[:, 2]
    np.testing.assert_allclose(result.predict_next([list("ABBC")]).iloc[0], expected)


def test_another_count_is_the_model_that_was_scored(result):
    other = result.with_clusters(2)
    assert set(other.labels) == {0, 1}
    assert other.bits_saved == pytest.approx(result.scores.mml[1] - result.scores.mml[2])
    assert result.scores.idxmin()[["mml", "bic"]].tolist() == [3, 3]
    with pytest.raises(InputError, match="No model with 40"):
        result.with_clusters(40)


def test_bits_saved_use_one_code_whatever_the_criterion(result):
    other = MarkovMixture(criterion="bic").fit(result.data)
    assert other.baseline_bits == pytest.approx(result.baseline_bits, abs=0.1)
    assert other.bits_saved == pytest.approx(result.bits_saved, abs=3)


def test_a_users_columns_are_never_overwritten(result):
    data = replace(result.data, rows=pd.DataFrame({"cluster": ["mine"] * 200}))
    frame = MarkovMixture().fit(data).to_frame()
    assert set(frame["cluster"]) == {"mine"}
    assert (frame["cluster_found"] == result.labels + 1).all()
    assert list(data.rows) == ["cluster"]


def test_the_contrast_names_the_planted_difference():
    found = MarkovMixture(clusters=2).fit([list("xyxyxyxyz")] * 30 + [list("xzxzxzxzy")] * 20)
    top = contrast(found.chains, 0).iloc[0]
    assert (top.source, top.target) == ("x", "y")
    assert "cluster 1 goes from x to y more often (100% against" in explain(found.chains, 0, 1)


def test_an_odd_sequence_is_listed_first_and_is_not_typical():
    found = MarkovMixture(clusters=1).fit([list("abababab")] * 50 + [list("aabbaabb")])
    assert summaries.ranked(found, 0, "Unusual first", 3)[0] == 50
    assert summaries.ranked(found, 0, "Typical first", 99)[-1] == 50


def test_state_shares_leave_out_what_has_ended():
    found = MarkovMixture(clusters=1).fit([["a", "b"], ["a"], ["c", None, "a"], ["b", "b"]])
    shares = summaries.state_shares(found, 0, np.array([0, 1]), 3)
    np.testing.assert_allclose(4 * shares, [[2, 0, 1], [1, 2, 0], [1, 0, 0]])


def test_an_excerpt_holds_the_most_visited_states(result):
    chain = summaries.excerpt(result, 1, 3)
    kept = [result.states.index(name) for name in chain.names]
    np.testing.assert_allclose(chain.probabilities[1:], result.transitions[1][np.ix_(kept, kept)])
    assert chain.visits.sum() > 0.5


def test_repeats_are_counted_in_words():
    data = as_sequences([["a", "a", None, "b"]])
    assert summaries.spell_runs(data, 0) == "a ×2 → ? → b"
    assert summaries.spell_runs(data, 0, limit=2) == "a ×2 → ? → …"


@pytest.mark.parametrize(
    "column",
    [
        np.r_[np.nan, np.random.default_rng(0).random(199)],
        np.r_[np.zeros(187), np.arange(13)],
        [f"id {n}" for n in range(200)],
        [None, "x", "y", "y"] * 50,
        [None] * 200,
        pd.date_range("2020", periods=200),
    ],
)
def test_any_column_can_be_set_against_the_clusters(result, column):
    table, association = summaries.against(result, pd.Series(column))
    assert (table.sum(axis=1) == result.sizes).all()
    assert table.shape[1] <= 13
    assert association < 0.2


def test_the_truth_is_strongly_associated(result):
    assert summaries.against(result, summaries.other_columns(result.data)["(truth)"])[1] > 0.9


def test_effects_reproduce_the_papers_table_4_from_its_table_3():
    runs = pd.DataFrame(DESIGNS, columns=list("SLK"))
    runs = runs.assign(criterion="aic", distance=PAPER_DISTANCES["aic"])
    printed = [0.0805, 0.0569, 0.0296, -0.0053, 0.0393, -0.0093, 0.0168, 0.0126]
    np.testing.assert_allclose(effects(runs).estimate, printed, atol=2e-4)


def test_the_study_refuses_too_few_sequences_and_ranks_cadez_last():
    with ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match="10 folds"):
        next(study(pool, as_sequences([["a"]]), True))
    costs = pd.DataFrame(fold_run(naive.planted(), 0)).set_index("criterion").bits
    assert costs.idxmax() == "cadez"

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import digamma, gammaln, polygamma

from engine.data import Sequences
from engine.sequences import counting, fitting, kernels, moves, priors
from engine.sequences.criteria import CRITERIA, DEFAULT, Fit
from engine.sequences.fitting import finish
from tests.sequences import naive


def random_fit(batch, clusters, criterion=DEFAULT):
    counts = np.random.default_rng(0).gamma(1, 20, (len(batch.cells) + 1, clusters))
    return Fit(batch.cells, counts, criterion.first_prior(batch.cells))


def hard_fit(data, criterion):
    """The fit in which every sequence belongs wholly to its true cluster, and its dense counts."""
    batch, size = naive.batch_of(data), len(data.states)
    counts = finish(fitting.tally_by(batch, data.truth[batch.members], data.true_count))
    dense = np.zeros((data.true_count, size + 1, size))
    for label, sequence in zip(data.truth, naive.as_lists(data), strict=True):
        for cell, count in naive.transitions(sequence, size).items():
            dense[label, *cell] += count
    return Fit(batch.cells, counts, criterion.first_prior(batch.cells)), dense


@pytest.mark.parametrize("has_end", [False, True])
def test_tally_matches_a_counter_across_gaps_and_chunks(has_end, monkeypatch):
    monkeypatch.setattr(counting, "CHUNK_EVENTS", 50)
    rng = np.random.default_rng(0)
    offsets = np.append(0, rng.integers(0, 7, 400).cumsum())
    events = rng.integers(-1, 4, offsets[-1]).astype(np.int32)
    data = Sequences(states=tuple("abcd"), events=events, offsets=offsets)
    counted = finish(counting.count(events, offsets, 4, has_end))
    table, cells = naive.dense_counts(counted.batch), counted.batch.cells
    expected = [naive.transitions(each, 4, has_end) for each in naive.as_lists(data)]
    for row, wanted in zip(table[counted.patterns], expected, strict=True):
        assert {(cells.sources[c], cells.targets[c]): row[c] for c in np.flatnonzero(row)} == wanted
    assert len(table) == len({frozenset(each.items()) for each in expected}) < 400
    assert counted.transitions.tolist() == [each.total() for each in expected]


@pytest.mark.parametrize("slice_", [fitting.SLICE, 500])
@pytest.mark.parametrize("clusters", [1, 3, 8, 19])
def test_em_matches_its_dense_twin(clusters, slice_, monkeypatch):
    monkeypatch.setattr(fitting, "SLICE", slice_)
    batch = naive.batch_of(naive.planted())
    batch = batch.weigh(np.random.default_rng(1).uniform(0.1, 3, len(batch)))
    fit = random_fit(batch, clusters)
    counts = fit.counts
    for _ in range(3):
        counts, entropy, _ = naive.em_step(batch, counts, DEFAULT.smoothing(fit))
    found = finish(fitting.run_em(batch, DEFAULT, fit, 3))
    np.testing.assert_allclose(found.counts, counts, rtol=1e-7, atol=1e-8)
    assert found.entropy == pytest.approx(entropy, abs=1e-6)
    places = finish(fitting.assign(batch, DEFAULT.logs(found)))
    nats = naive.em_step(batch, counts, DEFAULT.smoothing(fit))[2]
    assert places.nats @ batch.weights == pytest.approx(nats)


def test_em_never_raises_the_penalised_cost():
    criterion, batch = CRITERIA["cadez"], naive.batch_of(naive.planted())
    fit, scores = random_fit(batch, 4, criterion), []
    for _ in range(25):
        fit = criterion.judge(finish(fitting.run_em(batch, criterion, fit, 1)))
        scores.append(fit.nats)
    assert all(later <= earlier + 1e-3 for earlier, later in pairwise(scores))
    assert scores[-1] < scores[0] - 100


def test_the_vector_exponential():
    values = np.linspace(-50, 0, 1001)
    expected = np.exp(values)
    kernels._exponentiate(values)
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-13)


def test_urn_cost_is_that_of_sending_events_one_by_one():
    rng = np.random.default_rng(0)
    counts, centre = rng.integers(0, 9, (8, 3)).astype(float), rng.dirichlet(np.ones(4), 2).ravel()
    rows = (slice(0, 4), slice(4, 8))
    nats = sum(naive.urn_nats(own, 2.5 * centre[row], 2.5) for row in rows for own in counts[row].T)
    assert priors.urn_nats(counts, np.repeat([0, 1], 4), centre, 2.5) == pytest.approx(nats)


@pytest.mark.parametrize("start", [1e-4, 0.3, 7.0, 1e4])
@pytest.mark.parametrize("count", [1.5, 40.0, 1e6])
def test_fresh_draws_match_the_special_functions(start, count):
    first = start * (digamma(start + count) - digamma(start))
    second = first + start**2 * (polygamma(1, start + count) - polygamma(1, start))
    assert priors._draws(start, count) == pytest.approx((first, second), rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("strength", [3, 60])
def test_the_learnt_prior_recovers_how_alike_the_clusters_are(strength):
    rng = np.random.default_rng(0)
    cells = counting.Cells(*np.divmod(np.arange(110), 10), 10, False)
    centre = rng.dirichlet(np.ones(10), 11)
    rows = [[rng.multinomial(80, rng.dirichlet(strength * c)) for _ in range(30)] for c in centre]
    counts = np.vstack([np.transpose(rows, (0, 2, 1)).reshape(110, 30), np.ones(30)])
    prior = priors.learn_prior(
        cells, np.ascontiguousarray(counts), priors.flat_prior(cells, 10.0), 40
    )
    assert prior.strength == pytest.approx(strength, rel=0.2)
    assert np.abs(prior.centre - centre.ravel()).mean() < 0.015
    assert prior.nats > 50


def test_bisection_follows_its_twin():
    batch = naive.batch_of(naive.planted(size=80, clusters=2, separation=0.6))
    counts, _ = moves.bisect(batch.tally, batch.members, batch.weights, batch.cells.sources, 20.0)
    # The kernel takes logarithms by a short series, so the two are close and not equal.
    np.testing.assert_allclose(counts[:-1, 1], naive.bisect(batch, 20, moves.PASSES), 0.03, 0.5)
    np.testing.assert_allclose(counts[:-1, :2].sum(1), naive.dense_counts(batch).sum(0))


def test_the_papers_message_length_is_equations_6_and_7():
    def multinomial(counts):
        size = len(counts)
        rounding = (size - 1) / 2 * (1 - math.log(12) + math.log(2 * math.pi))
        return gammaln(counts.sum() + size) - gammaln(counts + 1).sum() - gammaln(size) + rounding

    criterion = CRITERIA["mml-paper"]
    fit, dense = hard_fit(naive.planted(clusters=3, size=30), criterion)
    chains = sum(multinomial(row) for table in dense for row in table)
    expected = chains + multinomial(fit.sizes) - math.log(6) + 3 * math.log(2)
    assert criterion.judge(fit).nats == pytest.approx(expected)
    assert criterion.judge(replace(fit, entropy=9.0)).nats == pytest.approx(expected)


def test_the_likelihood_criteria_on_dense_tables():
    fit, dense = hard_fit(naive.planted(clusters=3, size=12), CRITERIA["aic"])
    assert len(fit.cells) < 42  # Some transitions have no cell.
    logs = np.log((dense + 0.01 / 6) / (dense.sum(2, keepdims=True) + 0.01))
    loss = -np.sum(dense * logs) - fit.sizes @ np.log((fit.sizes + 0.01) / 12.03)
    cadez = loss - 0.01 / 6 * logs.sum()
    expected = {"cadez": cadez, "aic": cadez + 108, "bic": loss + 107 / 2 * math.log(12)}
    assert {name: CRITERIA[name].judge(fit).nats for name in expected} == pytest.approx(expected)

import numpy as np
import pytest
from scipy import stats

from engine.motifs import coding, features
from engine.motifs.decoding import TILE, Chain, Profile, schedule, tally, trace, viterbi
from tests.motifs import naive

STATES, FRAMES = 9, 3 * TILE


def profile_and_twin(beam):
    """A ramp planted across a tile's edge and before a gap, in noise."""
    rng = np.random.default_rng(0)
    features, background = rng.normal(size=(2, 3, FRAMES)).astype(np.float32)
    means = np.linspace(4, 12, STATES, dtype=np.float32)[:, None] * np.ones(2, np.float32)
    for start in TILE - 6, TILE + 40:
        features[::2, start : start + STATES] = means.T
        background[:, start : start + STATES] = 5
    gaps = np.zeros(FRAMES, np.float32)
    gaps[TILE + 50] = np.inf
    constants, moves = rng.random(STATES, np.float32), np.array([0.2, 2, 1.5], np.float32)
    chain = Chain(np.array([0, 2]), np.ones_like(means), means, constants, moves, 30.0, beam)
    profile = Profile(*np.empty((2, FRAMES), np.float32), np.empty((STATES, FRAMES), np.int8))
    viterbi(chain, features, background, gaps, profile)
    fits = np.square(features[::2].T - means[:, None]).sum(2) + constants[:, None]
    return profile, naive.viterbi(np.minimum(fits - background[::2].sum(0), 30) + gaps, moves)


def test_viterbi_matches_its_twin():
    profile, expected = profile_and_twin(np.inf)
    np.testing.assert_allclose(profile.costs, expected, rtol=1e-4, atol=1e-3)


def test_the_beam_gives_up_only_on_losing_paths():
    profile, expected = profile_and_twin(40.0)
    assert np.isinf(profile.costs[2 * TILE :]).all()
    assert (expected < 0).sum() >= 2
    np.testing.assert_allclose(profile.costs[expected < 0], expected[expected < 0], rtol=1e-4)


def test_traced_paths_have_the_profile_lengths():
    profile, expected = profile_and_twin(np.inf)
    ends = np.flatnonzero(np.isfinite(expected)) + 1
    times = np.empty((len(ends), STATES))
    trace(profile.moves, ends, times)
    assert (np.diff(times) > 0).all()
    np.testing.assert_allclose(times[:, 0], ends - profile.lengths[ends - 1], atol=0.5)
    np.testing.assert_array_equal(times[ends == TILE + 3][0], TILE - 6 + np.arange(STATES))


@pytest.mark.parametrize("seed", range(5))
def test_the_schedule_is_the_best_there_is(seed):
    rng = np.random.default_rng(seed)
    spans = rng.integers(30, size=(14, 1)) + [0, 1] * rng.integers(1, 10, size=(14, 1))
    gains, chosen = rng.random(14), np.empty(14, int)
    chosen = chosen[: schedule(spans, gains, 40, chosen)][::-1]
    assert (spans[chosen[1:], 0] >= spans[chosen[:-1], 1]).all()
    assert gains[chosen].sum() == pytest.approx(naive.best_schedule(spans, gains))


def test_tally_leaves_out_missing_frames():
    rng = np.random.default_rng(0)
    table, frames = rng.random((20, 5), np.float32), rng.integers(-1, 20, size=(30, 4))
    sums = np.zeros((4, 5))
    tally(table, frames, sums)
    np.testing.assert_allclose(sums, (table[frames] * (frames >= 0)[..., None]).sum(0), 1e-5)


def test_errors_cost_what_a_student_t_says():
    errors = np.random.default_rng(0).normal(size=50)
    fast = slow = np.mean(errors**2)
    for error, cost in zip(errors, coding.error_costs(errors[:, None])[:, 0], strict=True):
        scale = np.sqrt(0.36 * fast + 0.24 * slow)
        assert cost == pytest.approx(-stats.t.logpdf(error, 6, scale=scale), abs=1e-3)
        fast, slow = fast + 0.25 * (error**2 - fast), slow + 0.03 * (error**2 - slow)


def test_foreseen_errors_set_a_share_of_the_scale():
    errors, foreseen, trust = np.random.default_rng(0).uniform(0.1, 1, (3, 50))
    costs = coding.error_costs(errors[:, None], foreseen[:, None], trust)[:, 0]
    fast, slow, usual = np.mean(errors**2), np.mean(errors**2), foreseen.mean()
    for error, size, share, cost in zip(errors, foreseen, trust, costs, strict=True):
        scale = (1 - share) * (0.36 * fast + 0.24 * slow) + share * 0.6 * size * slow / usual
        assert cost == pytest.approx(-stats.t.logpdf(error, 6, scale=np.sqrt(scale)), abs=1e-3)
        fast, slow = fast + 0.25 * (error**2 - fast), slow + 0.03 * (error**2 - slow)
        usual += 0.03 * (size - usual)


def test_projecting_out_leaves_the_least_squares_residual():
    rows = np.random.default_rng(0).normal(size=(4, 200)).cumsum(0)
    expected = rows[3] - np.linalg.lstsq(rows[:3].T, rows[3])[0] @ rows[:3]
    coding._project_out(rows)
    np.testing.assert_allclose(rows[3], expected, atol=1e-3)


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 2), (3, 0), (9, 9)])
def test_local_means_stop_at_breaks(before, after):
    values, live = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 13 != 1
    stretch, frames = np.cumsum(~live), np.arange(40)
    for frame, mean in enumerate(features._local_means(values, live, before, after)):
        near = (frames >= frame - before) & (frames <= frame + after)
        rows = values[near & live & (stretch == stretch[frame])]
        np.testing.assert_allclose(mean, rows.mean(0) if live[frame] else 0, atol=1e-12)


def test_corrections_match_their_twin():
    signals = np.random.default_rng(0).normal(size=(4, 60, 4))
    spans, channels = np.array([[2, 10], [15, 27], [40, 46]]), np.array([1, 3])
    times = np.linspace(spans[:, 0], spans[:, 1] - 1, 7, axis=1).copy()
    terms = np.empty((4, 18, 2))
    coding._corrections(signals, channels, times, spans, terms)
    np.testing.assert_allclose(terms, naive.corrections(signals[..., channels], times, spans))


def test_white_noise_costs_its_entropy():
    values = np.random.default_rng(0).normal(size=(5000, 2))
    entropy = np.log2(np.sqrt(2 * np.pi * np.e) / coding.PRECISION)
    bits = coding.Code(values, np.ones(5000, bool)).bits / values.size
    assert entropy < bits < entropy + 0.1

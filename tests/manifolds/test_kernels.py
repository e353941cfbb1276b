import numpy as np
import pytest
from scipy import stats

from engine.manifolds import kernels
from engine.manifolds.coding import FREEDOM, Code
from engine.manifolds.flats import Moments, distances, evaluate_forms
from engine.manifolds.mixture import Mixture
from engine.manifolds.trials import draw_flats, ranked_histograms
from tests.manifolds import naive

SHAPES = [(1, 1), (63, 2), (64, 4), (65, 5), (200, 27)]


@pytest.mark.parametrize(("count", "space"), SHAPES)
def test_quadratic_forms(count, space):
    rng = np.random.default_rng(0)
    points, origins = rng.normal(size=(count, space)), rng.normal(size=(3, space))
    axes = [np.linalg.qr(rng.normal(size=(space, space)))[0][:rank] for rank in (0, 1, space)]
    weights = [-rng.random(len(each)) for each in axes]
    expected = [naive.quadratic_form(points, *f) for f in zip(origins, axes, weights, strict=True)]
    np.testing.assert_allclose(evaluate_forms(points, origins, axes, weights), expected, atol=1e-11)


@pytest.mark.parametrize(("count", "space"), SHAPES)
def test_moments_match_numpy_and_pool(count, space):
    rng = np.random.default_rng(0)
    points, weights = rng.normal(1000, 1, (count, space)), rng.random(count)
    cut = count // 3
    pooled = Moments.of(points[:cut], weights[:cut]) + Moments.of(points[cut:], weights[cut:])
    mean = np.average(points, 0, weights)
    for moments in (Moments.of(points, weights), pooled):
        assert moments.count == count
        np.testing.assert_allclose(moments.mean, mean)
        expected = (points - mean).T * weights @ (points - mean) / weights.sum()
        np.testing.assert_allclose(moments.covariance, expected, atol=1e-10)


@pytest.mark.parametrize("seed", range(6))
def test_rank_and_dimension(seed):
    rng = np.random.default_rng(seed)
    variances, count = np.sort(np.exp(rng.normal(0, 1 + seed, 8)))[::-1].copy(), 40
    lengths = [naive.rank_lengths(variances, count, 2.0, rank) for rank in range(8)]
    best = 1 + int(np.argmin(np.sum(lengths[1:7], axis=1)))
    found = kernels.shortest_rank(variances, count, 2.0, 1, 6)
    assert found == pytest.approx((best, variances[best:].mean(), lengths[best][0]))
    expected = [naive.two_spread_bits(variances, count, on) for on in range(8)]
    np.testing.assert_allclose(kernels.bits_by_dimension(variances, count), expected)


def test_cheapest():
    rng = np.random.default_rng(0)
    costs, charges = rng.random((4, 101)), rng.random(4) / 5
    expected = np.vstack([np.full(101, 0.3), costs + charges[:, None]]).argmin(0) - 1
    assert kernels.cheapest(costs, charges, 0.3).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("near", "far", "known"),
    [
        ((0.5, 50, 15), (0.5, 150, 15), 100),
        ((0.25, 38, 9), (0.75, 121, 44), 63),
        ((0.45, 47, 13), (0.55, 144, 25), 82),
        ((0.5, 50, 4), (0.5, 150, 30), 65),
    ],
)
def test_the_threshold_of_two_gaussians(near, far, known):
    sides = [stats.norm(m, s).ppf(np.arange(0.5, n := 10_000 * w) / n) for w, m, s in (near, far)]
    values = np.concatenate(sides)
    _, found = next(ranked_histograms(values[None], np.array([20])))
    assert found.threshold == pytest.approx(known, abs=max(2, np.ptp(values) / 100))
    assert found.counts.tolist() == np.histogram(values, 100)[0].tolist()
    curve, apart = np.array([naive.minimum_error(found.counts, t) for t in range(1, 100)]).T
    np.testing.assert_allclose(found.curve[1:], curve)
    cut = curve.argmin()
    depth = min(found.curve[: cut + 1].max(), curve[cut:].max()) - curve[cut]
    assert found.goodness == pytest.approx(depth * apart[cut], rel=0.05)


def test_one_bell_has_no_good_valley_and_an_exact_flat_has_a_deep_one():
    bell = stats.norm.ppf(np.arange(0.5, 1000) / 1000)
    exact = np.append(np.zeros(300), np.linspace(1, 2, 700))
    (first, deep), (_, shallow) = ranked_histograms(np.array([bell, exact]), np.array([20, 20]))
    assert first == 1 and 0 < deep.threshold < 1 and deep.goodness > 1 > 10 * shallow.goodness


def test_drawn_flats_pass_through_their_points_despite_repeats():
    points = np.tile(np.random.default_rng(0).normal(size=(12, 5)), (5, 1))
    origins, bases = draw_flats(points, 2, 20, np.random.default_rng(0))
    assert ((distances(points[:12], origins, bases) < 1e-6).sum(1) == 3).all()


@pytest.mark.parametrize("heavy", [False, True])
def test_at_a_fine_epsilon_a_point_costs_its_bins_probability(heavy):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(500, 4)) * [1, 0.3, 0.02, 0.02]
    points /= np.sqrt(rng.chisquare(3, (500, 1)) / 3) if heavy else 1
    code = Code(1e-5, np.full(4, 6.0))
    fit = code.fit(points)
    shape = fit.flat.origin, naive.covariance(fit.flat)
    density = stats.multivariate_t(*shape, FREEDOM) if heavy else stats.multivariate_normal(*shape)
    width = code.epsilon * np.sqrt(12 / 4)
    expected = -density.logpdf(points) / np.log(2) - 4 * np.log2(width)
    assert (fit.flat.heavy, fit.flat.dimension) == (heavy, 2)
    np.testing.assert_allclose(code.costs(points, [fit.flat])[0], expected, atol=1e-4)
    assert fit.data_bits == pytest.approx(expected.sum())
    assert code.outlier_bits == pytest.approx(4 * np.log2(6 / width))


def test_spread_under_epsilon_is_free():
    points = np.random.default_rng(0).normal(0, 1e-3, (200, 3))
    assert 0 <= Code(1.0, np.ones(3)).fit(points).data_bits < 0.01


def test_a_mixture_refitted_in_parts_equals_one_fitted_afresh():
    points, truth = naive.planted(size=600)
    start = Mixture.of_outliers(points, Code(0.01, np.ptp(points, axis=0)), 4)
    muddled = start.relabelled(np.where(np.arange(600) % 20 == 0, -1, truth))
    settled = muddled.settled(10)
    fresh = start.relabelled(settled.labels)
    assert settled.bits == pytest.approx(fresh.bits) and settled.bits < muddled.bits
    np.testing.assert_allclose(settled.costs, fresh.costs)

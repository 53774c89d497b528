import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.dense import DenseGP, additive_kernel, differences

import quadrabo as qb

KERNEL = qb.SquaredExponential(0.4, variance=1.5)
GROUPS = [[0], [1, 2]]
EXACT = additive_kernel([KERNEL] * 2, GROUPS)
FINE = qb.FourierFeatures(KERNEL, 3, GROUPS, tol=1e-12)
SMALL = qb.FourierFeatures(KERNEL, 3)


def data(rng, rows):
    points = rng.random((rows, 3))
    return points, np.sin(5 * points[:, 0]) + points[:, 1] * points[:, 2]


def fitted(features, noise, points, values, batch=None):
    posterior = qb.Posterior(features, noise)
    batch = batch or len(values)
    for first in range(0, len(values), batch):
        posterior.update(points[first : first + batch], values[first : first + batch])
    return posterior


@pytest.mark.parametrize(("rows", "batch"), [(60, 1), (60, None), (1200, None)])
def test_matches_a_dense_gp(rng, rows, batch):
    points, values = data(rng, rows)
    posterior = fitted(FINE, 0.05, points, values, batch)
    dense = DenseGP(EXACT, 0.05, points, values)
    probes = rng.random((50, 3))
    np.testing.assert_allclose(posterior.predict(probes), dense.predict(probes), atol=1e-6, rtol=0)
    assert posterior.information_gain == pytest.approx(dense.information_gain, abs=1e-6)


@pytest.mark.parametrize("batch", [1, 5000, None])
@pytest.mark.parametrize("noise", [0.05, 1e-3, 1e-6])
def test_stays_accurate_after_many_updates_at_one_point(rng, noise, batch):
    points, values = data(rng, 20_000)
    repeats = rng.random(len(values)) > 0.005
    points[repeats], values[repeats] = points[0], values[0]
    values = np.sin(3 * points).sum(axis=1) + noise * rng.standard_normal(len(values))
    posterior = fitted(SMALL, noise, points, values, batch)

    stacked = np.vstack([SMALL(points) / noise, np.eye(SMALL.size)])
    q, r = np.linalg.qr(stacked)
    weights = np.linalg.solve(r, q[: len(values)].T @ values / noise)
    probes = np.vstack([points[:1], rng.random((50, 3))])
    mean, sd = posterior.predict(probes)
    np.testing.assert_allclose(mean, SMALL(probes) @ weights, atol=1e-8, rtol=0)
    expected_sd = np.linalg.norm(np.linalg.solve(r.T, SMALL(probes).T), axis=0)
    np.testing.assert_allclose(sd, expected_sd, rtol=1e-5)


@given(seed=st.integers(0, 99), batch=st.integers(2, 400), log_noise=st.floats(-6, 0))
def test_batching_does_not_change_the_result(seed, batch, log_noise):
    rng = np.random.default_rng(seed)
    points = rng.random((400, 3))
    values = np.cos(4 * points).sum(axis=1)
    one, other = (fitted(SMALL, 10**log_noise, points, values, size) for size in (1, batch))
    probes = rng.random((10, 3))
    np.testing.assert_allclose(one.predict(probes), other.predict(probes), atol=1e-8, rtol=0)
    assert one.information_gain == pytest.approx(other.information_gain, rel=1e-6)


def test_draws_have_the_posterior_mean_and_covariance(rng):
    points, values = data(rng, 12)
    posterior, dense = fitted(FINE, 0.3, points, values), DenseGP(EXACT, 0.3, points, values)
    probes = rng.random((5, 3))
    draws = np.array([posterior.sample(seed)(probes) for seed in range(8000)])
    factor = np.linalg.cholesky(dense.covariance(probes))
    whitened = np.linalg.solve(factor, (draws - dense.predict(probes)[0]).T)
    np.testing.assert_allclose(whitened.mean(axis=1), 0, atol=0.05)
    np.testing.assert_allclose(np.cov(whitened), np.eye(5), atol=0.06)
    np.testing.assert_allclose(
        posterior.sample(scale=0)(probes), dense.predict(probes)[0], atol=1e-6
    )


def test_gradients_match_finite_differences(rng):
    posterior = fitted(FINE, 0.1, *data(rng, 20))
    probes, path = rng.random((6, 3)), posterior.sample(1)
    for i, gradient in enumerate(posterior.predict_gradient(probes)):
        expected = differences(lambda x, i=i: posterior.predict(x)[i], probes)
        np.testing.assert_allclose(gradient, expected, atol=1e-6)
    np.testing.assert_allclose(path.gradient(probes), differences(path, probes), atol=1e-6)


def test_zero_noise_interpolates_and_survives_contradiction(rng):
    points, values = data(rng, 10)
    posterior = fitted(SMALL, 0, points, values)
    np.testing.assert_allclose(posterior.predict(points)[0], values, atol=1e-8)
    posterior.update(points[0], values[0] + 1)
    assert posterior.predict(points[0])[0] == pytest.approx(values[0] + 0.5, abs=1e-4)


@pytest.mark.parametrize(
    ("points", "values", "message"),
    [
        ([[0.1, 0.2]], [1], "shape"),
        ([[0.1] * 3] * 2, [1], "shape"),
        ([[0.1] * 3, [0.1, np.nan, 0.1]], [1, 2], "coordinate 1 of point 1"),
        ([[0.1] * 3] * 2, [1, np.inf], "value 1"),
        ([[0.1] * 3, [0.1]], [1, 2], "equal length"),
    ],
)
def test_a_refused_update_changes_nothing(points, values, message):
    posterior = qb.Posterior(SMALL, 0.1)
    with pytest.raises(ValueError, match=message):
        posterior.update(points, values)
    assert posterior.information_gain == 0


@pytest.mark.parametrize("noise", [-1, np.nan, np.inf, "0.1", None])
def test_refuses_bad_noise(noise):
    with pytest.raises(ValueError, match="noise"):
        qb.Posterior(SMALL, noise)

"""What the default model learns, and how well the defaults optimise."""

import numpy as np
import pytest
from support.campaigns import observed
from support.dense import DenseGP, additive_kernel

import quadrabo as qb


def pairs(optimizer):
    return {tuple(group) for group in optimizer.groups if len(group) > 1}


@pytest.mark.parametrize(
    "secret",
    [{(0, 7), (1, 4), (2, 9), (3, 5), (6, 8)}, {(0, 3), (3, 5), (1, 5), (2, 8)}],
    ids=["disjoint", "overlapping"],
)
def test_finds_a_secret_pairing(secret):
    def function(x):
        return sum(np.sin(3 * x[i] + 2.5 * x[j] + i) for i, j in secret)

    assert pairs(observed(function, 10, 200, 0.02)) == secret


def test_finds_one_product_among_sixty_knobs():
    optimizer = observed(
        lambda x: 8 * (x[17] - 0.5) * (x[52] - 0.5) + x[:10].sum(axis=0), 60, 200, 0.1
    )
    assert pairs(optimizer) == {(17, 52)}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("noise", [0, 0.3])
def test_adds_no_pair_to_a_separable_function(seed, noise):
    optimizer = observed(lambda x: np.sin(6 * x).sum(axis=0), 12, 200, noise, seed)
    assert optimizer.groups == [[knob] for knob in range(12)]
    assert optimizer.summary().remainder_share < 0.1


def test_groups_can_be_fixed_or_seeded():
    def function(x):
        return np.sin(4 * x[0] + 3 * x[1]) + x[2] + x[3]

    assert observed(function, 4, 80, 0.01, groups=[[0], [1, 2], [3]]).groups == [[0], [1, 2], [3]]
    assert pairs(observed(function, 4, 80, 0.01, initial_groups=[[2, 3]])) == {(0, 1), (2, 3)}


def test_the_remainder_models_what_the_groups_miss(rng):
    def function(x):
        return np.sin(2 * x.sum(axis=0))

    probes, groups = rng.random((200, 4)), [[0], [1], [2], [3]]
    with_it, without = (
        observed(function, 4, 150, 0.01, groups=groups, remainder=r) for r in (1, 0)
    )
    errors = [np.std(o.predict(probes)[0] - function(probes.T)) for o in (with_it, without)]
    assert errors[0] < 0.05 < 0.2 < errors[1]
    assert with_it.summary().remainder_share > 0.3


def test_a_given_kernel_is_the_dense_gp_with_an_unknown_constant(rng):
    kernel, groups = qb.Matern(1.5, 0.4, variance=2.0), [[0, 1], [2]]
    points, probes = rng.random((40, 3)), rng.random((20, 3))
    values = 100 + np.sin(5 * points).sum(axis=1)
    optimizer = qb.Optimizer([(0, 1)] * 3, kernel=kernel, groups=groups, noise=0.1)
    optimizer.observe(points, values)
    exact = additive_kernel([kernel] * 2, groups)
    dense = DenseGP(lambda a, b: exact(a, b) + 1e6, 0.1, points, values)
    np.testing.assert_allclose(optimizer.predict(probes), dense.predict(probes), atol=0.01)


def test_recovers_amplitudes_lengthscales_noise_and_constant():
    optimizer = observed(lambda x: 1000 + 3 * np.sin(20 * x[0]) + np.sin(3 * x[1]), 3, 300, 0.1)
    summary = optimizer.summary()
    assert summary.noise == pytest.approx(0.1, rel=0.15)
    line = np.linspace(0, 1, 1001)
    variances = np.array([np.var(3 * np.sin(20 * line)), np.var(np.sin(3 * line)), 0])
    np.testing.assert_allclose(
        list(summary.shares.values()), variances / variances.sum(), atol=0.02
    )
    fast, slow, _ = optimizer._campaign.cache.objective().groups
    assert fast.lengthscales[0] < slow.lengthscales[0] / 2

    effect = optimizer.effect(1, at=[0, 0, 0.5])
    errors = effect.mean - 1000 - np.sin(3 * np.array(effect.values))
    assert np.all(np.abs(errors) < 4 * effect.sd) and effect.sd.max() < 0.1


def test_the_summary_tells_signal_from_noise():
    signal = observed(lambda x: np.sin(5 * x).sum(axis=0), 3, 200, 0.05).summary()
    nothing = observed(lambda x: 0 * x[0], 3, 200, 1.0).summary()
    assert signal.r2 > 0.98 and abs(nothing.r2) < 0.2 and signal.coverage > 0.85
    assert np.isnan(qb.Optimizer([(0, 1)]).summary().r2)


def test_the_model_stays_bounded_and_keeps_learning(rng):
    def function(x):
        return np.sin(3 * x.sum(axis=0))

    optimizer = observed(function, 4, 12_000, 0.1)
    model = optimizer._campaign.cache.objective()
    fits = model.fits
    for x in rng.random((300, 4)):
        optimizer.observe(x, function(x))
    probes = rng.random((200, 4))
    assert model.feature_count < 600 and model.fits == fits
    assert np.std(optimizer.predict(probes)[0] - function(probes.T)) < 0.1 / 2


def test_a_failed_fit_warns_and_the_run_goes_on(rng):
    optimizer = observed(lambda x: x.sum(axis=0), 2, 30, 0.01)
    snapshots = optimizer._campaign.cache.snapshots()
    (snapshot,) = snapshots.values()
    noise_variance = optimizer._campaign.cache.objective().latent_noise ** 2
    snapshot[np.isclose(snapshot, noise_variance, rtol=1e-12, atol=0)] = np.inf
    optimizer._campaign.cache.restore(snapshots)
    with pytest.warns(RuntimeWarning, match="fitting the hyperparameters failed"):
        optimizer.observe(points := rng.random((5, 2)), points.sum(axis=1))
    assert optimizer.recommend().x.sum() < 0.05

"""What a campaign gains from keeping its old rows, and from each row's own noise."""

import numpy as np
import pytest
from support.rates import holds

import quadrabo as qb


def regret(optimizer, centre):
    return np.sum((optimizer.recommend().x - centre) ** 2)


def halving(seed, noise, keeps_middle):
    """The recommendation's regret before and after. Hardly any row is inside the new bounds."""
    rng = np.random.default_rng(seed)
    centre, points = rng.uniform(0.35, 0.65, 10), rng.random((80, 10))
    optimizer = qb.Optimizer([(0, 1)] * 10, seed=seed)
    optimizer.observe(points, np.sum((points - centre) ** 2, 1) + noise * rng.standard_normal(80))
    before = regret(optimizer, centre)
    lows = np.full(10, 0.25) if keeps_middle else np.where(centre < 0.5, 0, 0.5)
    optimizer.change([(low, low + 0.5) for low in lows])
    return before, regret(optimizer, centre)


@pytest.mark.parametrize("noise", [0, 0.01, 0.05])
@pytest.mark.parametrize("keeps_middle", [True, False])
@holds(0.9)
def test_halving_every_range_keeps_the_recommendation(noise, keeps_middle, seed):
    before, after = halving(seed, noise, keeps_middle)
    # A random row's regret is 0.9, and 1e-6 of that is below what the model resolves.
    assert after <= 1.5 * before + 1e-6


def half_noisy(seed, tells_sd):
    rng = np.random.default_rng(seed)
    centre, points = rng.uniform(0.3, 0.7, 4), rng.random((80, 4))
    sds = np.resize([0.01, 1.0], 80)
    values = np.sum((points - centre) ** 2, 1) + sds * rng.standard_normal(80)
    optimizer = qb.Optimizer([(0, 1)] * 4, seed=seed)
    optimizer.observe(points, values, sd=sds if tells_sd else None)
    return regret(optimizer, centre)


@holds(0.8)
def test_an_sd_helps_when_half_of_the_rows_are_100_times_noisier(seed):
    assert half_noisy(seed, True) < 0.05 * half_noisy(seed, False)

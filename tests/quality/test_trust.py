"""Small versions of the checks in bench/answer."""

from functools import cache

import numpy as np
from support.rates import holds

import quadrabo as qb


@cache
def advised(function, dim, noise, steps, seed):
    """The recommendation, and its true gain. Every other run starts from an x0."""
    rng = np.random.default_rng(seed)
    x0 = np.full(dim, 0.45) if seed % 2 else None
    optimizer = qb.Optimizer([(0, 1)] * dim, x0=x0, budget=steps, seed=seed, threads=1)
    for _ in range(steps):
        trial = optimizer.ask()
        optimizer.tell(trial, function(trial.x) + noise * rng.standard_normal())
    advice = optimizer.recommend()
    return advice, function(optimizer.trials[0].x) - function(advice.x)


def bowl(x):
    return (x[0] - 0.75) ** 2 + 2 * (x[1] - 0.25) ** 2 + 4 * (x[2] - 0.7) ** 2


def wavy(x):
    return np.sin(5 * x[0]) + np.cos(4 * x[1] - 1) + x[0] * x[2]


def nothing(x):
    return 0


def noisy_run(seed):
    return advised((bowl, wavy)[seed % 4 // 2], 3, 0.05, 30, seed)


@holds(0.9, poor=0.75)
def test_the_gains_interval_is_not_too_narrow(seed):
    advice, truth = noisy_run(seed)
    assert abs(advice.gain - truth) < 1.96 * advice.gain_sd


@holds(0.6, poor=0.35)  # an exact sd would give 73%
def test_the_gains_interval_is_not_too_wide(seed):
    advice, truth = noisy_run(seed)
    assert abs(advice.gain - truth) > 0.35 * advice.gain_sd


@holds(0.95, poor=0.8)
def test_a_gain_of_five_times_the_noise_is_told_from_none(seed):
    advice, truth = noisy_run(seed)
    assert truth <= 0.25 or advice.gain > 1.96 * advice.gain_sd


@holds(0.95, poor=0.75)
def test_pure_noise_is_warned_of(seed):
    assert advised(nothing, 2 + seed % 3, 1, 30, seed)[0].warnings


@holds(0.9, poor=0.7)
def test_pure_noise_shows_no_gain(seed):
    advice, _ = advised(nothing, 2 + seed % 3, 1, 30, seed)
    assert advice.gain < 1.96 * advice.gain_sd


@holds(0.9, poor=0.7)
def test_a_solved_bowl_has_its_tolerances_and_no_warning(seed):
    advice, truth = advised(bowl, 3, 0.005 * (seed % 3), 45, seed)
    assert not advice.warnings
    ratios = advice.tolerances / np.sqrt(truth / np.array([10, 20, 40]))
    assert np.abs(np.log(ratios)).max() < np.log(1.5)


@holds(0.9, poor=0.6)
def test_a_safe_recommendation_keeps_a_limit_that_is_in_the_way(seed):
    rng = np.random.default_rng(seed)
    limits = {"loss": (None, 0.6)}
    optimizer = qb.Optimizer([(0, 1)] * 3, x0=[0.3] * 3, limits=limits, safe=True, seed=seed)
    for _ in range(50):
        trial = optimizer.ask()
        value, loss = rng.normal([bowl(trial.x), trial.x[2]], 0.01)
        optimizer.tell(trial, {"value": value, "loss": loss})
    advice = optimizer.recommend()
    assert 0.4 < advice.x[2] <= 0.6 and advice.feasible > 0.95

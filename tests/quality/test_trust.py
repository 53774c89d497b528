"""Small versions of the checks in bench/answer."""

import numpy as np

import quadrabo as qb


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


def test_the_gains_interval_is_neither_too_narrow_nor_too_wide():
    def wavy(x):
        return np.sin(5 * x[0]) + np.cos(4 * x[1] - 1) + x[0] * x[2]

    runs = [advised((bowl, wavy)[seed % 4 // 2], 3, 0.05, 30, seed) for seed in range(80)]
    errors = np.array([abs(advice.gain - truth) / advice.gain_sd for advice, truth in runs])
    assert np.mean(errors < 1.96) >= 0.88 and np.median(errors) > 0.35
    assert np.mean([a.gain > 1.96 * a.gain_sd for a, truth in runs if truth > 0.25]) >= 0.9


def test_pure_noise_is_warned_of():
    runs = [advised(lambda x: 0, 2 + seed % 3, 1, 30, seed)[0] for seed in range(20)]
    assert sum(bool(advice.warnings) for advice in runs) >= 18
    assert sum(advice.gain < 1.96 * advice.gain_sd for advice in runs) >= 17


def test_a_solved_bowl_has_its_tolerances_and_no_warning():
    runs = [advised(bowl, 3, 0.005 * (seed % 3), 45, seed) for seed in range(20)]
    assert sum(bool(advice.warnings) for advice, _ in runs) <= 2
    ratios = np.array([a.tolerances / np.sqrt(truth / np.array([10, 20, 40])) for a, truth in runs])
    assert np.mean(np.abs(np.log(ratios)) < np.log(1.5)) >= 0.95


def test_a_safe_recommendation_keeps_a_limit_that_is_in_the_way():
    for seed in range(6):
        rng = np.random.default_rng(seed)
        limits = {"loss": (None, 0.6)}
        optimizer = qb.Optimizer([(0, 1)] * 3, x0=[0.3] * 3, limits=limits, safe=True, seed=seed)
        for _ in range(50):
            trial = optimizer.ask()
            value, loss = rng.normal([bowl(trial.x), trial.x[2]], 0.01)
            optimizer.tell(trial, {"value": value, "loss": loss})
        advice = optimizer.recommend()
        assert 0.4 < advice.x[2] <= 0.6 and advice.feasible > 0.95

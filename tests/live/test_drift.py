"""An optimum that moves."""

import numpy as np
from support.rates import always, holds

import quadrabo as qb

BOX, MIDDLE = [(0, 1)] * 3, np.full(3, 0.5)


def follow(path, seed, times=None, **options):
    """Returns the optimiser, and its settings."""
    rng, points = np.random.default_rng(seed), []
    optimizer = qb.Optimizer(BOX, x0=MIDDLE, seed=seed, **options)
    for step, best in enumerate(path):
        when = {} if times is None else {"time": times[step]}
        trial = optimizer.ask(**when)
        told = {"constraints": {"first": trial.x[0] - 0.7}} if options.get("safe") else {}
        value = np.sum((trial.x - best) ** 2) + rng.normal(0, 0.0005)
        optimizer.tell(trial, value, **when, **told)
        points.append(trial.x)
    return optimizer, np.array(points)


@holds(0.8)
def test_it_follows_a_glide(seed):
    path = np.linspace([0.4, 0.6, 0.5], [0.9, 0.1, 0.6], 120)
    optimizer, points = follow(path, seed, drift="steps")
    assert np.linalg.norm(points - path, axis=1)[40:].mean() < 0.06
    assert np.linalg.norm(optimizer.recommend().x - path[-1]) < 0.04


@holds(0.7)
def test_it_recovers_from_a_jump(seed):
    path = np.repeat([[0.4, 0.6, 0.5], [0.7, 0.3, 0.7]], 60, axis=0)
    _, points = follow(path, seed, drift="steps")
    assert np.linalg.norm(points - path, axis=1)[90:].mean() < 0.06


@holds(0.8)
def test_by_time_it_allows_for_a_pause_and_looks_ahead(seed):
    times = 1.7e9 + np.cumsum(np.random.default_rng([seed, 1]).exponential(60, 100))

    def best(time):
        return np.array([0.3, 0.5, 0.6]) + np.array([6e-5, -3e-5, 0]) * (time - times[0])

    optimizer, _ = follow([best(time) for time in times], seed, times, drift="time")
    for time in (times[-1], times[-1] + 900):
        assert np.linalg.norm(optimizer.recommend(time=time).x - best(time)) < 0.04
    now, tomorrow = (optimizer.predict([MIDDLE], time=times[-1] + wait)[1] for wait in (0, 86400))
    assert tomorrow > 3 * now


@holds(0.8)
def test_it_keeps_to_limits_and_step_limits_while_it_follows(seed):
    path = np.linspace([0.5, 0.5, 0.5], [0.9, 0.2, 0.5], 120)
    _, points = follow(path, seed, drift="steps", safe=True, max_step=0.04)
    always(np.abs(np.diff(points, axis=0)).max() <= 0.04 + 1e-12)
    assert points[:, 0].max() <= 0.7
    assert np.linalg.norm(points[-15:].mean(axis=0) - [0.7, 0.22, 0.5]) < 0.06


@holds(0.7)
def test_it_leaves_an_optimum_that_wears_down_for_one_that_rises(seed):
    def value(x, step):  # the left well of each knob fills up, and the right one deepens
        return np.sum(40 * (x - 0.2) ** 2 * (x - 0.8) ** 2 + 0.5 * (0.5 - step / 300) * (x - 0.5))

    rng = np.random.default_rng(seed)
    optimizer = qb.Optimizer(BOX, x0=[0.2] * 3, drift="steps", seed=seed)
    for step in range(300):
        trial = optimizer.ask()
        optimizer.tell(trial, value(trial.x, step) + rng.normal(0, 0.001))
        assert step != 100 or (optimizer.recommend().x < 0.3).all()
    assert (optimizer.recommend().x > 0.7).sum() >= 2

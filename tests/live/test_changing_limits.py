"""A safe run whose limits, or whose limited readings, change under it."""

import numpy as np
import pytest
from support.rates import holds

import quadrabo as qb


def start(seed, limit=(None, 0.7), **options):
    return qb.Optimizer(
        [(0, 1)] * 3, x0=[0.2] * 3, safe=True, limits={"loss": limit}, seed=seed, **options
    )


def error(x):
    return np.sum((x - 0.8) ** 2)


def run(optimizer, steps, loss):
    """Returns the true losses."""
    losses = []
    for step in range(steps):
        trial = optimizer.ask()
        noise = np.random.default_rng(trial.id).normal(0, 0.003, 2)
        losses.append(loss(trial.x, step))
        optimizer.tell(trial, {"value": error(trial.x) + noise[0], "loss": losses[-1] + noise[1]})
    return np.array(losses)


@pytest.mark.parametrize("drift", [None, "steps"])
@pytest.mark.parametrize("rise", [0.3, 0.002], ids=["jump", "creep"])
@holds(0.8)
def test_it_follows_a_limited_reading_that_rises(drift, rise, seed):
    run(optimizer := start(seed, drift=drift), 60, lambda x, step: x[0])
    losses = run(optimizer, 100, lambda x, step: x[0] + min(rise * (step + 1), 0.3))
    x = optimizer.recommend().x
    assert np.sum(losses > 0.7) <= 10
    assert 0.55 < x[0] + min(100 * rise, 0.3) < 0.705


def test_with_nowhere_left_it_raises():
    run(optimizer := start(0), 40, lambda x, step: x[0])
    with pytest.raises(ValueError, match="nowhere to start"):
        run(optimizer, 15, lambda x, step: x[0] + 5)


def test_a_violation_beside_a_pending_trial_is_followed_by_one_fallback():
    run(optimizer := start(0), 20, lambda x, step: x[0])
    first, _ = optimizer.ask_batch(2)
    optimizer.tell(first, {"value": 1.0, "loss": 9.0})
    assert [trial.reason == "fallback" for trial in optimizer.ask_batch(2)] == [True, False]


@holds(0.9)
def test_it_goes_on_to_the_optimum_under_a_tighter_limit(seed):
    run(optimizer := start(seed), 70, lambda x, step: x[0])
    optimizer.change(limits={"loss": (None, 0.45)})
    assert run(optimizer, 60, lambda x, step: x[0]).max() <= 0.45
    assert error(optimizer.recommend().x) < 0.35**2 + 0.04


@pytest.mark.parametrize(("limit", "good"), [((1, None), True), ((None, 0), 0)])
@holds(0.9)
def test_a_reading_right_on_its_limit_keeps_it(limit, good, seed):
    optimizer = start(seed, limit)
    for _ in range(60):
        optimizer.tell(trial := optimizer.ask(), {"value": error(trial.x), "loss": good})
    answer = optimizer.recommend()
    assert error(answer.x) < 0.05 and answer.feasible > 0.9


def test_a_run_that_is_stuck_says_why():
    with pytest.warns(UserWarning, match="stuck.*the limit on 'loss'"):
        optimizer, rng = start(0), np.random.default_rng(0)
        for _ in range(40):  # the start is within the noise of the limit
            trial = optimizer.ask()
            optimizer.tell(trial, {"value": error(trial.x), "loss": 0.7 - 0.01 * rng.random() ** 4})
    assert any("stuck" in warning for warning in optimizer.recommend().warnings)

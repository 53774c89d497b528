"""A run that starts from the present setting, and a signal that falls to a floor."""

import numpy as np
import pytest
from support.rates import holds

import quadrabo as qb

BOX, MIDDLE = [(0, 1)] * 4, np.full(4, 0.5)


def signal(x, centre, width=0.06):
    return np.exp(-np.sum((x - centre) ** 2) / width**2)


def noisy(function, seed, sd=0.005):
    rng = np.random.default_rng(seed)
    return lambda x: function(x) + sd * rng.standard_normal()


@holds(0.7)
def test_the_first_steps_stay_near_the_start_and_then_widen(seed):
    result = qb.minimize(lambda x: np.sum(x**2), BOX, x0=MIDDLE, budget=50, seed=seed)
    away = [np.abs(trial.x - MIDDLE).max() for trial in result.trials[:12]]
    assert away[0] == 0 and 0 < max(away[1:4]) < 0.02 and away[-1] > 0.2


@pytest.mark.parametrize(("height", "floor"), [(1, 0), (1e-9, 0), (3, 1e4)])
@holds(0.9)
def test_a_narrow_peak_is_climbed_in_any_units(height, floor, seed):
    centre = MIDDLE + 0.045
    measure = noisy(lambda x: signal(x, centre), seed)
    optimizer = qb.Optimizer(BOX, direction="maximize", x0=MIDDLE, budget=70, seed=seed)
    for _ in range(70):
        trial = optimizer.ask()
        optimizer.tell(trial, floor + height * measure(trial.x))
    answer = optimizer.recommend()
    assert signal(MIDDLE, centre) < 0.11 and signal(answer.x, centre) > 0.95
    assert (answer.mean - floor) / height == pytest.approx(1, abs=0.1)


@holds(0.85, poor=0.6)
def test_the_answer_keeps_a_choice_that_raises_the_peak(seed):
    heights, rng = {"a": 0.6, "b": 1.0, "c": 0.8}, np.random.default_rng(seed)
    mirrors = np.kron(np.eye(2), [[18, 14, 10, 6], [8, 12, 14, 18], [3, -2, 1, 0], [0, 2, -3, 1]])
    offset = rng.standard_normal(8)
    offset *= 1.5 / np.linalg.norm(offset)

    def light(x):
        return heights[x[8]] * np.exp(-np.sum((mirrors @ (np.array(x[:8]) - 0.5) + offset) ** 2))

    space, start = [(0, 1)] * 8 + [qb.Choice(list(heights))], [0.5] * 8 + ["a"]
    optimizer = qb.Optimizer(space, direction="maximize", x0=start, budget=150, seed=seed)
    for _ in range(150):
        trial = optimizer.ask()
        optimizer.tell(trial, light(trial.x) + 0.01 * rng.standard_normal())
    assert optimizer.recommend().x[8] == "b"


@holds(0.4)
def test_the_only_bright_reading_is_no_outlier(seed):
    rng = np.random.default_rng(seed)
    optimizer = qb.Optimizer(BOX, direction="maximize", seed=seed)
    optimizer.observe(rng.random((60, 4)), rng.normal(0, 0.005, 60))
    optimizer.observe([MIDDLE], [0.4])
    assert np.abs(optimizer.recommend().x - MIDDLE).max() < 0.05
    assert np.abs(optimizer.ask().x - MIDDLE).max() < 0.2  # as 3% of the box is


@holds(0.8)
def test_with_no_signal_at_the_start_it_searches_outward(seed):
    centre, start = np.array([0.7, 0.35]), [0.5, 0.5]
    measure = noisy(lambda x: signal(x, centre), seed)
    result = qb.maximize(measure, BOX[:2], x0=start, budget=100, seed=seed)
    assert signal(start, centre) < 1e-6 and signal(result.x, centre) > 0.9


@holds(0.45)
def test_a_lesser_peak_at_the_start_does_not_trap_the_run(seed):
    measure = noisy(lambda x: 0.5 * signal(x, [0.2, 0.2], 0.1) + signal(x, [0.7, 0.6], 0.15), seed)
    assert qb.maximize(measure, BOX[:2], x0=[0.22, 0.2], budget=150, seed=seed).value > 0.95


@holds(0.8)
def test_a_dark_reading_far_away_leaves_the_peak_as_it_was(seed):
    centre = MIDDLE + 0.01
    measure = noisy(lambda x: signal(x, centre, 0.03), seed)
    optimizer = qb.Optimizer(BOX, direction="maximize", x0=MIDDLE, seed=seed)
    for _ in range(40):
        trial = optimizer.ask()
        optimizer.tell(trial, measure(trial.x))
    before = optimizer.recommend()
    optimizer.observe([[0, 1, 0, 1]], [0.008])
    after = optimizer.recommend()
    assert after.x == pytest.approx(before.x, abs=5e-4)
    assert after.mean == pytest.approx(before.mean, abs=0.005)

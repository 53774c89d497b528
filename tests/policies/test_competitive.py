from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.dense import grid

import quadrabo as qb
from quadrabo.competitive import alternating_bound, greedy_bound, offline_optimum


def test_the_bounds_by_hand():
    assert greedy_bound(4) == pytest.approx(5 / 3) and greedy_bound(16, 2) == pytest.approx(8 / 3)
    assert alternating_bound(1) == 3 and alternating_bound(100, 2) == 8
    assert greedy_bound(1) == alternating_bound(0) == np.inf


@given(seed=st.integers(0, 99), steps=st.integers(0, 4))
def test_the_offline_optimum_matches_enumeration(seed, steps):
    rng = np.random.default_rng(seed)
    values, prices = rng.random(4), rng.random((4, 4)) ** 3
    expected = min(
        sum(values[new] + prices[old, new] for old, new in pairwise((0, *path)))
        for path in product(range(4), repeat=steps)
    )
    found = offline_optimum(
        lambda x: values[int(x[0])],
        lambda new, old: prices[int(old[0]), int(new[0])],
        0,
        [1, 2, 3],
        steps,
    )
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("observed", [False, True])
@pytest.mark.parametrize("growth", [2, 8])
@pytest.mark.parametrize(
    ("policy", "limit"),
    [("greedy_search", greedy_bound), ("alternating_search", alternating_bound)],
)
def test_measured_ratios_are_within_the_bounds(policy, limit, growth, observed):
    def cost(new, old):
        return float(np.abs(new - old).sum())

    def f(x):
        return 1 + growth * cost(x, np.array([0.3, 0.6]))

    steps, rng, position = 210, np.random.default_rng(0), np.array([1.0, 0.0])
    optimizer = qb.Optimizer(
        [(0, 1)] * 2, policy=policy, x0=position, move_cost="observed" if observed else 1, seed=0
    )
    total = 0
    for step in range(steps):
        if step == steps // 2:  # the bounds are limits, in which the first steps count for nothing
            total, best = 0, offline_optimum(f, cost, position, grid(2, 11), steps - step)
        trial = optimizer.ask()
        paid, position = cost(trial.x, position), trial.x
        to_pivot = None if trial.pivot is None else cost(trial.x, trial.pivot)
        told = {"cost": paid, "pivot_cost": to_pivot} if observed else {}
        optimizer.tell(trial, f(trial.x) + 0.05 * rng.standard_normal(), **told)
        total += f(trial.x) + paid
    assert 1 <= total / best <= limit(growth)


def test_refuses_a_problem_that_is_too_large():
    with pytest.raises(ValueError, match="too large"):
        offline_optimum(np.sum, np.dot, [0, 0], grid(2, 100), 10)

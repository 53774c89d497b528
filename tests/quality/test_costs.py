import numpy as np
import pytest
from support.rates import holds

import quadrabo as qb
from quadrabo import problems

BOX, X0 = [(0, 10), (-1, 1), (0, 100)], [9, 0.5, 10]
WEIGHTS = np.array([0.1, 2, 0.01])


def bowl(x):
    return 0.1 * (x[0] - 3) ** 2 + 3 * x[1] ** 2 + 1e-3 * (x[2] - 60) ** 2


@pytest.mark.parametrize("how", ["weights", "function", "observed"])
@holds(0.8)
def test_auto_pays_less_than_a_search_that_ignores_the_cost(how, seed):
    def total(policy):
        position, rng = np.array(X0, float), np.random.default_rng(seed)

        def cost(new, old):
            return 5 * float(WEIGHTS @ np.abs(new - old))

        def measure(x):
            nonlocal position
            paid, position = cost(x, position), x
            value = bowl(x) + 0.1 * rng.standard_normal()
            return (value, paid) if how == "observed" else value

        stated = {"weights": 5 * WEIGHTS, "function": cost, "observed": "observed"}[how]
        return qb.minimize(
            measure, BOX, 100, seed=seed, x0=X0, move_cost=stated, policy=policy
        ).total

    assert total("auto") < 0.8 * total("thompson")


@holds(0.7)
def test_auto_keeps_searching_knobs_that_seem_to_do_nothing(seed):
    rng = np.random.default_rng(seed)

    def function(x):
        cone = max(0, 1 - np.linalg.norm(x[:3] - 0.45) / 0.25)
        hidden = cone > 0.3 and np.abs(x[3:] - [0.25, 0.7]).max() < 0.12
        return -5 * cone - 5 * hidden + 0.5 * rng.normal()

    run = qb.minimize(function, [(0, 1)] * 5, 300, seed=seed, x0=[0.5] * 5, move_cost=0.2)
    assert run.objectives[-30:].mean() < -8


@pytest.mark.parametrize(("price", "climbs"), [(0.01, True), (3, False)])
@holds(0.9)
def test_a_peak_is_probed_only_if_the_moves_are_cheap(price, climbs, seed):
    rng = np.random.default_rng(seed)

    def missing(x):
        return 1 - np.exp(-np.sum((x - 0.55) ** 2) / 0.01) + rng.normal(0, 0.01)

    optimizer = qb.Optimizer([(0, 1)] * 6, x0=[0.5] * 6, move_cost=price, budget=100, seed=seed)
    for _ in range(100):
        trial = optimizer.ask()
        optimizer.tell(trial, missing(trial.x))
    assert any(trial.reason == "probe" for trial in optimizer.trials) == climbs


@holds(0.8)
def test_dear_moves_in_a_rugged_landscape_die_down(seed):
    problem = problems.styblinski_tang(10)
    x0 = np.random.default_rng(seed).uniform(*np.transpose(problem.bounds))
    run = qb.minimize(problem.noisy(seed), problem.bounds, 300, seed=seed, x0=x0, move_cost=100)
    assert run.costs[-50:].mean() < 50

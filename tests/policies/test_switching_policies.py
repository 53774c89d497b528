"""Shi, Tan and Li's algorithms, step by step against a dense GP on a fine grid."""

import numpy as np
import pytest
from support.dense import DenseGP, additive_kernel, grid
from support.rates import always, holds

import quadrabo as qb
from quadrabo.policies import UCB, AlternatingSearch, GreedySearch, Schedule

KERNEL = qb.SquaredExponential(0.2, variance=1.0)
EXACT = additive_kernel([KERNEL], [[0]])
NOISE, X0, LINE = 0.1, 0.9, grid(1, 2001)
SLACK = 2e-3  # on the acquisition function


def f(x):
    return 2 + np.sin(7 * x) * x


def symmetric(new, old):
    return 0.8 * np.abs(new - old)


def lopsided(new, old):
    return 1.5 * np.maximum(new - old, 0) + 0.2 * (new - old) ** 2


STATED = {symmetric: 0.8, lopsided: lambda new, old: float(lopsided(new[0], old[0]))}


def steps(policy, cost, move_cost, count, seed=0):
    """Yields each trial with the points and values before it, and then tells it."""
    features = qb.FourierFeatures(KERNEL, 1, tol=1e-10)
    optimizer = qb.Optimizer(
        [(0, 1)],
        features=features,
        noise=NOISE,
        policy=policy,
        x0=[X0],
        move_cost=move_cost,
        budget=count,
        seed=seed,
    )
    rng, points, values = np.random.default_rng(seed), [], []
    for _ in range(count):
        trial = optimizer.ask()
        if points:
            yield trial, np.array(points), np.array(values)
        x, told = trial.x[0], {}
        if move_cost == "observed":
            told["cost"] = cost(x, points[-1] if points else X0)
            told["pivot_cost"] = None if trial.pivot is None else cost(x, trial.pivot[0])
        points.append(x)
        values.append(f(x) + NOISE * rng.standard_normal())
        optimizer.tell(trial, values[-1], **told)


def bound(gp, probes, beta):
    mean, sd = gp.predict(probes)
    return mean - beta * sd


def assert_first_is_lowest(values):
    assert values[0] <= values.min() + SLACK


def test_igp_ucb_ignores_the_cost():
    for trial, points, values in steps(UCB(Schedule(2, 0.1)), symmetric, 0.8, 20):
        gp = DenseGP(EXACT, NOISE, points[:, None], values)
        beta = 2 + np.sqrt(2 * (gp.information_gain + 1 + np.log(10)))
        assert_first_is_lowest(bound(gp, np.vstack([trial.x, LINE]), beta))


@pytest.mark.parametrize("cost", STATED)
def test_greedy_search_with_a_stated_cost(cost):
    for trial, points, values in steps(GreedySearch(2), cost, STATED[cost], 20):
        gp, probes = DenseGP(EXACT, NOISE, points[:, None], values), np.vstack([trial.x, LINE])
        assert_first_is_lowest(bound(gp, probes, 2) + cost(probes[:, 0], points[-1]))


def test_greedy_search_learns_an_observed_cost_on_pairs_of_points():
    kernel = additive_kernel([KERNEL] * 2, [[0], [0, 1]])
    for trial, points, values in steps(GreedySearch(2), lopsided, "observed", 20):
        before = np.concatenate([[X0], points[:-1]])
        gp = DenseGP(
            kernel, NOISE, np.transpose([points, before]), values + lopsided(points, before)
        )
        probes = np.vstack([trial.x, LINE])
        assert_first_is_lowest(bound(gp, np.hstack([probes, 0 * probes + points[-1]]), 2))


def assert_alternating_search(cost, observed, seed):
    epochs, eta = 6, 1.2
    policy = AlternatingSearch(Schedule(1, 0.1), eta=eta, cost_beta=0.5)
    schedule = [(m, k) for m in range(1, epochs + 1) for k in range(1, m + 1)]
    move_cost = "observed" if observed else STATED[cost]
    for trial, points, values in steps(policy, cost, move_cost, len(schedule), seed):
        epoch, step = schedule[trial.id]
        earlier = trial.id - (step - 1)
        pivot = points[np.argmin(values[:earlier])]
        always(trial.pivot[0] == pivot)

        gp, probes = DenseGP(EXACT, NOISE, points[:, None], values), np.vstack([trial.x, LINE])
        beta = 1 + np.sqrt(2 * (gp.information_gain + 1 + np.log(epochs / 0.1)))
        acquisition = bound(gp, probes, beta)
        if step < epoch and observed:
            seen = np.concatenate([[pivot], points[earlier:]])
            cost_gp = DenseGP(EXACT, 1e-6, seen[:, None], cost(seen, pivot))
            acquisition += 2 * eta * bound(cost_gp, probes, 0.5)
        elif step < epoch:
            acquisition += 2 * eta * cost(probes[:, 0], pivot)
        assert_first_is_lowest(acquisition)


@pytest.mark.parametrize("cost", STATED)
@holds(0.9)
def test_alternating_search_with_a_stated_cost(cost, seed):
    assert_alternating_search(cost, False, seed)


@holds(0.5)
def test_alternating_search_with_an_observed_cost(seed):
    assert_alternating_search(lopsided, True, seed)


@pytest.mark.parametrize("policy", ["greedy_search", "alternating_search"])
def test_both_work_on_the_learned_model_with_only_the_moves_cost_observed(policy):
    position = np.zeros(3)

    def measure(x):
        nonlocal position
        cost, position = 0.05 * np.abs(x - position).sum(), x
        return np.sum((x - 0.7) ** 2), cost

    result = qb.minimize(
        measure, [(0, 1)] * 3, 60, seed=0, x0=position, move_cost="observed", policy=policy
    )
    assert result.totals[-20:].mean() < 0.05


@pytest.mark.parametrize("options", [{}, {"max_step": 0.3}])
def test_in_batches_each_trial_of_alternating_search_has_its_epoch_s_pivot(options):
    optimizer = qb.Optimizer(
        [(0, 1)] * 2, seed=0, policy="alternating_search", x0=[0, 0], move_cost=0.1, **options
    )
    optimizer.observe([0.9, 0.9], 9.0)
    epochs = [m for m in range(1, 11) for _ in range(m)]
    pivots = {}
    for _ in range(6):
        best = optimizer.best().x
        for trial in optimizer.ask_batch(8):
            assert trial.pivot.tolist() == pivots.setdefault(epochs[trial.id - 1], best.tolist())
            optimizer.tell(trial, np.sum((trial.x - 0.6) ** 2) - 0.01 * trial.id)
    assert len(set(map(tuple, pivots.values()))) >= 5


def test_a_pivot_that_is_discarded_gives_way():
    optimizer = qb.Optimizer([(0, 1)], seed=0, policy="alternating_search", move_cost=0.1)
    optimizer.observe([0.2, 0.8], [-100, -1])
    for _ in range(4):  # the first step of the third epoch is the last of these
        optimizer.tell(trial := optimizer.ask(), 0.0)
    assert trial.pivot[0] == 0.2
    optimizer.discard(0)
    assert optimizer.ask().pivot[0] == 0.8

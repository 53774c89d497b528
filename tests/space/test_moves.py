"""Stating, observing and limiting the cost of moves."""

import copy
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import quadrabo as qb

BOX, X0 = [(0, 10), (-1, 1), (0, 100)], [9, 0.5, 10]
WEIGHTS = np.array([0.1, 2, 0.01])
POLICIES = ["auto", "thompson", "ucb", "greedy_search", "alternating_search"]


def bowl(x):
    return 0.1 * (x[0] - 3) ** 2 + 3 * x[1] ** 2 + 1e-3 * (x[2] - 60) ** 2


def moves(result, x0=X0):
    return np.diff([x0, *(trial.x for trial in result.trials)], axis=0)


def uphill(new, old):
    return float(WEIGHTS @ np.maximum(new - old, 0) + 0.1 * WEIGHTS @ np.maximum(old - new, 0))


@pytest.mark.parametrize("run", [qb.minimize, qb.maximize])
def test_results_add_up_and_cost_counts_against_the_objective(run):
    result = run(bowl, BOX, 20, seed=0, x0=X0, move_cost=WEIGHTS, move_charge=0.25)
    costs = np.abs(moves(result)) @ WEIGHTS + 0.25 * (moves(result) != 0).sum(axis=1)
    values = np.array([trial.value for trial in result.trials])
    totals = values + costs if run is qb.minimize else values - costs
    np.testing.assert_allclose([result.objectives, result.costs], [values, costs])
    np.testing.assert_allclose(result.totals, totals)
    sums = (result.objective_sum, result.cost_sum, result.total)
    assert sums == pytest.approx((values.sum(), costs.sum(), totals.sum()))


def test_a_function_is_called_with_new_then_old():
    result = qb.minimize(bowl, BOX, 30, seed=0, x0=X0, move_cost=uphill)
    np.testing.assert_allclose(result.costs, [uphill(move, 0) for move in moves(result)])
    assert result.value < 0.3


def test_the_read_back_is_what_is_paid_for_and_where_the_next_move_starts():
    optimizer = qb.Optimizer({"a": (0, 1)}, x0={"a": 0.5}, move_cost={"a": 10}, max_step=0.1)
    first = optimizer.ask()
    optimizer.tell(first, 1.0, x={"a": 0.9})
    second = optimizer.ask()
    assert first.cost == pytest.approx(4) and abs(second.x["a"] - 0.9) <= 0.1
    assert second.cost == pytest.approx(10 * abs(second.x["a"] - 0.9))


@given(
    policy=st.sampled_from(POLICIES),
    cost=st.sampled_from([None, 1.0, uphill]),
    limit=st.lists(st.sampled_from([0, 1e-3, 0.1, 0.3, 7]), min_size=3, max_size=3),
    batch=st.integers(1, 5),
)
def test_max_step_holds_on_every_move(policy, cost, limit, batch):
    optimizer = qb.Optimizer(BOX, seed=0, policy=policy, x0=X0, move_cost=cost, max_step=limit)
    for _ in range(14 // batch):
        for trial in optimizer.ask_batch(batch if any(limit) else 1):
            optimizer.tell(trial, bowl(trial.x))
    assert np.all(np.abs(moves(optimizer.result())) <= limit)


def test_costs_and_limits_are_in_the_users_units_on_every_kind_of_knob():
    space = {"g": qb.Real(1e-3, 10, log=True), "n": qb.Integer(0, 20), "c": qb.Choice(["a", "b"])}
    x0 = {"g": 1.0, "n": 0, "c": "a"}
    result = qb.minimize(
        lambda x: np.log10(x["g"] / 0.1) ** 2 + 0.05 * (x["n"] - 12) ** 2 + (x["c"] == "a"),
        space,
        50,
        seed=0,
        x0=x0,
        move_cost={"g": 0.5, "n": 0.1, "c": 0.3},
        max_step={"g": 0.25, "n": 2},
    )
    xs = [x0, *(trial.x for trial in result.trials)]
    g, n, c = (np.array([x[name] for x in xs]) for name in "gnc")
    assert np.abs(np.diff(g)).max() <= 0.25 and np.abs(np.diff(n)).max() <= 2
    expected = 0.5 * np.abs(np.diff(g)) + 0.1 * np.abs(np.diff(n)) + 0.3 * (c[1:] != c[:-1])
    np.testing.assert_allclose(result.costs, expected)
    assert result.value < 0.2


def test_a_fixed_charge_leaves_knobs_exactly_alone():
    result = qb.minimize(bowl, BOX, 80, seed=0, x0=X0, move_charge=0.5)
    assert (moves(result) != 0).mean() < 0.3 and result.value < 0.2


def test_on_a_rough_objective_auto_keeps_to_grids_limits_and_constraints(rng):
    result = qb.minimize(
        lambda x: None if x[0] > 0.9 else rng.normal(),
        [(0, 1), qb.Integer(0, 20), qb.Real(0.01, 1, log=True), (0.3, 0.3)],
        120,
        seed=0,
        x0=[0.5, 5, 0.1, 0.3],
        move_cost=0.01,
        max_step=[0.3, 4, 1, 1],
        linear_constraints=[([10, 1, 0, 0], "<=", 22)],
    )
    xs = np.array([trial.x for trial in result.trials])
    assert np.all(np.abs(moves(result, xs[0])) <= [0.3, 4, 1, 0])
    assert np.all(xs[:, 1] % 1 == 0) and np.all(xs[:, :2] @ [10, 1] <= 22)


def test_auto_opens_at_x0_with_short_moves():
    result = qb.minimize(bowl, BOX, 20, seed=0, x0=X0, move_cost=WEIGHTS)
    assert result.trials[0].x.tolist() == X0
    assert np.all(np.abs(moves(result)[:4]) <= 0.1 * np.ptp(BOX, axis=1) + 1e-12)


@pytest.mark.parametrize("cost", [WEIGHTS, uphill])
def test_a_batch_is_distinct_and_close_to_the_shortest_tour(cost, rng):
    optimizer = qb.Optimizer(BOX, seed=0, x0=X0, move_cost=cost, policy="thompson")
    points = rng.uniform(*np.transpose(BOX), (6, 3))
    optimizer.observe(points, bowl(points.T))
    batch = optimizer.ask_batch(7)
    price = uphill if callable(cost) else lambda new, old: WEIGHTS @ np.abs(new - old)
    stops = [np.array(X0), *(trial.x for trial in batch)]
    table = np.array([[price(new, old) for new in stops] for old in stops])
    shortest = min(table[(0, *order[:-1]), order].sum() for order in permutations(range(1, 8)))
    assert len({tuple(trial.x) for trial in batch}) == 7
    assert shortest - 1e-9 <= sum(trial.cost for trial in batch) <= 1.15 * shortest


@pytest.mark.parametrize("cost", [-1, np.nan, np.inf, None, "3"])
def test_a_bad_observed_cost_changes_nothing(cost):
    optimizer = qb.Optimizer(BOX, seed=0, move_cost="observed")
    trial = optimizer.ask()
    with pytest.raises(ValueError, match="cost"):
        optimizer.tell(trial, 1.0, cost=cost)
    assert trial.state == "pending"
    optimizer.tell(trial, 1.0, cost=2)
    assert trial.cost == 2


@pytest.mark.parametrize("bad", [-1, np.nan, None])
def test_a_bad_result_from_a_cost_function_changes_nothing(bad):
    results = [1.0]
    optimizer = qb.Optimizer(BOX, seed=0, x0=X0, move_cost=lambda new, old: results[0])
    for _ in range(8):
        optimizer.tell(trial := optimizer.ask(), bowl(trial.x))
    twin = copy.deepcopy(optimizer)
    results[0] = bad
    with pytest.raises(ValueError, match="move_cost"):
        optimizer.ask()
    results[0] = 1.0
    assert optimizer.ask() == twin.ask()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"move_cost": -1}, "move_cost of knob 0"),
        ({"move_cost": [1, np.nan, 1]}, "move_cost of knob 1"),
        ({"move_cost": [1, 1]}, "list of 3"),
        ({"move_cost": "measured"}, "observed"),
        ({"move_charge": np.inf}, "move_charge"),
        ({"max_step": -0.1}, "max_step"),
        ({"x0": [11, 0, 0]}, "x0 of knob 0"),
        ({"x0": [1, 0]}, "x0 has 2 values"),
    ],
)
def test_refuses_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        qb.Optimizer(BOX, **options)


def test_a_cost_of_moving_keeps_the_objective_unwarped():
    """A warp compresses the bad values, so only without one is the model blind to the direction."""
    xs = np.random.default_rng(0).random((30, 2))
    values = np.exp(2 * xs.sum(axis=1))

    def gap(**options):
        means = []
        for direction in ("minimize", "maximize"):
            optimizer = qb.Optimizer([(0, 1)] * 2, direction=direction, seed=0, **options)
            optimizer.observe(xs, values)
            means.append(optimizer.predict(1 - xs)[0])
        return np.abs(means[0] - means[1]).max() / values.std()

    assert gap(move_cost=1) < 1e-3 < 1e-2 < gap()

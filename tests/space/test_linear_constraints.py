import itertools

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from support.campaigns import run

import quadrabo as qb
from quadrabo._space.simplex import least_change


def settings(optimizer):
    return np.array([trial.x for trial in optimizer.trials])


def test_the_simplex_method_agrees_with_scipy(rng):
    outcomes = set()
    for _ in range(150):
        count, dim = rng.integers(1, 7), rng.integers(1, 9)
        matrix = rng.integers(-2, 3, (count, dim)).astype(float)
        least = rng.normal(-0.5, 1, count)
        most = least + rng.choice([0, 1, 50], count)
        down, up, prices = rng.random((3, dim)) * [[2], [2], [1]]
        both = np.hstack([matrix, -matrix])
        bounds = [(0, room) for room in (*up, *down)]
        exact = linprog(np.tile(prices, 2), [*both, *-both], [*most, *-least], bounds=bounds)
        change = least_change(matrix, least, most, down, up, prices, np.zeros(count))
        assert (change is not None) == exact.success
        if exact.success:
            assert prices @ np.abs(change) == pytest.approx(exact.fun, abs=1e-8)
        outcomes.add(exact.success)
    assert outcomes == {True, False}


def random_problem(rng):
    dim, count = rng.integers(2, 7), rng.integers(1, 4)
    kinds = [qb.Real(-3, 4), qb.Integer(-3, 4), qb.Real(0.01, 4, log=True), qb.Integer(2, 2)]
    space = [kinds[kind] for kind in rng.choice(4, dim, p=[0.3, 0.45, 0.2, 0.05])]
    matrix = rng.integers(-3, 4, (count, dim)) * 1.0
    matrix[:, 0] += ~matrix.any(axis=1)
    relations, bounds = rng.choice(["<=", ">=", "=="], count), rng.integers(-12, 13, count)
    least = np.where(relations == "<=", -np.inf, bounds)
    most = np.where(relations == ">=", np.inf, bounds)
    return space, list(zip(matrix, relations, bounds, strict=True)), (matrix, least, most)


def test_they_hold_whenever_scipy_finds_that_they_can(rng):
    outcomes = set()
    for seed in range(60):
        space, constraints, (matrix, least, most) = random_problem(rng)
        whole = np.array([isinstance(knob, qb.Integer) for knob in space])
        low, high = np.array([(knob.low, knob.high) for knob in space]).T
        possible = milp(
            np.zeros(len(space)),
            integrality=whole,
            bounds=Bounds(low, high),
            constraints=LinearConstraint(matrix, least, most),
        ).success
        outcomes.add(possible)
        if not possible:
            with pytest.raises(ValueError, match="linear_constraints cannot be met"):
                qb.Optimizer(space, linear_constraints=constraints)
            continue
        optimizer = qb.Optimizer(space, linear_constraints=constraints, seed=seed, budget=12)
        run(optimizer, lambda x: np.sum(x**2), 5)
        points = np.vstack([settings(optimizer), optimizer.recommend().x, optimizer.best().x])
        assert np.all((points >= low) & (points <= high)) and not np.any(points[:, whole] % 1)
        assert np.all((points @ matrix.T >= least - 1e-11) & (points @ matrix.T <= most + 1e-11))
    assert outcomes == {True, False}


@pytest.mark.parametrize("policy", ["auto", "ucb"])
def test_finds_a_minimum_on_a_face_and_never_rounds_past_it(policy):
    wish = np.array([0.9, 0.7, 0.5, 0.3])  # its projection is wish - 0.2
    limit = [([1, 1, 1, 1], "<=", 1.6)]
    result = qb.minimize(
        lambda x: np.sum((x - wish) ** 2),
        [(0, 1)] * 4,
        45,
        linear_constraints=limit,
        seed=0,
        policy=policy,
    )
    assert all(max(sum(t.x), sum(t.x[::-1])) <= 1.6 for t in result.trials)
    np.testing.assert_allclose(result.x, wish - 0.2, atol=0.03)


def test_a_mixture_on_a_grid_sums_to_one():
    best = {"a": 0.5, "b": 0.15, "c": 0.35, "d": 0.0}
    result = qb.minimize(
        lambda x: sum((x[name] - best[name] - 0.2) ** 2 for name in best),
        dict.fromkeys(best, qb.Real(0, 1, step=0.05)),
        35,
        linear_constraints=[(dict.fromkeys(best, 1), "==", 1)],
        seed=0,
    )
    assert all(sum(round(20 * v) for v in t.x.values()) == 20 for t in result.trials)
    assert result.x == best


def test_log_knobs_are_constrained_in_the_users_units():
    result = qb.minimize(
        lambda x: -np.log(x[0]) - 3 * np.log(x[1]),
        [qb.Real(1e-9, 1e3, log=True)] * 2,
        30,
        linear_constraints=[([1, 1], "<=", 4e-6)],
        seed=0,
    )
    assert all(trial.x.sum() <= 4e-6 for trial in result.trials)
    np.testing.assert_allclose(result.x, [1e-6, 3e-6], rtol=0.15)


def test_the_opening_spreads_through_a_small_region():
    optimizer = qb.Optimizer([(0, 1)] * 10, linear_constraints=[([1] * 10, "<=", 1)], seed=0)
    points = np.array([trial.x for trial in optimizer.ask_batch(30)])
    assert points.sum(axis=1).max() <= 1 and points.sum(axis=1).min() < 0.99
    assert np.linalg.matrix_rank(points - points.mean(axis=0), tol=0.05) == 10


@pytest.mark.parametrize("options", [{}, {"move_cost": 0.1}, {"move_charge": 0.01}])
def test_they_hold_together_with_max_step(options):
    x0 = [0.5, 0.5, 0]
    optimizer = qb.Optimizer(
        [(0, 1), (0, 1), qb.Integer(0, 4)],
        linear_constraints=[([1, 1, 0.1], "==", 1)],
        x0=x0,
        max_step=[0.08, 0.08, 1],
        seed=0,
        **options,
    )
    run(optimizer, lambda x: 10 * (x[0] - 0.1) ** 2 - x[2], 15).ask_batch(4)
    points = settings(optimizer)
    assert points[0].tolist() == x0 and optimizer.best().value < 0
    assert np.all(np.abs(np.diff(points, axis=0)) <= [0.08, 0.08, 1])
    np.testing.assert_allclose(points @ [1, 1, 0.1], 1, atol=1e-12)


def test_a_context_may_take_part():
    space = {"load": (0, 10), "heat": qb.Context(0, 10)}
    optimizer = qb.Optimizer(space, linear_constraints=[({"load": 1, "heat": 1}, "<=", 9)], seed=0)
    for heat in [1, 8, 3, 9, 5, 2, 7, 4, 6]:
        trial = optimizer.ask({"heat": heat})
        assert trial.x["heat"] == heat and trial.x["load"] + heat <= 9
        optimizer.tell(trial, -trial.x["load"])
    with pytest.raises(ValueError, match="at this context"):
        optimizer.ask({"heat": 9.5})


def test_without_noise_each_legal_setting_comes_once():
    limit = [([1, 2, 3], "==", 9)]
    result = qb.minimize(np.prod, [qb.Integer(0, 5)] * 3, 99, linear_constraints=limit, noise=0)
    legal = [x for x in itertools.product(range(6), repeat=3) if np.dot(x, [1, 2, 3]) == 9]
    assert sorted(tuple(trial.x) for trial in result.trials) == legal


def test_best_ignores_data_that_breaks_them_but_not_a_close_read_back():
    optimizer = qb.Optimizer([(0, 1)] * 2, linear_constraints=[([1, 1], "==", 1)])
    optimizer.observe([[0.1, 0.9], [0.2, 0.2]], [5, 1])
    assert optimizer.best().value == 5
    optimizer.tell(optimizer.ask(), 3, x=[0.502, 0.501])
    assert optimizer.best().value == 3


def test_an_error_says_when_max_step_is_in_the_way():
    optimizer = qb.Optimizer([(0, 1)], linear_constraints=[([1], "<=", 0.2)], x0=[1], max_step=0.1)
    with pytest.raises(ValueError, match="max_step"):
        optimizer.ask()
    assert not optimizer.trials


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ([({"a": 1}, "<", 1)], r"linear_constraints\[0\]"),
        (({"a": 1}, "<=", 1), r"linear_constraints\[0\]"),
        ([({"z": 1}, "<=", 1)], "no knob 'z'"),
        ([({"mode": 1}, "<=", 1)], "'mode', a Choice"),
        ([({"a": 0}, "<=", 1)], "no knob"),
        ([({"a": np.nan}, "<=", 1)], "coefficient 'a'"),
        ([({"a": 1}, "<=", None)], "bound"),
        ([([1, 1, 0, 0], "<=", 1)], "dict by name"),
        ([({"a": 1}, ">=", 2)], "cannot be met"),
        ([({"n": 2, "m": -2}, "==", 1)], "may be none"),
    ],
)
def test_refuses(constraints, message):
    wide = qb.Integer(0, 10**6)
    space = {"a": (0, 1), "n": wide, "m": wide, "mode": qb.Choice([1, 2])}
    with pytest.raises(ValueError, match=message):
        qb.Optimizer(space, linear_constraints=constraints)

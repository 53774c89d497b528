import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from support.dense import grid

import quadrabo as qb


def draw(dim, groups, seed, kernel=None):
    features = qb.FourierFeatures(kernel or qb.SquaredExponential(0.3), dim, groups)
    posterior, rng = qb.Posterior(features, 0.1), np.random.default_rng(seed)
    posterior.update(rng.random((5, dim)), rng.standard_normal(5))
    return posterior.sample(seed)


def polished(path, starts):
    """The best that SciPy finds from the most promising starts."""
    bounds = [(0, 1)] * starts.shape[1]
    return min(
        minimize(lambda x: path(x)[0], x, jac=lambda x: path.gradient(x)[0], bounds=bounds).fun
        for x in starts[np.argsort(path(starts))[:30]]
    )


@pytest.mark.parametrize(("dim", "points"), [(1, 20001), (2, 151), (3, 25)])
@pytest.mark.parametrize("seed", range(3))
def test_certifies_groups_of_up_to_three_knobs(dim, points, seed):
    path = draw(dim, [range(dim)], seed)
    found = path.minimize(tol=1e-6)
    assert found.certified and 0 <= found.value - found.lower_bound <= 1e-6
    assert found.value == pytest.approx(path(found.x)[0], abs=1e-12)
    assert found.lower_bound <= polished(path, grid(dim, points))


@pytest.mark.parametrize("nu", [0.5, 1.5, 2.5])
def test_certifies_rough_kernels(nu):
    path = draw(1, None, 0, qb.Matern(nu, 0.3))
    found = path.minimize()
    assert found.certified and found.lower_bound <= path(grid(1, 200_001)).min()


@given(
    seed=st.integers(0, 999),
    kernel=st.sampled_from([qb.SquaredExponential(0.03), qb.SquaredExponential(2), qb.Matern(1.5)]),
    tol=st.sampled_from([1, 1e-3, 1e-10]),
    max_work=st.sampled_from([1, 2000, 10**9]),
)
def test_the_bound_on_one_knob_is_true_at_any_effort(seed, kernel, tol, max_work):
    path = draw(1, None, seed, kernel)
    found = path.minimize(tol, max_work=max_work)
    assert found.lower_bound <= min(path(grid(1, 20_001)).min(), found.value)
    assert found.certified or max_work < 10**9


@pytest.mark.parametrize("size", [1e-250, 1e250])
def test_the_bound_on_one_knob_is_true_at_any_size_of_the_values(size, rng):
    for _ in range(10):
        posterior = qb.Posterior(qb.FourierFeatures(qb.SquaredExponential(0.3), 1), 0.1)
        posterior.update(rng.random((6, 1)), size * rng.standard_normal(6))
        mean = posterior.sample(0, scale=0)
        found = mean.minimize(1e-6 * size)
        assert found.certified and found.lower_bound <= mean(grid(1, 20_001)).min()


def test_the_tolerance_covers_the_sum_of_many_groups():
    path = draw(40, None, 0)
    found = path.minimize(tol=1e-6)
    assert found.certified and found.value - found.lower_bound <= 1e-6
    for knob in range(40):
        line = np.tile(found.x, (501, 1))
        line[:, knob] = np.linspace(0, 1, 501)
        assert found.lower_bound <= path(line).min()


def test_the_bound_stays_true_when_the_work_runs_out():
    path = draw(3, [[0, 1, 2]], 0)
    found = path.minimize(max_work=20_000)
    assert not found.certified
    assert found.lower_bound <= path.minimize().lower_bound + 1e-6 <= found.value + 1e-6


@pytest.mark.parametrize(
    "groups",
    [
        [[i, i + 1] for i in range(7)],
        [[i, (i + 1) % 8] for i in range(8)],
        [[i, j] for i in range(8) for j in range(i)],
    ],
    ids=["chain", "ring", "all pairs"],
)
def test_overlapping_groups_do_as_well_as_many_restarts(groups, rng):
    path = draw(8, groups, 1)
    found = path.minimize()
    assert found.lower_bound <= found.value <= polished(path, rng.random((3000, 8))) + 1e-6
    assert found.value == pytest.approx(path(found.x)[0], abs=1e-10)
    assert not found.certified


def test_a_long_chain_matches_dynamic_programming():
    dim, line = 30, np.linspace(0, 1, 41)
    path = draw(dim, [[i, i + 1] for i in range(dim - 1)], 2)
    base = path(np.zeros(dim))[0]
    best = np.zeros(len(line))
    for knob in range(dim - 1):
        points = np.zeros((len(line) ** 2, dim))
        points[:, knob : knob + 2] = grid(2, len(line))
        table = path(points).reshape(len(line), -1) - base
        best = (best[:, None] + table - (table[:, :1] if knob else 0)).min(axis=0)
    assert path.minimize().value <= base + best.min() + 1e-9


@given(
    dim=st.sampled_from([1, 2]),
    seed=st.integers(0, 999),
    weight=st.sampled_from([0, 0.5, 5]),
    charge=st.sampled_from([0, 0.3]),
    reach=st.sampled_from([0, 0.1, 1]),
)
def test_movement_costs_and_limits_keep_the_certificate(dim, seed, weight, charge, reach):
    path = draw(dim, [range(dim)], seed)
    x0 = np.random.default_rng(seed).integers(0, 101, dim) / 100

    def total(points):
        moved = np.abs(np.atleast_2d(points) - x0)
        return path(points) + (weight * moved + charge * (moved > 1e-15)).sum(axis=1)

    found = path.minimize(x0=x0, move_cost=weight, move_charge=charge, max_step=reach)
    points = grid(2, 101) if dim == 2 else grid(1, 10_001)
    points = points[np.abs(points - x0).max(axis=1) <= reach + 1e-15]
    assert found.certified and np.abs(found.x - x0).max() <= reach + 1e-15
    assert found.lower_bound <= total(points).min() + 1e-12
    assert found.value >= total(found.x)[0] - 1e-12


@pytest.mark.parametrize("options", [{"tol": 0}, {"move_cost": 1}, {"x0": [2]}, {"x0": [np.nan]}])
def test_refuses_bad_options(options):
    with pytest.raises(ValueError, match=r"tol|x0"):
        draw(1, None, 0).minimize(**options)

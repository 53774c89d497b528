import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.dense import additive_kernel, grid

import quadrabo as qb

SE = qb.SquaredExponential


def worst_error(features, kernel, groups, points):
    """From every corner, so that offsets of every sign are covered."""
    kernels = kernel if isinstance(kernel, list) else [kernel] * len(groups)
    corners = grid(features.dim, 2)
    exact = additive_kernel(kernels, groups)(corners, points)
    return np.abs(features(corners) @ features(points).T - exact).max()


@pytest.mark.parametrize("rule", [None, "hermite", "legendre", "equispaced"])
@pytest.mark.parametrize("lengthscale", [0.05, 0.3, 2.0])
@pytest.mark.parametrize("tol", [1e-2, 1e-6, 1e-12])
def test_tolerance_is_met_and_bound_holds(rule, lengthscale, tol):
    kernel = SE(lengthscale, variance=3.0)
    features = qb.FourierFeatures(kernel, 1, tol=tol, rule=rule)
    assert worst_error(features, kernel, [[0]], grid(1, 3001)) <= features.error_bound <= 3 * tol


@pytest.mark.parametrize("rule", [None, "legendre", "equispaced"])
@pytest.mark.parametrize("nu", [0.5, 1.5, 2.5])
@pytest.mark.parametrize("dim", [1, 2])
def test_matern_bound_holds(rule, nu, dim):
    kernel, groups = qb.Matern(nu, 0.3), [list(range(dim))]
    features = qb.FourierFeatures(kernel, dim, groups, rule=rule)
    points = grid(dim, 5001 if dim == 1 else 40)
    assert worst_error(features, kernel, groups, points) <= features.error_bound < 0.2


@given(
    rule=st.sampled_from(["hermite", "legendre", "equispaced"]),
    nu=st.sampled_from([None, 0.5, 1.5, 2.5]),
    nodes=st.integers(1, 24),
    lengthscales=st.lists(st.floats(0.05, 3), min_size=1, max_size=2),
)
def test_bound_holds_for_any_node_count(rule, nu, nodes, lengthscales):
    dim = len(lengthscales)
    kernel = SE(lengthscales) if nu is None or rule == "hermite" else qb.Matern(nu, lengthscales)
    groups = [list(range(dim))]
    features = qb.FourierFeatures(kernel, dim, groups, rule=rule, nodes=nodes)
    assert features.size == nodes**dim
    points = grid(dim, 900 if dim == 1 else 30)
    assert worst_error(features, kernel, groups, points) <= features.error_bound


def test_overlapping_groups_with_their_own_kernels(rng):
    groups = [[0], [2, 1], [1, 3], [0, 2, 3]]
    kernels = [SE(0.1, 2.0), SE([0.3, 0.5], 0.5), SE(0.4), SE([0.6, 0.7, 0.8], 0.1)]
    features = qb.FourierFeatures(kernels, 4, groups, tol=1e-8)
    error = worst_error(features, kernels, groups, rng.random((300, 4)))
    assert error <= features.error_bound <= 3.6e-8


def test_one_kernel_may_give_each_knob_a_lengthscale(rng):
    features = qb.FourierFeatures(SE([0.1, 0.5, 0.3]), 3, [[2, 0], [1]])
    kernels = [SE([0.3, 0.1]), SE(0.5)]
    assert worst_error(features, kernels, [[2, 0], [1]], rng.random((100, 3))) <= 2e-6


@pytest.mark.parametrize("lengthscale", [0.6, 0.3, 0.1, 0.02])
def test_default_rule_is_the_smallest(lengthscale):
    sizes = [
        qb.FourierFeatures(SE(lengthscale), 1, rule=rule).size
        for rule in (None, "hermite", "legendre", "equispaced")
    ]
    assert sizes[0] == min(sizes[1:])


@pytest.mark.parametrize("kernel", [SE(0.3), qb.Matern(0.5, 0.3), qb.Matern(2.5, 0.3)])
def test_random_features_converge_and_follow_their_seed(kernel):
    def make(nodes, seed):
        return qb.FourierFeatures(kernel, 2, [[0, 1]], rule="random", nodes=nodes, seed=seed)

    points = grid(2, 12)
    few, many = make(50, 1), make(5000, 1)
    errors = [worst_error(features, kernel, [[0, 1]], points) for features in (few, many)]
    assert errors[0] <= few.error_bound and errors[1] <= many.error_bound
    assert errors[1] < errors[0] / 3
    assert np.array_equal(few(points), pickle.loads(pickle.dumps(few))(points))
    assert not np.array_equal(few(points), make(50, 2)(points))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dim": 8, "groups": [range(8)], "tol": 1e-10}, "too many features.*smaller groups"),
        ({"dim": 300, "groups": [range(300)]}, "too many features"),
        ({"dim": 8, "groups": [range(8)], "nodes": 30}, "too many features"),
        ({"dim": 5000}, "too many features"),
        ({"rule": "random", "tol": 1e-6}, "too many features"),
        ({"kernel": qb.Matern(0.5), "tol": 1e-9}, "out of reach.*reach about"),
        ({"tol": 1e-17}, "out of reach"),
        ({"kernel": qb.Matern(), "rule": "hermite"}, "squared exponential"),
        ({"groups": [[0, 2]]}, "groups"),
        ({"groups": [[-1]]}, "groups"),
        ({"groups": [[0, 0]]}, "twice"),
        ({"groups": [[0], []]}, "empty"),
        ({"groups": []}, "empty"),
        ({"groups": [0, 1]}, "list of groups"),
        ({"kernel": [SE()]}, "1 kernels for 2 groups"),
        ({"kernel": SE([0.1, 0.2, 0.3])}, "lengthscale"),
        ({"kernel": "rbf"}, "kernel"),
        ({"rule": "simpson"}, "rule"),
        ({"tol": 1e-3, "nodes": 4}, "not both"),
        ({"tol": float("nan")}, "tol"),
        ({"dim": 0}, "dim"),
    ],
)
def test_refusals_name_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        qb.FourierFeatures(**{"kernel": SE(), "dim": 2} | arguments)


@pytest.mark.parametrize(
    "make", [lambda: SE(0), lambda: SE([1, np.nan]), lambda: SE(1, -1), lambda: qb.Matern(2)]
)
def test_refuses_bad_kernels(make):
    with pytest.raises(ValueError, match=r"lengthscale|variance|nu"):
        make()

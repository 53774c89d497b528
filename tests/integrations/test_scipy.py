import numpy as np
import pytest

optimize = pytest.importorskip("scipy.optimize")

from quadrabo.integrations.scipy import method  # noqa: E402


def bowl(x, centre=1.0):
    return float(np.sum((x - centre) ** 2))


def minimize(fun=bowl, x0=(0, 0), bounds=((-2, 2), (-2, 2)), options=(), **arguments):
    options = {"seed": 0, **dict(options)}
    return optimize.minimize(fun, x0, method=method, bounds=bounds, options=options, **arguments)


@pytest.mark.parametrize(
    "bounds", [[(-2, 2)] * 2, optimize.Bounds(-2, 2), optimize.Bounds([-2, -1], [2, 3])]
)
def test_the_default_budget_finds_the_minimum(bounds):
    calls = []

    def fun(x, centre):
        calls.append(x.copy())
        value = bowl(x, centre)
        x[:] = np.nan
        return np.array([value])

    result = minimize(fun, [0.5, 9], bounds, args=(-0.5,), tol=1e-3)
    assert isinstance(result, optimize.OptimizeResult) and result.success
    assert result.nfev == len(calls) == 70
    assert calls[0][0] == 0.5 and calls[0][1] in (2, 3)
    assert result.fun == bowl(result.x, -0.5) < 1e-4


@pytest.mark.parametrize("name", ["maxfev", "maxiter", "budget"])
def test_a_budget_and_a_function_that_returns_its_gradient(name):
    assert minimize(lambda x: (bowl(x), 2 * x - 2), jac=True, options={name: 7}).nfev == 7


@pytest.mark.parametrize(
    "options", [{"maxiter": 1e1}, {"maxfev": np.float64(10)}, {"maxiter": np.inf, "maxfev": 10}]
)
def test_a_count_may_be_a_float(options):
    assert minimize(options=options).nfev == 10


@pytest.mark.parametrize(
    "bounds",
    [
        lambda: zip([-2, -2], [2, 2], strict=True),
        lambda: [(np.array([-2]), 2), (-2, np.array(2))],
        lambda: {"a": (-2, 2), "b": (-2, 2)}.values(),
    ],
)
def test_bounds_in_each_form_that_slsqp_takes(bounds):
    reference = optimize.minimize(bowl, [0, 0], args=(3,), method="SLSQP", bounds=bounds())
    np.testing.assert_allclose(minimize(bounds=bounds(), args=(3,)).x, reference.x, atol=1e-3)


def test_a_zero_row_that_cannot_be_met_is_no_success():
    result = minimize(constraints=optimize.LinearConstraint([[0, 0]], 2, 3), options={"maxfev": 5})
    assert not result.success and result.maxcv == 2


@pytest.mark.parametrize(
    "constraints",
    [
        np.array([{"type": "INEQ", "fun": lambda x: 1 - x.sum()}] * 2),
        optimize.LinearConstraint([[0, 0], [1, 1], [0, 0]], [-1, -np.inf, 0], [1, 1, np.inf]),
        {"type": "ineq", "fun": lambda x, top: top - x.sum(), "args": (1,)},
        optimize.LinearConstraint([[1, 1], [1, -1]], [-np.inf, -1], [1, 1]),
        [optimize.NonlinearConstraint(lambda x: x @ x, 0.1, 0.5)],
    ],
)
def test_constraints_agree_with_slsqp(constraints):
    reference = optimize.minimize(bowl, [0.3, 0.3], method="SLSQP", constraints=constraints)
    result = minimize(constraints=constraints)
    assert result.success and result.maxcv == 0
    assert reference.fun - 1e-5 <= result.fun < reference.fun + 0.02


def test_linear_constraints_hold_at_every_call_even_from_an_infeasible_start():
    calls = []
    matrix = pytest.importorskip("scipy.sparse").csr_array([[1, 1], [1, 0]])
    line = optimize.LinearConstraint(matrix, [1, -np.inf], [1, 0.25], keep_feasible=True)
    result = minimize(lambda x: calls.append(x) or bowl(x), constraints=line)
    np.testing.assert_allclose(np.sum(calls, axis=1), 1)
    assert max(x[0] for x in calls) <= 0.25
    np.testing.assert_allclose(result.x, [0.25, 0.75], atol=1e-3)


def test_no_feasible_or_finite_point_is_no_success():
    result = minimize(constraints={"type": "ineq", "fun": lambda x: x[0] - 3})
    assert not result.success and result.maxcv == 3 - result.x[0] < 1.5
    assert not minimize(lambda x: np.nan, options={"maxfev": 12}).success


def test_goes_on_after_values_that_are_not_finite():
    assert minimize(lambda x: np.inf if x[0] < 0.1 else bowl(x)).fun < 1e-3


def test_both_kinds_of_callback():
    points, results = [], []

    def stop_at_twelve(intermediate_result):
        results.append(intermediate_result)
        if len(results) == 12:
            raise StopIteration

    result = minimize(callback=stop_at_twelve, options={"maxfev": 20})
    assert (result.nfev, result.success, result.status) == (12, False, 99)
    assert result.fun == results[-1].fun == min(each.fun for each in results)
    minimize(callback=lambda xk: points.append(xk), options={"maxfev": 20})
    assert len(points) == 20
    np.testing.assert_array_equal(points[:12], [each.x for each in results])


def test_options_reach_the_optimiser_and_unknown_ones_warn():
    calls = [np.zeros(2)]
    with pytest.warns(optimize.OptimizeWarning, match="max_stpe"):
        minimize(lambda x: calls.append(x) or bowl(x), options={"max_step": 0.1, "max_stpe": 1})
    assert np.abs(np.diff(calls, axis=0)).max() <= 0.1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bounds": None}, "bounds"),
        ({"bounds": [(0, None), (0, 1)]}, "finite"),
        ({"bounds": [(0, 1)] * 3}, "each of 2"),
        ({"bounds": [(1, 0), (0, 1)]}, "lower one comes first"),
        ({"options": {"maxfev": 0}}, "maxfev"),
        ({"constraints": {"type": "eq", "fun": bowl}}, "equality"),
        ({"options": {"maxiter": "9"}}, "maxiter"),
        ({"options": {"limits": {"loss": (0, 1)}}}, "use constraints"),
        ({"constraints": [bowl]}, "constraint 0"),
        ({"constraints": optimize.NonlinearConstraint(bowl, 0, 1, keep_feasible=True)}, "keep_f"),
    ],
)
def test_bad_arguments_are_refused_before_any_call(arguments, message):
    with pytest.raises(ValueError, match=message):
        minimize(pytest.fail, **arguments)


def test_a_constraint_reads_the_machine_after_fun_has_set_it():
    machine = {}

    def fun(x):
        machine["x"] = x
        return x[0]

    def margin(x):
        assert np.array_equal(machine["x"], x)
        return x[0] - 0.2

    constraint = {"type": "ineq", "fun": margin}
    assert minimize(fun, options={"maxfev": 3}, constraints=constraint).nfev == 3

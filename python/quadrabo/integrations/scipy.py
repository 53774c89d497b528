"""A method for `scipy.optimize.minimize`."""

import inspect
import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._campaign.optimizer import Optimizer
from .._campaign.options import NAMES
from .._propose.untried import SpaceExhausted
from .._record import reports
from .._util import checks
from .._util.checks import Array
from .._util.extras import require

__all__ = ["method"]

_optimize = require("scipy.optimize", extra="scipy")
_sparse = require("scipy.sparse", extra="scipy")

_Linear = tuple[Array, str, float]
_OPTIONS = {*NAMES, "storage", "threads"} - {"direction"}
_READINGS = {"objectives", "limits", "targets", "formula", "readings"}
_UNUSED = {"jac", "hess", "hessp", "tol"}
_MESSAGES = {
    0: "The budget of evaluations is spent.",
    1: "No point with a finite value met the constraints.",
    99: "The callback raised StopIteration.",  # SciPy's own methods use this status
}


def method(
    fun: Callable[..., Any],
    x0: Any,
    args: tuple[Any, ...] = (),
    *,
    bounds: Any = None,
    constraints: Any = (),
    callback: Callable[..., Any] | None = None,
    maxfev: int | None = None,
    maxiter: int | None = None,
    disp: bool = False,
    **options: Any,
) -> Any:
    """Searches within finite `bounds`, starting at `x0`, and returns an OptimizeResult.

    Pass it as `scipy.optimize.minimize(..., method=method)`, which fills in these arguments.

    Args:
        fun: The function to minimise. A result that is not finite counts as a failure.
        x0: The first point.
        args: Further arguments of `fun`.
        bounds: A finite `(low, high)` for each variable, or a `Bounds`.
        constraints: In any of SciPy's forms. A `LinearConstraint` holds at every call. The others
            must be inequalities, and are learned from their values at the points that are tried.
        callback: Gets the best point so far after each call, and may raise `StopIteration`.
        maxfev: The number of calls of `fun`. The default is 50, plus 10 per variable.
        maxiter: The same, since an iteration is one call.
        disp: Whether to print the result.
        **options: Those of `Optimizer`. With `safe=True`, `x0` must meet the constraints, and `fun`
            is called only where the models are confident that they hold. With `drift`, the result
            is the latest call at the predicted optimum. Derivatives and `tol` are not used.

    Returns:
        The best point that met the constraints, as `x` and `fun`. With none, `success` is false and
        `x` is the point of least violation, `maxcv`.
    """
    box = _box(bounds, np.size(x0))
    limits = {"maxfev": maxfev, "maxiter": maxiter, "budget": options.pop("budget", None)}
    budget = min(
        (_count(name, limit) for name, limit in limits.items() if limit not in (None, math.inf)),
        default=50 + 10 * len(box),
    )
    for name in options.keys() & _READINGS:
        raise ValueError(f"{name} needs named readings, but fun gives one number; use constraints")
    if unknown := sorted(options.keys() - _OPTIONS - _UNUSED):
        hint = checks.did_you_mean(unknown[0], [*_OPTIONS, "maxfev", "maxiter", "disp"])
        message = f"Unknown solver options: {', '.join(unknown)}{hint}"
        warnings.warn(message, _optimize.OptimizeWarning, stacklevel=3)
    known = {name: option for name, option in options.items() if name in _OPTIONS}
    linear, inequalities = _split(constraints, known.get("safe"))
    known["linear_constraints"] = [*(known.get("linear_constraints") or ()), *linear]
    start = x0 if known.get("safe") else np.clip(x0, *box.T)  # only x0 is known to be safe
    optimizer = Optimizer(box, x0=start, budget=budget, **known)
    report = _reporter(callback)

    best, rank, status = dict[str, Any](), None, 0
    for count in range(1, budget + 1):
        try:
            trial = optimizer.ask()
        except SpaceExhausted:
            if not best:
                raise
            count -= 1
            break
        value = reports.value(fun(trial.x.copy(), *args))  # first, since it may set the knobs
        levels = [level for each in inequalities for level in each(trial.x).tolist()]
        optimizer.tell(trial, value, constraints={str(i): c for i, c in enumerate(levels)})

        violation = float(np.max(levels, initial=0.0))
        failed = math.isnan(value) or math.isnan(violation)
        outdates = known.get("drift") and trial.reason == "summit" and not violation
        if rank is None or (not failed and (outdates or (failed, violation, value) < rank)):
            rank = (failed, violation, value)
            best = {"x": trial.x, "fun": value, "maxcv": violation}
        result = _optimize.OptimizeResult(best, x=best["x"].copy(), nfev=count, nit=count)
        try:
            report(result)
        except StopIteration:
            status = 99
            break

    if not status and (math.isnan(best["fun"]) or best["maxcv"] != 0):
        status = 1
    outcome = {"success": not status, "status": status, "message": _MESSAGES[status]}
    result = _optimize.OptimizeResult(best, nfev=count, nit=count, **outcome)
    if disp:
        print(result)
    return result


def _count(name: str, limit: Any) -> int:
    """SciPy's own methods take 1e2 for 100."""
    return checks.integer(name, int(checks.finite(name, limit)), 1)


def _box(bounds: Any, dim: int) -> Array:
    """(dim, 2). As in SciPy, one pair of bounds stands for all the variables."""
    if isinstance(bounds, _optimize.Bounds):
        bounds = np.column_stack([bounds.lb, bounds.ub])
    elif np.iterable(bounds):  # as SciPy does, this takes an iterator, and ends that are arrays
        bounds = [[*map(np.squeeze, pair)] if np.iterable(pair) else pair for pair in bounds]
    box = checks.array("bounds", bounds)
    if box.shape not in ((1, 2), (dim, 2)) or not np.isfinite(box).all():
        raise checks.refuse("bounds", bounds, f"a finite (low, high) for each of {dim} variables")
    return np.broadcast_to(box, (dim, 2))


def _split(constraints: Any, safe: Any) -> tuple[list[_Linear], list[Callable[[Array], Array]]]:
    """The linear ones, and the rest as functions whose entries are 0 or below where met."""
    if isinstance(constraints, dict | _optimize.LinearConstraint | _optimize.NonlinearConstraint):
        constraints = [constraints]
    linear: list[_Linear] = []
    functions: list[Callable[[Array], Array]] = []
    for index, each in enumerate(() if constraints is None else constraints):
        if isinstance(each, _optimize.LinearConstraint):
            for row, relation, bound in _rows(each):
                if row.any():
                    linear.append((row, relation, bound))
                elif level := {"==": abs(bound), ">=": max(bound, 0), "<=": max(-bound, 0)}[
                    relation
                ]:
                    functions.append(partial(_constant, level))  # no point can meet it
            continue
        if isinstance(each, _optimize.NonlinearConstraint):
            function, args, low, high = each.fun, (), each.lb, each.ub
        elif isinstance(each, dict) and "fun" in each and _kind(each) in ("eq", "ineq"):
            function, args, low = each["fun"], each.get("args", ()), 0
            high = 0 if _kind(each) == "eq" else np.inf
        else:
            raise checks.refuse(f"constraint {index}", each, "one of SciPy's kinds of constraint")
        if np.any(np.equal(low, high)):
            raise ValueError(f"constraint {index} is an equality, which must be a LinearConstraint")
        if np.any(getattr(each, "keep_feasible", False)) and not safe:
            raise ValueError(
                f"constraint {index} has keep_feasible, but a nonlinear constraint is learned from "
                "points on both sides of it; the option safe=True makes violations rare"
            )
        functions.append(partial(_levels, function, args, low, high))
    return linear, functions


def _kind(constraint: dict[str, Any]) -> str:
    return str(constraint.get("type")).lower()


def _constant(level: float, x: Array) -> Array:
    return np.array([level])


def _rows(constraint: Any) -> list[_Linear]:
    matrix = _sparse.csr_array(constraint.A).toarray()
    rows = []
    for row, low, high in zip(matrix, constraint.lb, constraint.ub, strict=True):
        sides = {"==": low} if low == high else {">=": low, "<=": high}
        rows += [(row, relation, bound) for relation, bound in sides.items() if np.isfinite(bound)]
    return rows


def _levels(function: Callable[..., Any], args: Any, low: Any, high: Any, x: Array) -> Array:
    measured = checks.array("a constraint's result", function(x.copy(), *args)).ravel()
    measured, low, high = np.broadcast_arrays(measured, low, high)
    below, above = np.isfinite(low), np.isfinite(high)
    return np.concatenate([low[below] - measured[below], measured[above] - high[above]])


def _reporter(callback: Callable[..., Any] | None) -> Callable[[Any], Any]:
    """SciPy tells the two kinds of callback apart by the name of the parameter."""
    if callback is None:
        return lambda result: None
    if set(inspect.signature(callback).parameters) == {"intermediate_result"}:
        return lambda result: callback(intermediate_result=result)
    return lambda result: callback(result.x)

"""Judging a run with movement costs against the best that could have been done.

The competitive ratio is a run's total, objective plus cost, over the offline optimum. Shi, Tan and
Li bound its limit, if the objective is above 0, `f(x) - f(x*) >= growth * cost(x, x*)`, and the
cost obeys the triangle inequality up to the factor `eta`. The paper writes lambda for `growth`.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._util import checks

__all__ = ["alternating_bound", "greedy_bound", "offline_optimum"]

_MAX_POINTS = 2000
_MAX_WORK = 10**10


def greedy_bound(growth: float, eta: float = 1.0) -> float:
    """The bound on the competitive ratio of Greedy Search.

    It is max(1 + eta^2 / growth, eta) / (1 - eta^2 / growth). Unless eta^2 < growth, the paper
    proves nothing, and the result is infinite.

    Args:
        growth: A number for which `f(x) - f(x*) >= growth * cost(x, x*)`, with the minimum at `x*`.
        eta: The factor up to which the cost obeys the triangle inequality. It is 1 for a distance.
    """
    growth, eta = checks.finite("growth", growth, 0), checks.finite("eta", eta, 1)
    if eta * eta >= growth:
        return math.inf
    return max(1 + eta * eta / growth, eta) / (1 - eta * eta / growth)


def alternating_bound(growth: float, eta: float = 1.0) -> float:
    """The bound on the competitive ratio of Alternating Search.

    It is max(1 + 2 eta^3 / growth, 2 eta^2). That is infinite at a growth of 0, as for a smooth
    minimum with a linear cost.

    Args:
        growth: A number for which `f(x) - f(x*) >= growth * cost(x, x*)`, with the minimum at `x*`.
        eta: The factor up to which the cost obeys the triangle inequality. It is 1 for a distance.
    """
    growth, eta = checks.finite("growth", growth, 0), checks.finite("eta", eta, 1)
    return max(1 + 2 * eta * eta * eta / growth, 2 * eta * eta) if growth else math.inf


def offline_optimum(
    f: Callable[[Any], float],
    move_cost: Callable[[Any, Any], float],
    x0: ArrayLike,
    points: ArrayLike,
    steps: int,
) -> float:
    """The lowest total of values and costs that someone who knew the function could reach.

    It is exact over all paths that keep to `points` and `x0`, by dynamic programming.

    Args:
        f: The objective, as a function of a point.
        move_cost: The cost of a move, as a function `(new, old)`.
        x0: Where the path starts.
        points: Up to 2,000 points that the path may visit, in an array of the shape (n, dim).
        steps: The number of steps.
    """
    start = np.atleast_1d(checks.array("x0", x0))
    stops = np.vstack([start, checks.points("points", points, len(start))])
    steps = checks.integer("steps", steps)
    if len(stops) > _MAX_POINTS + 1 or steps * max(len(stops), 100) ** 2 > _MAX_WORK:
        raise ValueError(
            f"{len(stops) - 1} points for {steps} steps is too large; the limits are {_MAX_POINTS} "
            f"points, and {_MAX_WORK:.0e} for steps * points^2"
        )
    values = np.array([checks.finite("the result of f", f(x)) for x in stops])
    prices = np.array(
        [
            [checks.finite("the result of move_cost", move_cost(new, old), 0) for new in stops]
            for old in stops
        ]
    )
    totals = np.where(np.arange(len(stops)) == 0, 0.0, np.inf)  # by where the path has got to
    for _ in range(steps):
        totals = values + (totals[:, None] + prices).min(axis=0)
    return float(totals.min())

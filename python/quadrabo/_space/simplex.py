"""The one linear programme that linear constraints need: the least change that meets them."""

import numpy as np

from .._util.checks import Array

TOLERANCE = 1e-11  # of the largest violation at the start
PIVOT = 1e-12  # of a tableau row's largest entry; anything smaller is rounding


def least_change(
    matrix: Array, least: Array, most: Array, down: Array, up: Array, prices: Array, slack: Array
) -> Array | None:
    """Minimises prices . |d| with least <= matrix d <= most and -down <= d <= up; None if none can.

    This is the dual simplex method with bounded variables, which suits a start, d = 0, that is the
    cheapest but not feasible. The variables are the rises, the falls, and the rows of matrix d.
    A row may miss by its `slack`, which is what rounding has left uncertain of its bounds.
    """
    count, dim = matrix.shape
    leeway = (slack[:, None] / (np.abs(matrix) + 1e-100)).min(axis=0).clip(max=TOLERANCE)
    tolerances = np.concatenate([leeway, leeway, slack])
    tolerances += TOLERANCE * max(least.max(), -most.min(), 0)
    lower, upper = np.concatenate([np.zeros(2 * dim), least]), np.concatenate([up, down, most])
    free, basic = np.arange(2 * dim), 2 * dim + np.arange(count)
    tableau = np.hstack([matrix, -matrix])  # values[basic] = tableau @ values[free]
    reduced, values = np.tile(prices, 2), np.zeros(2 * dim + count)
    for _ in range(50 * len(values)):
        values[basic] = tableau @ values[free]
        short, over = lower[basic] - values[basic], values[basic] - upper[basic]
        misses = np.maximum(short, over) - tolerances[basic]
        if misses[row := int(np.argmax(misses))] <= 0:
            return values[:dim] - values[dim : 2 * dim]
        rising = short[row] > over[row]
        slopes = tableau[row] if rising else -tableau[row]
        room = np.where(slopes > 0, values[free] < upper[free], values[free] > lower[free])
        helpful = np.flatnonzero(room & (np.abs(slopes) > PIVOT * np.abs(slopes).max()))
        if not len(helpful):
            return None
        column = helpful[np.argmin(np.abs(reduced[helpful] / slopes[helpful]))]

        values[basic[row]] = (lower if rising else upper)[basic[row]]
        solved = -tableau[row] / tableau[row, column]  # for the variable that enters the basis
        solved[column] = 1 / tableau[row, column]
        factors, price = tableau[:, column].copy(), reduced[column]
        tableau[:, column] = reduced[column] = 0
        tableau += np.outer(factors, solved)
        reduced += price * solved
        tableau[row] = solved
        free[column], basic[row] = basic[row], free[column]
    return None

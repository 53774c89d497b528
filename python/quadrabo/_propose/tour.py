"""Orders a batch so that visiting it costs little."""

from itertools import groupby

import numpy as np

from .. import _core
from .._record.history import History
from .._space.moves import Moves
from .._space.space import Setting, Settings
from .._util.checks import Array
from .prices import linear_price


def short_tour(
    moves: Moves, history: History, start: Setting | None, settings: Settings, pivots: list[int]
) -> list[int]:
    """An order that costs no more than the given one, and keeps every move within `max_step`.

    Settings that were chosen for different pivots keep their order among one another.
    """
    order: list[int] = []
    for _, run in groupby(pivots):
        first, count = len(order), len(list(run))
        if moves.limited and first + count < len(settings):  # the next run counts from its end
            order += range(first, first + count)
            continue
        origin = settings[order[-1]] if order else start
        costs = _cost_table(moves, history, origin, settings[first : first + count])
        order += [first + stop - 1 for stop in _core.short_tour(costs)]
    return order


def _cost_table(moves: Moves, history: History, start: Setting | None, settings: Settings) -> Array:
    """[from, to], where stop 0 is the start. With no cost, distances in the unit cube."""
    stops = np.vstack([settings[0] if start is None else start, settings])
    weights, charges = moves.weights, moves.charges
    if moves.observed:
        weights, charges = linear_price(moves, history, stops[0])
    elif not moves.has_cost:
        weights = 1 / moves.space.width
    costs = np.empty((len(stops), len(stops)))
    too_far = np.empty(costs.shape, bool)
    for row, origin in enumerate(stops):
        moved = moves.distances(stops, origin)
        too_far[row] = (moved > moves.max_step * (1 + 1e-9 * (moves.space.steps > 0))).any(axis=1)
        costs[row] = moved @ weights + (moved > 0) @ charges
        if moves.function:
            costs[row] += [moves.call(stop, origin) for stop in stops]
    if start is None:
        costs[0], too_far[0] = 0, False
    # The given order keeps the limits, though a candidate may pass one by rounding.
    np.fill_diagonal(too_far[:, 1:], False)
    costs[too_far] += (1 + costs.max()) * len(stops)
    return costs

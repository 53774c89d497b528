"""Orders a batch so that visiting it costs little."""

import numpy as np

from .._record.history import History
from .._space.moves import Moves
from .._util.checks import Array
from .prices import linear_price


def short_tour(moves: Moves, history: History, start: Array | None, settings: Array) -> list[int]:
    """An order that costs no more than the given one, and keeps every move within `max_step`."""
    given = np.arange(len(settings) + 1)
    costs = _cost_table(moves, history, start, settings)
    nearest = [0]
    left = np.ones(len(given), bool)
    for _ in settings:
        left[nearest[-1]] = False
        nearest.append(int(given[left][np.argmin(costs[nearest[-1], left])]))
    tour = min(given, np.array(nearest), key=lambda t: costs[t[:-1], t[1:]].sum())
    return [int(stop) - 1 for stop in _two_opt(tour, costs)[1:]]


def _cost_table(moves: Moves, history: History, start: Array | None, settings: Array) -> Array:
    """[from, to], where stop 0 is the start. With no cost, distances in the unit cube."""
    stops = np.vstack([settings[0] if start is None else start, settings])
    price = linear_price(moves, history, stops[0]) if moves.observed else moves
    costs = np.empty((len(stops), len(stops)))
    too_far = np.empty(costs.shape, bool)
    for row, origin in enumerate(stops):
        moved = moves.distances(stops, origin)
        too_far[row] = (moved > moves.max_step * (1 + 1e-9 * (moves.space.steps > 0))).any(axis=1)
        weights = price.weights if moves.has_cost else 1 / moves.space.width
        costs[row] = moved @ weights + (moved > 0) @ price.charges
        if moves.function:
            costs[row] += [moves.call(stop, origin) for stop in stops]
    if start is None:
        costs[0], too_far[0] = 0, False
    costs[too_far] += (1 + costs.max()) * len(stops)
    return costs


def _two_opt(tour: np.ndarray, costs: Array) -> np.ndarray:
    """Reverses stretches of an open tour while that helps. Costs may differ by direction."""
    for _ in range(20):
        improved = False
        for first in range(1, len(tour) - 1):
            stops, before = tour[first:], tour[first - 1]
            # The change from reversing stops[: last + 1], for each last from 1 on.
            inside = np.cumsum(costs[stops[1:], stops[:-1]] - costs[stops[:-1], stops[1:]])
            change = inside + costs[before, stops[1:]] - costs[before, stops[0]]
            change[:-1] += costs[stops[0], stops[2:]] - costs[stops[1:-1], stops[2:]]
            last = int(np.argmin(change)) + 1
            if change[last - 1] < -1e-12 * costs[before, stops[0]]:
                stops[: last + 1] = stops[last::-1].copy()
                improved = True
        if not improved:
            break
    return tour

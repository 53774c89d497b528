"""A movement cost in the forms that the core can search with."""

from collections.abc import Callable

import numpy as np

from .. import _core
from .._record.history import History
from .._record.rows import DISCARDED
from .._space.moves import Moves
from .._space.space import Point, Setting
from .._util.checks import Array

LEAST_CHARGE = 0.01  # of the probes' mean cost; a smaller one is an error of the fit
FITTED_MOVES = 256  # the latest observed costs that the price is fitted to


Price = tuple[Array, Array]  # per knob: the cost per unit moved, and the charge for moving at all


def linear_price(moves: Moves, history: History, origin: Setting) -> Price:
    """The stated price, or the best stand-in for a cost that is observed or a function."""
    if moves.observed:
        return _fitted_price(moves, history)
    if moves.function is None:
        return moves.weights, moves.charges
    return _probed_price(moves, origin)


def cost_term(moves: Moves, to_setting: Callable[[Point], Setting], origin: Setting) -> _core.Term:
    """The user's function, with a gradient by central differences."""
    space = moves.space
    smooth = [i for i in range(space.dim) if i not in space.grids and not space.is_context[i]]

    def evaluate(point: Point, with_gradient: bool) -> Array:
        setting = to_setting(point)
        result = np.zeros(1 + space.dim * with_gradient)
        result[0] = moves.call(setting, origin)
        if with_gradient:
            above, below = to_setting(point + 1e-6), to_setting(point - 1e-6)
            spans = space.to_unit(above) - space.to_unit(below)
            for knob in (i for i in smooth if spans[i] > 0):
                probe = setting.copy()
                probe[knob] = above[knob]
                rise = moves.call(probe, origin)
                probe[knob] = below[knob]
                result[1 + knob] = (rise - moves.call(probe, origin)) / spans[knob]
        return result

    return _core.Term(evaluate, space.dim)


def _probed_price(moves: Moves, origin: Setting) -> Price:
    """Moves each knob alone by a short and by a long way, in both directions."""
    space = moves.space
    point = space.to_unit(origin)
    targets = [space.from_unit(np.clip(point + shift, 0, 1)) for shift in (-0.2, -0.02, 0.02, 0.2)]
    weights, charges = np.zeros(space.dim), moves.charges.copy()
    still = moves.call(origin, origin)
    for knob in np.flatnonzero(~space.is_context):
        probes = np.tile(origin, (len(targets), 1))
        probes[:, knob] = [target[knob] for target in targets]
        moved = moves.distances(probes, origin)[:, knob]
        costs = np.array([moves.call(probe, origin) - still for probe in probes])
        weight, charge = _core.fit_price(moved[:, None] / space.width[knob], np.maximum(costs, 0))
        weights[knob] = weight / space.width[knob]
        charges[knob] += charge if charge > LEAST_CHARGE * costs.mean() else 0
    return weights, charges


def _fitted_price(moves: Moves, history: History) -> Price:
    """From the costs that were observed for the latest moves."""
    space = moves.space
    rows = history.rows[history.told[-FITTED_MOVES:]]
    rows = rows[(rows["origin"] >= 0) & (rows["state"] != DISCARDED) & np.isfinite(rows["cost"])]
    moved = moves.distances(rows["setting"], history.rows["setting"][rows["origin"]]) / space.width
    price = _core.fit_price(moved, rows["cost"])
    return price[: space.dim] / space.width, price[space.dim :]

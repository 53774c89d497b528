"""A movement cost in the forms that the core can search with."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .. import _core
from .._record.history import History
from .._space.moves import Moves
from .._util.checks import Array

FITTED_MOVES = 256  # the latest observed costs that the price is fitted to


@dataclass(frozen=True)
class Price:
    """Per knob: the cost per unit moved, and the charge for moving at all."""

    weights: Array
    charges: Array

    def times(self, factor: float) -> "Price":
        return Price(
            np.minimum(self.weights * factor, 1e100), np.minimum(self.charges * factor, 1e100)
        )


def linear_price(moves: Moves, history: History, origin: Array) -> Price:
    """The stated price, or the best stand-in for a cost that is observed or a function."""
    if moves.observed:
        return _fitted_price(moves, history)
    if moves.function is None:
        return Price(moves.weights, moves.charges)
    return _probed_price(moves, origin)


def cost_term(
    moves: Moves, to_setting: Callable[[Array], Array], origin: Array, factor: float
) -> _core.Term:
    """The user's function, with a gradient by central differences."""
    space = moves.space
    smooth = [i for i in range(space.dim) if i not in space.grids and not space.is_context[i]]

    def evaluate(point: Array, with_gradient: bool) -> Array:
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
        return factor * result

    return _core.Term(evaluate, space.dim)


def _probed_price(moves: Moves, origin: Array) -> Price:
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
        moved, costs = moved[moved > 0], np.maximum(costs[moved > 0], 0)
        if len(moved):
            spread = moved - moved.mean()
            slope = spread @ costs / (spread @ spread) if np.ptp(moved) > 0 else 0.0
            weights[knob] = np.clip(slope, 0, costs.sum() / moved.sum())
            charge = costs.mean() - weights[knob] * moved.mean()
            charges[knob] += charge if charge > 0.01 * costs.mean() else 0
    return Price(weights, charges)


def _fitted_price(moves: Moves, history: History) -> Price:
    """Least squares on the latest moves, with weights and charges held at 0 or more."""
    space = moves.space
    rows = history.rows[history.told[-FITTED_MOVES:]]
    rows = rows[(rows["origin"] >= 0) & np.isfinite(rows["cost"])]
    moved = moves.distances(rows["setting"], history.rows["setting"][rows["origin"]]) / space.width
    design = np.hstack([moved, moved > 0])
    gram, target = design.T @ design, design.T @ rows["cost"]
    # Where the data cannot tell knobs apart, they share the cost alike, and by distance.
    usual = rows["cost"].sum() / max(moved.sum(), 1e-300)
    ridge = np.repeat([1e-6, 1e-3], space.dim)
    gram += np.diag(ridge)
    target += ridge * np.repeat([usual, 0], space.dim)

    price = np.zeros(2 * space.dim)
    active = np.arange(2 * space.dim)
    while len(active):
        price[active] = np.linalg.solve(gram[np.ix_(active, active)], target[active])
        negligible = price[active] <= 1e-4 * usual
        if not negligible.any():
            break
        price[active[negligible]] = 0
        active = active[~negligible]
    return Price(price[: space.dim] / space.width, price[space.dim :])

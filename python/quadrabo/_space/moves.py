"""What moving the knobs costs, and how far they may move at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._util import checks
from .._util.checks import Array
from .space import Setting, Space


class Moves:
    """All in the user's units. Changing a choice counts as moving one unit."""

    def __init__(self, space: Space, x0: Any, move_cost: Any, move_charge: Any, max_step: Any):
        self.space = space
        self.observed = isinstance(move_cost, str)
        if self.observed and move_cost != "observed":
            raise checks.refuse("move_cost", move_cost, 'numbers, a function, or "observed"')
        if self.observed and move_charge is not None:
            raise ValueError("an observed cost is the whole cost; leave out move_charge")
        self.function: Callable[[Any, Any], float] | None = (
            move_cost if callable(move_cost) else None
        )
        stated = None if self.observed or self.function else move_cost
        self.weights = space.per_knob("move_cost", stated, 0.0) * ~space.is_context
        self.charges = space.per_knob("move_charge", move_charge, 0.0) * ~space.is_context
        self.costed = move_cost is not None or move_charge is not None
        self.has_cost = bool(
            self.observed or self.function or self.weights.any() or self.charges.any()
        )

        self.max_step = space.per_knob("max_step", max_step, np.inf)
        self.max_step[space.is_context | (space.is_choice & (self.max_step > 0))] = np.inf
        self.limited = bool(np.isfinite(self.max_step).any())
        for axis, limit in zip(space.axes, self.max_step, strict=True):
            if 0 < limit < axis.step * (1 - 1e-9):
                raise ValueError(
                    f"max_step of {axis.label} is {limit:g}, below its step of {axis.step:g}, so "
                    "it could never move; give max_step per knob, with 0 to hold a knob still"
                )

        self.x0 = None if x0 is None else self._start(x0)

    def _start(self, x0: Any) -> Array:
        space = self.space
        if space.named and hasattr(x0, "keys"):  # a context has no part in a move
            x0 = {space.keys[i]: space.low[i] for i in space.contexts} | dict(x0)
        setting = space.to_setting(x0, "x0")
        for axis, number, free in zip(space.axes, setting, space.is_context, strict=True):
            if not (free or axis.low <= number <= axis.high):
                bounds = f"a value within its bounds ({axis.low:g}, {axis.high:g})"
                raise checks.refuse(f"x0 of {axis.label}", float(number), bounds)
        return setting

    def distances(self, new: Setting, old: Setting) -> Array:
        """Per knob; works on one setting or many."""
        moved = np.where(self.space.is_choice, new != old, np.abs(new - old))
        return np.asarray(moved * ~self.space.is_context)

    def cost(self, new: Setting, old: Setting | None) -> float:
        """NaN if no cost is stated. With nowhere to start from, the first move is free."""
        if self.observed or not self.costed:
            return np.nan
        if old is None:
            return 0.0
        moved = self.distances(new, old)
        return float(self.weights @ moved + self.charges @ (moved > 0)) + self.call(new, old)

    def call(self, new: Setting, old: Setting) -> float:
        """The user's function, or 0 if there is none."""
        if self.function is None:
            return 0.0
        cost = self.function(self.space.to_x(new), self.space.to_x(old))
        return checks.finite("the result of move_cost", cost, 0)

    def reach(self, position: Setting | None) -> tuple[Array, Array]:
        """The lowest and highest legal values of the next setting.

        A knob that was read back further outside its bounds than it may move goes to the bound.
        """
        space = self.space
        low, high = space.low.copy(), space.high.copy()
        if position is not None and self.limited:
            # Rounding must not carry a move past its limit.
            limit = np.maximum(self.max_step * (1 - 1e-15) - 2 * np.spacing(np.abs(position)), 0)
            low = np.clip(position - limit, space.low, space.high)
            high = np.clip(position + limit, space.low, space.high)
        for knob in space.grids:
            axis = space.axes[knob]
            first = np.ceil((low[knob] - axis.low) / axis.step - 1e-9)
            last = np.floor((high[knob] - axis.low) / axis.step + 1e-9)
            if first > last:  # off the grid, with no grid value in reach
                first = last = min(np.round((low[knob] - axis.low) / axis.step), axis.count - 1)
            low[knob], high[knob] = axis.level(np.array([first, last]))
        return low, high

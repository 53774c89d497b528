"""What moving the knobs costs, and how far they may move at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._util import checks
from .._util.checks import Array
from .._util.wording import worded
from .knobs import Context
from .linear import READ_BACK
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
            gap = np.diff(axis.levels).max(initial=0) if axis.levels else axis.step
            if 0 < limit < gap * (1 - 1e-9) and axis.low < axis.high:
                raise ValueError(
                    f"max_step of {axis.label} is {limit:g}, below its step of {gap:g}, so it "
                    "could not move on; give max_step per knob, with 0 to hold a knob still"
                )

        # A context has no part in a move.
        x0 = space.completed(x0, space.low, space.contexts)
        self.x0 = None if x0 is None else self._within_bounds(space.to_setting(x0, "x0"))

    def _within_bounds(self, setting: Setting) -> Setting:
        """A knob that misses a bound by no more than a read-back may is taken to be at it."""
        space = self.space
        inside = setting.clip(space.low, space.high)
        missed = np.abs(setting - inside)
        near = np.abs(space.to_unit(setting) - space.to_unit(inside)) <= READ_BACK
        near &= (space.steps == 0) | (missed <= space.steps / 4)
        near |= missed <= np.finfo(np.float32).eps * np.abs(inside)  # a fixed knob has no range
        return np.where(near & ~space.is_choice & ~space.is_context, inside, setting)

    def check_bounds(self, name: str, setting: Setting) -> None:
        for axis, number in zip(self.space.axes, setting.tolist(), strict=True):
            if not (isinstance(axis.knob, Context) or axis.low <= number <= axis.high):
                legal = f"a value within its bounds ({axis.low:g}, {axis.high:g})"
                legal = "one of its present choices" if axis.choices else legal
                raise checks.refuse(f"{name} of {axis.label}", axis.to_value(number), legal)

    def check_step(self, name: str, setting: Setting, position: Setting) -> None:
        moved = self.distances(setting, position)
        slack = 1e-9 * self.space.steps + 4 * np.spacing(np.abs(position) + np.abs(setting))
        for knob in np.flatnonzero(moved > self.max_step + slack * (self.max_step > 0))[:1]:
            route = worded("route()", "quadrabo route")
            raise ValueError(
                f"{name} moves {self.space.axes[knob].label} by {moved[knob]:g}, and its max_step "
                f"is {self.max_step[knob]:g}; {route} gives the settings on the way there"
            )

    def distances(self, new: Setting, old: Setting) -> Array:
        """Per knob; works on one setting or many."""
        moved = np.where(
            self.space.is_choice, new != old, np.abs(self.space.turned(new - old, 0 * old))
        )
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

        A knob that a change of its bounds has left outside them comes back within its step limit.
        One that was read back further out than it may move, or has ever been, goes to the bound.
        """
        space = self.space
        low, high = space.low.copy(), space.high.copy()
        if position is not None and self.limited:
            # Rounding must not carry a move past its limit.
            limit = np.maximum(self.max_step * (1 - 1e-15) - 2 * np.spacing(np.abs(position)), 0)
            low = np.clip(position - limit, space.low, space.high)
            high = np.clip(position + limit, space.low, space.high)
        for knob in space.periodic:  # its window lies around the position, and may pass a bound
            axis = space.axes[knob]
            if position is not None:
                reach = self.max_step[knob] - 1e-14 * (axis.period + abs(position[knob]))
                half = min(max(reach, 0), axis.period / 2)
                low[knob], high[knob] = position[knob] - half, position[knob] + half
            high[knob] = min(high[knob], low[knob] + axis.period - axis.step / 2)
        for knob in space.grids:
            axis = space.axes[knob]
            first = np.ceil(axis.index(low[knob]) - 1e-9)
            last = np.floor(axis.index(high[knob]) + 1e-9)
            if first > last:  # off the grid, with no grid value in reach
                first = last = np.round(axis.index(axis.nearest(low[knob])))
            low[knob], high[knob] = axis.level(np.array([first, last]))
        if position is not None and self.limited and space.past:
            gap = np.clip(position, space.low, space.high) - position
            left = (space.ever[0] <= position) & (position <= space.ever[1]) & ~space.is_choice
            astray = left & (np.abs(gap) > self.max_step * (1 + 1e-9)) & (limit > 0)
            for knob in np.flatnonzero(astray).tolist():
                step = space.steps[knob]
                move = step * np.floor(self.max_step[knob] / step + 1e-9) if step else limit[knob]
                low[knob] = high[knob] = position[knob] + np.copysign(move, gap[knob])
        return low, high

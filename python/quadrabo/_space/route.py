"""The way to a setting within the step limits."""

import numpy as np

from .._util.checks import Array
from .linear import LinearConstraints
from .moves import Moves
from .repair import repair
from .space import Setting

MAX_ROUTE = 10_000  # steps


def route(moves: Moves, linear: LinearConstraints, start: Setting, goal: Setting) -> list[Setting]:
    """The fewest settings that lead to `goal`, as near to a straight line as the grids allow."""
    space = moves.space
    start, end = np.where(space.is_context, goal, start), goal
    goal = space.turned(goal, start)
    moving = np.flatnonzero(start != goal).tolist()
    # Per knob on a grid: its values in a run of the longest moves, backward from the goal.
    backward = {k: _stepping(moves, k, goal[k], start[k]) for k in moving if k in space.grids}
    count = 0
    for knob in moving:
        limit, label = moves.max_step[knob], space.axes[knob].label
        if limit == 0:
            raise ValueError(f"{label} would have to move, but its max_step is 0")
        needed = max(np.ceil(abs(goal[knob] - start[knob]) / limit - 1e-9), 1)
        count = max(count, len(backward[knob]) if knob in backward else needed)
    if count > MAX_ROUTE:
        raise ValueError(f"within max_step, the route has over {MAX_ROUTE:,} steps")

    settings, here = [], start
    for left in range(int(count) - 1, 0, -1):
        low, high = np.minimum(here, goal), np.maximum(here, goal)
        low, high = np.maximum(low, here - moves.max_step), np.minimum(high, here + moves.max_step)
        straight = goal + (start - goal) * (left / count)
        for knob in moving:
            if knob in backward:
                latest = backward[knob][min(left, len(backward[knob]) - 1)]
                ends = latest, _longest(moves, knob, here[knob], goal[knob])
                if left >= len(backward[knob]):  # it has time to stay where it is
                    ends = here[knob], ends[1]
                low[knob], high[knob] = min(ends), max(ends)
            else:
                room = left * moves.max_step[knob]
                low[knob] = min(max(low[knob], goal[knob] - room), high[knob])
                high[knob] = max(min(high[knob], goal[knob] + room), low[knob])
        # A choice has no way between two values, so it changes with the last move.
        low, high = (np.where(space.is_choice, start, end) for end in (low, high))
        here = space.snap(straight).clip(low, high)
        if linear.count and not linear.holds(here) and linear.holds(start):
            here = repair(linear, here, (low, high), None)
        settings.append(here)
    return [*map(space.wrapped, settings), end] if count else []


def _longest(moves: Moves, knob: int, value: float, toward: float) -> float:
    """The grid value that the longest move leads to."""
    axis, limit = moves.space.axes[knob], moves.max_step[knob]
    if abs(toward - value) <= limit + 1e-9 * axis.step:
        return toward
    rising = toward > value
    farthest = value + limit if rising else value - limit
    if not (axis.period or axis.low <= farthest <= axis.high):  # the way leads outside the bounds
        return float(farthest)
    index = (
        np.floor(axis.index(farthest) + 1e-9) if rising else np.ceil(axis.index(farthest) - 1e-9)
    )
    return float(
        axis.nearest(axis.level(index if axis.period else np.minimum(index, axis.count - 1)))
    )


def _stepping(moves: Moves, knob: int, goal: float, start: float) -> Array:
    values = [goal]
    while moves.max_step[knob] and len(values) <= MAX_ROUTE:
        if (value := _longest(moves, knob, values[-1], start)) == start:
            break
        if value == values[-1]:
            label = moves.space.axes[knob].label
            raise ValueError(f"{label} has no value within max_step of {value:g} on the way")
        values.append(value)
    return np.array(values)

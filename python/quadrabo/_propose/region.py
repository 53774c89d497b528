"""The settings that are legal in one step, and the same as a region for the core to search."""

from functools import cached_property
from typing import Any

import numpy as np

from .. import _core
from .._model.cache import ModelCache
from .._space.moves import Moves
from .._space.repair import repair
from .._space.space import Point, Setting
from .._util.checks import Array
from .prices import cost_term, linear_price

NUDGES = 40  # of a point whose setting rounding has taken over the edge of a rule
NO_CHANGE = 2e-12  # of a range: more than the core passes over when it counts changes
FAR = 1.0  # in ranges outside the bounds: a position further out counts as being there


class StepRegion:
    """A box, from `low` to `high` as settings and from `lower` to `upper` as points."""

    def __init__(
        self,
        cache: ModelCache,
        moves: Moves,
        position: Setting | None,
        context: Array,
        box: Any = None,
        max_changes: int | None = None,
    ) -> None:
        self.restrictions = cache.history.restrictions
        self.max_changes = self.restrictions.max_changes if max_changes is None else max_changes
        self.cache, self.moves, self.position = cache, moves, position
        space, self.linear = moves.space, cache.history.linear
        self.low, self.high = box = np.array(box or moves.reach(position))
        box[:, space.contexts] = context
        self.lower, self.upper = ends = cache.points(box)
        for knob, levels in space.levels.items():  # to the last bit, whatever log() does
            if box[0, knob] < box[1, knob]:
                ends[:, knob] = space.unit_levels[knob][np.searchsorted(levels, box[:, knob])]
        self.here: Point = ends.mean(axis=0) if position is None else self._point(position)

    @cached_property
    def free(self) -> _core.Region:
        """In which moves are free."""
        return self._region(self.domain(self.here), self.position is not None)

    def priced(self, origin: Setting | None = None) -> _core.Region:
        """With the cost of moving from `origin`, or else from the position."""
        moves, space = self.moves, self.moves.space
        origin = self.position if origin is None else origin
        if origin is None or not moves.has_cost:
            return self.free
        weights, charges = linear_price(moves, self.cache.history, origin)
        per_unit = np.where(space.growth > 0, space.base, space.width) * ~space.is_choice
        priced = self.domain(
            self._point(space.turned(origin, (self.low + self.high) / 2)),
            weight=np.minimum(weights * per_unit, 1e300),
            charge=charges + weights * space.is_choice,
            growth=space.growth,
        )
        exact = cost_term(moves, self._in_box, origin) if moves.function else None
        return self._region(priced, True, exact_cost=exact, charges=moves.charges)

    def setting(self, point: Point) -> Setting:
        """The legal setting for a point. A knob that has not moved keeps its value exactly."""
        if not self.restrictions and self.max_changes is None:
            return self._repaired(point)
        for nudges in range(NUDGES):
            noise = (
                np.random.default_rng(nudges).normal(0, 1e-15 * 2**nudges, len(point))
                if nudges
                else 0
            )
            legal = self.free.legal(point + noise * (point != self._start))
            if (setting := self.restrictions.listed(legal)) is None:
                setting = self.restrictions.at_rest(self._repaired(legal))
            if contexts := self.moves.space.contexts:
                setting[contexts] = self._in_box(legal)[contexts]
            if not (fault := self.restrictions.fault(setting)):
                return setting
        raise ValueError(
            f"the nearest legal setting {fault}; does a function in rules give two answers?"
        )

    def domain(self, position: Point, **price: Array) -> _core.Domain:
        space = self.moves.space
        ends = {"lower": self.lower, "upper": self.upper, "position": position}
        return _core.Domain(**ends, levels=space.unit_levels, periodic=space.periodic, **price)

    @cached_property
    def _start(self) -> Point:
        """x0 on the grids, with NaN for each context, and for all knobs if there is none."""
        space, x0 = self.moves.space, self.moves.x0
        if x0 is None:
            return np.full(space.dim, np.nan)
        return np.where(space.is_context, np.nan, self.cache.points(space.snap(x0)))

    def _region(self, box: _core.Domain, placed: bool, **cost: Any) -> _core.Region:
        rules, listed = self.restrictions.rules, self.restrictions.candidates
        native = rules.native if rules and (rules.reads_context or not listed) else None
        start = [] if self.moves.x0 is None else self._start.tolist()
        linear = None if listed else self._linear()
        return _core.Region(box, placed, linear, native, listed, start, self.max_changes, **cost)

    def _repaired(self, point: Point) -> Setting:
        setting = self._in_box(point)
        if self.linear.count:
            return repair(self.linear, setting, (self.low, self.high), self.position)
        return setting

    def _in_box(self, point: Point) -> Setting:
        space = self.moves.space
        setting = space.snap(space.unsnapped(point))
        if self.position is not None:
            still = point == self.here
            still[space.grids] = False
            setting = np.where(still, self.position, setting)
        if space.periodic:
            setting = space.turned(setting, (self.low + self.high) / 2)
        setting = space.wrapped(np.minimum(np.maximum(setting, self.low), self.high))
        if (x0 := self.moves.x0) is not None:  # and one that is back at x0 has that value
            gaps = self.cache.points(space.turned(setting, x0)) - self._start
            near = space.turned(x0, (self.low + self.high) / 2)
            back = (np.abs(gaps) < NO_CHANGE) & (self.low <= near) & (near <= self.high)
            back &= self.moves.max_step > 0
            back[space.grids] = False
            setting = np.where(back & (space.low <= x0) & (x0 <= space.high), x0, setting)
        return setting

    def _point(self, setting: Setting) -> Point:
        return np.where(
            self.moves.space.is_context,
            self.lower,
            self.cache.points(setting).clip(-FAR, 1 + FAR),
        )

    def _linear(self) -> _core.Linear | None:
        linear, space, points = self.linear, self.moves.space, self.cache.points
        if not linear.count:
            return None

        def scatter(point: Point) -> Point:
            rng = np.random.default_rng(point.view(np.uint64))  # it is random already
            return points(linear.scatter(space.unsnapped(point), self.low, self.high, rng))

        return _core.Linear(
            knobs=np.flatnonzero(linear.involves).tolist(),
            repair=lambda point: points(self._repaired(point)),
            scatter=scatter,
            penalty=lambda stiffness, near: linear.penalty(stiffness, space.unsnapped(near)),
        )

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
    ) -> None:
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
        return _core.Region(self._domain(self.here), self.position is not None, self._linear())

    def priced(self, origin: Setting | None = None) -> _core.Region:
        """With the cost of moving from `origin`, or else from the position."""
        moves, space = self.moves, self.moves.space
        origin = self.position if origin is None else origin
        if origin is None or not moves.has_cost:
            return self.free
        weights, charges = linear_price(moves, self.cache.history, origin)
        per_unit = np.where(space.growth > 0, space.base, space.width) * ~space.is_choice
        domain = self._domain(
            self._point(origin),
            weight=np.minimum(weights * per_unit, 1e300),
            charge=charges + weights * space.is_choice,
            growth=space.growth,
        )
        exact = cost_term(moves, self._in_box, origin) if moves.function else None
        return _core.Region(domain, True, self._linear(), exact, moves.charges)

    def setting(self, point: Point) -> Setting:
        """The legal setting for a point. A knob that has not moved keeps its value exactly."""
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
        return np.asarray(np.minimum(np.maximum(setting, self.low), self.high))

    def _point(self, setting: Setting) -> Point:
        return np.where(
            self.moves.space.is_context,
            self.lower,
            self.cache.points(setting).clip(-FAR, 1 + FAR),
        )

    def _domain(self, position: Point, **price: Array) -> _core.Domain:
        levels = self.moves.space.unit_levels
        return _core.Domain(
            lower=self.lower, upper=self.upper, position=position, levels=levels, **price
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
            repair=lambda point: points(self.setting(point)),
            scatter=scatter,
            penalty=lambda stiffness, near: linear.penalty(stiffness, space.unsnapped(near)),
        )

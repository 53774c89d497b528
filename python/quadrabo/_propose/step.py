"""The situation in which a policy chooses one point, and the searches that it can run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import _core
from .._model.beliefs import Beliefs
from .._space.moves import Moves
from .._space.repair import repair
from .._util.checks import Array
from .prices import Price, cost_term, linear_price
from .reach import Reach

SAMPLES, DESCENTS = 160, 3  # the effort of a search that is not global
SOFT, STIFF = 30.0, 3e4  # penalties on the squared distance outside the linear constraints
Search = Callable[[list[_core.Term], _core.Domain, Array], Array]


@dataclass
class Step:
    """Points are in the unit cube, and acquisition values in the objective model's units."""

    beliefs: Beliefs
    moves: Moves
    run_seed: int
    budget: int | None
    number: int  # of this ask, from 1
    pending: int  # points that are asked for and not yet measured
    position: Array | None  # a setting
    reach: Reach
    attempt: int = 0
    pivot: int = -1  # a policy may name the trial that costs are to be measured against

    def __post_init__(self) -> None:
        self.space, self.linear = self.moves.space, self.beliefs.history.linear
        self.low, self.high, _ = self.reach
        self.model = self.beliefs.objective()
        # Minus the log probability of meeting each measured constraint, and of not failing.
        self.hazards = [
            _core.log_feasibility(model, self.beliefs.limit(name, model))
            for name, model in self.beliefs.hazards().items()
        ]

    @property
    def lower(self) -> Array:
        return self.reach.table[:, 0]

    @property
    def upper(self) -> Array:
        return self.reach.table[:, 1]

    @property
    def seed(self) -> int:
        """A function of the run's seed and this step, so that no generator's state is kept."""
        return (self.run_seed * 0x9E3779B97F4A7C15 + (self.attempt << 40) + self.number) % 2**64

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @cached_property
    def penalties(self) -> list[_core.Term]:
        """All that a search must add to its terms."""
        if not self.linear.count:
            return self.hazards
        return [*self.hazards, self.linear.penalty(STIFF, self.setting(self.starts(1)[0]))]

    @cached_property
    def here(self) -> Array:
        """The position as a point; with none, the middle of what is legal."""
        if self.position is None:
            return np.asarray((self.lower + self.upper) / 2)
        return np.where(self.space.is_context, self.lower, self.beliefs.points(self.position))

    @cached_property
    def elite(self) -> tuple[Array, Array]:
        """The best trials' points and their posterior means, lowest mean first."""
        points = self.beliefs.points(self.beliefs.history.rows["setting"][self.beliefs.elite()])
        points = np.where(self.space.is_context, self.lower, points)
        means = _core.lower_confidence_bound(self.model, 0.0, 1.0).evaluate(points)
        order = np.argsort(means, kind="stable")
        return points[order], means[order]

    @cached_property
    def _price(self) -> Price:
        """Of a move from the position. It may take a fit, or many calls of the user's function."""
        assert self.position is not None
        return linear_price(self.moves, self.beliefs.history, self.position)

    def starts(self, count: int) -> Array:
        """Up to `count` of the best trials, and the position where it matters."""
        best = self.elite[0][:count]
        if len(best) and not self.moves.has_cost:
            return best
        return np.vstack([best, self.here])

    def thompson(self, scale: float, cost_weight: float = 0.0) -> Array:
        """Minimises a draw plus `cost_weight` times the cost of the move."""

        def run(terms: list[_core.Term], domain: _core.Domain, starts: Array) -> Array:
            terms = self.hazards + terms
            threads = self.beliefs.threads
            return _core.minimize_draw(self.model, scale, terms, domain, starts, self.seed, threads)

        polished = self.hazards or self.linear.count or not self.beliefs.spec.features
        starts = self.starts(1) if polished else np.empty((0, self.space.dim))
        return self._with_cost(run, starts, cost_weight, self.position)

    def search(
        self,
        terms: Sequence[_core.Term],
        cost_weight: float = 0.0,
        origin: Array | None = None,
        starts: Array | None = None,
    ) -> Array:
        """Minimises the terms plus `cost_weight` times the cost from the setting `origin`."""

        def run(extra: list[_core.Term], domain: _core.Domain, starts: Array) -> Array:
            every = [*terms, *self.hazards, *extra]
            return _core.multistart(every, domain, starts, self.seed, SAMPLES, DESCENTS)

        starts = self.starts(4) if starts is None else starts
        origin = self.position if origin is None else origin
        return self._with_cost(run, starts, cost_weight, origin)

    def scout(self, plan: _core.Plan) -> Array | None:
        """A point that the latest measurements call for, whatever the model expects of it."""
        if self.position is None:
            return None
        table = self._priced(self._price.times(1 / self.model.unit), self.position)
        domain = _core.Domain(table, self.space.unit_levels)
        return _core.scout(self.model, plan, self.penalties, domain, self.elite[0], self.seed)

    def setting(self, point: Array) -> Array:
        """The legal setting for a point. A knob that has not moved keeps its value exactly."""
        setting = self._in_reach(point)
        if self.linear.count:
            return repair(self.linear, setting, (self.low, self.high), self.position)
        return setting

    def _in_reach(self, point: Array) -> Array:
        setting = self.space.snap(self.space.unsnapped(point))
        if self.position is not None and (self.moves.has_cost or self.moves.limited):
            still = point == self.here
            still[self.space.grids] = False
            setting = np.where(still, self.position, setting)
        return np.minimum(np.maximum(setting, self.low), self.high)

    def _with_cost(
        self, run: Search, starts: Array, cost_weight: float, origin: Array | None
    ) -> Array:
        if not (cost_weight and self.moves.has_cost) or origin is None:
            return self._within(run, [], self.reach.table, starts)
        factor = cost_weight / self.model.unit
        usual = origin is self.position
        price = self._price if usual else linear_price(self.moves, self.beliefs.history, origin)
        point = self._within(run, [], self._priced(price.times(factor), origin), starts)
        if self.moves.function is None:
            return point
        # The linear stand-in has found the basin. The user's function has the last word.
        charges = Price(self.moves.weights, self.moves.charges).times(factor)
        term = cost_term(self.moves, self._in_reach, origin, factor)
        starts = np.vstack([point, self.beliefs.points(origin)])
        return self._within(run, [term], self._priced(charges, origin), starts)

    def _priced(self, price: Price, origin: Array) -> Array:
        """The rows of a core domain in which moves from the setting `origin` have this price."""
        space, table = self.space, self.reach.table.copy()
        per_unit = np.where(space.growth > 0, space.low, space.width) * ~space.is_choice
        table[:, 2] = self.beliefs.points(origin)
        table[:, 3] = price.weights * per_unit
        table[:, 4] = price.charges + price.weights * space.is_choice
        table[:, 5] = space.growth
        return table

    def _within(self, run: Search, terms: list[_core.Term], table: Array, starts: Array) -> Array:
        """Steers a search to the linear constraints, so that `setting` has little left to mend."""
        levels = self.space.unit_levels
        if self.linear.count:
            # Moving one discrete knob at a time cannot follow a constraint, so first they slide.
            loose = {knob: each for knob, each in levels.items() if not self.linear.involves[knob]}
            soft = self.linear.penalty(SOFT, self.setting(starts[0]))
            near = self.setting(run([*terms, soft], _core.Domain(table, loose), starts))
            terms = [*terms, self.linear.penalty(STIFF, near)]
            starts = np.vstack([self.beliefs.points(near), starts])
        return run(terms, _core.Domain(table, levels), starts)

"""From a policy's point to the next settings: legal, distinct, and in a cheap order."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from .._model.beliefs import Beliefs
from .._record.history import PENDING, Change, Row
from .._space.moves import Moves
from .._space.space import Point, Setting, Settings
from .._util.checks import Array
from .policy import Policy
from .reach import Reach
from .step import Step
from .tour import short_tour
from .untried import SpaceExhausted, Tried, Unused

APART = 1e-4  # points in flight differ by this much of some knob's range
ATTEMPTS = 200


@dataclass
class Proposer:
    beliefs: Beliefs
    moves: Moves
    policy: Policy | None  # None for the default one
    seed: int
    budget: int | None

    @cached_property
    def tried(self) -> Tried | None:
        """What must not be suggested again, because measuring it would tell nothing."""
        return Tried(self.beliefs.history) if self.beliefs.spec.noise == 0 else None

    @cached_property
    def _whole(self) -> Reach | None:
        """The reach of every step after the first, if the position makes no difference to it."""
        moves, is_own = self.moves, self.policy and self.policy.__module__ != "quadrabo.policies"
        if moves.limited or moves.has_cost or moves.space.contexts or is_own:
            return None
        return Reach(self.beliefs, moves, None, np.empty(0))

    def origin(self, trial_id: int) -> Setting | None:
        return self.beliefs.history.rows["setting"][trial_id] if trial_id >= 0 else self.moves.x0

    def step(self, position: Setting | None, context: Array, ahead: int = 0) -> Step:
        """The step that follows `ahead` more than those already asked for."""
        history = self.beliefs.history
        reach = (history.asks and self._whole) or Reach(self.beliefs, self.moves, position, context)
        number, pending = history.asks + ahead + 1, len(history.pending) + ahead
        return Step(self.beliefs, reach, self.seed, self.budget, number, pending)

    def propose(self, count: int, context: Array) -> Change:
        """The next trials, for the history to take in."""
        history = self.beliefs.history
        start = position = self.origin(history.last_asked)
        flying = len(history.pending)
        taken = np.empty((flying + count, history.space.dim))
        if flying:
            taken[:flying] = history.rows["setting"][list(history.pending)]
        pivots: list[int] = []
        for ahead in range(count):
            step = self.step(position, context, ahead)
            if self.policy:
                self.policy._prepare(step)
            try:
                setting = self._distinct(step, taken[: flying + ahead])
            except SpaceExhausted:
                if not ahead:
                    raise
                message = f"asked for {count} trials, but the untried settings are only {ahead}"
                raise SpaceExhausted(message) from None
            taken[flying + ahead] = setting
            pivots.append(step.pivot)
            # Without a limit, the tour below decides which point follows which.
            position = setting if self.moves.limited else start
        settings = taken[flying:]
        if count > 1:
            settings = settings[short_tour(self.moves, history, start, settings)]
        rows, first, origin = [], len(history.rows), history.last_asked
        for index, pivot in enumerate(pivots):
            setting = settings[index]
            cost = self.moves.cost(setting, start)
            rows.append(Row(setting, np.nan, cost, np.nan, origin, pivot, PENDING))
            start, origin = setting, first + index
        return history.edit(first, rows, {})

    def _choose(self, step: Step, refused: Point | None = None) -> Point:
        own = partial(self.policy._choose, step) if self.policy else None
        priced = self.moves.has_cost and (own is None or step.attempt > 0)
        point, self._reason = step.searcher(priced).choose(step.situation, refused, own)
        return point

    def _distinct(self, step: Step, taken: Settings) -> Setting:
        """The core's choice. If that is taken, the core is asked again."""
        first = self._choose(step)
        setting, modelled = step.setting(first), self._reason != "opening"
        if not (len(taken) or self.tried):
            return setting
        if ((step.space.steps > 0) | (step.lower == step.upper)).all():
            unused = Unused(step, taken, self.tried)
            if setting in unused:
                return setting
            again = step.setting(self._choose(replace(step, attempt=1), first))
            return again if again in unused else unused.near(setting, modelled)
        for attempt in range(1, ATTEMPTS if len(taken) else 0):
            gaps = np.abs(self.beliefs.points(taken) - self.beliefs.points(setting))
            if gaps.max(axis=1).min() >= APART:
                break
            setting = step.setting(self._choose(replace(step, attempt=attempt), first))
        return setting
